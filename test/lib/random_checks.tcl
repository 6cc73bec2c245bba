# Checks random joins against oracle.tcl, in both forms and inside other queries. Each join depends
# on its own number alone, so a failure can be run again by itself.

source [file dirname [info script]]/oracle.tcl
source [file dirname [info script]]/paths.tcl
source [file dirname [info script]]/random_outer.tcl

proc check_rowids {answer} {
  dict for {name values} [dict get $answer rowids] {expect_rows "SELECT \"$name\" FROM j" $values}
}

# A unary plus makes SQLite sort for itself.
proc check_order {answer} {
  set keys [lrange [shuffled [list rowid {*}[dict keys [dict get $answer rowids]]]] 0 [below 2]]
  set names \"[join $keys {", "}]\"
  set sql "SELECT $names FROM j ORDER BY"
  expect "$sql $names" [rows_of "$sql $names"] [rows_of "$sql +\"[join $keys {", +"}]\""]
}

proc check_summary {arguments answer} {
  set sql "SELECT item, value FROM fjoin_summary($arguments)"
  set got [string map {' ""} [concat {*}[rows_of "$sql WHERE item != 'hint'"]]]
  dict for {item value} [dict get $answer summary] {
    expect $sql [list "$item [dict get $got $item]"] [list "$item $value"]
  }
}

proc check_plain_sql {arguments answer} {
  set sql [db onecolumn "SELECT fjoin_sql($arguments)"]
  expect $sql [run $sql plain] [dict get $answer table]
  count_shown "as plain SQL"
}

proc check_refusal {} {
  foreach sql {"SELECT * FROM j" "SELECT 1 FROM j WHERE rowid < 0 LIMIT 1"} {
    if {![catch {exact_query db $sql} message] || ![regexp {^fjoin: .*partner} $message]} {
      throw MISMATCH "$sql;\n-- should fail `validate` or `require`, and gave: $message"
    }
  }
}

proc is_excused {answer} {
  if {[dict get $answer excuses] eq "" || ![catch {exact_query db "SELECT * FROM j"} message]} {
    return 0
  }
  regexp "^fjoin: .*([join [dict get $answer excuses] |])" $message
}

# Returns what became of the join.
proc check_join {drawn arguments answer} {
  run "CREATE VIRTUAL TABLE temp.j USING fjoin($arguments)"
  if {[is_excused $answer]} {return "refused for their values"}
  # Other queries may read the rows that this one was spared.
  if {[dict get $answer excuses] ne ""} {
    if {![dict get $answer invalid]} {expect "SELECT * FROM j" [run "SELECT * FROM j"] [dict get $answer table]}
    return "with faulty values unread"
  }
  if {[dict get $answer invalid]} {
    check_refusal
    return "refused by validate or require"
  }
  set table [dict get $answer table]
  foreach sql [list "SELECT * FROM j" "SELECT * FROM fjoin($arguments)"] {
    expect $sql [run $sql] $table
  }
  check_rowids $answer
  check_order $answer
  foreach check [lrange [shuffled {some_columns where where limit or inner_loop}] 0 2] {
    check_$check $drawn [lindex $table 0] [lrange $table 1 end]
    if {[llength $table] > 1} {count_shown "$check on some rows"}
  }
  check_summary $arguments $answer
  if {[dict get $drawn rows] < 150} {check_plain_sql $arguments $answer}
  if {[dict get $answer summary pairs] == 0} {return "without pairs"}
  expr {[regexp {domain (\w+_dates|clocks|stamps)} [dict get $drawn conditions]]
    ? "with pairs of times in mixed spellings" : "with pairs"}
}

# The procedures below need a table j that has passed check_join.

proc check_ranks {ranks rows} {
  expect_rows {SELECT ".rank" FROM j} $ranks
  set place [pick {1 2 3}]
  foreach {operator test} [list = == <= <= > >] {
    expect_rows "SELECT * FROM j WHERE \".rank\" $operator $place" [lmap row $rows rank $ranks {
      if {$rank ne "NULL" && [tcl::mathop::$test $rank $place]} {set row} else continue
    }]
  }
  if {2 in $ranks} {count_shown "with several ranks"}
}

# The join as the source of another, which offers it a few keys of either side.
proc check_as_source {names rows} {
  set id [pick [lsearch -all -inline $names ?i]]
  set keys [lmap each {1 2} {lindex [pick $rows] [lsearch $names $id]}]
  set sql "SELECT * FROM fjoin([pick [list 'j' "fjoin($::arguments)"]],
    'VALUES ([join $keys {), (}])', '$id = column1', 'semi')"
  expect $sql [lmap row [rows_of $sql] {lrange $row 0 end}] \
    [lmap row [rows_where "$id IN ([join $keys ,])" $rows] {lrange $row 0 end}]
}

proc check_aggregates {drawn answer} {
  set options [dict remove [dict get $drawn options] indicate both distance rank]
  set items {count(ri) {sum(li * ri)} max(ri)}
  if {[dict exists $answer ranks]} {lappend items {sum(".rank" * ri)}}
  if {[dict exists $drawn options distance]} {lappend items {count(".distance")}}
  if {[chance 0.3]} {lappend items group_concat(ri)}
  set extra [list "aggregate=([join $items {, }])" {*}[draw_switches]]
  set keys [pick [list li ri {*}[expr {[dict exists $answer ranks] ? {{".rank"}} : ""}]]]
  if {[dict get $options kind] in {inner left} && ![dict exists $options order] && [chance 0.6]} {
    set keys li
    lappend extra select=(li)
    set columns "li, [join [lmap item $items {string cat \" [string map {\" \"\"} $item] \"}] ,]"
  } else {
    lappend extra group=($keys)
    set columns *
  }
  set sql "SELECT $columns FROM fjoin([join_arguments [arguments_of [dict replace $drawn options $options] $extra]])"
  expect $sql [lsort [rows_of $sql]] [lsort [rows_of "SELECT $keys, [join $items ,] FROM j GROUP BY +$keys"]]
  count_shown aggregated
}

proc check_join_fully {drawn answer} {
  set paths [paths_taken {set outcome [check_join $drawn $::arguments $answer]}]
  dict for {path count} $paths {if {$count > 0} {count_shown "by $path"}}
  count_shown $outcome
  if {![string match "with pairs*" $outcome]} return
  set rows [lassign [dict get $answer table] names]
  if {[dict exists $answer ranks]} {check_ranks [dict get $answer ranks] $rows}
  if {$rows ne ""} {check_as_source $names $rows}
  if {![regexp {semi|anti} [dict get $drawn options kind]]} {check_aggregates $drawn $answer}
}

proc open_random_tables {seed domains} {
  set setup [dict get [draw_tables [draw_modest_sizes] $domains] setup]
  reset_random_db $seed
  [open_plain_db plain] collate ISO8601 times::compare
  foreach connection {db plain} {
    add_application $connection
    $connection eval $setup
  }
  plain eval {PRAGMA automatic_index = OFF}
}

# Checks `share` times FJOIN_COUNT joins, numbered from FJOIN_SEED. The script `domains` gives the
# domains of the four columns or nothing, and then `conditions` draws the conditions. The floors are
# for each join, and lie so far below the means that any seed reaches them.
proc do_random_join_tests {name share domains conditions floors} {
  set harness::shown {}
  set first [setting FJOIN_SEED 1]
  set count [expr {int(ceil([setting FJOIN_COUNT 1500] * $share))}]
  for {set seed $first} {$seed < $first + $count} {incr seed} {
    if {[dict get $harness::counts failed] >= [setting FJOIN_FAILURES 5]} return
    seed_random [expr {$seed + [zlib crc32 $name]}]
    # Most draws without pairs are thrown back, as they show little.
    for {set tries 0} 1 {incr tries} {
      if {$tries % 4 == 0} {open_random_tables $seed [uplevel 1 $domains]}
      set drawn [draw_join_on [uplevel 1 $conditions]]
      try {set answer [oracle::solve plain $drawn]} trap {ORACLE UNDECIDED} {} continue
      if {[dict get $answer summary pairs] > 0 || [chance 0.1]} break
    }
    set ::arguments [join_arguments [arguments_of $drawn [draw_switches]]]
    do_test "$name, FJOIN_SEED=$seed FJOIN_COUNT=1" {
      try {
        check_join_fully $drawn $answer
        list
      } trap MISMATCH {mismatch} {
        puts "[dict get $drawn setup]CREATE VIRTUAL TABLE temp.j USING fjoin($::arguments);\n$mismatch"
        string cat "a mismatch, which the SQL above shows"
      }
    } {}
  }
  if {[setting FJOIN_COUNT 1500] >= 1500} {
    do_floor_tests [dict merge {"with pairs" 0.3 "as plain SQL" 0.3 aggregated 0.15} $floors] $count
  }
}
