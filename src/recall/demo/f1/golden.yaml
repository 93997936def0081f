# Questions with known answers. Each `expect` string must be in the answer or its rows.
# Each query runs on both SQLite and PostgreSQL.

- question: Who won the most races in 2023?
  category: basic
  expect: [Max Verstappen, "19"]
  sql: >-
    SELECT driver_name, count(*) AS wins FROM race_wins WHERE date LIKE '%2023'
    GROUP BY driver_name ORDER BY wins DESC LIMIT 1
- question: Show me constructor standings for 2009
  category: basic
  expect: [Brawn, "172", Red Bull, "153.5"]
  sql: SELECT position, team, points FROM constructors_championship WHERE season = 2009 ORDER BY position
- question: Which team had the fastest lap in Italy 2021?
  category: basic
  expect: [McLaren]
  sql: SELECT team FROM fastest_laps WHERE race_name = 'Italy' AND year = 2021
- question: Who won the drivers championship in 2016?
  category: basic
  expect: [Nico Rosberg]
  sql: SELECT driver_name FROM drivers_championship WHERE year = 2016 AND position = '1'
- question: At which circuit was the 1993 race in Europe held?
  category: basic
  expect: [Donington]
  sql: SELECT circuit FROM race_wins WHERE race_name = 'Europe' AND date LIKE '%1993'

- question: How many races has Ayrton Senna won?
  category: aggregation
  expect: ["41"]
  sql: SELECT count(*) AS wins FROM race_wins WHERE driver_name = 'Ayrton Senna'
- question: How many podiums does Alain Prost have?
  category: aggregation
  expect: ["106"]
  sql: SELECT count(*) AS podiums FROM race_results WHERE driver_name = 'Alain Prost' AND position IN ('1', '2', '3')
- question: Which team has won the most constructors championships?
  category: aggregation
  expect: [Ferrari, "16"]
  sql: >-
    SELECT team, count(*) AS titles FROM constructors_championship WHERE position = 1
    GROUP BY team ORDER BY titles DESC LIMIT 1
- question: Which driver has set the most fastest laps?
  category: aggregation
  expect: [Michael Schumacher, "77"]
  sql: SELECT driver_name, count(*) AS laps FROM fastest_laps GROUP BY driver_name ORDER BY laps DESC LIMIT 1
- question: Who has won most often in Monaco?
  category: aggregation
  expect: [Ayrton Senna]
  sql: >-
    SELECT driver_name, count(*) AS wins FROM race_wins WHERE race_name = 'Monaco'
    GROUP BY driver_name ORDER BY wins DESC LIMIT 1

# Two drivers are level.
- question: Who won the most races in 2010?
  category: data_quality
  expect: [Fernando Alonso, Sebastian Vettel]
  sql: >-
    WITH totals AS (SELECT driver_name, count(*) AS wins FROM race_wins WHERE date LIKE '%2010' GROUP BY driver_name)
    SELECT driver_name, wins FROM totals WHERE wins = (SELECT max(wins) FROM totals)
# position is text here.
- question: Who finished second in the 2008 drivers championship?
  category: data_quality
  expect: [Felipe Massa]
  sql: SELECT driver_name FROM drivers_championship WHERE year = 2008 AND position = '2'
# Here it is an integer, and the year is called season.
- question: Which team finished third among the constructors in 2014?
  category: data_quality
  expect: [Williams]
  sql: SELECT team FROM constructors_championship WHERE season = 2014 AND position = 3
# The dates do not sort.
- question: Who won the last race of 2012?
  category: data_quality
  expect: [Jenson Button]
  sql: SELECT driver_name FROM race_results WHERE year = 2012 AND position = '1' ORDER BY round DESC LIMIT 1
# The sum over his races is 105.
- question: How many championship points did Alain Prost have in 1988?
  category: data_quality
  expect: ["87"]
  sql: SELECT points FROM drivers_championship WHERE year = 1988 AND driver_name = 'Alain Prost'

# He drove two cars in one race, so he has 73 rows for 72 starts.
- question: What is the win rate of Jim Clark?
  category: complex
  expect: ["34.7"]
  sql: >-
    SELECT round(100.0 * count(*) FILTER (WHERE position = '1') / count(DISTINCT year * 100 + round), 1)
    AS win_rate_percent FROM race_results
    WHERE driver_name = 'Jim Clark' AND position NOT IN ('DNS', 'DNQ', 'DNPQ', 'DNP', 'EX')
- question: In which years since 2000 did the drivers champion's team not win the constructors championship?
  category: complex
  expect: ["2008", "2021", "2024"]
  sql: >-
    SELECT d.year FROM drivers_championship d JOIN constructors_championship c ON c.season = d.year AND c.position = 1
    WHERE d.position = '1' AND d.year >= 2000 AND d.team <> c.team ORDER BY d.year
- question: Who won a race from the lowest place on the grid?
  category: complex
  expect: [John Watson]
  sql: >-
    SELECT driver_name, year, race_name, grid FROM race_results WHERE position = '1' AND grid <> 'PL'
    ORDER BY CAST(grid AS integer) DESC LIMIT 1
- question: Who most often won a race and set its fastest lap in 2004?
  category: complex
  expect: [Michael Schumacher]
  sql: >-
    SELECT r.driver_name, count(*) AS races FROM race_results r
    JOIN fastest_laps f ON f.year = r.year AND f.round = r.round AND f.driver_name = r.driver_name
    WHERE r.year = 2004 AND r.position = '1' GROUP BY r.driver_name ORDER BY races DESC LIMIT 1
- question: Which driver has the most race wins without ever winning the championship?
  category: complex
  expect: [Stirling Moss, "16"]
  sql: >-
    SELECT driver_name, count(*) AS wins FROM race_wins w
    WHERE NOT EXISTS (SELECT 1 FROM drivers_championship d WHERE d.driver_name = w.driver_name AND d.position = '1')
    GROUP BY driver_name ORDER BY wins DESC LIMIT 1
