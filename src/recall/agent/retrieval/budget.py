"""How much of what is found a model is shown."""

from collections.abc import Mapping

from recall.agent.retrieval.tables import Choice
from recall.core.schema import NamedValue, Schema, Table, TableProfile


class Budget:
    """A capable model's. A writer whose model needs less has a subclass."""

    note_characters = 16_000
    least_note_score = 0.0
    least_example_likeness = 0.3
    puts_values_in_examples = False

    def tables(self, choice: Choice, schema: Schema, most: int) -> list[Table]:
        return choice.ranked[:most]

    def values(self, values: list[NamedValue], profiles: Mapping[str, TableProfile]) -> list[NamedValue]:
        return values
