-- Each query runs on both SQLite and PostgreSQL. Those for "the most" give everyone who is level at the top.

-- question: Who won the most races in 2019?
-- question: Which driver won the most races in 2019?
WITH totals AS (
    SELECT driver_name, count(*) AS wins FROM race_wins WHERE date LIKE '%2019' GROUP BY driver_name
)
SELECT driver_name, wins FROM totals WHERE wins = (SELECT max(wins) FROM totals) ORDER BY driver_name;

-- question: Which team won the most races in 2019?
WITH totals AS (
    SELECT team, count(DISTINCT date) AS wins FROM race_wins WHERE date LIKE '%2019' GROUP BY team
)
SELECT team, wins FROM totals WHERE wins = (SELECT max(wins) FROM totals) ORDER BY team;

-- question: Show me constructor standings for 2020
-- question: What were the constructor standings in 2020?
SELECT position, team, engine, points
FROM constructors_championship
WHERE season = 2020
ORDER BY position NULLS LAST, team, engine;

-- question: Show me driver standings for 2020
-- question: What were the driver standings in 2020?
SELECT position, driver_name, team, points
FROM drivers_championship
WHERE year = 2020
ORDER BY CAST(nullif(position, 'DSQ') AS integer) NULLS LAST, driver_name;

-- question: Which team had the fastest lap in Monaco 2019?
SELECT team, driver_name, lap_time
FROM fastest_laps
WHERE race_name = 'Monaco' AND year = 2019
ORDER BY team, driver_name;

-- question: Who had the fastest lap in Monaco 2019?
SELECT driver_name, team, lap_time FROM fastest_laps WHERE race_name = 'Monaco' AND year = 2019 ORDER BY driver_name;

-- question: Who won in Monaco 2019?
-- question: Who won the 2019 Monaco Grand Prix?
SELECT driver_name, team, date FROM race_wins WHERE race_name = 'Monaco' AND date LIKE '%2019' ORDER BY driver_name;

-- question: Who won the drivers championship in 2021?
-- question: Who was the world champion in 2021?
SELECT driver_name, team, points FROM drivers_championship WHERE year = 2021 AND position = '1';

-- question: Which team won the constructors championship in 2021?
SELECT team, engine, points FROM constructors_championship WHERE season = 2021 AND position = 1;

-- question: Who has won the most world championships?
WITH totals AS (
    SELECT driver_name, count(*) AS titles FROM drivers_championship WHERE position = '1' GROUP BY driver_name
)
SELECT driver_name, titles FROM totals WHERE titles = (SELECT max(titles) FROM totals) ORDER BY driver_name;

-- question: Which 10 drivers have the most race wins?
SELECT driver_name, count(*) AS wins FROM race_wins GROUP BY driver_name ORDER BY wins DESC, driver_name LIMIT 10;

-- question: How many races has Lewis Hamilton won?
-- The driver is looked up in race_results, so that one who never won is known too.
SELECT count(*) AS wins FROM race_results WHERE driver_name = 'Lewis Hamilton' AND position = '1';

-- question: How many podiums does Lewis Hamilton have?
SELECT count(DISTINCT year * 100 + round) AS podiums
FROM race_results
WHERE driver_name = 'Lewis Hamilton' AND position IN ('1', '2', '3');

-- question: What is the win rate of Lewis Hamilton?
SELECT round(
    100.0 * count(DISTINCT CASE WHEN position = '1' THEN year * 100 + round END)
        / nullif(count(DISTINCT year * 100 + round), 0),
    1
) AS win_rate_percent
FROM race_results
WHERE driver_name = 'Lewis Hamilton' AND position NOT IN ('DNS', 'DNQ', 'DNPQ', 'DNP', 'EX');

-- question: Which team had the most DNFs in 2019?
WITH totals AS (
    SELECT team, count(*) AS dnfs FROM race_results WHERE year = 2019 AND position = 'DNF' GROUP BY team
)
SELECT team, dnfs FROM totals WHERE dnfs = (SELECT max(dnfs) FROM totals) ORDER BY team;

-- question: Show the points of Ferrari by season
SELECT season, sum(points) AS points
FROM constructors_championship
WHERE team = 'Ferrari'
GROUP BY season
ORDER BY season;
