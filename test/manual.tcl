# Runs SQL in the shell and compares what it prints with what a page or a recipe says it does.

# The newer shell shows `*` over the function form as one JSON object a row.
proc unpacked {row with_header} {
  set names [execsql {SELECT key FROM json_each($row)}]
  set values [execsql {SELECT coalesce(value, '') || '' FROM json_each($row)}]
  lrange [list |[join $names |]| |[join $values |]|] [expr {!$with_header}] end
}

# The output without what differs between versions of the shell: rules, padding and error prefixes.
proc shown {output} {
  set lines {}
  set packed ""
  foreach line [split $output \n] {
    if {[regexp {^[-+]*$} $line]} continue
    if {[string match "| *fjoin: name the columns*|" $line]} {
      set packed header
      continue
    }
    if {$packed ne "" && [regexp {^\| (\{.*\}) *\|$} $line -> row]} {
      lappend lines {*}[unpacked $row [expr {$packed eq "header"}]]
      set packed rows
      continue
    }
    regsub {^(?:Runtime error|Parse error|Error)(?: near line \d+)?: } $line {Error: } line
    lappend lines [string trim [regsub -all { *\| *} $line |]]
  }
  return $lines
}

# What the input prints, run from the top of the project.
proc manual_shell {input} {
  set here [pwd]
  cd $::root
  try {shell ".mode table --wrap 0\n$input"} finally {cd $here}
}
