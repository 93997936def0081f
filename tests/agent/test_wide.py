def test_among_a_thousand_tables_names_values_and_the_join_path_find_the_right_ones(sqlite, open_recall):
    sqlite.execute(
        "BEGIN;"
        + "".join(f"CREATE TABLE filler_{n} (id integer, name text, amount real);" for n in range(1000))
        + "COMMIT"
    )
    sqlite.execute(
        """CREATE TABLE pilots (id integer, name text); CREATE TABLE glider (id integer, wingspan real);
           CREATE TABLE z9 (pilot_id integer, glider_id integer); CREATE TABLE zz (label text, email text);
           INSERT INTO zz VALUES ('Blue Heron', 'heron@example.com')"""
    )
    recall = open_recall(sqlite)
    tables = recall.context("Which pilots flew the longest wingspan?").tables
    assert (set(tables[:3]), len(tables)) == ({"pilots", "glider", "z9"}, 10)
    profiles = recall._wiring.database.profiles
    while profiles._unindexed:
        recall.context("Anything?")
    assert recall.context("Tell me of Blue Heron").tables[0] == "zz"
    assert not any("example" in phrase for phrase in profiles._holders)
