# The answer to a join from random_join.tcl, found without fjoin. SQLite's nested loop says which
# pairs match, and the rest is the manual's rules, followed one at a time with no regard for speed.
#
# A pair is a list of two positions, left and right, and a row of the result is a pair in which
# either may be "". The procedures share the join and its sources as variables of the namespace.

source [file dirname [info script]]/shape_oracle.tcl

namespace eval oracle {
  # Joins with more candidate pairs take Tcl too long.
  variable most_pairs 12000
}

proc oracle::option {name {default ""}} {
  variable drawn
  expr {[dict exists $drawn options $name] ? [dict get $drawn options $name] : $default}
}

proc oracle::conditions {args} {
  variable drawn
  lmap condition [dict get $drawn conditions] {
    if {[dict get $condition kind] ni $args} continue
    set condition
  }
}

proc oracle::names {side} {
  variable drawn
  dict keys [dict get $drawn $side columns]
}

proc oracle::from {side} {
  variable drawn
  return "[dict get $drawn $side from] AS $side"
}

proc oracle::id {side} {
  return $side.[lindex [names $side] 0]
}

proc oracle::read_source {side} {
  variable db; variable drawn; variable rows; variable position
  set rows($side) [lrange [exact_query $db [dict get $drawn $side scan]] 1 end]
  set position($side) {}
  set next -1
  foreach row $rows($side) {dict set position($side) [lindex $row 0] [incr next]}
}

# The value of an expression in each row of a side, by position.
proc oracle::by_position {side expression {from ""}} {
  variable db; variable position
  if {$from eq ""} {set from [from $side]}
  set values {}
  foreach row [lrange [exact_query $db "SELECT [id $side], $expression FROM $from"] 1 end] {
    dict set values [dict get $position($side) [lindex $row 0]] [lindex $row 1]
  }
  return $values
}

proc oracle::operand {condition side} {
  foreach operand [dict get $condition operands] {
    if {[regexp "\\m$side\\." [dict get $operand sql]]} {return $operand}
  }
}

# Pairs

# A closest compares as SQLite does if it has a COLLATE, or the application's own collation.
proc oracle::reads_values {condition} {
  switch [dict get $condition kind] {
    near - nearest {return 1}
    closest {
      expr {![string match *COLLATE* [dict get $condition text]]
        && ![string match *BYLENGTH [comparison_type [dict get $condition operands]]]}
    }
    default {return 0}
  }
}

proc oracle::predicates {} {
  set predicates [lmap condition [conditions plain closest] {
    if {[reads_values $condition]} continue
    set text [dict get $condition text]
    if {[dict exists $condition count]} {regsub {, \d+\)$} $text ) text}
    regsub {^closest} $text ""
  }]
  foreach condition [conditions compare] {
    foreach comparison [dict get $condition comparisons] {
      lassign $comparison a operator b
      set predicate "$a $operator $b"
      if {[option match.na false] && $operator in {= == <= >=}} {
        append predicate " OR ($a) IS NULL AND ($b) IS NULL"
      }
      lappend predicates $predicate
    }
  }
  return $predicates
}

