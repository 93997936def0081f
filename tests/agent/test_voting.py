"""A small model that is unsure writes further queries, and they vote with their rows."""

import pytest

from recall import RecallError
from recall.core.answers import Usage, confidence_band
from recall.core.chat import Reply, Token
from tests.support.scripted import ScriptedModel

STOCK = """
    CREATE TABLE parts (id int PRIMARY KEY, label text, colour text, weight int);
    INSERT INTO parts VALUES (1, 'Bolt', 'green', 2), (2, 'Nut', 'green', 1), (3, 'Cog', 'black', 9);
"""


def written(*tokens, after=""):
    """Each token is its text, or the probabilities of it and then of others."""
    weighed = [{token: 1.0} if isinstance(token, str) else token for token in tokens]
    made = tuple(Token(next(iter(each)), each) for each in weighed)
    return Reply(f"```sql\n{after}{''.join(each.text for each in made)}", "stop", Usage(1, 10, 10), tokens=made)


@pytest.fixture
def ask(sqlite, open_recall):
    def ask(question, *replies, rule=None, **settings):
        recall = open_recall(sqlite.execute(STOCK), model := ScriptedModel(*replies, small=True), **settings)
        if rule:
            recall.memory.remember("parts", "Black parts are withdrawn.", check={"table": "parts", "require": rule})
        return recall.ask(question), [prompt.opening.removeprefix("```sql\n") for prompt in model.prompts]

    return ask


def test_a_sure_reply_stands_alone_and_is_trusted_more(ask):
    answer, openings = ask("Heaviest part?", written("SELECT", {" max": 0.5, " min": 0.4}, "(weight) FROM parts"))
    assert (answer.rows, openings, confidence_band(answer.confidence)) == ([(9,)], [""], "medium")


def test_the_likelier_whole_query_beats_the_likelier_token(ask):
    first = written("SELECT", {" id": 0.5, " label": 0.4}, {" FROM parts WHERE weight > 5": 0.1})
    second = written({" FROM parts WHERE weight > 5": 0.2}, after="SELECT label")
    answer, openings = ask("Which parts weigh over 5?", first, second)
    assert (answer.rows, openings) == ([("Cog",)], ["", "SELECT label"])
    assert confidence_band(answer.confidence) == "low"
    assert "The model wrote 2 queries, and 1 of them gave these rows." in answer.confidence_reasons


def test_queries_with_the_same_rows_add_up(ask):
    first = written("SELECT", {" sum": 0.35, " count": 0.3, " max": 0.3}, {"(weight) FROM parts": 0.2})
    others = [written({"(id) FROM parts": 0.2}, after=f"SELECT {name}") for name in ("count", "max")]
    answer, _ = ask("How many parts are there?", first, *others)
    assert (answer.rows, confidence_band(answer.confidence)) == ([(3,)], "medium")


@pytest.mark.parametrize("ending", ["", " WHERE colour = 'green' AND weight > 50", " WHERE sin(colour, 'green', 1)"])
def test_a_query_that_drops_a_value_or_finds_nothing_or_fails_loses(ending, ask):
    first = written("SELECT", {" sum": 0.5, " count": 0.3}, {f"(weight) FROM parts{ending}": 0.1})
    second = written({"(*) FROM parts WHERE colour = 'green'": 0.1}, after="SELECT count")
    assert ask("How many parts are green?", first, second)[0].rows == [(2,)]


def test_a_query_that_breaks_a_rule_has_no_vote(ask):
    first = written("SELECT", {" sum": 0.5, " count": 0.4}, {"(id) FROM parts WHERE colour <> 'black'": 0.01})
    second = written("(*) + 10 FROM parts", after="SELECT count")
    assert ask("How many parts?", first, second, rule="colour <> 'black'")[0].rows == [(3,)]


def test_other_spellings_are_no_reason_for_another_query(ask):
    first = written("SELECT", {" LABEL": 0.04, " label": 0.03}, {" FROM": 0.4, " AS": 0.3, "\n": 0.3}, " parts")
    assert ask("List the parts.", first)[1] == [""]


def test_the_model_may_say_what_is_missing(ask):
    answer, _ = ask("Which part has the highest price?", written("-- missing:", " prices.\n"))
    assert (answer.status, answer.sql) == ("unanswerable", None)
    assert answer.text.startswith("The database does not seem to hold what this needs: prices.")


def test_what_the_schema_has_is_not_missing(ask):
    answer, _ = ask("Heaviest part?", written("-- missing:", " weights\n"), written("SELECT max(weight) FROM parts"))
    assert answer.rows == [(9,)]


def test_a_true_zero_beats_a_less_likely_query_that_finds_something(ask):
    start = "SELECT count(*) FROM parts WHERE colour = 'green' AND weight"
    first = written("SELECT", start.removeprefix("SELECT"), {" >": 0.6, " <": 0.2}, {" 5": 0.1})
    assert ask("How many green parts weigh over 5?", first, written({" 5": 0.1}, after=f"{start} <"))[0].rows == [(0,)]


def test_no_other_query_gets_round_a_mask(ask):
    start = "SELECT count(*) FROM parts WHERE label"
    first = written("SELECT", start.removeprefix("SELECT"), {" LIKE": 0.5, " IS": 0.4}, {" 'B%'": 0.1})
    with pytest.raises(RecallError, match="masked"):
        ask("How many parts begin with B?", first, written(" NOT NULL", after=f"{start} IS"), mask_columns=["label"])


def test_a_further_query_that_cannot_be_had_loses_nothing(ask):
    first = written("SELECT", {" max": 0.5, " min": 0.4}, {"(weight) FROM parts": 0.1})
    assert ask("Heaviest part?", first, RecallError("model_unavailable", "It failed.", "Ask again."))[0].rows == [(9,)]
