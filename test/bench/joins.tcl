# The shapes of join that fjoin, its engine alone, SQLite and the peers are all timed on.

proc totals {from {columns {v w}}} {
  return "SELECT count(*), sum([join $columns {), sum(}]) FROM $from"
}

proc arguments {args} {
  join [lmap argument $args {quote $argument}] ", "
}

proc function_form {args} {
  return "fjoin([arguments {*}$args])"
}

# Joins sources in turn to the first. Each of `args` is a call's arguments after `left`.
proc nested_form {first args} {
  set source [quote $first]
  foreach step $args {set source "fjoin($source, [arguments {*}$step])"}
  return $source
}

# Makes the table j.
proc table_form {args} {
  return "CREATE VIRTUAL TABLE temp.j USING [function_form {*}$args];"
}

# Completes a join given as a dictionary of its `shape` and, where they are not the usual ones, its
# `kind`, equality `key`, and `left` and `right` tables. The result also has:
#
#   on                  fjoin's conditions
#   columns             those read, for each table
#   plain               the FROM clause in plain SQL
#   index, with_index   SQLite's best index, and the FROM clause that uses it
proc describe_join {args} {
  set join [dict merge {kind inner key k left x right y} $args]
  dict with join {}
  switch $shape {
    equal {
      set on $key
      set keys [list $key $key]
      set plain "$left $kind JOIN $right USING ($key)"
      set index "CREATE INDEX best ON ${right}($key, [summed $right])"
    }
    asof {
      set on "k, closest(t >= ts)"
      set keys {{k t} {k ts}}
      set plain "(SELECT v, (SELECT w FROM y WHERE y.k = x.k AND ts <= t
        ORDER BY ts DESC LIMIT 1) AS w FROM x)"
      set index "CREATE INDEX best ON y(k, ts, w)"
    }
    range {
      set on "t BETWEEN lo AND hi"
      set keys {t {lo hi}}
      set plain "y CROSS JOIN x ON $on"
      set index "CREATE INDEX best ON x(t, v)"
    }
    overlap {
      set on "overlaps(s, e, lo, hi)"
      set keys {{s e} {lo hi}}
      set plain "x JOIN y ON s <= hi AND e >= lo"
      set index "CREATE VIRTUAL TABLE best USING rtree_i32(id, lo, hi, +w);
        INSERT INTO best SELECT rowid, lo, hi, w FROM y"
      set with_index "x CROSS JOIN best ON s <= hi AND e >= lo"
    }
    theta {
      # The product of the two sides leaves nothing to index, so every pair is tested.
      set on "abs(p*(p + q) + q*q - 1) < 0.001"
      set keys {p q}
      set plain "x JOIN y ON $on"
      set index ""
    }
  }
  if {![info exists with_index]} {set with_index $plain}
  foreach table [list $left $right] names $keys {
    dict set columns $table [list {*}$names [summed $table]]
  }
  foreach name {on columns plain index with_index} {dict set join $name [set $name]}
  return $join
}

proc summed {table} {
  expr {$table eq "x" ? "v" : "w"}
}

proc fjoin_query {join {options ""}} {
  dict with join {}
  totals [function_form $left $right $on [string trim "$kind $options"]]
}

proc expect_join {db join} {
  expect $db [totals [dict get $join with_index]] [dict get $join index]
}

