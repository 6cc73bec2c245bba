# The harness, in the style of SQLite's tester.tcl. A test file starts with
#
#     source [file dirname [info script]]/../lib/harness.tcl
#
# and ends with finish_test. It runs in an empty folder of its own, with the connection `db` open on
# a database in memory. Run it with `make check TESTS=name` or `build/release/testfixture FILE`.

package require sqlite3

set testdir [file dirname [file dirname [file normalize [info script]]]]
set root [file dirname $testdir]
# The folder of the variant under test, such as build/asan.
set builddir [file dirname [info nameofexecutable]]
set extension $builddir/fjoin.so
set has_fst [expr {![string match *-nofst $builddir]}]
set debug_switches {hash ranks sorted tiled scalar avx2 sqlite spill parallel tiny nopush sieve}

namespace eval harness {
  # Files in different folders may share a name, so failures give the folder too.
  variable name [regsub {.*\mtest/} [file rootname $::argv0] ""]
  variable scratch $::builddir/scratch/[file tail $name]-[pid]
  variable counts {passed 0 failed 0 skipped 0}
  variable shown {}
  variable connections {}
  variable copies 0
  variable resident_bytes 0 ;# that SQLite holds for as long as the process runs
}

# The value of an environment variable, or the default.
proc setting {name default} {
  expr {[info exists ::env($name)] ? $::env($name) : $default}
}

proc read_file {path} {
  set channel [open $path]
  try {read $channel} finally {close $channel}
}

proc write_file {path text} {
  set channel [open $path w]
  try {puts -nonewline $channel $text} finally {close $channel}
}

# Connections

# Opens a connection without fjoin, in which `eval` shows NULL as NULL. `args` go to `sqlite3`.
proc open_plain_db {name {file :memory:} args} {
  sqlite3 $name $file {*}$args
  $name nullvalue NULL
  dict set harness::connections $name $file
  return $name
}

proc open_db {name {file :memory:} args} {
  open_plain_db $name $file {*}$args
  $name enable_load_extension 1
  $name eval {SELECT load_extension($::extension)}
  return $name
}

proc close_all {} {
  foreach name [dict keys $harness::connections] {
    if {[info commands ::$name] ne ""} {$name close}
  }
}

# Closes every connection and opens `db` on an empty database.
proc reset_db {{file :memory:}} {
  close_all
  file delete $file $file-journal $file-wal $file-shm
  open_db db $file
}

# The same in a file, which private connections can read, for one seed in three.
proc reset_random_db {seed} {
  reset_db [expr {$seed % 3 ? ":memory:" : "random.db"}]
  execsql {PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY}
}

# Closes every connection and opens `db` with a new copy of the library, in a host that has this
# oddity. See load_into_odd_host. `args` go to open_plain_db.
proc open_odd_db {oddity args} {
  close_all
  set copy [pwd]/$oddity[incr harness::copies].so
  file copy $::extension $copy
  open_plain_db db {*}$args
  if {[load_into_odd_host db $copy $oddity] != 0} {error "cannot load into a host that is $oddity"}
}

proc execsql {sql {db db}} {
  uplevel 1 [list $db eval $sql]
}

# Gives {0 rows} or {1 message}.
proc catchsql {sql {db db}} {
  list [catch {uplevel 1 [list $db eval $sql]} result] $result
}

# Joins. Each `join` is a list: left, right, on and perhaps options.

proc sql_quote {text} {
  return '[string map {' ''} $text]'
}

proc join_arguments {join} {
  join [lmap argument $join {sql_quote $argument}] ", "
}

# Makes the join a table, in place of any of that name.
proc create_join {join {table temp.j} {db db}} {
  exact_query $db "DROP TABLE IF EXISTS $table;
    CREATE VIRTUAL TABLE $table USING fjoin([join_arguments $join])"
}

# These two give the column names, then each row as SQL literals: {id v} {1 'a'} {2.0 NULL}.
proc table_form {join {columns *} {db db}} {
  create_join $join temp.j $db
  exact_query $db "SELECT $columns FROM temp.j"
}

proc function_form {join {columns *} {db db}} {
  exact_query $db "SELECT $columns FROM fjoin([join_arguments $join])"
}

# Other programs

# Like `exec`, for a program that loads the library. Standard error is part of the result.
proc exec_host {args} {
  if {[setting FJOIN_PRELOAD ""] ne ""} {
    set args [list env LD_PRELOAD=$::env(FJOIN_PRELOAD) ASAN_OPTIONS=detect_leaks=0 {*}$args]
  }
  exec {*}$args 2>@1
}

