"""A small model's faults, fixed on real engines. Each case is its query, and one that gives the rows that were meant."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.core.queries import Cancellation
from recall.database.probing import DatabaseProbe
from recall.sql.autofix.run import autofix
from recall.sql.shortening import shortened
from tests.support.scripted import ScriptedModel

CLINIC = """
    CREATE TABLE wards (id int PRIMARY KEY, ward_name text, wing text);
    CREATE TABLE doctors (id int PRIMARY KEY, full_name text, ward_id int REFERENCES wards, year int);
    CREATE TABLE visits (visit_id int PRIMARY KEY, doctor_id int REFERENCES doctors, fee int, day date);
    CREATE TABLE moves (source_id int REFERENCES wards, target_id int REFERENCES wards, beds int);
    CREATE TABLE "Supplies" ("UnitCost" int);
    INSERT INTO wards VALUES (1, 'Birch', 'East'), (2, 'Cedar', 'East'), (3, 'Maple', 'West');
    INSERT INTO doctors VALUES (1, 'Ames', 2, 2019), (2, 'Bell', 2, 2020), (3, 'Cole', 1, 2020);
    INSERT INTO visits VALUES (1, 1, 10, '2025-01-05'), (2, 1, 20, '2026-02-05'), (3, 3, 60, '2026-02-09');
    INSERT INTO moves VALUES (1, 2, 4);
    INSERT INTO "Supplies" VALUES (5);
