# Whole queries, which fjoin, SQLite and the peers all run as their users would write them.

set countries {
  Algeria Argentina Brazil Canada Egypt Ethiopia France Germany India Indonesia Iran Iraq Japan
  Jordan Kenya Morocco Mozambique Peru China Romania {Saudi Arabia} Vietnam Russia
  {United Kingdom} {United States}
}

# A star: sales, in no order, and the three tables that its keys refer to.
proc sales_database {} {
  lassign [list [scaled 1e5] [scaled 2e4] 500] customers products stores
  set key "INTEGER PRIMARY KEY"
  database sales \
    [table sales [scaled 3e6] [list "id $key" "i + 1" "cust INT" "draw(i, 1) % $customers + 1" \
      "prod INT" "draw(i, 2) % $products + 1" "store INT" "draw(i, 3) % $stores + 1" \
      "day TEXT" "date(2460000 + draw(i, 4) % 1000)" "qty INT" "draw(i, 5) % 10 + 1" \
      "amount REAL" "draw(i, 6) % 1000000 / 100.0"]] \
    [table customers $customers [list "cust $key" "i + 1" \
      "name TEXT" "'customer ' || shuffle(i, $customers, 7)" \
      "country TEXT" [random_word $::countries 8]]] \
    [table products $products [list "prod $key" "i + 1" "title TEXT" "'product ' || i" \
      "category TEXT" [random_word {books clothing food garden music sports tools toys} 9]]] \
    [table stores $stores [list "store $key" "i + 1" "city TEXT" "'city ' || (draw(i, 10) % 200)" \
      "region TEXT" [random_word {north south east west central islands} 11]]] \
    "ANALYZE;"
}

# Parts of race_query's description, for the star's joins.
set two_tables [list ours [function_form sales customers cust] \
  plain "sales JOIN customers USING (cust)"]
set four_tables [list ours [nested_form sales {customers cust} {products prod} {stores store}] \
  plain "sales JOIN customers USING (cust) JOIN products USING (prod) JOIN stores USING (store)" \
  columns {sales {cust prod store amount} customers {cust country} products {prod category}
    stores {store region}}]

# The query with `from` in place of each @.
proc with_from {query from} {
  string map [list @ $from] $query
}

# The `ours` and `plain` of race_query, for a table and then each further one with its condition.
proc join_in_turn {first args} {
  list ours [nested_form $first {*}[lmap {table on} $args {list $table $on}]] \
    plain "$first [join [lmap {table on} $args {string cat "JOIN $table ON $on"}]]"
}

# Runs one of measure.tcl's commands on a query whose rows go into a new table. The table is read
# back for the answer, untimed.
proc into_table {command db query args} {
  $command $db "CREATE TEMP TABLE r AS $query" -after "SELECT * FROM r; DROP TABLE r" {*}$args
}

# A grouped join has made and sorted all of its groups by the time that it gives the first.
proc first_row {db sql} {
  dict remove [repeated $db "$sql LIMIT 1"] answer
}

# Times a whole query everywhere. `args` is a dictionary:
#
#   query        the query, in which @ stands for the join
#   ours, plain  the join in the function form and in plain SQL
#   index        what SQLite builds for `plain`, which counts towards its time
#   standard     the join in the SQL of DuckDB and Polars, if it is not `plain`. It is empty if they
#                have only the ways in queries.py
#   columns      those that the peers read, for each table
#   more_peers   any to time beside the usual three
#   ordered      how many of the first columns must come in the same order from fjoin and SQLite
#   through      into_table, if the rows are not to be fetched
#   goal         the target over SQLite, if there is one
#   peers_goal   the same over the peers from the file
#   kept_goal    the same for the repeated query, over the peers with their columns loaded
#   undelivered  whether that goal leaves out handing the rows to SQLite
#
# Returns fjoin's seconds.
proc race_query {db args} {
  set description [dict merge {query @ index "" through "" goal "" peers_goal "" ordered 0
    more_peers "" kept_goal "" undelivered 0} $args]
  set standard [dict get $description plain]
  dict with description {}
  set sql [with_from $query $ours]
  set ours [measure fjoin {*}$through fjoin $db $sql -ordered $ordered]
  set repeated [measure "fjoin, repeated" {*}$through repeated $db $sql -ordered $ordered]
  if {$undelivered} {set repeated [measure "fjoin, repeated, first row" first_row $db $sql]}
  set building [expr {$index eq "" ? {} : [list -index $index]}]
  set native [measure SQLite once {*}$through sqlite $db [with_from $query $plain] \
    -ordered $ordered {*}$building]
  set whole [seconds $native]
  if {$index ne "" && [dict exists $native indexing]} {
    set whole [expr {$whole + [dict get $native indexing]}]
    figure "SQLite, index + query" [duration $whole]
    ratio "over SQLite indexed" [seconds $native] [seconds $ours]
  }
  ratio "over SQLite" $whole [seconds $ours] {*}$goal
  lassign [measure_peers [concat [peers] $more_peers] $db [reads $columns] \
    [list name $::row(name) sql [with_from $query $standard]]] loaded from_file
  ratio "over peers from file" $from_file [seconds $ours] {*}$peers_goal
  ratio "repeated over peers loaded" $loaded [seconds $repeated] {*}$kept_goal
  seconds $ours
}
