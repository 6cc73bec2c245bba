# Random queries round the table j, which has the arguments ::arguments, for the property tests.
# A difference is thrown as MISMATCH, with the SQL that shows it.

# Raises an error that shows the statement and the first row that differs.
proc expect {sql got wanted} {
  if {$got eq $wanted} return
  for {set i 0} {[lindex $got $i] eq [lindex $wanted $i] && $i < [llength $got]} {incr i} {}
  throw MISMATCH "$sql;\n-- [llength $got] lines for [llength $wanted]; line $i is\
    {[lindex $got $i]} and should be {[lindex $wanted $i]}"
}

proc run {sql {db db}} {
  try {exact_query $db $sql} trap SQLITE {message} {throw MISMATCH "$sql;\n-- $message"}
}

proc rows_of {sql} {lrange [run $sql] 1 end}

# Checks a query of the table j, then of the call in its place, which may ask for the table form.
proc expect_rows {sql wanted {arrange concat}} {
  expect $sql [$arrange [rows_of $sql]] [$arrange $wanted]
  set call "fjoin($::arguments) AS j"
  set sql [string map [list "FROM j" "FROM $call" "JOIN j" "JOIN $call"] $sql]
  try {
    expect $sql [$arrange [rows_of $sql]] [$arrange $wanted]
    count_shown "outer queries of the function form"
  } trap MISMATCH {mismatch} {
    if {![string match "*-- fjoin: *; run CREATE VIRTUAL TABLE *" $mismatch]} {
      throw MISMATCH $mismatch
    }
  }
}

# For plans in which SQLite visits the table once for each value or term.
proc expect_rows_in_any_order {sql wanted} {expect_rows $sql $wanted lsort}

proc draw_switches {} {
  set switches [lmap switch $::debug_switches {expr {[chance 0.2] ? $switch : [continue]}}]
  set keep [expr {[chance 0.25] ? "keep" : ""}]
  if {$switches eq "" || [chance 0.2]} {return $keep}
  list {*}$keep "debug=([join $switches {, }])" {*}[expr {"parallel" in $switches ? "threads=3" : ""}]
}

# Outer queries. Each is judged by a full scan, in which nothing can be pushed down.

proc draw_outer_column {drawn names} {
  set name [pick $names]
  set columns [dict merge [dict get $drawn x columns] [dict get $drawn y columns]]
  set original [string map {R. ""} $name]
  list j.\"$name\" [expr {[dict exists $columns $original] ? \
    [dict get $columns $original domain] : "dense"}]
}

proc rows_where {term rows} {
  lmap row $rows holds [rows_of "SELECT CASE WHEN $term THEN 1 ELSE 0 END FROM j"] {
    if {$holds} {set row} else continue
  }
}

proc check_some_columns {drawn names rows} {
  set chosen [lrange [shuffled $names] 0 [below 3]]
  expect_rows "SELECT \"[join $chosen {", "}]\" FROM j" [lmap row $rows {
    lmap name $chosen {lindex $row [lsearch -exact $names $name]}
  }]
  expect_rows "SELECT count(*) FROM j" [llength $rows]
}

proc check_where {drawn names rows} {
  set terms [lmap each [lrepeat [pick {1 1 2}] {}] {draw_term {*}[draw_outer_column $drawn $names]}]
  set where [join $terms " AND "]
  set wanted [rows_where $where $rows]
  if {[string match "* IN *" $where]} {
    return [expect_rows_in_any_order "SELECT * FROM j WHERE $where" $wanted]
  }
  expect_rows "SELECT * FROM j WHERE $where" $wanted
  expect_rows "SELECT * FROM j WHERE $where LIMIT 2 OFFSET 1" [lrange $wanted 1 2]
}

proc check_limit {drawn names rows} {
  set limit [below 5]
  set offset [below [expr {[llength $rows] + 2}]]
  expect_rows "SELECT * FROM j LIMIT $limit OFFSET $offset" \
    [lrange $rows $offset [expr {$offset + $limit - 1}]]
  set id [lsearch -inline $names ?i]
  set ids [lsearch -all -inline -not [lmap row $rows {lindex $row [lsearch $names $id]}] NULL]
  expect_rows "SELECT $id FROM j WHERE $id NOTNULL ORDER BY $id DESC LIMIT $limit" \
    [lrange [lsort -integer -decreasing $ids] 0 $limit-1]
}

# SQLite may scan once for each side of an OR, and then drops the rowids that it has seen.
proc check_or {drawn names rows} {
  set terms [lmap each {1 2} {draw_term {*}[draw_outer_column $drawn $names]}]
  set numbered [rows_of "SELECT rowid, * FROM j"]
  if {$rows ne "" && [chance 0.5]} {lappend terms "rowid = [lindex [pick $numbered] 0]"}
  set where [join $terms " OR "]
  expect_rows_in_any_order "SELECT * FROM j WHERE $where" [rows_where $where $rows]
  expect_rows_in_any_order "SELECT rowid, * FROM j WHERE $where" [rows_where $where $numbered]
}

proc check_inner_loop {drawn names rows} {
  lassign [draw_outer_column $drawn $names] column domain
  set values [lmap n {1 2 3 4} {string cat \
    "($n, [draw_value [pick [list $domain $domain anything]] 8])"}]
  set make "DROP TABLE IF EXISTS o;
    CREATE TABLE o(n, v [pick {{} INTEGER TEXT {TEXT COLLATE NOCASE}}]);
    INSERT INTO o VALUES [join $values ,];"
  run $make
  set term [join [shuffled [list $column o.v]] " [pick {= = = IS < >=}] "]
  set holds [rows_of "SELECT CASE WHEN $term THEN 1 ELSE 0 END FROM j CROSS JOIN o"]
  set wanted {}
  set counts {0 0 0 0}
  foreach n {0 1 2 3} {
    set at [expr {$n - 4}]
    foreach row $rows {
      if {![lindex $holds [incr at 4]]} continue
      lappend wanted [list [expr {$n + 1}] {*}$row]
      lset counts $n [expr {[lindex $counts $n] + 1}]
    }
  }
  expect_rows "$make SELECT o.n, j.* FROM o CROSS JOIN j WHERE $term" $wanted
  expect_rows "$make SELECT (SELECT count(*) FROM j WHERE $term) FROM o" $counts
}
