-- The tables disagree on names and types on purpose, as real ones do. The knowledge folder explains each quirk.
CREATE TABLE race_wins (
    race_name text, date text, circuit text,
    driver_name text, driver_tag text, team text,
    laps integer, time text
);
CREATE TABLE race_results (
    year integer, round integer, race_name text,
    position text, driver_no integer, driver_name text, team text,
    grid text, laps integer, time text, points numeric(6,2), reason_retired text
);
CREATE TABLE fastest_laps (
    year integer, round integer, race_name text,
    driver_name text, driver_tag text, team text,
    lap integer, lap_time text
);
CREATE TABLE drivers_championship (
    year integer, position text,
    driver_name text, driver_tag text, nationality text, team text,
    points numeric(6,2)
);
CREATE TABLE constructors_championship (
    season integer, position integer,
    team text, engine text,
    points numeric(6,2)
);