# Every predicate runs on every pair, in a form that no index or rewriting can touch.
proc oracle::candidates {} {
  variable db; variable position; variable most_pairs
  set factors [lmap predicate [predicates] {string cat "(CASE WHEN $predicate THEN 1 ELSE 0 END)"}]
  set ids [$db eval "SELECT [id x], [id y] FROM [from x] CROSS JOIN [from y]
    WHERE [join [list 1 {*}$factors] *] LIMIT $most_pairs"]
  if {[llength $ids] == 2 * $most_pairs} {throw {ORACLE UNDECIDED} "too many pairs"}
  lmap {left right} $ids {list [dict get $position(x) $left] [dict get $position(y) $right]}
}

# An SQL literal as {kind value}, or nothing if it is missing. A string has no value here.
proc oracle::measure {literal} {
  if {$literal eq "NULL" || [regexp {^'\s*'$} $literal]} return
  if {![string is double $literal]} {
    set time [times::read [string range $literal 1 end-1]]
    return [expr {$time eq "" ? "string" : $time}]
  }
  set number [string map {9e999 Inf} $literal]
  if {[option epoch] eq ""} {return [list number $number]}
  set time [times::of_number $number [option epoch]]
  expr {$time eq "" ? "unreadable" : [list instant $time]}
}

# The measure of each row's operand. Notes whether the join may refuse the values.
proc oracle::measures {condition} {
  variable excuses
  set kinds {}
  set measures [lmap side {x y} {
    set value +[dict get [operand $condition $side] sql]
    dict map {row literal} [by_position $side "iif($value = CAST($value AS NUMERIC), $value + 0, $value)"] {
      set measure [measure $literal]
      if {$measure eq ""} continue
      dict set kinds [lindex $measure 0] 1
      set measure
    }
  }]
  set strings_allowed [expr {[dict get $condition kind] eq "closest" && ![option distance false]}]
  if {[dict size $kinds] > 1 || [dict exists $kinds unreadable]
      || [dict exists $kinds string] && !$strings_allowed} {
    lappend excuses {in row}
  }
  return $measures
}

# For each pair whose values are of one kind: the pair, the kind and the two values.
proc oracle::measured_pairs {condition pairs} {
  lassign [measures $condition] lefts rights
  concat {*}[lmap pair $pairs {
    lassign $pair left right
    if {![dict exists $lefts $left] || ![dict exists $rights $right]} continue
    lassign [dict get $lefts $left] kind a
    lassign [dict get $rights $right] other b
    if {$kind ne $other || $kind eq "unreadable"} continue
    list $pair $kind $a $b
  }]
}

# Tcl's integers never overflow.
proc oracle::distance {a b} {
  expr {abs($a) == Inf && $a == $b ? 0.0 : abs($a - $b)}
}

# Tcl 8.6 misorders the real 2^63 and the integers near it, so large reals are compared as integers.
proc oracle::comparable {number} {
  expr {abs($number) > 1e18 && abs($number) < Inf ? entier($number) : $number}
}

# A distance as .distance has it.
proc oracle::reported {kind distance} {
  if {$kind ne "number"} {return [times::seconds $distance]}
  expr {$distance >= 2 ** 63 ? double($distance) : $distance}
}

# Each of the condition's limits is {direction side tolerance}, where the direction is 1 if it limits
# only right values above the left, -1 only those below, and 0 both.
proc oracle::keep_near {condition pairs} {
  foreach limit [dict get $condition limits] {
    lassign $limit direction side sql
    set tolerances [by_position $side $sql]
    set pairs [lmap {pair kind a b} [measured_pairs $condition $pairs] {
      set tolerance [string map {9e999 Inf} [dict get $tolerances [lindex $pair [expr {$side eq "y"}]]]]
      if {$tolerance eq "NULL" || $tolerance < 0 || $kind eq "string"} continue
      if {$kind ne "number" && $tolerance < Inf} {
        set tolerance [expr {round(min($tolerance, 1e12) * 1e9)}]
      }
      set order [expr {([comparable $b] > [comparable $a]) - ([comparable $b] < [comparable $a])}]
      if {$order * $direction >= 0 && [comparable [distance $a $b]] > $tolerance} continue
      set pair
    }]
  }
  return $pairs
}

# The best partners

# The affinity and the collation of a comparison, by sections 4.2 and 7.1 of SQLite's "Datatypes".
proc oracle::comparison_type {operands} {
  set affinities [lsort [lmap operand $operands {dict get $operand affinity}]]
  set type [expr {[regexp {INTEGER|REAL|NUMERIC} $affinities] ? "NUMERIC" :
    $affinities eq {NONE TEXT} ? "TEXT" : "BLOB"}]
  foreach rank {explicit implicit} {
    foreach operand $operands {
      if {[dict get $operand rank] eq $rank} {return "$type COLLATE [dict get $operand collation]"}
    }
  }
  return $type
}

# The place of each side's rows in the order that the comparison uses.
proc oracle::ranks {condition} {
  variable db
  set type [comparison_type [dict get $condition operands]]
  if {[reads_values $condition]} {lset type 0 BLOB}
  $db eval "DROP TABLE IF EXISTS compared; CREATE TEMP TABLE compared(side, id, value $type)"
  foreach side {x y} {
    $db eval "INSERT INTO compared
      SELECT '$side', [id $side], [dict get [operand $condition $side] sql] FROM [from $side]"
  }
  lmap side {x y} {
    by_position $side rank "(SELECT side, id AS [lindex [names $side] 0],
      dense_rank() OVER (ORDER BY value) AS rank FROM compared) AS $side WHERE side = '$side'"
  }
}

