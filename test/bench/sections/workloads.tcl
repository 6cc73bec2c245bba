section workloads "The eight workloads" {
  Tables are unsorted and unindexed, in a database file whose pages are all in SQLite's cache. Each
  query is `count(*)` and the sum of one column from each side. SQLite's best is the smaller of its
  time with no index and its time to build the best index and use it. The floor only reads and
  delivers. The engine and the peers start with the columns in their own memory; "from file" adds
  reading them, through ADBC for DuckDB and Polars and through RSQLite for data.table.
  "Repeated" is the same query with `keep`, after its first run.
}

foreach {name data n m goal description} {
  many-to-one      equal   3e6 1e5 3.5 {shape equal}
  many-to-one-text text    3e6 1e5 3   {shape equal}
  one-to-one       equal   2e6 2e6 10  {shape equal}
  full             equal   2e6 2e6 25  {shape equal kind full}
  as-of            asof    1e6 1e6 8   {shape asof kind left}
  point-in-range   range   1e6 1e5 6   {shape range}
  overlap          overlap 3e5 3e5 15  {shape overlap}
  theta            theta   4e3 4e3 30  {shape theta}
} {
  row $name {
    set join [describe_join {*}$description]
    # The theta join's work is the product of its sizes.
    set stretch [expr {$data eq "theta" ? 1 / sqrt($setting(SCALE)) : 1}]
    lassign [list [scaled [expr {$n * $stretch}]] [scaled [expr {$m * $stretch}]]] n m
    set db [shape_database $data $n $m]
    figure rows "$n × $m"
    set ours [measure fjoin fjoin $db [fjoin_query $join]]

    lassign [list "" "" $setting(LIMIT)] indexed building limit
    if {[dict get $join index] ne ""} {
      set indexed [measure "SQLite, indexed" sqlite $db [totals [dict get $join with_index]] \
        -index [dict get $join index]]
    }
    if {$indexed ne "" && ![dict exists $indexed cut]} {
      set building [expr {[seconds $indexed] + [dict get $indexed indexing]}]
      figure "SQLite, index + query" [duration $building]
      # Once it has lost to the index, the time without one changes no ratio.
      set limit [expr {max($building, 3 * $setting(SCALE))}]
    }
    set plain [measure "SQLite, no index" sqlite $db [totals [dict get $join plain]] -limit $limit]
    if {$plain eq "" && $indexed eq ""} {expect_join $db $join}
    ratio "over SQLite's best" [least $building [seconds $plain]] [seconds $ours] >= $goal
    ratio "over SQLite indexed" [seconds $indexed] [seconds $ours] >= 1

    if {$ours ne ""} {
      set pairs [lindex [dict get $ours answer] 1]
      set floor [measure floor floor $db [dict get $join columns] $pairs]
      ratio "of the floor" [seconds $ours] [seconds $floor] \
        {*}[expr {[dict get $join shape] eq "equal" ? "<= 1.25" : ""}]
    }
    race_peers $db $join [seconds $ours] {>= 1.5}
  }
}
