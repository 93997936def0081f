import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.answers import Usage
from recall.core.chat import Reply
from recall.prompts.replies import Block, Draft, read_draft


def read(text):
    return read_draft(Reply(text, "stop", Usage()))


@pytest.mark.parametrize(
    ("reply", "sql"),
    [
        ("```sql\nSELECT 'x;1';\n```", "SELECT 'x;1'"),
        ("```\nselect 1\n```", "select 1"),
        ("```SQL\r\nSELECT 1\r\n```", "SELECT 1"),
        ("```sql SELECT 1```", "SELECT 1"),
        ("```postgresql\n-- it's the total\nSELECT 1\n```", "-- it's the total\nSELECT 1"),
        ("```sql\nSELECT '```' AS fence, `a` FROM t\n```", "SELECT '```' AS fence, `a` FROM t"),
        ("Here's how I'd select it:\n```sql\nSELECT 1\n```\nIt's simple.", "SELECT 1"),
        ("<think>Maybe ```sql\nSELECT 0\n```</think>\n```sql\nSELECT 1\n```", "SELECT 1"),
        ("```sql\nSELECT 0\n```\nNo, rather:\n```sql\nSELECT 1\n```", "SELECT 1"),
        ("```sql\nSELECT 1\n```\nIt gives:\n```\nn\n1\n```", "SELECT 1"),
        ("```text\nSELECT the rows\n```\n```sql\nSELECT 1\n```", "SELECT 1"),
        ("```sql\nSELECT 1", "SELECT 1"),
        ("SELECT 'a;b'\nFROM t;\nThis counts them.", "SELECT 'a;b'\nFROM t"),
        ("WITH a AS (SELECT 1)\n\nSELECT * FROM a", "WITH a AS (SELECT 1)\n\nSELECT * FROM a"),
        ("select 1", "select 1"),
        ("The query is: SELECT 1\n\nEnjoy.", "SELECT 1"),
        ("```sql\nDROP TABLE t\n```", "DROP TABLE t"),
    ],
)
def test_sql_is_cut_out_whole(reply, sql):
    assert read(reply) == Draft("sql", sql, (Block(sql),))


@pytest.mark.parametrize(
    ("reply", "draft"),
    [
        ("UNANSWERABLE: There is no weather data.", Draft("unanswerable", "There is no weather data.")),
        ("**CLARIFY:** By revenue or by count?", Draft("clarify", "By revenue or by count?")),
        ("With these tables I cannot tell.", Draft("unanswerable", "With these tables I cannot tell.")),
        ("Do you mean net or gross?", Draft("clarify", "Do you mean net or gross?")),
    ],
)
def test_reply_without_sql_is_a_refusal_or_a_question(reply, draft):
    assert read(reply) == draft


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\n"))
    | st.sampled_from(["</think>", "<think>", "```", "CLARIFY: x"])
)
def test_any_string_literal_survives(text):
    sql = "SELECT '" + text.replace("'", "''") + "'"
    assert read(f"```sql\n{sql}\n```") == Draft("sql", sql, (Block(sql),))
