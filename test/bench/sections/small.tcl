section small "Small and awkward calls" {
  Each time includes preparing the statement. The baseline is the one that the row's name gives.
}

proc against_baseline {ours baseline args} {
  ratio "of the baseline" [seconds $ours] [seconds $baseline] {*}$args
}

# Runs the query, in which @ stands for the join, through the table form or the function form.
proc through_form {form db query args} {
  if {$form eq "function"} {
    return [fjoin $db [with_from $query [function_form {*}$args]]]
  }
  fjoin $db [with_from $query j] -setup "$::roomy [table_form {*}$args]"
}

# Ten rows in each of x and y, beside 500 other tables with 100 column names each.
proc many_names_database {} {
  for {set name 0} {$name < 50000} {incr name} {dict lappend others t[expr {$name / 100}] c$name}
  database_from [shape_database equal 10 10] many-names \
    {*}[lmap {table names} $others {string cat "CREATE TABLE ${table}([join $names ,]);"}]
}

foreach {name make_database} {
  ten-by-ten             {shape_database equal 10 10}
  ten-by-ten/50000-names many_names_database
} {
  foreach form {table function} {
    row $name/$form-against-native {
      set db [{*}$make_database]
      against_baseline [measure fjoin through_form $form $db "SELECT * FROM @" x y k] \
        [measure baseline sqlite $db "SELECT * FROM x JOIN y USING (k)"] <= 5
    }
  }
}

# Ten rows in x, and five million in y that can be looked up by k.
proc keyed_database {key} {
  set m [scaled 5e6]
  set x [list "k INT" [foreign_key $m]]
  switch $key {
    indexed {
      database $key [two_tables 10 $x $m [list "k INT" [unique_key $m]]] "CREATE INDEX k ON y(k)"
    }
    rowid {database $key [two_tables 10 $x $m {"k INTEGER PRIMARY KEY" i}]}
    without-rowid {database $key [two_tables 10 $x $m {"k INT PRIMARY KEY" i} "WITHOUT ROWID"]}
  }
}

foreach key {indexed rowid without-rowid} {
  foreach {suffix on native} {
    "" k "SELECT k, v, w FROM x JOIN y USING (k)"
    /as-of {{closest(k >= k)} left}
      "SELECT k, v, (SELECT w FROM y WHERE y.k <= x.k ORDER BY y.k DESC LIMIT 1) FROM x"
  } {
    foreach form {table function} {
      row ten-against-$key$suffix/$form-against-native {
        set db [keyed_database $key]
        against_baseline [measure fjoin through_form $form $db "SELECT k, v, w FROM @" x y {*}$on] \
          [measure baseline sqlite $db $native] <= 3
      }
    }
  }
}

# One row in x, and five million in y, which SQLite looks up by an index and fjoin has kept.
foreach {name on native} {
  equal k "SELECT k, v, w FROM x JOIN y USING (k)"
  as-of {closest(k >= k)} "SELECT k, v, (SELECT w FROM y WHERE y.k <= x.k ORDER BY y.k DESC LIMIT 1) FROM x"
} {
  foreach form {table function} {
    row one-against-kept/$name/$form-against-indexed {
      set m [scaled 5e6]
      set db [database one-row [two_tables 1 [list "k INT" "$m / 2"] $m [list "k INT" [unique_key $m]]]]
      set join [expr {$form eq "table" ? "j" : [function_form x y $on keep]}]
      set query "SELECT k, v, w FROM $join"
      set setup "$::roomy [table_form x y $on keep]; $query"
      against_baseline [measure fjoin fjoin $db $query -setup $setup] \
        [measure baseline sqlite [database_from $db indexed "CREATE INDEX k ON y(k)"] $native] <= 5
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
foreach {name data on} {numbers theta "sign(p + q + 1.99) < 0" text text "instr(x.k, y.k)"} {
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
    expect $db [with_from $query "(SELECT * FROM x JOIN y USING (k))"] \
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
