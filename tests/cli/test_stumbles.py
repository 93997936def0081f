"""A newcomer's slips, each of which gets its next step."""

from pathlib import Path

from tests.support.projects import write_files


def test_a_renamed_file_is_told_where_its_notes_are(cli):
    write_files({"march/sales.csv": "amount\n5\n", "april/sales.csv": "amount\n7\n"})
    cli("teach", "--db", "march", "What are the sales?", "SELECT sum(amount) FROM sales")
    assert "--source-name" not in cli("memory", "list", "--db", "march").err
    assert "other databases: march" in cli("memory", "list", "--db", "april").err
    assert "--source-name" in cli("ask", "--db", "april", "--json", "What are the sales?").json["text"]
    assert cli("ask", "--db", "april", "--source-name", "march", "--json", "What are the sales?").json["rows"] == [[7]]


def test_an_option_before_the_command(cli):
    run = cli("--db", "demo", "ask", "hi")
    assert (run.status, "recall ask --db" in run.err) == (2, True)


def test_a_table_that_begins_with_a_digit(cli):
    Path("2026 sales.csv").write_text("amount\n5\n")
    assert '"2026_sales"' in cli("sql", "--db", "2026 sales.csv", "select * from 2026_sales").err


def test_a_folder_that_replaces_anothers_note_says_so(cli):
    write_files({"mine/tables/orders.yaml": "table: orders\ndescription: One row a sale."})
    warnings = [cli("load", "mine", "--db", "demo", "--json").json["warnings"] for _ in range(2)]
    assert ['"orders" replaces the note from' in "".join(each) for each in warnings] == [True, False]
