section flights "Flights" {
  Real data that nothing is tuned to, so there are no targets: the 336,776 flights of the R package
  nycflights13 (CC0). The other tables have unique indexes on their keys, and SQLite has statistics.
  The method is that of the whole queries, and for `airborne` and `wind-before` that of the
  aggregates. Those use `departures`, which has the Unix times of the 327,346 flights whose air time
  is known.
}

# Like `row`, for a query that race_query describes.
proc flights_row {name args} {
  set path $::setting(FLIGHTS)
  if {![file isfile $path]} {
    return [skip_row $name "set FLIGHTS to nycflights13 as a SQLite database, which may be gzipped"]
  }
  row $name {
    race_query [database_from $path flights {
      CREATE UNIQUE INDEX airlines_key ON airlines(carrier);
      CREATE UNIQUE INDEX airports_key ON airports(faa);
      CREATE UNIQUE INDEX planes_key ON planes(tailnum);
      CREATE UNIQUE INDEX weather_key ON weather(origin, time_hour);
      CREATE TABLE departures(origin TEXT, departs INT, lands INT);
      INSERT INTO departures SELECT origin, departs, departs + 60 * air_time
      FROM (SELECT *, unixepoch(time_hour) + 60 * (minute + dep_delay) AS departs FROM flights)
      WHERE air_time NOTNULL;
      ANALYZE;
    }] {*}$args
  }
}

# The weather is the latest report at or before the hour of the scheduled departure.
set makers "JOIN planes USING (tailnum) JOIN airlines USING (carrier)"
flights_row carrier-and-maker ordered 3 \
  query "SELECT name, manufacturer, count(*) AS n, avg(dep_delay) AS delay, avg(wind_speed) AS wind
    FROM @ GROUP BY name, manufacturer" \
  ours [nested_form flights {weather "origin, closest(time_hour >= time_hour)"} {planes tailnum} \
    {airlines carrier}] \
  plain "flights JOIN weather ON weather.rowid = (SELECT rowid FROM weather
    WHERE origin = flights.origin AND time_hour <= flights.time_hour
    ORDER BY time_hour DESC LIMIT 1) $makers" \
  standard "flights ASOF JOIN weather USING (origin, time_hour) $makers" \
  columns {flights {origin time_hour tailnum carrier dep_delay} airlines {carrier name}
    weather {origin time_hour wind_speed} planes {tailnum manufacturer}}

flights_row delay-by-visibility ordered 2 \
  query "SELECT visib, count(*) AS n, avg(dep_delay) AS delay FROM @ GROUP BY visib" \
  ours [function_form flights weather "origin, time_hour"] \
  plain "flights JOIN weather USING (origin, time_hour)" \
  columns {flights {origin time_hour dep_delay} weather {origin time_hour visib}}

flights_row busiest-routes ordered 3 \
  query "SELECT origin, name, count(*) AS n, avg(arr_delay) AS delay FROM @
    GROUP BY origin, name ORDER BY n DESC LIMIT 20" \
  {*}[join_in_turn flights airports "dest = faa"] \
  columns {flights {origin dest arr_delay} airports {faa name}}

flights_row late-arrivals ordered 1 \
  query "SELECT arr_delay, name, flight, model FROM @
    WHERE arr_delay > 60 ORDER BY arr_delay DESC" \
  ours [nested_form flights {airlines carrier} {planes tailnum lookup}] \
  plain "flights JOIN airlines USING (carrier) LEFT JOIN planes USING (tailnum)" \
  columns {flights {carrier tailnum flight arr_delay} airlines {carrier name}
    planes {tailnum model}}

flights_row unknown-planes ordered 2 \
  query "SELECT carrier, count(*) AS n FROM @ GROUP BY carrier" \
  ours [function_form flights planes tailnum anti] \
  plain "flights WHERE NOT EXISTS (SELECT * FROM planes WHERE tailnum = flights.tailnum)" \
  standard "flights ANTI JOIN planes USING (tailnum)" \
  columns {flights {carrier tailnum} planes tailnum}

# For each departure, how many of the flights are in the air, itself included.
flights_row airborne ordered 2 standard "" \
  ours "SELECT departs, n FROM [function_form departures departures \
    "y.departs <= x.departs, x.departs < y.lands" "left, aggregate=(n = count(*))"]" \
  index "[running_count begun departures departs] [running_count ended departures lands]" \
  plain "SELECT departs, [so_far begun n <= departs] - [so_far ended n <= departs]
    FROM departures" \
  columns {departures {departs lands}}

# For each departure, the mean wind at its origin over the three hours before.
flights_row wind-before ordered 2 standard "" \
  ours "SELECT departs, wind FROM [function_form departures weather \
    "origin, near(departs, time_hour, '3 hours', 0)" \
    "left, epoch=s, aggregate=(wind = avg(wind_speed))"]" \
  plain "SELECT departs, (SELECT avg(wind_speed) FROM weather WHERE origin = departures.origin
    AND time_hour BETWEEN datetime(departs - 3 * 3600, 'unixepoch')
    AND datetime(departs, 'unixepoch')) FROM departures" \
  columns {departures {origin departs} weather {origin time_hour wind_speed}}

# Each airport's three nearest. SQLite tries every pair, by the product of their unit vectors.
flights_row best/nearest-airports ordered 2 standard "" more_peers [place_peers] \
  ours "SELECT faa, \"R.name\", \".distance\" FROM [function_form airports airports \
    "x.faa <> y.faa, nearest(geo(x.lat, x.lon), geo(y.lat, y.lon), 3)" distance]" \
  index [table_from vectors {"id INTEGER PRIMARY KEY" rowid c sin(radians(lat))
    a "cos(radians(lat)) * cos(radians(lon))" b "cos(radians(lat)) * sin(radians(lon))"} airports] \
  plain "SELECT x.faa, y.name, [great_circle x.lat x.lon y.lat y.lon]
    FROM airports x CROSS JOIN vectors p ON p.id = x.rowid CROSS JOIN airports y ON y.rowid IN
      (SELECT id FROM (SELECT id, a * p.a + b * p.b + c * p.c AS closeness FROM vectors
        WHERE id <> p.id ORDER BY closeness DESC LIMIT 3))" \
  columns {airports {faa name lat lon}}

# Each flight's last three weather reports.
flights_row best/last-3-reports ordered 2 standard "" \
  ours "SELECT flight, temp
    FROM [function_form flights weather "origin, closest(time_hour >= time_hour, 3)"]" \
  plain "SELECT flight, temp FROM flights f CROSS JOIN weather ON weather.rowid IN (SELECT rowid
    FROM weather WHERE origin = f.origin AND time_hour <= f.time_hour
    ORDER BY time_hour DESC LIMIT 3)" \
  columns {flights {origin time_hour flight} weather {origin time_hour temp}}

# The traffic at each airport. The peers would try every pair, so they have a join for each end.
flights_row conditions/either-airport ordered 3 \
  query "SELECT name, count(*) AS n, avg(arr_delay) AS delay FROM @ GROUP BY name" \
  {*}[join_in_turn flights airports "faa = origin OR faa = dest"] \
  standard "(SELECT origin AS faa, arr_delay FROM flights UNION ALL
    SELECT dest AS faa, arr_delay FROM flights WHERE dest <> origin) AS ends
    JOIN airports USING (faa)" \
  columns {flights {origin dest arr_delay} airports {faa name}}
