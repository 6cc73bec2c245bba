# Plain SQL for the best partners, for the tests that write theirs out. The tables have a column `id`
# that grows with a row's position.
source [file dirname [info script]]/aggregates.tcl
source [file dirname [info script]]/paths.tcl

# Each left id with the ids and ranks of its first `count` partners in this order.
proc ranked_sql {left right where order count} {
  return "SELECT * FROM (
      SELECT x.id AS one, y.id AS other, row_number() OVER (PARTITION BY x.id ORDER BY $order) AS place
      FROM $left AS x CROSS JOIN $right AS y WHERE $where)
    WHERE place <= $count ORDER BY one, other"
}

# Passes if the join has these rows of `columns` with each of `variants` among its options, and if
# with the first of them it takes `paths`.
proc do_rows_test {join columns expected paths {variants {{}}}} {
  do_test "$join has rows" {expr {$expected ne ""}} 1
  foreach variant $variants {
    set sql "SELECT $columns FROM [call {*}[lreplace $join 3 3 "[lindex $join 3] $variant"]]"
    do_test $sql {rows_of $sql} $expected
    if {$paths ne ""} {do_paths_test "the paths of $sql" $sql $paths}
    set paths {}
  }
}

proc do_ranked_test {join where order count {paths {}} {variants {{}}}} {
  do_rows_test [lrange [list {*}$join {}] 0 3] {id, "R.id", ".rank"} \
    [rows_of [ranked_sql {*}[lrange $join 0 1] $where $order $count]] $paths $variants
}

set usual_variants {{} debug=(spill) {threads=3 debug=(parallel, tiny)}}
