# The cases on other platforms, through runner.c. `make test-cross` runs this, with the name of each
# platform and its emulator's command in EMULATORS.
source [file dirname [info script]]/../../lib/harness.tcl
source $testdir/lib/cases.tcl

proc add_job {name case setup query} {
  db eval {INSERT INTO job VALUES ($setup, $query)}
  dict set ::jobs [db last_insert_rowid] [list $name $case]
}

# The switches reach what depends most on the platform: threads, temporary files and hashing.
proc add_jobs {case} {
  lassign [list [field $case name] [field $case setup] [case_join $case]] name setup join
  add_job "$name function" $case $setup "SELECT * FROM fjoin([join_arguments $join])"
  foreach switch {parallel spill hash} {
    set arguments [join_arguments [with_switch $join $switch]]
    add_job "$name $switch" $case "$setup; CREATE VIRTUAL TABLE temp.j USING fjoin($arguments)" \
      "SELECT * FROM temp.j"
  }
}

# What a job gave, as table_form would give it or raise it.
proc outcome {job} {
  db eval {SELECT value FROM cell WHERE job = $job AND row < 0} {error $value}
  set rows {}
  set cells [exact_query db \
    "SELECT row, value FROM cell WHERE job = $job AND row > 0 ORDER BY rowid"]
  foreach cell [lrange $cells 1 end] {dict lappend rows {*}$cell}
  list [db eval {SELECT value FROM cell WHERE job = $job AND row = 0 ORDER BY rowid}] \
    {*}[dict values $rows]
}

reset_db jobs.db
open_plain_db plain
db transaction {
  db eval {CREATE TABLE job(setup, query); CREATE TABLE cell(job, row, value)}
  db eval {CREATE INDEX by_job ON cell(job)}
  foreach case [all_cases] {add_jobs $case}
}

foreach {platform emulator} $env(EMULATORS) {
  db eval {DELETE FROM cell}
  set folder $root/build/cross/$platform
  file copy -force {*}[glob $folder/fjoin.*] .
  set library [file tail [glob $folder/fjoin.*]]
  do_test "$platform runs" {exec {*}$emulator $folder/runner.exe jobs.db ./$library 2>@1; list} {}
  dict for {job named} $jobs {
    lassign $named name case
    if {[field $case error] ne ""} {
      do_raise_test "$platform $name" {outcome $job} [field $case error]
    } else {
      do_test "$platform $name" {outcome $job} [answer $case]
    }
  }
}

finish_test