# Each score_KIND gives {pair score tie} for the pairs that qualify. A score is a list of numbers,
# of which the least wins, and `tie` says whether the first or the last of equals comes first.
proc oracle::score_closest {condition pairs} {
  lassign [ranks $condition] left_ranks right_ranks
  set operator [dict get $condition operator]
  if {[lindex [dict get $condition operands] 0] ne [operand $condition x]} {
    set operator [string map {< > > <} $operator]
  }
  set reads [reads_values $condition]
  set measured [expr {$reads ? [measured_pairs $condition $pairs]
    : [concat {*}[lmap pair $pairs {list $pair string {} {}}]]}]
  lmap {pair kind a b} $measured {
    if {$kind eq "string"} {
      set a [dict get $left_ranks [lindex $pair 0]]
      set b [dict get $right_ranks [lindex $pair 1]]
    }
    set b [comparable $b]
    if {$reads && ![tcl::mathop::$operator [comparable $a] $b]} continue
    expr {[string match >* $operator] ? [list $pair [expr {-$b}] last] : [list $pair $b first]}
  }
}

# Integers too far below to subtract can round to one distance, and then the larger is nearer.
proc oracle::score_nearest {condition pairs} {
  lmap {pair kind a b} [measured_pairs $condition $pairs] {
    if {$kind eq "string"} continue
    set distance [distance $a $b]
    set overflow 0
    if {$kind eq "number"} {
      if {[string is entier $distance] && $distance >= 2 ** 63 && $b < 0} {set overflow [expr {-$b}]}
      set distance [reported $kind $distance]
    }
    list $pair [list [comparable $distance] $overflow [comparable $b]] \
      [expr {[comparable $b] <= [comparable $a] ? "last" : "first"}]
  }
}

# The value of an expression for every pair of rows, as a literal.
proc oracle::by_pair {expression} {
  variable db; variable position
  set rows [exact_query $db "SELECT [id x], [id y], $expression FROM [from x] CROSS JOIN [from y]"]
  concat {*}[lmap row [lrange $rows 1 end] {
    lassign $row left right value
    list [list [dict get $position(x) $left] [dict get $position(y) $right]] $value
  }]
}

proc oracle::score_expression {condition pairs} {
  dict with condition {}
  set places [by_pair "iif(($expression) NOTNULL, dense_rank() OVER (ORDER BY $expression $direction), NULL)"]
  lmap pair $pairs {
    if {[dict get $places $pair] eq "NULL"} continue
    list $pair [dict get $places $pair] first
  }
}

proc oracle::compare_scored {one other} {
  foreach a [lindex $one 1] b [lindex $other 1] {
    if {$a != $b} {return [expr {$a < $b ? -1 : 1}]}
  }
  return 0
}

# Sets `places` to the .rank of each pair that is kept.
proc oracle::keep_best {condition pairs} {
  variable places {}
  set groups {}
  foreach scored [score_[dict get $condition kind] $condition [in_order $pairs 0]] {
    dict lappend groups [lindex $scored 0 0] $scored
  }
  set count [expr {[dict exists $condition count] ? [dict get $condition count] : 1}]
  foreach group [dict values $groups] {
    set ties {}
    foreach scored [lsort -command compare_scored $group] {
      if {$ties eq "" || [compare_scored $scored [lindex $ties end 0]]} {lappend ties {}}
      lset ties end end+1 $scored
    }
    if {[option mult.x] eq "all"} {
      foreach scored [lindex $ties 0] {dict set places [lindex $scored 0] 1}
      continue
    }
    set ranked [concat {*}[lmap tie $ties {
      expr {[option mult.x [lindex $tie 0 2]] eq "last" ? [lreverse $tie] : $tie}
    }]]
    set place 0
    foreach scored [lrange $ranked 0 [expr {min($count, [llength $ranked]) - 1}]] {
      dict set places [lindex $scored 0] [incr place]
    }
  }
  dict keys $places
}

proc oracle::best_conditions {} {conditions closest nearest expression nearest_shape}

# Rows. A side is 0 or 1 here.

proc oracle::in_order {pairs side} {
  lsort -integer -index $side [lsort -integer -index [expr {!$side}] $pairs]
}

proc oracle::by_row {pairs side} {
  set groups {}
  foreach pair [in_order $pairs $side] {dict lappend groups [lindex $pair $side] $pair}
  return $groups
}

