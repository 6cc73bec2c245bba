# Sweeps a fault through a statement, as SQLite's malloc_common.tcl does: it strikes at the first
# chance, then at the second, and so on until the statement ends without meeting it.
source $testdir/lib/sample_joins.tcl

# The longest step from one chance to the next. FJOIN_STRIDE=1 takes every chance.
set stride [setting FJOIN_STRIDE 80]
expr {srand([setting FJOIN_SEED 1])}
set fault_points 0
set fault_vfs faulty

# The error that each fault may cause. A join must do without a thread that cannot start.
set fault_errors {
  memory 7 read {10 {disk I/O error}} temp_open 14 temp_write 13 temp_read 10 thread {}
  interrupt {9 interrupted} progress {9 interrupted}
}

proc make_sample_file {rows} {
  reset_db sample.db
  execsql "PRAGMA page_size = 512; [sample_tables $rows] $::sample_pairs"
  close_all
}

proc open_sample_file {setup} {
  open_db db sample.db -vfs $::fault_vfs
  db collate caseless {string compare -nocase}
  exact_query db $setup
}

# The statement's rows, or its error code and message.
proc outcome_of {sql} {
  try {exact_query db $sql} trap SQLITE {message details} {
    list [dict get $details -errorcode] $message
  }
}

# Raises an error unless the fault left nothing behind.
proc check_aftermath {sql answer} {
  db cache flush
  foreach probe {{open_statements db} {in_transaction db} temp_files live_threads} {
    if {[{*}$probe] ni {{} 0}} {error "$probe gives [{*}$probe]"}
  }
  set outcome [outcome_of $sql]
  if {$outcome ne $answer} {error "the next run gives $outcome"}
  db close
  if {[memory_used] != 0} {error "[memory_used] bytes were not freed"}
}

proc reports {fault sql outcome answer} {
  lassign [dict get $::fault_errors $fault] code words
  lassign $outcome got_code got_message
  if {$got_code eq "SQLITE $code"} {return 1}
  # The prepare that forgets the table of a function form that never ran can fail in no other way.
  if {$fault eq "memory" && $got_code eq "SQLITE 18"} {
    return [string match "*fjoin(*) LIMIT 0;*" $sql]
  }
  # Without memory to copy a statement's own message, SQLite gives the stock one.
  if {$fault eq "memory"} {
    return [expr {[lindex $answer 0] eq $got_code
      && $got_message in {"SQL logic error" "unable to open database file"}}]
  }
  # When a table-valued function fails to connect, SQLite keeps the message and drops the code.
  expr {$got_code eq "SQLITE 1" && $words ne "" && [regexp {(fjoin|fst)\(} $sql]
    && [regexp "^(fjoin|fst): .*$words$" $got_message]}
}

# Returns whether the fault struck.
proc try_fault {fault nth persistent setup sql answer} {
  open_sample_file $setup
  fault_arm db $fault $nth $persistent
  set outcome [outcome_of $sql]
  set strikes [fault_disarm]
  if {$outcome ne $answer && !($strikes && [reports $fault $sql $outcome $answer])} {
    error "it gives $outcome"
  }
  check_aftermath $sql $answer
  if {$strikes} {count_shown "$fault [expr {$outcome eq $answer ? "survived" : "reported"}]"}
  expr {$strikes > 0}
}

proc sweep {fault persistent setup sql must_fail} {
  open_sample_file $setup
  set answer [outcome_of $sql]
  db close
  if {[string match "SQLITE *" [lindex $answer 0]] != $must_fail} {
    return "without faults it gives $answer"
  }
  count_shown sweeps
  count_shown "$fault sweeps"
  if {!$must_fail && [llength $answer] > 1} {count_shown "sweeps with rows"}
  set points 0
  # The steps start small, for faults with few chances. They vary, so that sweeps of like statements
  # fall on different places.
  for {set nth 1} 1 {incr nth [expr {1 + int(rand() * min($nth / 2 + 1, $::stride))}]} {
    try {
      if {![try_fault $fault $nth $persistent $setup $sql $answer]} break
    } on error {message} {
      close_all
      return "at chance $nth: $message"
    }
    incr points
  }
  incr ::fault_points $points
  expr {$points > 0 ? "" : "the fault never struck"}
}

# Sweeps each fault through `sql`, once and then for good, on a new connection that has run `setup`.
proc do_fault_test {name faults setup sql {expectation succeeds}} {
  foreach fault $faults {
    foreach persistent [expr {$fault in {interrupt progress} ? 0 : {0 1}}] {
      do_test "$name, $fault[expr {$persistent ? " for good" : ""}]: $setup; $sql" \
        {sweep $fault $persistent $setup $sql [expr {$expectation eq "fails"}]} {}
    }
  }
}

proc finish_fault_test {} {
  puts "$harness::name: $::fault_points fault points"
  # A fault that was always survived would leave the error paths untried. A thread that cannot
  # start causes no error.
  foreach fault [dict keys $::fault_errors] {
    set sweeps [times_shown "$fault sweeps"]
    if {$sweeps == 0} continue
    set outcome [expr {$fault eq "thread" ? "survived" : "reported"}]
    do_floor_tests [list "$fault $outcome" [expr {$fault eq "memory" ? 10 : 1}]] $sweeps
  }
  do_floor_tests {"sweeps with rows" 0.5} [times_shown sweeps]
  finish_test
}
