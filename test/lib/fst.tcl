# What the fst tests share. It ends the test file at once in a build without fst.
source [file dirname [info script]]/harness.tcl

if {!$has_fst} {
  skip_test everything "built with FST=0"
  finish_test
}

set samples $testdir/data/fst/samples
set special $testdir/data/fst/special

proc read_bytes {path} {
  set channel [open $path rb]
  try {read $channel} finally {close $channel}
}

# Overwrites in place, as R does.
proc write_bytes {path bytes} {
  set channel [open $path wb]
  try {puts -nonewline $channel $bytes} finally {close $channel}
}

# Makes the file a table, in place of any of that name.
proc create_fst {path {table temp.t}} {
  exact_query db "DROP TABLE IF EXISTS $table;
    CREATE VIRTUAL TABLE $table USING fst([sql_quote $path])"
}

# Copies temp.t to the ordinary table `plain`, with its declared types and rowids.
proc copy_to_plain {} {
  set path [regsub {.*fst\((.*)\)} [db onecolumn {SELECT sql FROM sqlite_temp_schema WHERE name = 't'}] {\1}]
  set columns [db onecolumn "SELECT group_concat(printf('\"%w\" %s COLLATE %s', name, type,
    iif(r_class IN ('Date', 'IDate', 'POSIXct'), 'ISO8601', 'BINARY'))) FROM fst_columns($path)"]
  execsql "DROP TABLE IF EXISTS plain; CREATE TABLE plain($columns); INSERT INTO plain SELECT * FROM t"
}

# Passes if the query gives the same on t as on plain. It names the table @. Returns the rows.
proc do_as_plain_test {name sql} {
  set expected [uplevel 1 [list execsql [string map {@ plain} $sql]]]
  uplevel 1 [list do_execsql_test "$name: $sql" [string map {@ t} $sql] $expected]
  return $expected
}
