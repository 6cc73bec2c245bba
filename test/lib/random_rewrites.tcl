# Draws conditions that fjoin must rewrite before it can index them, for the joins of random_join.tcl.
# Each procedure gives a list of conditions.

source [file dirname [info script]]/random_best.tcl

set domains [dict merge $domains {tenths {REAL number} coarse {{} number} vast {INTEGER number}}]

# Differences of these land just either side of a bound such as 0.3.
proc draw_tenths {spread} {expr {[pick {0 0 0 1000}] + [below $spread] / 10.0}}

# Integers and reals where a real can no longer hold every integer.
proc draw_coarse {spread} {
  string cat [expr {[pick {1 1 -1}] * 2 ** [pick {53 53 54 62}] + [below $spread] - 4}] [pick {{} {} .0}]
}

# Integers whose differences overflow, or become others when a bound is added.
proc draw_vast {spread} {
  expr {[pick [list [expr {2 ** 63 - 1 - [below $spread]}] [expr {-2 ** 63 + [below $spread]}] [below $spread]]]}
}

proc plain_conditions {args} {lmap text $args {list kind plain text $text}}

proc draw_bound {} {
  one_of {
    12 {pick {0 1 1 2 3 5 -1 -2 0.1 0.2 0.3 0.25 0.5 1.0 2.5 -0.3 1000000007}}
    3 {pick {9223372036854775807 -9223372036854775808 9007199254740993 1.8446744073709552e19 1e300 9e999 -9e999 5e-324}}
    1 {pick {NULL '2' 'a' x'31' {(1 + 1)} {CAST(2 AS TEXT)} {CAST('2' AS REAL)}}}
    1 {dict get [draw_operand [pick {x y}] [draw_slot]] sql}
  }
}

proc draw_difference_term {} {
  lassign [sql_of [draw_operands]] a b
  set bound [draw_bound]
  if {[regexp {domain \w*dates} [plain_operand x 2]] && [chance 0.8]} {
    lassign [pick {{julianday {1 0.5 0.015625 0.005208333333333333 0}} {unixepoch {0 450 900}}}] function bounds
    lassign [list ${function}($a) ${function}($b) [pick $bounds]] a b bound
  }
  set difference "($a) - ($b)"
  if {[regexp {^[\w.]+$} $a$b]} {set difference "$a - $b"}
  set operator [pick {< <= > >= =}]
  one_of {
    5 {string cat "abs($difference) [pick {< <= <= =}] $bound"}
    1 {string cat "$bound [pick {> >=}] abs($difference)"}
    1 {string cat "abs($difference) [pick {> >= != IS}] $bound"}
    1 {string cat "abs($difference) BETWEEN [draw_bound] AND $bound"}
    4 {string cat "$difference $operator $bound"}
    1 {string cat "$bound $operator $difference"}
    3 {string cat "$difference [pick {BETWEEN BETWEEN BETWEEN {NOT BETWEEN}}] [pick [list 0 -1 [draw_bound]]] AND $bound"}
    1 {string cat "($difference) [pick {* /}] [pick {2 -1 0.5 24 0}] $operator $bound"}
  }
}

proc draw_difference {} {
  plain_conditions {*}[lmap each [lrepeat [pick {1 1 1 2}] {}] draw_difference_term]
}

proc draw_null_test {operand} {
  string map [list @ $operand] [pick {{@ IS NULL} {@ IS NULL} {@ IS NULL} {@ ISNULL} {NULL IS @}}]
}

# The test for NULL is mostly of an operand, but may be of another column.
proc draw_open_term {operators} {
  set operands [sql_of [draw_operands]]
  set tested [one_of {
    8 {list [pick $operands]}
    2 {set operands}
    1 {sql_of [list [plain_operand [pick {x y}] [draw_slot]]]}
  }]
  set arms [list [join $operands " [pick $operators] "] {*}[lmap each $tested {draw_null_test $each}]]
  return ([join [shuffled $arms] { OR }])
}

