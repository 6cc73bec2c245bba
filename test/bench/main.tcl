# The benchmark. bench.mk lists the settings, which arrive as NAME=VALUE arguments.
#
# Each file in sections/ declares its rows. A row takes measurements (measure.tcl) on generated
# databases (data.tcl) and states their ratios and targets (row.tcl) for report.tcl to print.

set here [file dirname [file normalize [info script]]]
foreach argument $argv {
  regexp {^(\w+)=(.*)$} $argument -> name value
  set setting($name) $value
}
set extension $setting(BUILD)/fjoin.so
foreach part {data measure row report joins queries running best conditions} {
  source -encoding utf-8 $here/$part.tcl
}
fconfigure stdout -encoding utf-8

file mkdir $setting(OUT)/data
write_file $setting(OUT)/commands.sh ""
foreach section {
  queries aggregates sorts flights tpch workloads times best conditions memory
  large shapes small awkward spill interrupts calls
} {
  source -encoding utf-8 $here/sections/$section.tcl
}
stop_peers
if {$setting(LIST)} exit
if {[dict size $results] == 0} {
  puts stderr "no row ran for ROWS=$setting(ROWS); LIST=1 ROWS=. names them all"
  exit 2
}

write_file $setting(OUT)/results.tcl $results
write_file $setting(OUT)/report.md [report]
puts [report]
exit [expr {[llength $problems] > 0}]
