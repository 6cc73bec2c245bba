# The ways to time a join. Each runs another process and returns a dictionary with at least
# `seconds` and, unless a time limit cut it off, `answer`.

# With this SQLite is at its best: every page stays in its cache, and it sorts in memory.
set roomy "PRAGMA cache_size=-2000000; PRAGMA temp_store=MEMORY;"
set versions {}
set peer_channels {}
set measured {}

# The seconds after which a whole process is given up, since only timer.c can cut a statement off.
proc patience {} {
  expr {int(ceil(2 * $::setting(LIMIT)))}
}

# Commands are logged so that one can be run again under a profiler or a debugger.
proc run {args} {
  set words [lmap word $args {string cat ' [string map {' '\\''} $word] '}]
  write_file $::setting(OUT)/commands.sh "# $::row(name): $::row(label)\n[join $words]\n" a
  if {$::setting(WRAP) eq ""} {return [exec timeout --foreground --verbose [patience] {*}$args]}
  exec {*}$::setting(WRAP) {*}$args 2>@stderr
}

# Plain SQL from C. `args` are timer.c's options.
proc sqlite {db sql args} {
  set options [dict merge [list -setup $::roomy -runs $::setting(RUNS) -limit $::setting(LIMIT)] \
    $args]
  set found [run $::setting(BUILD)/bench-timer $db $sql {*}$options]
  dict set ::versions SQLite [dict get $found version]
  return $found
}

# The same with the extension loaded.
proc fjoin {db sql args} {
  set found [sqlite $db $sql -load $::extension {*}$args]
  if {[dict exists $found cut]} {error "still running after $::setting(LIMIT) seconds"}
  return $found
}

# The SQL with `keep` among the options of its outermost join.
proc keeping {sql} {
  set depth 0
  set commas 0
  set start [string first fjoin( $sql]
  foreach span [regexp -all -inline -indices -start $start {'(?:[^']|'')*'|[(),]} $sql] {
    set at [lindex $span 0]
    switch -- [string index $sql $at] {
      ( {incr depth}
      , {incr commas [expr {$depth == 1}]}
      ) {if {[incr depth -1] == 0} break}
    }
  }
  if {$commas == 2} {return [string replace $sql $at $at ", 'keep')"]}
  string replace $sql $at-1 $at " keep')"
}

# The same with `keep`, once a first run has left its tables in memory.
proc repeated {db sql args} {
  set sql [keeping $sql]
  set options [dict merge [list -setup $::roomy -after ""] $args]
  dict append options -setup "; $sql; [dict get $options -after]"
  if {![dict exists $args -after]} {dict unset options -after}
  fjoin $db $sql {*}$options
}

# Runs one of these commands, unless an earlier row has run the same one.
proc once {args} {
  set key [regsub -all {\s+} [join $args] " "]
  if {![dict exists $::measured $key]} {dict set ::measured $key [{*}$args]}
  dict get $::measured $key
}

# The cost of reading the queries' columns and delivering some rows of two, without a join.
proc floor {db tables rows} {
  set reads [lmap {table columns} $tables {
    string cat "SELECT 1 FROM $table WHERE receive([join [lreverse $columns] ,]) NOTNULL;"
  }]
  dict remove [sqlite $db [totals "read_and_deliver([quote [join $reads]], $rows)"]] answer
}

# Statements in each host, after `setup`.
proc host_c {db setup statements rows} {
  fjoin $db [join $statements ";"] -setup $setup
}

proc host_python {db setup statements rows} {
  run $::setting(HOST_PYTHON) -B $::here/timer.py $db $::extension $::setting(RUNS) $setup \
    {*}$statements
}

# The shell's own timer counts whole milliseconds, so small statements are repeated and the whole
# process is timed. The answer is the lines and bytes that it prints.
proc host_shell {db setup statements rows} {
  set repeats [expr {min(300, max(1, 30000 / $rows))}]
  set shell [list timeout --foreground --verbose [patience] \
    sqlite3 -bail -init /dev/null -cmd ".load $::extension" $db]
  set script [string repeat "[join $statements ";\n"];\n" $repeats]
  set idle [lindex [time {exec {*}$shell << $setup | wc -lc}] 0]
  set busy [lindex [time {set printed [exec {*}$shell << "$setup\n$script" | wc -lc]}] 0]
  list seconds [expr {max(1, $busy - $idle) / 1e6 / $repeats}] answer [list {*}$printed]
}

# The peers that are installed.
proc peers {} {
  set bin $::setting(PEERS)/bin
  concat [expr {[file exists $bin/python] ? "DuckDB Polars" : ""}] \
    [expr {[file exists $bin/Rscript] ? "data.table" : ""}]
}

# The same for the peers that only find nearest places.
proc place_peers {} {
  set found [glob -nocomplain -directory $::setting(PEERS) lib/python*/site-packages/scipy]
  expr {[llength $found] ? "SciPy" : ""}
}

# A peer's process stays up between rows. A request is a line of fields separated by tabs: the
# peer, the database, the runs, the four parts of the question, and each table's name and the query
# that reads it. A question is the `name` of a shape with its `kind` and `key`, or the `name` of a
# whole query with its `sql`, if any. In the reply `seconds` starts from the peer's own memory and
# `from_file` from the database.
proc peer {name db reads question} {
  set command [expr {$name eq "data.table" ? "Rscript peers.R" : "python peers.py"}]
  lassign $command program script
  if {![dict exists $::peer_channels $program]} {
    dict set ::peer_channels $program \
      [open |[list $::setting(PEERS)/bin/$program $::here/$script 2>@stderr] r+]
  }
  set channel [dict get $::peer_channels $program]
  set parts [lmap part {name kind key sql} {regsub -all {\s+} [field $question $part] " "}]
  puts $channel [join [list $name $db $::setting(RUNS) {*}$parts {*}$reads] \t]
  flush $channel
  set deadline [after [expr {1000 * [patience]}] [list exec kill [pid $channel]]]
  fileevent $channel readable {set ::peer_replied 1}
  vwait ::peer_replied
  fileevent $channel readable {}
  after cancel $deadline
  if {[gets $channel found] < 0} {
    dict unset ::peer_channels $program
    close $channel
    error "$script gave no reply"
  }
  dict set ::versions $name [dict get $found version]
  return $found
}

proc stop_peers {} {
  dict for {program channel} $::peer_channels {close $channel}
  set ::peer_channels {}
}
