"""Joins that nothing asks for. They repeat some rows and drop others."""

from sqlglot import exp

from recall.core.words import terms
from recall.sql.autofix.draft import Draft
from recall.sql.autofix.joins import is_link, parts_of


def unused_joins(select: exp.Select, draft: Draft) -> None:
    """From the last, since a table may have been joined only to reach a later one."""
    if any(isinstance(output, exp.Star) for output in select.expressions):
        return
    for join in reversed(list(select.args.get("joins") or ())):
        if _is_unread(join, select, draft) and not _may_be_the_filter(join, select, draft):
            draft.fixes.append(f"a join to {join.this.name}, which the question does not name")
            join.pop()


def _is_unread(join: exp.Join, select: exp.Select, draft: Draft) -> bool:
    """Only its own key condition reads the table, and no COUNT(*) counts its rows."""
    name, links = join.this.alias_or_name.lower(), parts_of(join)
    if join.side or len(links) != 1 or not is_link(links[0], select):
        return False
    columns = select.find_all(exp.Column)
    own = [each for each in columns if name in (each.table.lower(), *(held[0] for held in draft.holders(each)))]
    if len(own) != 1 or own[0].parent is not links[0] or not draft.holders(own[0]):
        return False
    repeats_rows = draft.sources(select)[name].primary_key != (draft.holders(own[0])[0][2].name,)
    return not (repeats_rows and any(count.find(exp.Star) for count in select.find_all(exp.Count)))


def _may_be_the_filter(join: exp.Join, select: exp.Select, draft: Draft) -> bool:
    """As in "authors who have a book", or in other words, "authors who are in print"."""
    sources, asked = draft.sources(select), terms(draft.question)
    first = terms(next(iter(sources.values())).name)
    own = terms(sources[join.this.alias_or_name.lower()].name) - first
    # A question that does not name the first table either is not in the schema's words.
    if not own or first.isdisjoint(asked) or not own.isdisjoint(asked | terms(draft.background)):
        return True
    outputs = terms(" ".join(column.name for output in select.expressions for column in output.find_all(exp.Column)))
    return not select.args.get("where") and not asked <= first | outputs