proc draw_open_end {} {
  one_of {
    2 {plain_conditions [draw_open_term {< <= > >= =}]}
    2 {plain_conditions [draw_open_term {< <=}] [draw_open_term {> >=}]}
    3 {list [draw_comparison {> >=}] {*}[plain_conditions [draw_open_term {< <=}]]}
  }
}

proc draw_null_safe_term {} {
  set operands [sql_of [draw_operands]]
  set tested [one_of {8 {shuffled $operands} 1 {sql_of [draw_operands]}}]
  set both [join [lmap each $tested {draw_null_test $each}] { AND }]
  return ([join [shuffled [list [join $operands " [pick {= = = == <=}] "] [pick [list ($both) $both]]]] { OR }])
}

proc draw_null_safe {} {
  plain_conditions {*}[lmap each [lrepeat [pick {1 1 2}] {}] draw_null_safe_term]
}

proc draw_in_term {} {
  lassign [shuffled {x y}] one other
  set items [sql_of [lmap each [lrepeat [pick {1 2 2 2 3}] {}] {draw_operand $other [draw_slot]}]]
  if {[chance 0.2]} {
    lappend items [pick [list NULL 1 '1' [dict get [draw_operand $one [draw_slot]] sql]]]
  }
  return "[dict get [draw_operand $one [draw_slot]] sql] [pick {IN IN IN IN IN IN {NOT IN}}]\
    ([join [shuffled $items] {, }])"
}

proc draw_arm {depth} {
  one_of [list \
    12 {dict get [draw_comparison {= = = IS}] text} \
    3 {dict get [draw_comparison {< <= > >=}] text} \
    2 {join [lmap comparison [dict get [draw_range] comparisons] {join $comparison}] { AND }} \
    1 {
      lassign [sql_of [draw_operands]] a b
      string cat "$a BETWEEN $b AND $b + 1"
    } \
    2 {dict get [draw_filter] text} \
    2 draw_in_term \
    2 draw_difference_term \
    1 {pick {0 1 NULL}} \
    1 draw_theta_term \
    [expr {4 * $depth}] {string cat "([draw_arm 0] AND [draw_arm 0])"} \
    $depth {string cat "([draw_arm 0] AND ([draw_arm 0] OR [draw_arm 0]))"} \
    $depth {one_of {1 draw_null_safe_term 1 {draw_open_term {< >=}}}}]
}

proc draw_alternatives {} {
  plain_conditions {*}[lmap each [lrepeat [pick {1 1 1 1 2}] {}] {
    one_of {
      1 draw_in_term
      3 {
        set arms [lmap each [lrepeat [pick {1 1 1 2 4}] {}] {draw_arm 1}]
        string cat ( [join [shuffled [list [dict get [draw_comparison =] text] {*}$arms]] { OR }] )
      }
    }
  }]
}

# A near whose tolerances come from the rows. Most are small, and a few huge, negative or NULL.
proc draw_row_tolerance {} {
  set condition [draw_near]
  if {[dict get $condition kind] ne "near"} {return [list $condition]}
  set unit [expr {[regexp {domain (\w*dates|clocks|stamps)} $condition] ? "450 0.25" : "1 1 0.1 0.25"}]
  set arguments [sql_of [dict get $condition operands]]
  set limits [lmap limit [dict get $condition limits] {
    set side [pick {x y y}]
    set id $side.[column_name $side 0]
    set sql "CASE $id % 11 WHEN 0 THEN NULL WHEN 1 THEN -1 WHEN 2 THEN\
      [pick {1e9 1e300 9e999 9223372036854775807}] ELSE ($id & 3) * [pick $unit] END"
    lappend arguments $sql
    lreplace $limit 1 2 $side $sql
  }]
  list [dict replace $condition limits $limits text "near([join $arguments {, }])"]
}
