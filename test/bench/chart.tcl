# Draws the workloads' speed-up over SQLite's best as a bar chart.
# Usage: tclsh chart.tcl RESULTS SVG

lassign $argv results_path svg_path
set file [open $results_path]
fconfigure $file -encoding utf-8
set results [read $file]
close $file

set speedups {}
if {[dict exists $results workloads]} {
  dict for {name result} [dict get $results workloads] {
    if {![dict exists $result ratios "over SQLite's best"]} continue
    dict set speedups $name [lindex [dict get $result ratios "over SQLite's best"] 0]
  }
}
if {[dict size $speedups] == 0} {
  puts stderr "the last run timed no workload against SQLite; run `make bench` first"
  exit 1
}

lassign {680 150 70 64 28} width left right top pitch
set bottom [expr {$top + $pitch * [dict size $speedups]}]
set height [expr {$bottom + 28}]
set unit [expr {($width - $left - $right) / [tcl::mathfunc::max 1.0 {*}[dict values $speedups]]}]
set level [format %.1f [expr {$left + $unit}]]

set bars ""
set y $top
dict for {name speedup} $speedups {
  set length [format %.1f [expr {$speedup * $unit}]]
  set label [format %.*f [expr {$speedup < 10}] $speedup]
  append bars [subst {
  <text x="[expr {$left - 10}]" y="[expr {$y + 14}]" text-anchor="end">$name</text>
  <rect x="$left" y="$y" width="$length" height="19" fill="#2b6cb0"/>
  <text x="[expr {$left + max($length, $unit) + 6}]" y="[expr {$y + 14}]">$label&#215;</text>}]
  incr y $pitch
}

set file [open $svg_path w]
puts $file [subst {<svg xmlns="http://www.w3.org/2000/svg" width="$width" height="$height"\
  viewBox="0 0 $width $height" font-family="sans-serif" font-size="13" fill="#1a202c" role="img">
  <title>How many times faster fjoin is than SQLite's best plan</title>
  <rect width="$width" height="$height" fill="#fff"/>
  <text x="16" y="26" font-size="16" font-weight="bold">Times faster than SQLite</text>
  <text x="16" y="45" fill="#4a5568">Against the quicker of no index and building the best one,\
  on unsorted tables</text>$bars
  <path d="M$level [expr {$top - 5}]V$bottom" stroke="#dd6b20" stroke-dasharray="4 3"/>
  <text x="$level" y="[expr {$bottom + 16}]" text-anchor="middle" fill="#4a5568">SQLite</text>
</svg>}]
close $file
