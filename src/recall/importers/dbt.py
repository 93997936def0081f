"""Reads a dbt project into notes: one for each described model, one for each metric, and one for the project."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from recall.core.notes import Note, topic_key
from recall.core.payloads import MetricPayload, ProjectPayload, TablePayload
from recall.core.schema import Dependency, ForeignKey, Schema, Table, TableFacts
from recall.core.words import counted
from recall.importers.dbt_target import MANIFEST, PARSE_HINT, SEMANTIC_MANIFEST, changed_since, read_json
from recall.importers.knowledge import FiledNote, Knowledge
from recall.importers.text import bad_file
from recall.semantic.dbt_manifest import Json, definition_of, input_metrics, live_table, project_part, without_prose
from recall.semantic.text import metric_text

_TABLE_KINDS = ("model", "seed", "snapshot", "source")
# The layers of dbt's own guide to a project's structure.
_EARLY_LAYERS = frozenset({"staging", "base", "intermediate", "stg", "int"})


def read_project(target: Path, schema: Schema) -> Knowledge:
    """Raises `bad_file`."""
    manifest = read_json(path := target / MANIFEST)
    has_metrics = manifest.get("semantic_models") or (target / SEMANTIC_MANIFEST).is_file()
    semantic = read_json(target / SEMANTIC_MANIFEST) if has_metrics else {}
    try:
        project = _Project(
            manifest, {"semantic_models": [], "metrics": [], "project_configuration": {}} | semantic, schema
        )
        notes = [project.note(), *project.table_notes(), *project.metric_notes()]
        stale, unbuilt = changed_since(target, manifest), project.unbuilt()
    except (KeyError, TypeError, AttributeError) as error:
        raise bad_file(path, None, "it is not a manifest of dbt 1.6 or later", PARSE_HINT) from error
    if unbuilt and not project.tables:
        hint = "Point --db at the project's warehouse, or run `dbt build`."
        raise bad_file(path, None, f"the database has none of its models, such as {unbuilt[0]}", hint)
    warnings = [f"{target} is stale: it is older than {_some(stale)}. {PARSE_HINT}"] if stale else []
    warnings += [f"The database has no table for {_some(unbuilt)}. Run `dbt build`."] if unbuilt else []
    return Knowledge([FiledNote(replace(note, authority="curated"), path, 0) for note in notes], warnings)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


class _Project:
    def __init__(self, manifest: Json, semantic: Json, schema: Schema) -> None:
        self._manifest, self._semantic, self._schema = manifest, semantic, schema
        self._name = manifest["metadata"].get("project_name") or "dbt"
        nodes = manifest["nodes"] | manifest.get("sources", {})
        stored = {key: node for key, node in nodes.items() if node["resource_type"] in _TABLE_KINDS}
        self._nodes = {key: n for key, n in stored.items() if n.get("config", {}).get("materialized") != "ephemeral"}
        found = ((key, live_table(_relation(node), schema)) for key, node in self._nodes.items())
        self.tables: Mapping[str, Table] = {key: table for key, table in found if table}
        self._tests: dict[str, list[Json]] = {}
        for test in (node for node in nodes.values() if node.get("test_metadata")):
            # A test on part of the rows says nothing of them all.
            if not test.get("config", {}).get("where"):
                self._tests.setdefault(test.get("attached_node") or [*test["depends_on"]["nodes"], ""][0], []).append(
                    test
                )

    def unbuilt(self) -> list[str]:
        return [n["name"] for key, n in self._nodes.items() if n["resource_type"] == "model" and key not in self.tables]

    def note(self) -> Note:
        facts = tuple(self._facts(key, table) for key, table in self.tables.items())
        text = f"A dbt project, whose tests give the keys of {counted(len(facts), 'table')}."
        payload = ProjectPayload(manifest=project_part(self._semantic), tables=facts)
        return Note(kind="dbt_project", topic=self._name, text=text, payload=payload)

    def table_notes(self) -> Iterator[Note]:
        for key, table in {table.sql_name: (key, table) for key, table in self.tables.items()}.values():
            node = self._nodes[key]
            said = {name: [each.get("description") or ""] for name, each in node.get("columns", {}).items()}
            for test in self._arguments(key, "accepted_values"):
                said.setdefault(test["column_name"], []).append(f"Its values: {', '.join(map(str, test['values']))}.")
            columns = {
                c.name: text
                for name, parts in said.items()
                if (c := table.column(name)) and (text := " ".join(" ".join(parts).split()))
            }
            renamed = [f"It is the dbt model {node['name']}."] if node["name"].lower() != table.name.lower() else []
            lines = [
                " ".join([node.get("description") or "", *renamed]).strip(),
                *(f"{n}: {t}" for n, t in columns.items()),
            ]
            if text := "\n".join(filter(None, lines)):
                depends_on, payload = (Dependency(table.sql_name),), TablePayload(columns=tuple(columns))
                yield Note(kind="table", topic=table.sql_name, text=text, depends_on=depends_on, payload=payload)

    def metric_notes(self) -> Iterator[Note]:
        metrics = {metric["name"]: metric for metric in self._semantic["metrics"]}
        definitions = {name: definition_of(metric, self._semantic, self._name) for name, metric in metrics.items()}

        def tables(name: str, within: frozenset[str]) -> set[str]:
            inputs = (each for each in input_metrics(without_prose(metrics[name])) if each in metrics.keys() - within)
            return {definitions[name].table}.union(*(tables(each, within | {name}) for each in inputs))

        for name, metric in metrics.items():
            label = metric.get("label") or name
            synonyms = (label,) if topic_key(label) != topic_key(name) else ()
            table = self._schema.table(definitions[name].table)
            definition = replace(definitions[name], table=table.sql_name) if table else definitions[name]
            text = metric_text(" ".join((metric.get("description") or label).split()), definition, synonyms)
            depends_on = tuple(Dependency(each) for each in sorted(tables(name, frozenset())) if each)
            payload = MetricPayload(synonyms=synonyms, definition=definition)
            yield Note(kind="metric", topic=name, text=text, depends_on=depends_on, payload=payload)

    def _arguments(self, key: str, test_name: str) -> Iterator[Json]:
        for test in self._tests.get(key, ()):
            if test["test_metadata"]["name"] == test_name:
                given = test["test_metadata"]["kwargs"]
                others = [each for each in test["depends_on"]["nodes"] if each != key]
                yield {"column_name": ""} | given | given.get("arguments", {}) | {"other": next(iter(others), key)}

    def _facts(self, key: str, table: Table) -> TableFacts:
        keys = [
            ForeignKey((own.name,), target.sql_name, (theirs.name,))
            for test in self._arguments(key, "relationships")
            if (target := self.tables.get(test["other"]))
            and (own := table.column(test["column_name"].strip('"`')))
            and (theirs := target.column(test["field"].strip('"`')))
        ]
        unique = [test["column_name"] for test in self._arguments(key, "unique")]
        primary = (table.column(name) for name in self._nodes[key].get("primary_key") or unique[:1])
        names = tuple(column.name for column in primary if column)
        return TableFacts(table.sql_name, names, tuple(dict.fromkeys(keys)), self._is_upstream(key))

    def _is_upstream(self, key: str) -> bool:
        node = self._nodes[key]
        children = {child.partition(".")[0] for child in self._manifest.get("child_map", {}).get(key, ())}
        layers = {*PurePosixPath(node.get("path", "")).parts[:-1], node["name"].partition("_")[0]}
        is_early = node["resource_type"] != "model" or not _EARLY_LAYERS.isdisjoint(layers)
        return is_early and "model" in children and "semantic_model" not in children


def _relation(node: Json) -> Json:
    name = node.get("alias") or node.get("identifier") or node["name"]
    return {"database": node.get("database"), "schema_name": node["schema"], "alias": name}
