- table: race_wins
  description: The winner of each Grand Prix from 1950 to 2025. The only table with dates and circuits.
  columns:
    - {name: race_name, description: "The race's short name, such as Monaco or Great Britain, without 'Grand Prix'."}
    - {name: date, description: "The day of the race, as text such as '26 May 2019'.", format: DD Mon YYYY}
    - {name: circuit, description: "The track, such as Silverstone or Monza."}
    - {name: driver_name, description: The winner's first and last name.}
    - {name: driver_tag, description: Three letters. Different drivers can have the same tag.}
    - {name: team, description: The constructor of the winning car.}
    - {name: laps, description: The laps that the winner completed.}
    - {name: time, description: "The winner's race time, as text such as '1:43:28.437'."}
  quirks:
    - There is no year column. The year is CAST(substr(date, 8, 4) AS integer).
    - date is text and does not sort by time. To order races, use year and round in race_results.
    - Three races of the 1950s have two winners who shared a car, so count races with count(DISTINCT date).
- table: race_results
  description: One row for each driver and car entered in a Grand Prix from 1950 to 2025. Sprints are not included.
  columns:
    round: The race's number within its year.
    race_name: The race's short name, such as Monaco or Great Britain, without 'Grand Prix'.
    position: >-
      The finishing place as text, or DNF (did not finish), NC (not classified), DSQ (disqualified), DNS (did not
      start), DNQ (did not qualify), DNPQ (did not pre-qualify), DNP (did not practise) or EX (excluded).
    driver_no: The car's number, which does not identify a driver.
    team: The constructor of the car.
    grid: The starting place as text, PL for the pit lane, or NULL.
    laps: The laps completed.
    time: The race time as text. NULL for most drivers who were lapped or retired.
    points: The points scored in this race, 0 if none.
    reason_retired: Why the driver stopped, such as Engine or Accident. A driver who stopped late may still have a place.
  quirks:
    - position and grid are text. Compare them with quoted values, as in position = '1'.
    - To sort by position, first leave out the codes DNF, NC, DSQ, DNS, DNQ, DNPQ, DNP and EX, then cast it to integer.
    - A race is identified by year and round. In early years drivers shared cars, so a driver or a place can repeat in it.
    - The sum of points is not the championship total, which adds sprints and until 1990 dropped the worst results.
- table: fastest_laps
  description: The fastest lap of each Grand Prix from 1950 to 2025.
  columns:
    round: The race's number within its year.
    race_name: The race's short name, such as Monaco or Great Britain, without 'Grand Prix'.
    driver_tag: Three letters. Different drivers can have the same tag.
    lap: The number of the lap on which it was set. NULL if unknown.
    lap_time: Text such as '1:14.279', in minutes and seconds.
  quirks:
    - Drivers who set the same time each have a row, so a race can have several. Belgium 2021 has none.
    - Join to race_results on year, round and driver_name together.
- table: drivers_championship
  description: The final standings of the drivers' world championship, for each year from 1950 to 2025.
  columns:
    position: The final place as text. The champion has '1'.
    driver_tag: Three letters. Different drivers can have the same tag.
    nationality: A country's name, such as United Kingdom or Germany, not an adjective.
    team: The team for which the driver entered the most races that year.
    points: The official total for the year.
  quirks:
    - position is text, and is DSQ for Michael Schumacher in 1997. Leave that out before casting it to integer.
    - Drivers can share a position, and many who scored no points are not listed.
- table: constructors_championship
  description: The final standings of the constructors' (teams') world championship, for each season from 1958 to 2025.
  columns:
    season: The year.
    position: The final place as an integer. The champion has 1. NULL for a team that was excluded.
    engine: The engine's maker or brand.
    points: The official total for the season.
  quirks:
    - The year is in season. This table has no year column.
    - position is an integer here, unlike in the other tables. Sort it with NULLS LAST.
    - A team can have several rows in a season, one for each engine.
