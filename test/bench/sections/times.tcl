section times "Times" {
  As-of joins in 500 groups over a year, with the times stored in different ways. SQLite's best
  builds an index, on an expression that gives exact microseconds where the text has zones. The
  floor reads the same columns and delivers as many rows.
}

# SQL that spells microseconds since 1970 as a local time in one of five zones.
proc zoned_time {microseconds salt} {
  set hours "(draw(i, $salt) % 5 * 3 - 8)"
  return "strftime('%Y-%m-%dT%H:%M:%S', $microseconds / 1000000 + $hours * 3600, 'unixepoch')
    || printf('.%06d%+03d:00', $microseconds % 1000000, $hours)"
}

proc zoned_microseconds {column} {
  return "unixepoch(substr($column, 1, 19) || substr($column, 27)) * 1000000 + substr($column, 21, 6)"
}

# `spell` turns microseconds into a stored value, and `exact` that into what SQLite compares.
foreach {name type spell exact on options} {
  iso-zones   TEXT {zoned_time $time $salt} {zoned_microseconds $column} {closest(t >= ts)} ""
  iso-collate TEXT {zoned_time $time $salt} {zoned_microseconds $column}
    {closest(t >= ts COLLATE ISO8601)} ""
  iso-seconds TEXT {string cat "datetime($time / 1000000, 'unixepoch')"} {set column}
    {closest(t >= ts)} ""
  epoch       INT  {set time} {set column} {closest(t >= ts)} epoch=us
} {
  row $name {
    set n [scaled 1e6]
    set year [expr {365 * 86400 * 1000000}]
    lassign [lmap salt {5 6} time [list \
      "(1924992000000000 + draw(i, 2) % 31536000 * 1000000 + draw(i, 7) % 1000000)" \
      "(1924992000000000 + shuffle(i, $n, 4) * [expr {$year / $n - 7}])"] $spell] t ts
    set db [database times-$n [two_tables $n [list "k INT" "draw(i, 1) % 500" "t $type" $t] \
      $n [list "k INT" "draw(i, 3) % 500" "ts $type" $ts]]]
    figure rows "$n × $n"
    set ours [measure fjoin fjoin $db [totals [function_form x y "k, $on" "left $options"]]]

    lassign [lmap column {t ts} $exact] t ts
    set indexed [measure "SQLite, indexed" sqlite $db [totals "(SELECT v, (SELECT w FROM y
      WHERE y.k = x.k AND $ts <= $t ORDER BY $ts DESC LIMIT 1) AS w FROM x)"] \
      -index "CREATE INDEX best ON y(k, $ts, w)"]
    if {$indexed ne "" && ![dict exists $indexed cut]} {
      set building [expr {[seconds $indexed] + [dict get $indexed indexing]}]
      figure "SQLite, index + query" [duration $building]
      ratio "over SQLite's best" $building [seconds $ours] >= 6
    }
    set floor [measure floor floor $db {x {k t v} y {k ts w}} $n]
    ratio "of the floor" [seconds $ours] [seconds $floor] \
      {*}[expr {$name eq "iso-zones" ? "<= 1.25" : ""}]
  }
}
