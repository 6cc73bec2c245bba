# The results as Markdown.

proc significant {value} {
  format %.*f [expr {$value <= 0 ? 0 : max(0, 2 - int(floor(log10($value))))}] $value
}

proc duration {seconds} {
  if {$seconds >= 1} {return "[significant $seconds] s"}
  if {$seconds >= 1e-3} {return "[significant [expr {$seconds * 1e3}]] ms"}
  return "[significant [expr {$seconds * 1e6}]] µs"
}

proc megabytes {value} {
  if {$value ne ""} {format "%.1f MB" $value}
}

# How many times worse than its goal a figure is, so that over 1 is a miss.
proc distance {value unit comparison goal} {
  if {$comparison eq ""} {return 0}
  expr {$comparison eq ">=" ? double($goal) / $value : double($value) / $goal}
}

proc ratio_text {value unit comparison goal} {
  set text [significant $value]$unit
  if {$comparison eq ""} {return $text}
  append text " ([string map {>= ≥ <= ≤} $comparison] $goal)"
  expr {[distance $value $unit $comparison $goal] > 1 ? "**$text miss**" : $text}
}

# Each of `rows` is a dictionary from column to text.
proc markdown_table {rows} {
  set widths {}
  foreach cells $rows {
    dict for {column text} $cells {
      dict set widths $column [tcl::mathfunc::max 3 [string length $column] \
        [string length $text] {*}[field $widths $column]]
    }
  }
  set header {}
  set rule {}
  dict for {column width} $widths {
    dict set header $column $column
    dict set rule $column [string repeat - $width]
  }
  foreach cells [list $header $rule {*}$rows] {
    dict for {column width} $widths {append table [format "| %-*s " $width [field $cells $column]]}
    append table "|\n"
  }
  return $table
}

proc section_report {name rows} {
  lassign [dict get $::sections $name] title about
  set figures {}
  set ratios {}
  dict for {row result} $rows {
    lappend figures [list $name $row {*}[dict get $result figures]]
    set cells [dict map {column ratio} [dict get $result ratios] {ratio_text {*}$ratio}]
    if {[dict size $cells]} {lappend ratios [list $name $row {*}$cells]}
  }
  set text "## $title\n\n$about\n\n[markdown_table $figures]"
  if {[llength $ratios]} {append text \n[markdown_table $ratios]}
  return $text
}

proc targets_report {} {
  set targets {}
  dict for {section rows} $::results {
    dict for {row result} $rows {
      dict for {column ratio} [dict get $result ratios] {
        if {[lindex $ratio 2] eq ""} continue
        set distance [distance {*}$ratio]
        lappend targets [list distance [format %.2f $distance] row $section/$row target $column \
          figure [ratio_text {*}$ratio]]
        incr missed [expr {$distance > 1}]
      }
    }
  }
  if {![llength $targets]} return
  set worst [lrange [lsort -real -decreasing -index 1 $targets] 0 $::setting(WORST)-1]
  return "## Distance from target\n\n$missed of [llength $targets] targets missed.\
    The furthest come first, and a distance over 1 is a miss.\n\n[markdown_table $worst]"
}

proc machine {} {
  if {[catch {exec grep -m1 "model name" /proc/cpuinfo | cut -d: -f2} processor]} {
    set processor $::tcl_platform(machine)
  }
  return "[string trim $processor], [exec getconf _NPROCESSORS_ONLN] cores"
}

proc report {} {
  set software [join [lmap {name version} $::versions {string cat "$name $version"}] ", "]
  set parts [list "# Benchmark\n\n[machine]. $software.\nScale $::setting(SCALE); best of\
    $::setting(RUNS) runs, or of two where they take over a second each.\n"]
  dict for {name rows} $::results {lappend parts [section_report $name $rows]}
  lappend parts [targets_report]
  if {[llength $::problems]} {lappend parts "## Problems\n\n- [join $::problems "\n- "]\n"}
  string trim [join $parts \n]
}