# A database for a shape, with unsorted tables of n and m rows.
proc shape_database {shape n m} {
  switch $shape {
    equal {
      set x [list "k INT" [expr {$n == $m ? "shuffle(i, $n, 3)" : [foreign_key $m]}]]
      set y [list "k INT" [unique_key $m]]
    }
    text {
      set x [list "k TEXT" "printf('customer-%08d', [foreign_key $m])"]
      set y [list "k TEXT" "printf('customer-%08d', [unique_key $m])"]
    }
    asof {
      set x [list "k INT" "draw(i, 1) % 500" "t INT" "draw(i, 2) % ($m * 100)"]
      set y [list "k INT" "draw(i, 3) % 500" "ts INT" "shuffle(i, $m, 4) * 100"]
    }
    range {
      set lo "draw(i, 2) % ($m * 100)"
      set x [list "t INT" "draw(i, 1) % ($m * 100)"]
      set y [list "lo INT" $lo "hi INT" "$lo + draw(i, 3) % 199"]
    }
    overlap {
      lassign [list "draw(i, 1) % ($m * 100)" "draw(i, 2) % ($m * 100)"] s lo
      set x [list "s INT" $s "e INT" "$s + draw(i, 3) % 600"]
      set y [list "lo INT" $lo "hi INT" "$lo + draw(i, 4) % 600"]
    }
    theta {
      set x [list "p REAL" "draw(i, 1) % 2000000 / 1e6 - 1"]
      set y [list "q REAL" "draw(i, 2) % 2000000 / 1e6 - 1"]
    }
  }
  database $shape-$n-$m [two_tables $n $x $m $y]
}

# The query that reads each table, given its columns.
proc reads {columns} {
  dict map {table names} $columns {string cat "SELECT [join $names ,] FROM $table"}
}

# Times SQLite on a join's `plain` and `index`. Returns the seconds with the index already built,
# and those with building it.
proc measure_indexed {db join} {
  set found [measure "SQLite, indexed" sqlite $db [totals [dict get $join plain]] \
    -index [dict get $join index]]
  if {![dict exists $found indexing]} return
  set building [expr {[seconds $found] + [dict get $found indexing]}]
  figure "SQLite, index + query" [duration $building]
  list [seconds $found] $building
}

# Times the engine alone, on one of the shapes in engine.c.
proc measure_engine {db columns shape {kind inner}} {
  measure engine run $::setting(BUILD)/bench-engine $db {*}[dict values [reads $columns]] $shape \
    $kind $::setting(RUNS)
}

# Times the named peers, and returns the best time with the data loaded and the best from the file.
proc measure_peers {names db reads question} {
  set loaded {}
  set from_file {}
  foreach name $names {
    set found [measure $name peer $name $db $reads $question]
    if {$found eq ""} continue
    lappend loaded [seconds $found]
    lappend from_file [dict get $found from_file]
    figure "$name from file" [duration [lindex $from_file end]]
  }
  list [least $loaded] [least $from_file]
}

# Times the engine alone and the peers, and sets them and fjoin's `seconds` against their targets.
proc race_peers {db join seconds {goal {}}} {
  dict with join {}
  lassign [dict values [reads $columns]] x y
  set engine [measure_engine $db $columns $shape $kind]
  set names [peers]
  # data.table has no join on an arbitrary expression.
  if {$shape eq "theta"} {set names [lsearch -all -inline -not -exact $names data.table]}
  lassign [measure_peers $names $db [list x $x y $y] [list name $shape kind $kind key $key]] \
    loaded from_file
  ratio "over peers from file" $from_file $seconds {*}$goal
  set repeated [measure "fjoin, repeated" repeated $db [fjoin_query $join]]
  ratio "repeated over peers from file" $from_file [seconds $repeated] >= 2
  ratio "engine over peers" $loaded [seconds $engine] >= 2
}

proc measure_peak {label db query} {
  set found [measure $label fjoin $db $query -setup "" -runs 0]
  figure "peak, $label" [megabytes [field $found peak]]
  return $found
}

# Runs a query with the default ceiling and with a low one, under which its peak should be no more
# than `goal` megabytes. The last argument is a command that makes the query from further options.
proc race_spilled {db ceiling goal query_with_options} {
  set held [measure_peak "fjoin in memory" $db [{*}$query_with_options ""]]
  set spilled [measure_peak "fjoin in $ceiling" $db [{*}$query_with_options memory=$ceiling]]
  target "peak in $ceiling" [field $spilled peak] " MB" <= $goal
  ratio "of the time in memory" [seconds $spilled] [seconds $held] <= 4
}
