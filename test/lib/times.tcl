# An account of times that shares nothing with fjoin's: a regular expression, SQLite's calendar and
# Tcl's integers, which never overflow. A time is a count of nanoseconds since 1970.

namespace eval times {
  variable second 1000000000
  # Further off than any date, and the past nearer than the future, as the rule for ties has it.
  variable past [expr {-10 ** 25}]
  variable future [expr {2 * 10 ** 25}]
  variable units {s 1000000000 ms 1000000 us 1000 ns 1}
}

# SQLite's answer to a query about the calendar.
proc times::ask {sql} {
  set connection [sqlite3 ::times::calendar :memory:]
  try {uplevel 1 [list ::times::calendar onecolumn $sql]} finally {::times::calendar close}
}

proc times::day_start {date} {
  variable day_starts
  if {![info exists day_starts($date)]} {
    set day_starts($date) [ask {SELECT unixepoch($date) WHERE date($date, '+0 days') = $date}]
  }
  return $day_starts($date)
}

proc times::decimal {digits} {scan 0$digits %d}

# Gives {instant time} or {clock time}, or nothing for other text. It leaves out 24:00, hours past
# it, and dates that are not ISO's, which distances.test covers.
proc times::read {text} {
  variable second
  set text [string trim $text]
  if {[regexp -nocase {^([-+]?)INF(INITY)?$} $text -> sign]} {
    return [list instant [set ::times::[expr {$sign eq "-" ? "past" : "future"}]]]
  }
  set clock {([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?}
  set zone {\s*(?:Z|UTC|([-+])([01]\d|2[0-3])(?::?([0-5]\d))?)?}
  lassign {instant {} {} {}} kind sign zone_hours zone_minutes
  if {[regexp "^$clock$" $text -> hour minute seconds fraction]} {
    lassign {clock 1970-01-01} kind date
  } elseif {![regexp -nocase "^(\\d{4}-\\d\\d-\\d\\d)(?:(?:T|\\s+)$clock)?$zone$" $text -> \
      date hour minute seconds fraction sign zone_hours zone_minutes] || [day_start $date] eq ""} {
    return
  }
  set ahead [expr "${sign}([decimal $zone_hours] * 60 + [decimal $zone_minutes])"]
  set minutes [expr {[decimal $hour] * 60 + [decimal $minute] - $ahead}]
  list $kind [expr {([day_start $date] + $minutes * 60 + [decimal $seconds]) * $second
    + [decimal [string range ${fraction}000000000 0 8]]}]
}

# The date and the clock of a time, as YYYY-MM-DD and HH:MM:SS.fffffffff.
proc times::civil {time} {
  variable second
  variable dates
  set day [expr {$time / (86400 * $second)}]
  if {![info exists dates($day)]} {set dates($day) [ask "SELECT date($day * 86400, 'unixepoch')"]}
  set seconds [expr {$time / $second % 86400}]
  list $dates($day) [format %02d:%02d:%02d.%09d [expr {$seconds / 3600}] \
    [expr {$seconds / 60 % 60}] [expr {$seconds % 60}] [expr {$time % $second}]]
}

# One of the many spellings of a time, which must be more than a day inside the calendar. It needs
# `pick` and `chance`.
proc times::spell {time} {
  lassign [pick {{0 {}} {0 {}} {0 Z} {0 z} {0 { UTC}} {0 +00} {60 +01:00} {-300 -05} {330 +0530}
    {-30 -00:30} {765 { +12:45}}}] ahead zone
  lassign [civil [expr {$time + $ahead * 60 * $::times::second}]] date clock
  foreach zeros {{0$} {0{1,2}$} {000$} {0*$} {\.0*$} {:00$}} {
    if {[chance 0.7] && ($zeros eq {:00$} ? [string length $clock] == 8 : [string match *.* $clock])} {
      regsub $zeros $clock "" clock
      regsub {\.$} $clock "" clock
    }
  }
  if {[chance 0.1]} {regsub {^0} $clock "" clock}
  if {[chance 0.05]} {set clock [string map {. ,} $clock]}
  set text $date[expr {$clock eq "00:00" && [chance 0.7] ? "" : "[pick {{ } { } T T t}]$clock"}]$zone
  expr {[chance 0.05] ? " $text " : $text}
}

proc times::collation_key {text} {
  variable keys
  if {![info exists keys($text)]} {
    lassign [read $text] kind time
    if {$kind ne "instant"} {
      set keys($text) $text
    } elseif {$time in [list $::times::past $::times::future]} {
      set keys($text) [lindex {-Inf Inf} [expr {$time > 0}]]
    } else {
      set keys($text) [join [civil $time]]
    }
  }
  return $keys($text)
}

# The collation ISO8601.
proc times::compare {a b} {
  string compare [collation_key $a] [collation_key $b]
}

# The time that a number stands for under the option epoch, or nothing if it is out of range.
proc times::of_number {number epoch} {
  if {abs($number) == Inf} {return [expr {$number < 0 ? $::times::past : $::times::future}]}
  set unit [dict get $::times::units $epoch]
  set time [expr {entier($number) * $unit + round(($number - entier($number)) * $unit)}]
  if {$time >= -62167219200 * 10 ** 9 && $time < 253402300800 * 10 ** 9} {return $time}
}

# A distance in seconds, as a real.
proc times::seconds {distance} {
  variable second
  if {$distance > 10 ** 24} {return Inf}
  expr {$distance < 9223372036 * $second ? $distance / 1e9
    : $distance / $second + $distance % $second / 1e9}
}
