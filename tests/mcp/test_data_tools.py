NET = "SELECT sum(total_amount) FROM orders WHERE status <> 'cancelled'"


def test_queries_meet_the_same_guard_masks_and_checks(shop, open_agent, open_recall):
    open_recall(shop).memory.remember(
        "revenue", "No cancelled orders.", check={"table": "orders", "require": "status <> 'cancelled'"}
    )
    agent = open_agent(shop, max_rows=2)
    reply = agent.call("execute_query", sql="SELECT email FROM customers JOIN orders ON customer_id = customers.id")
    assert (reply["rows"], reply["truncated"]) == ([["***"], ["***"]], True)
    assert {warning["code"] for warning in reply["warnings"]} == {"truncated", "masked", "rule_violated"}
    assert "get_schema" in agent.error("execute_query", sql="SELECT * FROM nowhere")


def test_schema_for_a_question_has_its_rules_and_examples(sqlite_shop, open_agent, open_recall):
    open_recall(sqlite_shop).memory.remember("revenue", "Revenue leaves out cancelled orders.")
    agent = open_agent(sqlite_shop, max_tables=1)
    assert "execute_query" in agent.call("ask", question="What is the revenue of orders?")["text"]
    agent.call("save_validated_query", question="What is the revenue of orders?", sql=NET)
    assert agent.call("ask", question="What is the revenue of orders?")["origin"] == "verified"
    brief = agent.text("get_schema", question="Revenue of orders by month")
    assert all(text in brief for text in ("CREATE TABLE orders", "leaves out cancelled", NET))
    assert "CREATE TABLE customers" not in brief
    assert "CREATE TABLE customers" in agent.text("get_schema")


def test_a_clients_repair_is_learned_and_a_look_around_is_not(shop, open_agent):
    agent = open_agent(shop)
    agent.error("execute_query", sql="SELECT status, sum(amount) FROM orders GROUP BY status")
    for look in ("SELECT * FROM orders LIMIT 1", "SELECT id FROM customers"):
        assert "learned" not in agent.call("execute_query", sql=look)
    lesson = "orders has no `amount`; use `total_amount`."
    assert agent.call("execute_query", sql="SELECT status, sum(total_amount) FROM orders GROUP BY status")[
        "learned"
    ] == [lesson]
    assert lesson in open_agent(shop).text("get_schema", question="Amount of orders")


def test_large_result_fits_a_clients_limit_and_says_so(open_agent):
    reply = open_agent("demo").call("execute_query", sql="SELECT * FROM orders LIMIT 1000")
    assert len(str(reply)) < 45_000
    assert len(reply["rows"]) + reply["rows_not_shown"] == reply["row_count"] == 1000


def test_result_id_stands_for_all_the_rows(open_agent):
    agent = open_agent("demo", max_rows=10)
    given = {"result_id": agent.call("execute_query", sql="SELECT status, total_amount FROM orders")["result_id"]}
    summary = agent.call("analyze_data", **given)["findings"][0]
    assert summary["values"]["count"] == 1500
    assert len(agent.call("generate_chart", chart_type="pie", **given)["data"]["values"]) == 5
    assert agent.call("explain_data", **given)["findings"] == [summary["text"]]
    verdict = agent.call(
        "verify_response", response="Of 1,500 orders, 77,777 are from Oslo.", question="As a pie chart", **given
    )
    assert (verdict["untraced"], verdict["missing"]) == (["77,777", "Oslo"], ["pie"])
    assert "execute_query" in agent.error("analyze_data", result_id="gone")


def test_rows_may_be_given_and_diagrams_are_drawn(open_agent):
    agent = open_agent("demo")
    rows = [{"from": "a", "to": "b", "n": "1.0"}, {"from": "a", "to": "c", "n": "3.0"}]
    assert "75.0%" in agent.call("generate_flowchart", rows=rows)["mermaid"]
    assert agent.call("verify_response", response="75% go to c.", rows=[{"to": "b", "n": 1}, {"to": "c", "n": 3}])["ok"]
    assert "customers" not in agent.call("generate_flowchart", diagram_type="er", tables=["categories"])["mermaid"]
    assert "late" in agent.call("generate_flowchart", diagram_type="decision_tree", rules="If late, refund.")["mermaid"]
    assert "no outcome" in agent.error("generate_flowchart", diagram_type="decision_tree", rows=rows)


def test_an_agents_business_rule_reaches_sql_and_its_correction_says_why_a_query_is_gone(sqlite_shop, open_agent):
    agent = open_agent(sqlite_shop)
    agent.call("remember_convention", topic="revenue", rule="Revenue is net.", about="data")
    agent.call("remember_convention", topic="fiscal year", rule="It starts on 1 February.")
    agent.call("remember_convention", topic="http client", rule="Use httpx.")
    brief = agent.text("get_schema", question="What is the revenue of orders in the fiscal year 2026?")
    assert [text in brief for text in ("Revenue is net", "1 February", "httpx")] == [True, True, False]
    agent.call("save_validated_query", question="What is the revenue?", sql=NET)
    agent.call("correct_convention", topic="revenue", new_rule="Revenue is gross.")
    assert '"revenue", which was corrected' in agent.call("ask", question="What is the revenue?")["text"]
