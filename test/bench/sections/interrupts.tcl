section interrupts "Interrupts" {
  Silence is the longest time, in any phase of a whole run, between calls to the progress handler.
  Latency is the longest time that the statement took to return, of four runs interrupted at evenly
  spaced moments.
}

proc measure_interrupts {db query} {
  set found [measure fjoin fjoin $db $query -setup "" -interrupts 4]
  if {$found eq ""} return
  figure "silence ended at" [duration [dict get $found silence_ended]]
  target silence [expr {[dict get $found silence] * 1e3}] " ms" <= 100
  lassign [lsort -real -decreasing -stride 2 -index 1 [dict get $found latencies]] moment latency
  if {$moment eq ""} return
  figure "slowest interrupt at" [duration $moment]
  target latency [expr {$latency * 1e3}] " ms" <= 100
}

foreach {name description} $largest_joins {
  row $name {
    set join [describe_join {*}$description]
    measure_interrupts [largest_database $join] [fjoin_query $join]
  }
}

row spilled {
  set join [describe_join shape equal]
  measure_interrupts [largest_database $join] [fjoin_query $join memory=64MB]
}

# No pair matches, so the whole search lies between two returns to SQLite.
row theta {
  set n [expr {round(3e4 * sqrt($setting(SCALE)))}]
  set db [shape_database theta $n $n]
  expect $db "SELECT count(*) FROM x WHERE abs(p) * (SELECT max(abs(q)) FROM y) > 1"
  measure_interrupts $db "SELECT count(*) FROM [function_form x y {p*q > 1}]"
}
