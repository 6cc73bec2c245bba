section large "Other projects' benchmarks" {
  The tables and the five join questions of db-benchmark, and the shape of R fjoin's benchmark, with
  5% of keys NULL. As in the workloads, each query counts and sums the pairs.
}

# `equivalent` has the same answer, which SQLite is asked for only if no peer is there to give it.
proc large_row {db description equivalent} {
  set join [describe_join shape equal {*}$description]
  if {[llength [peers]] == 0} {expect_join $db [describe_join shape equal {*}$equivalent]}
  race_peers $db $join [seconds [measure fjoin fjoin $db [fjoin_query $join]]]
}

# Integer keys id1 to id3 with these numbers of values, and the same keys as text in id4 to id6.
# `unique` is the key that has one row for each value.
proc db_benchmark_table {name rows levels unique} {
  foreach id {1 2 3} values $levels {
    if {$values eq ""} break
    set key [expr {$id == $unique ? [unique_key $values] : "(draw(i, $id) % $values)"}]
    if {$name eq "x" && $id == 3} {set key "shuffle(i, $values, 3)"}
    dict set integers "id$id INT" $key
    dict set texts "id[expr {$id + 3}] TEXT" "'id' || $key"
  }
  table $name $rows [dict merge $integers $texts [list "[summed $name] INT" "draw(i, 9) % 100"]]
}

proc db_benchmark_database {} {
  set levels [list 10 [scaled 1e4] [scaled 1e7]]
  lassign $levels small medium big
  database db-benchmark [db_benchmark_table x $big $levels 0] \
    [db_benchmark_table small $small [lrange $levels 0 0] 1] \
    [db_benchmark_table medium $medium [lrange $levels 0 1] 2] \
    [db_benchmark_table big $big $levels 3]
}

foreach {name description} {
  q1-small-inner-int   {right small key id1}
  q2-medium-inner-int  {right medium key id2}
  q3-medium-left-int   {right medium key id2 kind left}
  q4-medium-inner-text {right medium key id5}
  q5-big-inner-int     {right big key id3}
} {
  row db-benchmark/$name {large_row [db_benchmark_database] $description $description}
}

proc r_fjoin_database {} {
  set m [scaled 1e5]
  set x [list "k INT" "iif(draw(i, 5) % 20, [foreign_key $m], NULL)" "a INT" i \
    "b REAL" "draw(i, 6) % 100000 / 100.0" "c REAL" "draw(i, 7) % 100000 / 100.0" \
    "d TEXT" "char(65 + draw(i, 8) % 26)"]
  set y [list "k INT" "iif(draw(i, 9) % 20, [unique_key $m], NULL)" "e TEXT" "'name ' || i"]
  database r-fjoin [two_tables [scaled 1e7] $x $m $y]
}

foreach kind {inner left right full} {
  row r-fjoin/large-small/$kind {large_row [r_fjoin_database] "kind $kind" "kind $kind"}
}
foreach kind {inner left right full} mirror {inner right left full} {
  row r-fjoin/small-large/$kind {
    large_row [r_fjoin_database] "left y right x kind $kind" "kind $mirror"
  }
}
stop_peers
