section best "The best partners" {
  The method is that of the workloads. Each of a million places finds the nearest of 100,000.
  SciPy builds a k-d tree and queries it on all cores, with unit vectors in place of latitude and
  longitude. For the other rows SQLite builds its best indexes, and each peer has the fastest of the
  ways in queries.py and queries.R. The peers also read the rowids, by which ties are settled.
}

# Nearest places

# Each of these gives the expressions for two coordinates from 0 to 1.
proc scattered {seed {of i}} {
  list [fraction $seed $of] [fraction [expr {$seed + 1}] $of]
}

# There are 1,000 towns, whose widths vary a hundredfold. The largest has a tenth of the places.
proc in_towns {seed} {
  set town "CAST(1000 * pow([fraction $seed], 3) AS INT)"
  set radius "1e-4 * pow(100, [fraction 40 $town]) * sqrt(-2 * ln([fraction [expr {$seed + 1}]]))"
  set angle "2 * pi() * [fraction [expr {$seed + 2}]]"
  lmap centre [scattered 41 $town] wave {cos sin} {
    string cat "(0.1 + 0.8 * $centre + $radius * ${wave}($angle))"
  }
}

# The coordinates as a latitude and a longitude, such that equal areas stay equal.
proc on_globe {coordinates} {
  lassign $coordinates north east
  list "degrees(asin(2 * $north - 1))" "360 * $east - 180"
}

proc times {factor offset coordinates} {
  lmap coordinate $coordinates {string cat "($factor * $coordinate + $offset)"}
}

# `metric` is point or geo. `left` and `right` are the coordinates, and `w` the right rows' values.
proc place_row {name metric left right {w "draw(i, 102) % 1000"}} {
  row $name {
    if {$metric eq "geo"} {lassign [list [on_globe $left] [on_globe $right]] left right}
    lassign [list [scaled 1e6] [scaled 1e5] {*}$left {*}$right] n m a b c d
    set db [database places \
      [table x $n [list "a REAL" $a "b REAL" $b "v INT" "draw(i, 101) % 1000"]] \
      [table y $m [list "c REAL" $c "d REAL" $d "w INT" $w]]]
    figure rows "$n × $m"
    set on "nearest(${metric}(a, b), ${metric}(c, d))"
    set columns {x {a b v} y {c d w}}
    set ours [measure fjoin fjoin $db [totals [function_form x y $on]]]
    set engine [measure_engine $db $columns $metric]
    lassign [measure_peers [place_peers] $db [reads $columns] [list name $metric]] loaded from_file
    ratio "over peers from file" $from_file [seconds $ours]
    ratio "engine over peers" $loaded [seconds $engine] >= 2
    if {$loaded eq "" && $ours ne ""} {check_sample $db $metric $on}
  }
}

# SQLite has to try every pair, so it stands in for SciPy on the first 100 left rows only.
proc check_sample {db metric on} {
  check_answers
  set sample "SELECT rowid AS id, * FROM x LIMIT 100"
  set distance [expr {$metric eq "geo" ? [great_circle a b c d] : "pow(a - c, 2) + pow(b - d, 2)"}]
  expect $db [totals "(SELECT v, w, min($distance) FROM ($sample) CROSS JOIN y GROUP BY id)"]
  measure "fjoin, sample" fjoin $db [totals [function_form $sample y $on]]
}

place_row nearest-point point [scattered 1] [scattered 3]
place_row nearest-geo geo [scattered 1] [scattered 3]
place_row nearest-point-clustered point [in_towns 1] [in_towns 4]
place_row nearest-geo-clustered geo [in_towns 1] [in_towns 4]
# The right rows share 1,000 places. SciPy keeps any of a tie, so w depends on the place alone.
set place "draw(i, 5) % 1000"
place_row nearest-point-duplicates point [scattered 1] [scattered 3 $place] $place
# The right rows fill a square in the middle, a hundredth as wide as that of the left rows.
place_row nearest-point-far point [scattered 1] [times 0.01 0.495 [scattered 3]]
place_row nearest-geo-far geo [scattered 1] [times 0.01 0.495 [scattered 3]]

# Times and intervals

foreach {name size} {last-3 1e6 nearest-interval 1e6 largest-overlap 3e5} {
  row $name {
    set join [dict get $best_joins $name]
    set n [scaled $size]
    set db [sized_database [dict get $join tables] $n]
    figure rows "$n × [expr [string map [list N $n] [lindex [dict get $join tables] 2]]]"
    set ours [measure fjoin fjoin $db [totals [function_form x y [dict get $join on]]]]
    lassign [measure_indexed $db $join] indexed building
    ratio "over SQLite's best" $building [seconds $ours] >= 6
    ratio "over SQLite indexed" $indexed [seconds $ours] >= 1

    set columns [dict get $join columns]
    set engine [measure_engine $db $columns $name]
    if {$name ne "last-3"} {
      dict lappend columns x "rowid AS i"
      dict lappend columns y "rowid AS j"
    }
    lassign [measure_peers [peers] $db [reads $columns] [list name $row(name)]] loaded from_file
    ratio "over peers from file" $from_file [seconds $ours]
    ratio "engine over peers" $loaded [seconds $engine] >= 2
  }
}
