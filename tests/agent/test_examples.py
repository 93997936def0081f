from recall.core.chat import Reply
from tests.support.scripted import ScriptedModel


def test_a_small_model_sees_one_example_of_each_query_with_the_questions_own_value(open_recall):
    recall = open_recall("demo", model := ScriptedModel("SELECT 1", small=True))
    for question in ("Which customers live in Lyon?", "List the customers who live in Lyon"):
        recall.teach(question, "SELECT people.full_name FROM customers AS people WHERE people.city = 'Lyon'")
    recall.ask("Which newest customers live in Osaka?")
    assert model.sql_prompts[0].count("SELECT full_name FROM customers WHERE city = 'Osaka'") == 1
    assert "Lyon" not in model.sql_prompts[0]


def test_what_a_local_model_keeps_on_disk_is_the_same_for_every_question_and_holds_no_note(open_recall):
    class Recording(ScriptedModel):
        async def reply(self, prompt) -> Reply:
            prompts.append(prompt)
            return await super().reply(prompt)

    prompts = []
    recall = open_recall("demo", Recording("SELECT count(*) FROM tenants", small=True))
    for question in ("Which tenant has the least revenue?", "What is the cheapest product?"):
        recall.ask(question)
    one, other = prompts
    assert one.lasting == other.lasting
    assert all(turn.text.startswith(start.text) for start, turn in zip(one.lasting, one.turns, strict=False))
    assert ("CREATE TABLE products" in str(one.lasting), "revenue" in str(one.lasting)) == (True, False)


def small_prompt(recall, model, question):
    recall.ask(question)
    return model.sql_prompts[-1]


def test_an_example_made_only_of_small_words_is_found(open_recall):
    recall = open_recall("demo", model := ScriptedModel("SELECT 1", small=True))
    recall.teach("Where is Lyon?", "SELECT DISTINCT country FROM customers WHERE city = 'Lyon'")
    assert "SELECT DISTINCT country FROM customers WHERE city = 'Osaka'" in small_prompt(
        recall, model, "Where is Osaka?"
    )


def test_a_small_model_is_not_told_of_a_value_that_every_row_has(sqlite, open_recall):
    sqlite.execute("CREATE TABLE shops (town text, country text)")
    sqlite.execute("INSERT INTO shops VALUES ('Cusco', 'Peru'), ('Lima', 'Peru'), ('Lima', 'Peru')")
    recall = open_recall(sqlite, model := ScriptedModel("SELECT 1", small=True))
    prompt = small_prompt(recall, model, "How many shops does Peru have outside Lima?")
    assert ("shops.town = 'Lima'" in prompt, "shops.country = 'Peru'" in prompt) == (True, False)


def test_a_word_is_found_inside_a_name_that_runs_together(sqlite, open_recall):
    sqlite.execute("CREATE TABLE apvendormaster (vndpostcode text); CREATE TABLE aa (x int); CREATE TABLE zz (y int)")
    recall = open_recall(sqlite, ScriptedModel("SELECT count(*) FROM apvendormaster", small=True), embedder="none")
    assert recall.context("Which vendors have no postcode?").tables[0] == "apvendormaster"
    assert recall.ask("Which vendors have no postcode?").status == "answered"
