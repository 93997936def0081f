"""What each tenant and each person sees of one memory."""

from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall import RecallError
from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.core.access import Caller
from tests.importers.test_knowledge import write
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

GROSS = "SELECT sum(total_amount) FROM orders"
NET = f"{GROSS} WHERE status <> 'cancelled'"
COUNT = "SELECT count(*) FROM orders"


@pytest.fixture
def operator(sqlite_shop):
    with ExitStack() as stack:
        tenants = {name: {"db": sqlite_shop.url} for name in "ab"}
        yield stack.enter_context(Workspace(configure({"db": sqlite_shop.url, "tenants": tenants})))


@pytest.fixture
def person(operator):
    return lambda name, tenant, role="editor": operator.acting_as(Caller(name, role, tenant, name))


def texts(workspace):
    return [note.text for note in workspace.memory.list() if note.kind != "query"]


def test_a_note_is_out_of_another_tenants_reach_even_by_its_id(person, operator):
    note = person("ann", "a").memory.remember("launch", "The codename is Xylophone.").note
    for other in (person("ann", "b", "admin"), operator):
        assert other.memory.list() == other.memory.search("codename") == other.memory.history(note.id) == []
        for change in (other.memory.forget, other.memory.undo, other.memory.purge, other.memory.confirm):
            with fails_with("no_such_topic") as caught:
                change(note.id)
            assert "launch" not in str(caught.value)
        other.memory.remember("launch", "Theirs.")
        other.memory.reset()
    assert texts(person("bo", "a")) == ["The codename is Xylophone."]


def test_one_export_can_be_imported_by_two_tenants(person, operator):
    operator.memory.remember("revenue", "Gross.")
    operator.memory.export("out")
    for tenant in "ab":
        person("ann", tenant).memory.import_("out")
    person("ann", "a").memory.correct("revenue", "Net.")
    assert (texts(person("ann", "a")), texts(person("ann", "b")), texts(operator)) == (["Net."], ["Gross."], ["Gross."])


def test_correcting_a_shared_rule_reaches_every_tenants_queries_and_undo_lets_them_go(person, operator):
    operator.memory.remember("revenue", "Revenue is gross.")
    ann = person("ann", "a")
    assert texts(ann) == []
    operator.memory.share("revenue")
    ann.teach("What is the revenue of Zanzibar?", GROSS)
    change = operator.memory.correct("revenue", "Revenue is net.")
    assert (texts(ann), change.affected) == (["Revenue is net."], [])
    assert ann.ask("What is the revenue of Zanzibar?").status == "needs_model"
    operator.memory.undo("revenue")
    assert ann.ask("What is the revenue of Zanzibar?").origin == "verified"


def test_a_tenants_correction_of_a_shared_rule_holds_for_that_tenant_alone(person, operator):
    files = {
        "business/b.yaml": "rules:\n  - {topic: revenue, rule: Revenue is gross.}",
        "queries/q.json": f'[{{"question": "What is the revenue?", "sql": "{GROSS}"}}]',
    }
    operator.load(write(files), shared=True)
    ann, bo = person("ann", "a"), person("bo", "b")
    ann.memory.correct("revenue", "Revenue is net.")
    assert (texts(ann), texts(bo)) == (["Revenue is net."], ["Revenue is gross."])
    assert [each.ask("What is the revenue?").origin for each in (ann, bo)] == [None, "verified"]
    assert [note.text for note in ann.context("What is the revenue?").notes] == ["Revenue is net."]
    ann.teach("What is the revenue?", NET)
    assert [each.ask("What is the revenue?").sql for each in (ann, bo)] == [NET, GROSS]
    ann.memory.undo("revenue")
    assert texts(ann) == ["Revenue is gross."]


def test_a_shared_query_that_one_tenant_marks_wrong_still_serves_the_others(person, operator):
    operator.memory.share(operator.teach("How many orders?", COUNT).id)
    ann, bo = person("ann", "a"), person("bo", "b")
    ann.ask("How many orders?")
    ann.memory.wrong()
    assert [each.ask("How many orders?").origin for each in (ann, bo)] == [None, "verified"]


def test_only_an_admin_with_no_tenant_shares_or_retires_a_shared_note(person, operator):
    operator.memory.share(operator.memory.remember("revenue", "Gross.").note.id)
    for other in (person("ann", "a", "admin"), person("bo", "")):
        other.memory.remember("own", "Mine.")
        for change, topic in (("share", "own"), ("forget", "revenue"), ("undo", "revenue"), ("purge", "revenue")):
            with fails_with("forbidden"):
                getattr(other.memory, change)(topic)
    assert texts(person("cy", "b")) == ["Gross."]


def test_a_preference_is_one_persons_and_so_is_the_query_written_under_it(person, operator):
    liking = 'CORRECTION: {"kind": "preference", "topic": "revenue", "text": "Always show revenue in cents."}'
    operator.wiring.model = model = ScriptedModel(liking, f"{GROSS} WHERE id > 0", GROSS, NET)
    ann, bo = person("ann", "a", "reader"), person("bo", "a")
    bo.teach("Count the orders for revenue", COUNT)
    ann.ask("Always show revenue in cents", session="s")
    ann.ask("yes", session="s")
    ann.memory.correct(ann.memory.list(kind="preference")[0].id, "Always show revenue in pence.")
    assert (texts(bo), bo.memory.review()) == ([], [])
    assert [each.ask("Sum of the orders' revenue?").origin for each in (ann, bo, bo, ann)] == [
        "model",
        "model",
        "cache",
        "model",
    ]
    assert ["pence" in prompt for prompt in model.sql_prompts[1:]] == [True, False, True]


def test_purge_reaches_everyones_conversations_and_the_audit_log(person, operator):
    operator.wiring.model = ScriptedModel(COUNT)
    operator.memory.remember("xylophone", "Orders are counted for Xylophone.")
    operator.memory.share("xylophone")
    ann = person("ann", "a")
    assert ann.ask("How many xylophone orders?", session="s").notes_used
    operator.memory.purge("xylophone")
    assert (ann.memory.list(), ann.wiring.store.turns(None)) == ([], [])
    log = operator.wiring.store.audit(100)
    assert log[0].action == "note_deleted"
    assert "xylophone" not in str(log).lower()


CALLERS = st.sampled_from([(name, tenant) for name in ("ann", "bo") for tenant in "ab"])
STEPS = st.tuples(CALLERS, st.sampled_from(["rule", "preference", "correct", "forget", "undo"]), st.sampled_from("xy"))


@settings(max_examples=15)
@given(steps=st.lists(STEPS, min_size=6, max_size=12))
def test_no_sequence_of_changes_shows_anyone_what_is_not_theirs(steps, person):
    for tenant in "ab":
        person("root", tenant, "admin").memory.reset()
    for number, ((name, tenant), step, topic) in enumerate(steps):
        memory, text = person(name, tenant).memory, f"{tenant} {name} said {number}"
        strangers = [person(other, "b" if tenant == "a" else "a") for other in ("ann", "bo")]
        before = [each.memory.list() for each in strangers]
        try:
            if step in ("rule", "preference"):
                memory.remember(topic, text, kind=step)
            else:
                getattr(memory, step)(topic, *[text] * (step == "correct"))
        except RecallError as error:
            assert error.code in ("topic_exists", "no_such_topic")  # noqa: PT017
        assert [each.memory.list() for each in strangers] == before
        for note in memory.search("said"):
            assert note.text.startswith(f"{tenant} {name} " if note.kind == "preference" else f"{tenant} ")