proc oracle::choose {pairs mult} {
  lrange $pairs {*}[dict get {all {0 end} first {0 0} last {end end}} $mult]
}

proc oracle::apply_mult {pairs side} {
  set mult [option [lindex {mult.x mult.y} $side] all]
  concat {*}[lmap group [dict values [by_row $pairs $side]] {choose $group $mult}]
}

proc oracle::count {side} {
  variable rows
  llength $rows([lindex {x y} $side])
}

# The side that a semi or anti join returns, or "" for other kinds.
proc oracle::returned_side {} {
  expr {[regexp {semi|anti} [option kind]] ? [string match right* [option kind]] : ""}
}

proc oracle::driver {} {
  expr {[returned_side] eq "" ? [option order] eq "right" : ![returned_side]}
}

proc oracle::pairs {} {
  set pairs [candidates]
  foreach condition [conditions near] {set pairs [keep_near $condition $pairs]}
  foreach condition [conditions near_shape] {set pairs [keep_near_shape $condition $pairs]}
  foreach condition [best_conditions] {set pairs [keep_best $condition $pairs]}
  apply_mult [apply_mult $pairs [driver]] [expr {![driver]}]
}

# The rows of one side in order, each with its partners if `matched`, and alone if `unmatched`.
proc oracle::walk {pairs side matched unmatched} {
  set groups [by_row $pairs $side]
  set result {}
  for {set row 0} {$row < [count $side]} {incr row} {
    if {[dict exists $groups $row]} {
      if {$matched} {lappend result {*}[dict get $groups $row]}
    } elseif {$unmatched} {
      lappend result [lreplace {{} {}} $side $side $row]
    }
  }
  return $result
}

proc oracle::result_pairs {pairs} {
  set kind [option kind]
  set side [returned_side]
  if {$side ne ""} {
    set semi [string match *semi $kind]
    return [lsort -integer -unique -index $side [walk $pairs $side $semi [expr {!$semi}]]]
  }
  set keeps [list [expr {$kind in {left full lookup exact}}] [expr {$kind in {right full}}]]
  set other [expr {![driver]}]
  concat [walk $pairs [driver] 1 [lindex $keeps [driver]]] \
    [walk $pairs $other 0 [lindex $keeps $other]]
}

proc oracle::summary {pairs} {
  set summary [dict create pairs [llength $pairs]]
  foreach side {0 1} name {left right} {
    set matched [dict size [by_row $pairs $side]]
    dict set summary ${name}_rows [count $side]
    dict set summary ${name}_matched $matched
    dict set summary ${name}_only [expr {[count $side] - $matched}]
    set partners($name) [expr {$matched < [llength $pairs] ? "m" : 1}]
  }
  dict set summary relationship $partners(right):$partners(left)
}

proc oracle::breaks_a_promise {summary} {
  set validate [expr {[option kind] in {lookup exact} ? "m:1" : [option validate m:m]}]
  set require [expr {[option kind] eq "exact" ? "left" : [option require]}]
  expr {![string match [string map {m ?} $validate] [dict get $summary relationship]]
    || $require in {left both} && [dict get $summary left_only] > 0
    || $require in {right both} && [dict get $summary right_only] > 0}
}

# Columns

# For each left column that absorbs a right one, the right one's name.
proc oracle::merged_keys {} {
  set uses {}
  set equalities {}
  foreach condition [concat [conditions compare plain near near_shape] [best_conditions]] {
    set parts [list [dict get $condition text]]
    if {[dict exists $condition comparisons]} {set parts [dict get $condition comparisons]}
    foreach part $parts {
      set columns [lsort -unique [regexp -all -inline {\m[xy]\.\w+} $part]]
      if {![string match {x.* y.*} $columns]} continue
      if {[regexp {^[xy]\.\w+ (=|==|IS) [xy]\.\w+$} $part]} {
        # Saying the same again does not make another condition.
        if {$columns in $equalities} continue
        lappend equalities $columns
      }
      foreach column $columns {dict incr uses $column}
    }
  }
  set merged {}
  foreach {left right} [concat {*}$equalities] {
    if {[option both false] || [dict get $uses $left] > 1 || [dict get $uses $right] > 1} continue
    dict set merged [string range $left 2 end] [string range $right 2 end]
  }
  return $merged
}

