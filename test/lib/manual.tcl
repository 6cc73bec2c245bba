# Runs SQL in the shell and compares what it prints with what a page or a recipe says it does.

# The output without what differs between versions of the shell: rules, padding and error prefixes.
proc shown {output} {
  set lines {}
  foreach line [split $output \n] {
    if {[regexp {^[-+]*$} $line]} continue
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
