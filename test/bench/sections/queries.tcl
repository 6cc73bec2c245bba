section queries "Whole queries" {
  Ordinary SQL over the function form. `sales` has three million rows of seven columns. `customers`
  (100,000 rows), `products` (20,000) and `stores` (500) have integer primary keys and statistics,
  so SQLite has its best plan. fjoin and SQLite start from a database file whose pages are all in
  SQLite's cache. The peers start with the columns in their own memory and leave the result there;
  "from file" adds reading the columns, through ADBC for DuckDB and Polars and through RSQLite for
  data.table. "Repeated" is the same query with `keep`, after its first run.
}

foreach {name column} {25 country 100K name} {
  row group-by-$name {
    race_query [sales_database] {*}$two_tables goal {>= 6} ordered 3 \
      query "SELECT $column, count(*) AS n, sum(amount) AS total FROM @ GROUP BY $column" \
      columns [list sales {cust amount} customers [list cust $column]]
  }
}

row distinct {
  race_query [sales_database] {*}$two_tables goal {>= 4} \
    query "SELECT DISTINCT country, store FROM @" \
    columns {sales {cust store} customers {cust country}}
}

row order-by {
  race_query [sales_database] {*}$two_tables goal {>= 5} ordered 1 through into_table \
    query "SELECT amount, name FROM @ ORDER BY amount" \
    columns {sales {cust amount} customers {cust name}}
}

row star-group-by {
  race_query [sales_database] {*}$four_tables goal {>= 6} ordered 5 \
    query "SELECT country, category, region, count(*) AS n, sum(amount) AS total FROM @
      GROUP BY country, category, region"
}

# One country in 25 and one category in 8 keep 0.5% of the sales. Statistics change SQLite's plan
# for this query alone: with them it tests each sale against Bloom filters before any lookup.
row star-where {
  set query "SELECT region, count(*) AS n, sum(amount) AS total FROM @
    WHERE country = 'France' AND category = 'garden' GROUP BY region"
  set ours [race_query [sales_database] {*}$four_tables goal {>= 3} ordered 3 query $query]
  set unanalysed [measure "SQLite, no statistics" sqlite [sales_database] \
    [with_from $query [dict get $four_tables plain]] \
    -index "DELETE FROM sqlite_stat1; ANALYZE sqlite_schema"]
  ratio "over SQLite, no statistics" [seconds $unanalysed] $ours >= 3
}
