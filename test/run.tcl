# Runs test files, each in a process of its own so that a crash is one failure and no more.
# Usage: testfixture run.tcl JOBS ?NAME-OR-FILE ...?
#
# A name selects each .test file of that name and everything in each folder of that name, at any
# depth. It may start with its parent folders, as in function/writes. No name selects every file.

proc test_files {folder} {
  set files [lsort [glob -nocomplain -directory $folder *.test]]
  foreach inner [lsort [glob -nocomplain -directory $folder -types d *]] {
    lappend files {*}[test_files $inner]
  }
  return $files
}

proc files_named {name} {
  if {[file isfile $name]} {return [list $name]}
  set wanted /[regsub {^test/} [string trimright $name /] ""]/
  set files [lmap file [test_files $::testdir] {
    set path [string range [file rootname $file] [string length $::testdir] end]/
    expr {[string first $wanted $path] >= 0 ? $file : [continue]}
  }]
  if {$files eq ""} {
    puts stderr "no test file or folder of tests is named $name"
    exit 2
  }
  return $files
}

set testdir [file dirname [info script]]
set names [lassign $argv jobs]
set waiting [expr {$names eq "" ? [test_files $testdir] : {}}]
foreach file [concat {*}[lmap name $names {files_named $name}]] {
  if {$file ni $waiting} {lappend waiting $file}
}
set totals {passed 0 failed 0 skipped 0}
set running 0
set hang_seconds 1200

proc start {file} {
  set command [list timeout --foreground $::hang_seconds \
    [info nameofexecutable] -encoding utf-8 $file << "" 2>@1]
  set pipe [open |$command]
  fconfigure $pipe -blocking 0
  fileevent $pipe readable [list collect $pipe $file [clock milliseconds]]
  incr ::running
}

proc collect {pipe file started} {
  append ::output($pipe) [read $pipe]
  if {![eof $pipe]} return
  fconfigure $pipe -blocking 1
  set status [catch {close $pipe} reason]
  report $file $::output($pipe) $status $reason [expr {([clock milliseconds] - $started) / 1e3}]
  unset ::output($pipe)
  incr ::running -1
}

proc report {file output status reason seconds} {
  set counts {(?n)^\S+ ran (\d+) passed / (\d+) failed / (\d+) skipped\n}
  set finished [regexp $counts $output -> passed failed skipped]
  if {!$finished} {lassign {0 0 0} passed failed skipped}
  puts -nonewline [regsub $counts $output ""]
  if {$failed == 0 && ($status || $passed + $skipped == 0)} {
    puts "FAILED $file: [expr {$status ? $reason : "no test ran, or finish_test is missing"}]"
    set failed 1
  }
  foreach outcome {passed failed skipped} {dict incr ::totals $outcome [set $outcome]}
  puts [format "%-4s %-42s %6d tests %6.1f s" [expr {$failed ? "FAIL" : "ok"}] $file \
    [expr {$passed + $failed}] $seconds]
}

encoding system utf-8
fconfigure stdout -buffering line -encoding utf-8
foreach file $waiting {
  while {$running >= $jobs} {vwait running}
  start $file
}
while {$running > 0} {vwait running}

dict with totals {}
puts "$passed passed, $failed failed[expr {$skipped ? ", $skipped skipped" : ""}]"
exit [expr {$failed > 0}]
