# The part of oracle.tcl that measures spans, points and places on the globe. The conditions
# near_shape and nearest_shape have a `shape`, which is span, point or geo, and under `x` and `y` the
# SQL of that side's coordinates. A span always has two, even if it was written as one value.

namespace eval oracle {}

# For each side, the kind and the coordinates of each row that lacks none.
proc oracle::shapes {condition} {
  set kinds {}
  set sides {{} {}}
  foreach left [dict get $condition x] right [dict get $condition y] {
    set axis [measures [list kind near operands [list [list sql $left] [list sql $right]]]]
    foreach side {0 1} measures $axis {
      set rows [lindex $sides $side]
      dict for {row measure} $measures {
        dict set kinds [lindex $measure 0] 1
        dict lappend rows $row [lindex $measure 1]
      }
      lset sides $side $rows
    }
  }
  set allowed [expr {[dict get $condition shape] eq "span" ? "number instant clock" : "number"}]
  if {$kinds ne "" && [dict keys $kinds] ni $allowed} {throw {ORACLE UNDECIDED} "faulty coordinates"}
  list [dict keys $kinds] {*}[lmap rows $sides {
    dict filter $rows script {row values} {expr {[llength $values] == [llength [dict get $condition x]]}}
  }]
}

# How far `high` is above `low`, or 0. Between times it is in nanoseconds.
proc oracle::excess {kind low high} {
  if {[comparable $high] > [comparable $low]} {
    return [expr {$kind eq "number" ? [reported $kind [distance $low $high]] : $high - $low}]
  }
  expr {[string is entier $low] && [string is entier $high] ? 0 : 0.0}
}

proc oracle::span_distance {kind left right} {
  lassign [concat $left $right] s e lo hi
  set above [excess $kind $e $lo]
  set below [excess $kind $hi $s]
  expr {[comparable $below] > [comparable $above] ? $below : $above}
}

# The scaling keeps the squares from overflowing or vanishing.
proc oracle::point_distance {kind left right} {
  set differences [lmap a $left b $right {expr {double($a) == double($b) ? 0.0 : abs(double($a) - $b)}}]
  set largest [tcl::mathfunc::max {*}$differences]
  set scale [expr {$largest > 2.0 ** 500 ? 2.0 ** -600 : $largest < 2.0 ** -500 ? 2.0 ** 600 : 1.0}]
  set sum 0.0
  foreach d $differences {set sum [expr {$sum + ($d * $scale) * ($d * $scale)}]}
  expr {sqrt($sum) / $scale}
}

# The haversine formula.
proc oracle::geo_distance {kind left right} {
  lassign [lmap degrees [concat $left $right] {expr {double($degrees)}}] lat1 lon1 lat2 lon2
  set radian [expr {acos(-1) / 180}]
  set turn [expr {abs(fmod($lon1, 360) - fmod($lon2, 360))}]
  if {$turn > 360} {set turn [expr {$turn - 360}]}
  if {$turn > 180} {set turn [expr {360 - $turn}]}
  set a [expr {sin(abs($lat1 - $lat2) * ($radian / 2))}]
  set b [expr {sin($turn * ($radian / 2))}]
  set cosines [expr {sin((90 - abs($lat1)) * $radian) * sin((90 - abs($lat2)) * $radian)}]
  expr {12742017.6 * asin(sqrt(min(1.0, $a * $a + $cosines * ($b * $b))))}
}

# For each pair that has a distance: the pair, the kind and the distance.
proc oracle::shape_distances {condition pairs} {
  lassign [shapes $condition] kind lefts rights
  concat {*}[lmap pair $pairs {
    lassign $pair left right
    if {![dict exists $lefts $left] || ![dict exists $rights $right]} continue
    set distance [[dict get $condition shape]_distance $kind [dict get $lefts $left] [dict get $rights $right]]
    list $pair $kind $distance
  }]
}

proc oracle::score_nearest_shape {condition pairs} {
  lmap {pair kind distance} [shape_distances $condition $pairs] {list $pair [comparable $distance] first}
}

# The limits are as for keep_near. Between spans each is a limit on one pair of ends.
proc oracle::keep_near_shape {condition pairs} {
  set distances [concat {*}[lmap {pair kind distance} [shape_distances $condition $pairs] {list $pair $distance}]]
  set pairs [dict keys $distances]
  foreach limit [dict get $condition limits] {
    lassign $limit direction side sql
    if {[dict get $condition shape] eq "span"} {
      lassign [concat [dict get $condition x] [dict get $condition y]] s e lo hi
      foreach {way left right} [list 1 $e $lo -1 $s $hi] {
        if {$way == -$direction} continue
        set pairs [keep_near [list kind near operands [list [list sql $left] [list sql $right]] \
          limits [list [list $way $side $sql]]] $pairs]
      }
      continue
    }
    set tolerances [string map {9e999 Inf} [by_position $side $sql]]
    set pairs [lmap pair $pairs {
      set tolerance [dict get $tolerances [lindex $pair [expr {$side eq "y"}]]]
      if {$tolerance eq "NULL" || [comparable [dict get $distances $pair]] > [comparable $tolerance]} continue
      set pair
    }]
  }
  return $pairs
}