# What the sqlite3 shell prints for the input, with fjoin loaded. `args` go on its command line. An
# error in the input shows in the output, but a crash is raised.
proc shell {input args} {
  try {
    exec_host [setting FJOIN_SHELL sqlite3] -init /dev/null -batch -cmd ".load '$::extension'" \
      {*}$args << $input
  } trap CHILDSTATUS {output} {
    if {[regexp {Sanitizer|runtime error: } $output]} {error $output}
    regsub {\n?child process exited abnormally$} $output ""
  }
}

proc has_assertions {library} {
  set table [expr {[file extension $library] eq ".so" ? "--dynamic" : ""}]
  string match *__assert_fail* [exec nm --undefined-only {*}$table $library]
}

# Tests

proc harness::count {outcome} {
  variable counts
  dict incr counts $outcome
}

proc harness::brief {text} {
  expr {[string length $text] > 2000 ? "[string range $text 0 2000]..." : $text}
}

proc harness::fail {test args} {
  variable name
  count failed
  puts "FAILED $name: $test"
  foreach {label text} $args {puts "  $label: [brief $text]"}
}

proc harness::matches {result expected} {
  if {[regexp {^(~?)/(.*)/$} $expected -> negated pattern]} {
    return [expr {[regexp -- $pattern $result] == ($negated eq "")}]
  }
  expr {$result eq $expected || ([string is list $result] && [string is list $expected]
    && [list {*}$result] eq [list {*}$expected])}
}

# Passes if the script gives `expected`: a string, a list, /a regular expression/ or ~/one that must
# not match/.
proc do_test {name script expected} {
  if {[catch {uplevel 1 $script} result options] == 1} {
    harness::fail $name error [dict get $options -errorinfo]
  } elseif {[harness::matches $result $expected]} {
    harness::count passed
  } else {
    harness::fail $name expected $expected "     got" $result
  }
}

proc do_execsql_test {name sql {expected {}}} {
  uplevel 1 [list do_test $name [list execsql $sql] $expected]
}

proc do_catchsql_test {name sql expected} {
  uplevel 1 [list do_test $name [list catchsql $sql] $expected]
}

# Passes if the script raises an error whose message contains each of `args`.
proc do_raise_test {name script args} {
  if {[catch {uplevel 1 $script} message] != 1} {
    return [harness::fail $name "expected an error with" $args got $message]
  }
  foreach words $args {
    if {[string first $words $message] < 0} {
      return [harness::fail $name "expected an error with" $words "got the error" $message]
    }
  }
  harness::count passed
}

proc do_error_test {name sql args} {
  uplevel 1 [list do_raise_test $name [list execsql $sql] {*}$args]
}

# Passes if both forms give `expected`, written as table_form gives it.
proc do_join_test {name join expected} {
  foreach form {table_form function_form} {
    do_test "$name $form" {$form $join} [lmap row $expected {list {*}$row}]
  }
}

proc do_join_error_test {name join args} {
  foreach form {table_form function_form} {
    do_raise_test "$name $form" {$form $join} "fjoin: " {*}$args
  }
}

# Counts one more of an outcome that a random test has shown, for do_floor_tests.
proc count_shown {outcome} {
  dict incr harness::shown $outcome
}

proc times_shown {outcome} {
  expr {[dict exists $harness::shown $outcome] ? [dict get $harness::shown $outcome] : 0}
}

# Passes for each outcome that was shown at least its floor times `scale`, so that a random test
# cannot pass by showing nothing. A floor must hold for any seed. FJOIN_FLOORS=1 prints the margins.
proc do_floor_tests {floors {scale 1}} {
  dict for {outcome floor} $floors {
    set shown [times_shown $outcome]
    set least [expr {$floor * $scale}]
    if {[setting FJOIN_FLOORS 0]} {puts "$harness::name: $outcome: $shown for a floor of $least"}
    do_test "at least $least: $outcome" {expr {$shown >= $least ? "enough" : $shown}} enough
  }
}

# Says aloud that something does not apply to this build, and counts it.
proc skip_test {name reason} {
  harness::count skipped
  puts "skipped $harness::name: $name: $reason"
}

# Checks that closing the connections frees everything, prints the counts and exits.
proc finish_test {} {
  close_all
  if {[memory_used] > $harness::resident_bytes} {harness::fail "at the end" "bytes not freed" [memory_used]}
  cd $::root
  file delete -force $harness::scratch
  dict with harness::counts {}
  puts "$harness::name ran $passed passed / $failed failed / $skipped skipped"
  exit [expr {$failed > 0}]
}

encoding system utf-8
fconfigure stdout -buffering line -encoding utf-8
file mkdir $harness::scratch
cd $harness::scratch
reset_db