"""
FAULTS = [
    ("SELECT full_name FROM doctor WHERE doctor.year = 2019", [("Ames",)]),
    ("SELECT fullName FROM doctors WHERE id = 3", [("Cole",)]),
    ("SELECT unit_cost FROM supplies", [(5,)]),
    (
        "SELECT w.full_name FROM doctors d JOIN wards w ON w.id = d.ward_id WHERE w.wing = 'East' AND d.year = 2019",
        [("Ames",)],
    ),
    ("SELECT ward_name, sum(fee) FROM visits GROUP BY ward_name", [("Cedar", 30), ("Birch", 60)]),
    ("SELECT id, ward_name FROM doctors WHERE year = 2019", [(1, "Cedar")]),
    ("SELECT ward_name FROM wards w JOIN visits v ON v.ward_id = w.id AND v.fee > 50", [("Birch",)]),
    ("SELECT ward_name FROM wards JOIN doctors ON wards.id = doctors.id WHERE year = 2019", [("Cedar",)]),
    (
        "SELECT ward_name FROM wards WHERE visit_id NOT IN (SELECT visit_id FROM visits WHERE fee < 50)",
        [("Birch",), ("Maple",)],
    ),
    ("SELECT fee FROM wards w JOIN visits v ON v.ward_id = w.id AND v.fee > w.id * 8", [(20,), (60,)]),
    ("SELECT full_name FROM doctors WHERE id NOT IN (SELECT visit_id FROM visits)", [("Bell",)]),
    (
        "SELECT full_name FROM doctors d LEFT JOIN visits v ON v.visit_id = d.id WHERE v.fee IS NULL",
        [("Bell",)],
    ),
    ("SELECT wing, count(*) FROM wards", [("East", 2), ("West", 1)]),
    ("SELECT count(*) FROM visits WHERE YEAR(day) = 2026 AND MONTH(day) = 2", [(2,)]),
    ("SELECT count(*) FROM doctors WHERE YEAR(hired) = 2020", [(2,)]),
    ('SELECT count(*) FROM wards WHERE wing = "West"', [(1,)]),
    ("SELECT count(*) FROM doctors WHERE ward_id = 'Cedar'", [(2,)]),
    ("SELECT id FROM wards WHERE wing = 'Cedar'", [(2,)]),
    ("SELECT id FROM wards WHERE ward_name = 'Cedar ward'", [(2,)]),
    ("SELECT fee FROM visits WHERE fee = (SELECT max(fee) FROM visits))", [(60,)]),
    ("SELECT fee FROM visits WHERE ')' <> '' AND fee IN (SELECT max(fee) FROM visits WHERE fee < (30)", [(20,)]),
    ("SELECT ward_name FROM moves", [("Cedar",)]),
]
SOUND = [
    "SELECT wing FROM wards WHERE ward_name = 'New Cedar'",
    "SELECT  wing  FROM wards WHERE ward_name = 'Oak'",
    "SELECT a.full_name FROM doctors a JOIN doctors b ON a.ward_id = b.ward_id AND a.id < b.id",
    "SELECT year AS y, count(*) AS n FROM doctors GROUP BY 1 ORDER BY n",
    "SELECT d.id, d.full_name, count(*) FROM doctors d JOIN visits v ON v.doctor_id = d.id GROUP BY d.id",
    "SELECT fee, sum(fee) OVER () FROM visits",
    "WITH wards AS (SELECT 1 AS fee) SELECT fee FROM wards",
    "SELECT ward_name FROM wards w WHERE EXISTS (SELECT 1 FROM doctors WHERE ward_id = w.id AND wing = 'East')",
    "SELECT first_use.fee FROM visits AS first_use, doctors AS doc WHERE first_use.doctor_id = doc.id",
    "SELECT v.fee FROM visits v WHERE v.fee = (SELECT max(u.fee) FROM visits u WHERE u.doctor_id = v.doctor_id)",
]


@pytest.fixture
def clinic(database):
    return database.execute(CLINIC)


def fixed(recall, sql, question="What is the target for doctors of the Cedar ward?"):
    database = recall._wiring.database
    return autofix(sql, question, database.refresh(), (), DatabaseProbe(database, Cancellation()))


def test_each_kind_of_fault_is_fixed_without_a_second_call(clinic, open_recall):
    for sql, rows in FAULTS:
        recall = open_recall(clinic, ScriptedModel(sql, small=True), cache=False)
        answer = recall.ask("What is the target for doctors of the Cedar ward?")
        assert (Counter(answer.rows), answer.usage.model_calls) == (Counter(rows), 1), sql
        assert (answer.confidence < 0.5, "Code fixed" in str(answer.confidence_reasons)) == (True, True)
        recall.close()


def test_a_sound_query_keeps_its_text_and_its_rows_when_shortened(clinic, open_recall):
    recall = open_recall(clinic)
    for sql in SOUND:
        assert fixed(recall, sql).sql == sql
        assert Counter(clinic.rows(shortened(sql, recall.schema()))) == Counter(clinic.rows(sql)), sql
    assert shortened("SELECT WARDS0.WING FROM WARDS AS WARDS0", recall.schema()) == "SELECT wing FROM wards"


def test_nothing_is_guessed_where_two_keys_would_do(sqlite, open_recall):
    assert not fixed(open_recall(sqlite.execute(CLINIC)), "SELECT ward_name FROM moves", "Which wards?").faults


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT sum(fee) FROM visits v JOIN "Supplies" s ON s.doctor_id = v.doctor_id',
        'SELECT sum(fee) FROM visits v LEFT JOIN "Supplies" s ON v.visit_id = s.doctor_id',
        'SELECT sum(fee) FROM visits v, "Supplies" s WHERE s.doctor_id = v.doctor_id',
        "SELECT v.fee - d.fee FROM visits v JOIN doctors d ON d.id = v.doctor_id",
    ],
)
def test_a_fix_never_sets_a_table_against_itself(sql, sqlite, open_recall):
    assert fixed(open_recall(sqlite.execute(CLINIC)), sql).sql == sql


@pytest.mark.parametrize(
    ("question", "sql", "rows"),
    [
        ("How many visits cost over 5?", "SELECT count(*) FROM doctors WHERE fee > 5", [(3,)]),
        ("How many title wins has Ames?", "SELECT title_wins FROM parcels", [(7,)]),
        ("Which parcels were shipped to Rome?", "SELECT title_wins FROM parcels WHERE ship_city = 'Rome'", []),
        ("Which were billed in West Rome?", "SELECT title_wins FROM parcels WHERE bill_city = 'West Rome'", []),
        (
            "Which fees?",
            "SELECT fee FROM visits v JOIN doctors d ON v.doctor_id = d.id AND v.rowid = d.id",
            [(10,), (60,)],
        ),
        (
            "Which fees?",
            "SELECT fee AS year FROM visits WHERE EXISTS (SELECT 1 FROM wards WHERE id * 10 = year)",
            [(10,), (20,)],
        ),
    ],
)
def test_autofix_keeps_what_the_query_meant(question, sql, rows, sqlite, open_recall):
    sqlite.execute(f"{CLINIC} CREATE TABLE parcels (ship_city text, bill_city text, title_wins int)")
    sqlite.execute("INSERT INTO parcels VALUES ('Oslo', 'Rome', 7)")
    assert sorted(open_recall(sqlite, ScriptedModel(sql, small=True)).ask(question).rows) == rows


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT ward_name FROM wards WHERE ward_name NOT IN (SELECT ward_name FROM rounds)", [("Maple",)]),
        ("SELECT nurse FROM rounds WHERE ward_name = (SELECT min(ward_name) FROM wards)", [("Dunn",)]),
    ],
)
def test_a_column_is_found_by_its_values_where_no_key_leads_to_it(sql, rows, clinic, open_recall):
    clinic.execute("CREATE TABLE rounds (nurse text, place text)")
    clinic.execute("INSERT INTO rounds VALUES ('Dunn', 'Birch'), ('Egan', 'Cedar')")
    assert clinic.rows(fixed(open_recall(clinic), sql).sql) == rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT full_name FROM doctors WHERE id IN (SELECT id FROM heads)",
        "SELECT full_name, room FROM doctors LEFT JOIN heads ON heads.id = doctors.id",
        "SELECT room FROM heads WHERE is_sterile = 'yes'",
        "SELECT fee FROM wards AS doctors",
    ],
)
def test_a_likeness_of_keys_or_values_is_no_reason_for_a_fix(sql, sqlite, open_recall):
    sqlite.execute(f"""{CLINIC}
        CREATE TABLE heads (id int PRIMARY KEY, room int, is_away text, chosen_by int REFERENCES doctors);
        CREATE TABLE tools (is_sterile text);
        INSERT INTO heads VALUES (2, 7, 'yes', 1), (3, 8, 'no', 1);
        INSERT INTO tools VALUES ('yes'), ('no');
    """)
    assert fixed(open_recall(sqlite), sql).sql == sql


VISITED = "FROM doctors JOIN visits ON visits.doctor_id = doctors.id"
EVERYONE = [("Ames",), ("Bell",), ("Cole",)]


@pytest.mark.parametrize(
    ("question", "sql", "rows"),
    [
        ("Give the full name of each doctor.", f"SELECT full_name {VISITED}", EVERYONE),
        ("Which doctors have the year 2020?", f"SELECT full_name {VISITED} WHERE year = 2020", EVERYONE[1:]),
        ("Which doctors of the year 2020 saw someone?", f"SELECT full_name {VISITED} WHERE year = 2020", [("Cole",)]),
        ("Doctors of the year 2019?", f"SELECT count(1) {VISITED} WHERE year = 2019", [(2,)]),
        ("Which doctors of 2020 had a visit?", f"SELECT full_name {VISITED} WHERE year = 2020", [("Cole",)]),
        ("Which doctors saw a patient?", f"SELECT DISTINCT full_name {VISITED}", [("Ames",), ("Cole",)]),
        ("Welche Ärzte von 2020 hatten Besuch?", f"SELECT full_name {VISITED} WHERE year = 2020", [("Cole",)]),
        ("Patients seen by doctors of 2019?", f"SELECT count(*) {VISITED} WHERE year = 2019", [(2,)]),
    ],
)
def test_a_join_that_nothing_reads_goes_unless_it_may_be_the_filter(question, sql, rows, sqlite, open_recall):
    assert sorted(sqlite.rows(fixed(open_recall(sqlite.execute(CLINIC)), sql, question).sql)) == rows


def test_a_join_that_a_rule_names_stays(sqlite, open_recall):
    model = ScriptedModel(f"SELECT full_name {VISITED} WHERE year = 2020", small=True)
    recall = open_recall(sqlite.execute(CLINIC), model)
    recall.memory.remember("active doctors", "Only doctors with a row in visits are listed.")
    assert recall.ask("Which doctors have the year 2020?").rows == [("Cole",)]


def test_a_small_model_is_asked_again_only_once(sqlite, open_recall):
    model = ScriptedModel("SELECT shoe_size FROM doctors", small=True)
    answer = open_recall(sqlite.execute(CLINIC), model).ask("What shoe size do the doctors have?")
    assert (answer.status, len(model.sql_prompts)) == ("unanswerable", 2)


WORDS = st.sampled_from(
    "id fee wing year d.id w.fee x.y count(*) max(fee) YEAR(day) YEAR(x) 'a' 1 * \"q\" (SELECT\tid\tFROM\twards) (SELECT\t1)".split(
        " "
    )
)
TABLES = st.sampled_from(
    ["wards w", "doctors d", "visits", "visit", "moves", "doctors", "(SELECT 1) s", "nope", "main.wards"]
)
CLAUSES = st.sampled_from(
    [
        "JOIN {t} ON {a} = {b}",
        "LEFT JOIN {t} ON {a} = {b}",
        "LEFT JOIN {t} ON {a} > {b}",
        "JOIN {t} USING (id)",
        ", {t}",
    ]
)
ENDINGS = st.sampled_from(
    ["", "WHERE {a} = {b}", "WHERE {a} IN {b}", "GROUP BY {a} HAVING {b} > 1", "ORDER BY {a}", "UNION SELECT {b}"]
)


def test_any_query_is_fixed_or_left_alone(sqlite, open_recall):
    recall = open_recall(sqlite.execute(CLINIC))

    @settings(max_examples=400)
    @given(st.data())
    def holds(data):
        parts = ["SELECT {a}, {b} FROM {t}", *data.draw(st.lists(CLAUSES, max_size=2)), data.draw(ENDINGS)]
        sql = " ".join(part.format(a=data.draw(WORDS), b=data.draw(WORDS), t=data.draw(TABLES)) for part in parts)
        result = fixed(recall, sql, "How many?")
        assert result.faults or result.sql == sql
        assert shortened(sql, recall.schema())

    holds()
