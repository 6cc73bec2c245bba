section spill "Larger than memory" {
  Ten million rows against ten million, with `memory=64MB` and with the default ceiling. The peak is
  the whole process's resident memory, with SQLite's default page cache.
}

# The name and description of each join that this section and the next run at ten million rows.
set largest_joins {
  equality {shape equal}
  as-of    {shape asof kind left}
  range    {shape range}
}

# The database for one of them, whose answer becomes the row's expected one.
proc largest_database {join} {
  set db [shape_database [dict get $join shape] [scaled 1e7] [scaled 1e7]]
  expect_join $db $join
  return $db
}

proc measure_peak {label db query} {
  set found [measure $label fjoin $db $query -setup "" -runs 0]
  figure "peak, $label" [megabytes [field $found peak]]
  return $found
}

proc race_spilled {db query_with_options} {
  set held [measure_peak "fjoin in memory" $db [{*}$query_with_options ""]]
  set spilled [measure_peak "fjoin in 64MB" $db [{*}$query_with_options memory=64MB]]
  target "peak in 64MB" [field $spilled peak] " MB" <= 96
  ratio "of the time in memory" [seconds $spilled] [seconds $held] <= 4
}

foreach {name description} $largest_joins {
  row $name {
    set join [describe_join {*}$description]
    race_spilled [largest_database $join] [list fjoin_query $join]
  }
}

# The column is made as it is read, to spare the disk. The left side is longer and the order is
# its own, so the wide side is the one to be held.
row column-over-2-GiB {
  set db [shape_database equal [scaled 1.1e5] [scaled 1e5]]
  set wide "SELECT k, zeroblob(22000 + y.w) AS w FROM y"
  expect $db [totals "x JOIN y USING (k)" {v "22000 + w"}]
  race_spilled $db [list apply {{wide options} {
    totals [function_form x $wide k $options] {v length(w)}
  }} $wide]
}
