import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from recall import RecallError
from recall.importers.entries import read_entries
from recall.importers.knowledge import read_knowledge
from recall.importers.text import read_text
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel

TABLE = {
    "table": "orders",
    "description": "One row for each café order.",
    "columns": [{"name": "created_at", "description": "When it was paid", "format": "YYYY-MM-DD"}],
    "joins": ["orders.customer_id = customers.id"],
    "quirks": ["Amounts include tax"],
}
BUSINESS = {
    "metrics": [
        {"name": "revenue", "table": "orders", "formula": "sum(total_amount)", "filters": ["status <> 'cancelled'"]}
    ],
    "rules": ["The year starts in February", {"topic": "currency", "rule": "Report in euros."}],
}
FOLDER = {
    "tables/orders.json": json.dumps(TABLE, indent=2, ensure_ascii=False),
    "business/rules.yaml": yaml.safe_dump(BUSINESS),
    "queries/q.sql": "-- question: What was the revenue; roughly?\nSELECT sum(total_amount) FROM orders WHERE status <> 'cancelled' AND 'a;b' <> '';\n",
    "docs/guide.md": "# Refunds\n\nRevenue is reported before refunds.\n\n```\n# not a heading\n```\n",
}


def write(files, encode=str.encode):
    for name, text in files.items():
        path = Path("knowledge", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(text))
    return Path("knowledge")


def contents(folder):
    return [
        (filed.note.kind, filed.note.topic, filed.note.text, filed.note.sql, filed.note.check)
        for filed in read_knowledge(folder).notes
    ]


def test_every_layer_reaches_the_prompt(shop, open_recall):
    model = ScriptedModel("SELECT sum(total_amount) AS revenue FROM orders WHERE status <> 'cancelled'")
    recall = open_recall(shop, model)
    assert recall.load(write(FOLDER)).warnings == []
    answer = recall.ask("What was the revenue from orders last week?")
    for expected in (
        "One row for each café order",
        "created_at has the format YYYY-MM-DD",
        "Amounts include tax",
        "Formula: sum(total_amount). Table: orders. Filters: status <> 'cancelled'",
        "Report in euros",
        "'a;b' <> ''",
        "before refunds",
    ):
        assert expected in model.sql_prompts[0]
    cited = [note.topic for note in answer.notes_used]
    assert ("revenue" in cited, "currency" in cited) == (True, False)


