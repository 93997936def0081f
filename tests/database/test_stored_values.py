import pytest


@pytest.mark.parametrize("repeats", [1, 3], ids=["looked up", "sampled"])
@pytest.mark.parametrize(
    ("band", "stored"),
    [("Blur", "Blur"), ("the mcCoys", "McCoys"), ("the Blur", "Blur"), ("the Who", "The WHO"), ("Yes", None)],
)
def test_stored_value_is_found_in_two_scans_at_most(band, stored, repeats, database, open_recall, monkeypatch):
    database.execute("CREATE TABLE gigs (band text)")
    database.execute("INSERT INTO gigs VALUES ('Queen'), ('Blur'), ('McCoys'), ('Who'), ('The WHO');" * repeats)
    recall = open_recall(database)
    recall.teach("How many gigs are from Queen?", "SELECT count(*) FROM gigs WHERE band = 'Queen'")
    source, ran = recall._wiring.database.source, []
    monkeypatch.setattr(source, "run", lambda query, *rest, run=source.run: ran.append(query) or run(query, *rest))
    answer = recall.ask(f"How many gigs are from {band}?")
    assert answer.sql == (stored and f"SELECT count(*) FROM gigs WHERE band = '{stored}'")
    assert len(ran) <= 2 + bool(stored)


def test_value_that_the_sample_lacks_is_not_taken_for_a_shorter_one(database, open_recall):
    database.execute("CREATE TABLE gigs (band text)")
    database.execute("INSERT INTO gigs VALUES ('Queen'), ('Who');" * 5)
    recall = open_recall(database)
    recall.teach("How many gigs are from Queen?", "SELECT count(*) FROM gigs WHERE band = 'Queen'")
    assert recall.ask("How many gigs are from Who?").rows == [(5,)]
    database.execute("INSERT INTO gigs VALUES ('The Who')")
    assert recall.ask("How many gigs are from the Who?").rows == [(1,)]
