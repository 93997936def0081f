metrics:
  - name: race wins
    definition: The number of races finished in first place.
    table: race_results
    formula: count(*)
    filters: ["position = '1'"]
    synonyms: [victories]
  - name: race starts
    definition: The races that a driver started. A race in which the driver used two cars counts once.
    table: race_results
    formula: count(DISTINCT year * 100 + round)
    filters: ["position NOT IN ('DNS', 'DNQ', 'DNPQ', 'DNP', 'EX')"]
  - name: win rate
    definition: The percentage of races started that were won.
    table: race_results
    formula: 100.0 * count(DISTINCT CASE WHEN position = '1' THEN year * 100 + round END) / count(DISTINCT year * 100 + round)
    filters: ["position NOT IN ('DNS', 'DNQ', 'DNPQ', 'DNP', 'EX')"]
    synonyms: [win percentage]
  - name: podiums
    definition: The races that a driver finished in the first three. A race in which the driver used two cars counts once.
    table: race_results
    formula: count(DISTINCT year * 100 + round)
    filters: ["position IN ('1', '2', '3')"]
    synonyms: [podium finishes]
  - name: DNFs
    definition: Starts that ended in retirement without a place.
    table: race_results
    formula: count(*)
    filters: ["position = 'DNF'"]
    synonyms: [DNF, retirements, did not finish]
  - name: pole positions
    definition: Starts from first on the grid. After a grid penalty this can differ from the official record.
    table: race_results
    formula: count(*)
    filters: ["grid = '1'"]
    synonyms: [poles]
  - name: drivers' titles
    definition: The years in which a driver won the world championship.
    table: drivers_championship
    formula: count(*)
    filters: ["position = '1'"]
    synonyms: [world championships]
  - name: constructors' titles
    definition: The seasons in which a team won the constructors' championship.
    table: constructors_championship
    formula: count(*)
    filters: ["position = 1"]
    synonyms: [constructors championships]
rules:
  - topic: season points
    rule: Take a season's points and standings from the championship tables, never from a sum over race_results.
  - topic: driver identity
    rule: Identify a driver by driver_name. Tags and car numbers are reused.
    tables: [race_wins, race_results, fastest_laps, drivers_championship]
