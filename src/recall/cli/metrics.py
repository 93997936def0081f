"""`recall metrics`."""

from argparse import Namespace

from recall.app.choosing import with_metrics
from recall.cli.data import show_rows
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json, show_table
from recall.core.metrics import Metric


def metrics(arguments: Namespace) -> None:
    names = [name for given in arguments.names for name in given.split(",")]
    with open_recall(arguments) as recall:
        if names and not arguments.describe:
            result = recall.metrics.query(names, arguments.group_by, arguments.start, arguments.end, arguments.where)
            show_rows(result, as_json=arguments.json)
            return
        catalogs = {name: with_metrics(name, recall.wiring).deps().catalog() for name in names}
        found = [own.describe(own.require(name)) for name, own in catalogs.items()] or recall.metrics.list()
    if arguments.json:
        show_json({"metrics": found})
    elif names or arguments.describe:
        for metric in found:
            _describe(metric)
    elif found:
        show_table(
            ["metric", "version", "definition"],
            ([m.name + (m.database and f" ({m.database})"), str(m.version), _says(m)] for m in found),
        )
        show("`recall metrics NAME` runs one. With --describe, it lists the dimensions.", "dim", stderr=True)
    else:
        show("There are no metrics. docs/metrics.md shows how to define one, and `recall load` reads a dbt project's.")


def _says(metric: Metric) -> str:
    return f"(only prose) {metric.definition}" if metric.problem else metric.definition


def _describe(metric: Metric) -> None:
    show(f"{metric.name} (v{metric.version})", "bold")
    show(f"  {metric.definition}")
    show(f"  It is only prose. {metric.problem}" if metric.problem else f"  Dimensions: {', '.join(metric.dimensions)}")
