"""Joins that nothing asks for. They repeat some rows and drop others."""

from sqlglot import exp

from recall.core.words import terms
from recall.sql.autofix.draft import Draft
from recall.sql.autofix.joins import is_link, parts_of


def unused_joins(draft: Draft) -> None:
    """From the last, since a table may have been joined only to reach a later one."""
    select = draft.tree
    if not isinstance(select, exp.Select) or not draft.sources(select) or select.find(exp.AggFunc, exp.Star):
        return
    for join in reversed(list(select.args.get("joins") or ())):
        if _is_unread(join, select, draft) and not _may_be_the_filter(join, select, draft):
            draft.fixes.append(f"a join to {join.this.name}, which nothing asks for")
            join.pop()


def _is_unread(join: exp.Join, select: exp.Select, draft: Draft) -> bool:
    name, links = join.this.alias_or_name.lower(), parts_of(join)
    if join.side or len(links) != 1 or not is_link(links[0], select):
        return False
    columns = select.find_all(exp.Column)
    own = [each for each in columns if name in (each.table.lower(), *(held[0] for held in draft.holders(each)))]
    return len(own) == 1 and own[0].parent is links[0] and bool(draft.holders(own[0]))


def _may_be_the_filter(join: exp.Join, select: exp.Select, draft: Draft) -> bool:
    """Any word that the rest of the query lacks may stand for the table, as in "authors who are in print"."""
    rest = [each for each in select.find_all(exp.Column, exp.Literal) if not each.find_ancestor(exp.Join)]
    accounted = terms(" ".join(each.name for each in (select.args["from_"].this, *rest)))
    return not terms(draft.question) <= accounted or terms(join.this.name) <= terms(draft.background)