def test_loading_twice_changes_nothing(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    first = recall.load(write(FOLDER))
    before = recall._wiring.store.notes(None, statuses=None)
    second = recall.load("./knowledge/")
    assert (second.added, second.updated, second.removed, second.unchanged) == (0, 0, 0, first.added)
    assert recall._wiring.store.notes(None, statuses=None) == before


def test_edit_replaces_and_removal_retires(sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    recall.load(write(FOLDER))
    Path("knowledge/docs/guide.md").unlink()
    report = recall.load(write({"business/rules.yaml": FOLDER["business/rules.yaml"].replace("euros", "yen")}))
    shown = " ".join(note.text for note in recall.context("revenue in euros before refunds").notes)
    assert (report.updated, report.removed) == (1, 1)
    assert ("yen" in shown, "euros" in shown, "refunds" in shown) == (True, False, False)


def test_dash_key_names_are_read():
    table = {
        "table_name": "orders",
        "table_description": "Orders.",
        "use_cases": ["Sales"],
        "table_columns": [{"name": "status", "type": "TEXT", "description": "Latest state"}],
        "data_quality_notes": ["Times are UTC"],
    }
    business = {
        "metrics": [{"name": "Sales", "definition": "Money in", "table": "orders", "calculation": "SUM(total_amount)"}],
        "business_rules": ["Skip test orders"],
        "common_gotchas": [{"issue": "shelf is text", "tables_affected": ["order_items"], "solution": "Cast it"}],
    }
    query = "".join(
        f"-- <query name>q{n}</query name>\n-- <query description>\n-- Count {n}\n-- </query description>\n-- <query>\nSELECT {n}\n-- </query>\n\n"
        for n in (1, 2)
    )
    folder = write(
        {"tables/t.json": json.dumps(table), "business/b.json": json.dumps(business), "queries/q.sql": query}
    )
    assert [(text, sql) for _, _, text, sql, _ in contents(folder)] == [
        ("Money in. Formula: SUM(total_amount). Table: orders", None),
        ("Skip test orders", None),
        ("shelf is text: Cast it", None),
        ("Count 1", "SELECT 1"),
        ("Count 2", "SELECT 2"),
        ("Orders.\nUse it for: Sales.\nstatus: Latest state", None),
        ("Times are UTC", None),
    ]
    assert read_knowledge(folder).warnings == []


def test_entries_may_be_written_as_name_and_details():
    folder = write(
        {
            "tables/t.yaml": "tables:\n  - {name: orders, description: Sales.}",
            "business/b.yaml": "metrics:\n  revenue: {formula: sum(x)}\nrules:\n  - Fiscal year: Starts in February.",
        }
    )
    expected = [("revenue", "Formula: sum(x)"), ("Fiscal year", "Starts in February."), ("orders", "Sales.")]
    assert ([entry[1:3] for entry in contents(folder)], read_knowledge(folder).warnings) == (expected, [])


def test_plain_comment_above_a_query_is_its_question():
    folder = write(
        {"queries/q.sql": "-- Our queries\n\n-- How many\n-- orders?\nSELECT 1; -- one\n/* Two? */ SELECT 2"}
    )
    assert [(text, sql) for _, _, text, sql, _ in contents(folder)] == [
        ("How many orders?", "SELECT 1"),
        ("Two?", "SELECT 2"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_file_reads_the_same_however_it_was_saved(encoding, newline):
    clean = contents(write(FOLDER))
    assert contents(write(FOLDER, lambda text: text.replace("\n", newline).encode(encoding))) == clean


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("tables/z.json", '{\n"table": "a",\n}', "line 2: a comma follows"),
        ("tables/z.json", '{\n// why\n"table": "a"}', "line 2: it has a comment"),
        ("tables/z.json", '[\n\n{"description": "x"}]', 'line 3: "table" is missing'),
        ("tables/z.json", '{"table": "a",\n"table": "b"}', 'line 2: "table" is given twice'),
        ("tables/z.json", "[" * 100_000, "nests more than"),
        ("business/z.yaml", "rules:\n  - a\n\t- b", "line 3: it is not valid YAML"),
        ("business/z.yaml", "metrics:\n  - name: a\n    formula: [1]", "line 3: expected text"),
        ("business/z.yaml", "a: &a [*a]", "nests more than"),
        ("business/z.yaml", "\nmetrics: [{name: Revenue, formula: x}]", "line 2: .*already defined differently"),
        ("queries/z.sql", "\n\nSELECT 1;", "line 3: this query has no question"),
        ("queries/z.sql", "-- question: Why?\nSELECT nope FROM orders", "line 2: .*nope"),
        ("queries/z.sql", "-- question: Why?\nDELETE FROM orders", "line 2: .*refused"),
        ("docs/z.md", "\0\1\2binary", "not text"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_file_is_named_with_its_line_and_nothing_is_loaded(name, text, complaint, sqlite_shop, open_recall):
    recall = open_recall(sqlite_shop)
    with fails_with("bad_file", f"{name}.*{complaint}"):
        recall.load(write(FOLDER | {name: text}))
    assert recall._wiring.store.count() == 0


def test_what_was_left_out_is_reported(sqlite_shop, open_recall):
    folder = write(
        {
            "tables/a.yml": "table: ordres\ndescription: x\nquirkz: [y]",
            "docs/a.pdf": "x",
            "tables/b.yml": "{table: orders, columns: {totl: x}}",
        }
    )
    warnings = " ".join(open_recall(sqlite_shop).load(folder).warnings)
    assert all(part in warnings for part in ('line 3: "quirkz"', "a.pdf", "no table ordres", "no column totl"))


def plain(entry):
    if isinstance(entry.value, dict):
        return {key: plain(value) for key, value in entry.value.items()}
    return [plain(item) for item in entry.value] if isinstance(entry.value, list) else entry.value


_TEXT = st.text(st.characters(codec="utf-8"))


@given(
    value=st.recursive(
        st.none() | _TEXT, lambda inner: st.lists(inner) | st.dictionaries(_TEXT.map(str.strip), inner), max_leaves=12
    )
)
def test_json_is_read_as_the_standard_library_reads_it(value):
    Path("any.json").write_text(json.dumps(value, indent=1))
    assert plain(read_entries(Path("any.json"), read_text(Path("any.json")))) == value


@pytest.mark.parametrize("name", FOLDER)
@given(start=st.integers(0, 300), length=st.integers(0, 20), insert=st.text("{}[]\"':-#&*\n\t;,a", max_size=4))
def test_damaged_file_loads_or_is_named(name, start, length, insert):
    text = FOLDER[name]
    try:
        complaint = f"{name} {read_knowledge(write({name: text[:start] + insert + text[start + length :]}))}"
    except RecallError as error:
        complaint = error.message
    assert name in complaint


@pytest.mark.parametrize(
    ("filters", "orders"),
    [
        (["status = 'delivered' OR status = 'shipped'", "total_amount > 30"], 1),
        (["total_amount > 30", "status = 'shipped'\nor status = 'delivered'"], 1),
        (["status = 'delivered' OR status = 'shipped'"], 4),
    ],
)
def test_a_metrics_filters_all_hold(filters, orders, sqlite_shop):
    folder = write({"business/b.json": json.dumps({"metrics": [{"name": "a", "formula": "1", "filters": filters}]})})
    condition = contents(folder)[0][2].partition("Filters: ")[2]
    assert sqlite_shop.rows(f"SELECT count(*) FROM orders WHERE {condition}") == [(orders,)]


SENTENCES = {
    "cp1250": "Przychód nie obejmuje zamówień anulowanych ani zwrotów pieniędzy.",
    "cp1251": "Выручка не включает отменённые заказы.",
    "cp1252": "A fee of £5 is naïve.",
    "cp1253": "Τα έσοδα δεν περιλαμβάνουν ακυρώσεις.",
    "cp932": "売上はキャンセルされた注文を含まない。",
    "gb18030": "收入不包括已取消的订单。",
    "cp949": "매출은 취소된 주문을 제외합니다.",
    "big5": "收入不包括已取消的訂單。",
}


def rule_in(encoding, text):
    return write({"business/b.yaml": f"rules:\n  - revenue: {text}\n"}, lambda text: text.encode(encoding))


@pytest.mark.parametrize(("encoding", "text"), SENTENCES.items())
def test_code_page_is_found_and_the_guess_is_told(encoding, text, open_recall):
    recall = open_recall()
    (warning,) = recall.load(rule_in(encoding, text)).warnings
    assert ([note.text for note in recall.memory.list()], "encoding setting" in warning) == ([text], True)


@pytest.mark.parametrize("saved_as", ["cp1254", "utf-8", "utf-16"])
def test_encoding_setting_decides_for_what_is_not_unicode(saved_as, open_recall):
    recall = open_recall(encoding="windows-1254")
    assert recall.load(rule_in(saved_as, "Muğla, Şile")).warnings == []
    assert recall.memory.list()[0].text == "Muğla, Şile"


def test_file_in_two_encodings_is_refused(open_recall):
    with fails_with("bad_file", "encoding setting"):
        open_recall().load(write({"docs/a.md": "Café"}, lambda text: text.encode() + text.encode("cp1252")))


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_unknown_encoding_is_refused(name, open_recall):
    with fails_with("bad_settings", "encoding"):
        open_recall(encoding=name)


@pytest.mark.parametrize("text", ["BODØ", "AÏT", "ÆØÅ", "¼ kg", "è", "µg/m³", "NUÑEZ", "Århus"])
def test_a_few_western_accents_are_read_as_such(text, open_recall):
    (recall := open_recall()).load(rule_in("cp1252", text))
    assert [note.text for note in recall.memory.list()] == [text]
