section small "Small and awkward calls" {
  Each time includes preparing the statement. The baseline is the one that the row's name gives.
}

proc against_baseline {ours baseline args} {
  ratio "of the baseline" [seconds $ours] [seconds $baseline] {*}$args
}

# Runs the query, in which @ stands for the join, through the table form or the function form.
proc through_form {form db query args} {
  if {$form eq "function"} {
    return [fjoin $db [string map [list @ [function_form {*}$args]] $query]]
  }
  fjoin $db [string map {@ j} $query] -setup "$::roomy [table_form {*}$args]"
}

foreach {form goal} {table 10 function 30} {
  row ten-by-ten/$form-against-native {
    set db [shape_database equal 10 10]
    against_baseline [measure fjoin through_form $form $db "SELECT * FROM @" x y k] \
      [measure baseline sqlite $db "SELECT * FROM x JOIN y USING (k)"] <= $goal
  }
}

foreach {key type index} {indexed INT "CREATE INDEX k ON y(k)" rowid "INTEGER PRIMARY KEY" ""} {
  foreach {form goal} {table "<= 3" function ""} {
    row ten-against-$key/$form-against-native {
      set m [scaled 5e6]
      set db [database $key [two_tables 10 [list "k INT" [foreign_key $m]] \
        $m [list "k $type" [expr {$index eq "" ? "i" : [unique_key $m]}]]] $index]
      against_baseline [measure fjoin through_form $form $db "SELECT * FROM @" x y k] \
        [measure baseline sqlite $db "SELECT * FROM x JOIN y USING (k)"] {*}$goal
    }
  }
}

set join [describe_join shape equal]

row limit-10-against-whole-join {
  set db [shape_database equal [scaled 5e6] 1000]
  expect $db "SELECT * FROM x CROSS JOIN y USING (k) LIMIT 10"
  set ours [measure fjoin through_form function $db "SELECT * FROM @ LIMIT 10" x y k]
  check_answers
  expect_join $db $join
  against_baseline $ours [measure baseline fjoin $db [fjoin_query $join]] <= 0.01
}

row order-by-limit-against-whole-join {
  set db [shape_database equal [scaled 5e6] 1000]
  expect $db "SELECT * FROM x CROSS JOIN y USING (k) ORDER BY x.rowid LIMIT 10"
  set ours [measure fjoin through_form table $db {SELECT * FROM @ ORDER BY ".left_rowid" LIMIT 10} x y k]
  check_answers
  expect_join $db $join
  against_baseline $ours [measure baseline fjoin $db [fjoin_query $join]] <= 0.01
}

# One wide row in a hundred has a partner. SQLite has an index on the small table.
foreach {name left right} {large-left x y small-left y x} {
  row selective-wide/$name-against-indexed {
    set m [scaled 1e4]
    set x [list "k INT" "draw(i, 2) % ($m * 100)" "a REAL" "draw(i, 3) % 1000 / 8.0" "b INT" i \
      "c TEXT" "'note ' || i" "d TEXT" "date(2460000 + i % 999)" "e REAL" "i / 4.0"]
    set db [database selective [two_tables [scaled 3e6] $x $m [list "k INT" "[unique_key $m] * 90"]]]
    against_baseline [measure fjoin through_form function $db "SELECT * FROM @" $left $right k] \
      [measure baseline sqlite $db "SELECT * FROM x CROSS JOIN y USING (k)" \
        -index "CREATE INDEX best ON y(k, w)"] <= 1
  }
}

# Theta conditions that only SQLite can evaluate.
foreach {name data on} {numbers theta "max(p, q) < -0.99" text text "instr(x.k, y.k)"} {
  row sqlite-theta/$name-against-nested-loop {
    set db [shape_database $data 3000 3000]
    against_baseline [measure fjoin through_form function $db [totals @] x y $on] \
      [measure baseline sqlite $db [totals "x CROSS JOIN y ON $on"]] <= 1
  }
}

# The target is to be no slower, give or take the noise between two runs of the same plan.
row where-against-filtered-source {
  set db [shape_database equal [scaled 3e6] [scaled 1e5]]
  expect $db [totals "x JOIN y USING (k) WHERE v < 10"]
  against_baseline [measure fjoin fjoin $db "[fjoin_query $join] WHERE v < 10"] \
    [measure baseline fjoin $db [totals [function_form "SELECT * FROM x WHERE v < 10" y k]]] <= 1.05
}

foreach {name query} {
  inner-loop "SELECT count(*), sum(j.v) FROM outer_rows AS o CROSS JOIN @ AS j ON j.k = o.k"
  correlated "SELECT sum((SELECT count(*) FROM @ AS j WHERE j.k = o.k)) FROM outer_rows AS o"
} {
  row $name-against-one-run {
    set n [scaled 1e5]
    set db [database outer-rows [table outer_rows [scaled 1e4] [list "k INT" [foreign_key $n]]] \
      [two_tables $n [list "k INT" "shuffle(i, $n, 3)"] $n [list "k INT" [unique_key $n]]]]
    expect $db [string map {@ "(SELECT * FROM x JOIN y USING (k))"} $query] \
      "CREATE INDEX xk ON x(k); CREATE INDEX yk ON y(k)"
    set ours [measure fjoin through_form table $db $query x y k]
    check_answers
    expect_join $db $join
    against_baseline $ours [measure baseline fjoin $db [fjoin_query $join]] <= 3
  }
}

row lookup-against-left {
  set db [shape_database equal [scaled 3e6] [scaled 1e5]]
  expect_join $db [describe_join shape equal kind left]
  against_baseline [measure fjoin through_form function $db [totals @] x y k lookup] \
    [measure baseline through_form function $db [totals @] x y k left] <= 1.1
}

row summary-against-reading {
  set db [database one-key [two_tables [scaled 1e6] {"k INT" 0} [scaled 1e5] {"k INT" 0}]]
  expect $db $all_pairs
  against_baseline [measure fjoin fjoin $db [summary_pairs k]] \
    [measure baseline floor $db {x k y k} 0] <= 1.5
}
