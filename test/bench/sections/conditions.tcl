section conditions "Conditions as people type them" {
  Both tables have 500,000 unsorted rows, and there are one or two pairs for each. "By hand" is the
  quickest way to state the same join with `near`, `IS`, plain bounds or a `UNION ALL` of two joins.
  SQLite too has the condition rewritten to suit its indexes. conditions.tcl has every form.
}

dict for {name condition} $typed_conditions {
  row $name {
    set db [sized_database [dict get $condition tables] [scaled 5e5]]
    set ours [measure fjoin fjoin $db [totals [function_form x y [dict get $condition on]]]]
    set by_hand {}
    foreach from [dict get $condition by_hand] {
      set label "by hand [expr {[llength $by_hand] + 1}]"
      lappend by_hand [seconds [measure $label fjoin $db [totals $from]]]
    }
    ratio "of the time by hand" [seconds $ours] [least {*}$by_hand] <= 1.5
    lassign [measure_indexed $db $condition] indexed building
    ratio "over SQLite indexed" $indexed [seconds $ours] >= 1
    ratio "over SQLite's best" $building [seconds $ours]
  }
}