# The result's columns: name -> {index in the left source, index in the right}, -1 for none.
proc oracle::layout {} {
  set layout {}
  set side [returned_side]
  set merged [expr {$side eq "" ? [merged_keys] : ""}]
  foreach name [expr {$side eq "1" ? "" : [names x]}] {
    set partner [expr {[dict exists $merged $name] ? [dict get $merged $name] : ""}]
    dict set layout $name [list [lsearch [names x] $name] [lsearch [names y] $partner]]
  }
  foreach name [expr {$side eq "0" ? "" : [names y]}] {
    if {$name in [dict values $merged]} continue
    dict set layout [expr {[dict exists $layout $name] ? "R.$name" : $name}] \
      [list -1 [lsearch [names y] $name]]
  }
  return $layout
}

# The .distance of each pair that has one, as a literal.
proc oracle::distances {condition pairs} {
  switch [dict get $condition kind] {
    expression {return [by_pair [dict get $condition expression]]}
    near_shape - nearest_shape {
      return [concat {*}[lmap {pair kind distance} [shape_distances $condition $pairs] {
        list $pair [string map {Inf 9e999} [reported $kind $distance]]
      }]]
    }
  }
  concat {*}[lmap {pair kind a b} [measured_pairs $condition $pairs] {
    if {$kind eq "string"} continue
    list $pair [string map {Inf 9e999} [reported $kind [distance $a $b]]]
  }]
}

proc oracle::place {pair} {
  variable places
  expr {"" in $pair ? "NULL" : [dict get $places $pair]}
}

proc oracle::table {result pairs} {
  variable rows
  set layout [layout]
  set indicate [option indicate [expr {[option kind] in {left right full}}]]
  set distance [option distance false]
  set names [dict keys $layout]
  if {$indicate} {set names [linsert $names 0 .join]}
  if {$distance} {
    lappend names .distance
    set distances [distances [lindex [concat [best_conditions] [conditions near near_shape]] 0] $pairs]
  }
  set rank [option rank false]
  if {$rank} {lappend names .rank}
  list $names {*}[lmap pair $result {
    lassign $pair left right
    set row {}
    if {$indicate} {lappend row [expr {($left ne "") + 2 * ($right ne "")}]}
    foreach from [dict values $layout] {
      lassign $from from_left from_right
      if {$left ne "" && $from_left >= 0} {
        lappend row [lindex $rows(x) $left $from_left]
      } elseif {$right ne "" && $from_right >= 0} {
        lappend row [lindex $rows(y) $right $from_right]
      } else {
        lappend row NULL
      }
    }
    if {$distance} {
      if {![dict exists $distances $pair]} {dict set distances $pair NULL}
      lappend row [dict get $distances $pair]
    }
    if {$rank} {lappend row [place $pair]}
    set row
  }]
}

# The hidden rowid columns that the join can give: name -> values.
proc oracle::rowids {result} {
  variable drawn
  set rowids {}
  foreach side {0 1} alias {x y} name {.left_rowid .right_rowid} {
    if {![dict get $drawn $alias has_rowid] || [returned_side] ni [list "" $side]} continue
    set values [dict merge [by_position $alias rowid] {{} NULL}]
    dict set rowids $name [lmap pair $result {dict get $values [lindex $pair $side]}]
  }
  return $rowids
}

# Solves the join on a connection that has its tables. The answer is a dictionary:
#
#   table     as table_form gives it
#   result    the same rows, as pairs of positions
#   rowids    see above
#   ranks     the .rank of each row, if the join has that column
#   summary   the counts of fjoin_summary
#   invalid   whether `validate` or `require` must fail
#   excuses   words of errors that the data permits, since a join need not look at every value
#
# Throws {ORACLE UNDECIDED} if the join is too large, or if SQLite itself fails on some pair.
proc oracle::solve {connection join} {
  variable db $connection
  variable drawn $join
  variable excuses {}
  read_source x
  read_source y
  try {set pairs [pairs]} on error {message details} {
    if {$message eq "integer overflow"} {throw {ORACLE UNDECIDED} $message}
    return -options $details $message
  }
  set result [result_pairs $pairs]
  set summary [dict replace [summary $pairs] result_rows [llength $result]]
  set answer [dict create table [table $result $pairs] result $result rowids [rowids $result] \
    summary $summary invalid [breaks_a_promise $summary] excuses [lsort -unique $excuses]]
  if {[best_conditions] ne "" && [returned_side] eq ""} {
    dict set answer ranks [lmap pair $result {place $pair}]
  }
  return $answer
}
