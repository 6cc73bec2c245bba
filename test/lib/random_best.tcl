# Draws best conditions, and conditions on spans, points and places, for the joins of random_join.tcl.
# A best condition that was given a number of partners has it as `count`.

source [file dirname [info script]]/random_join.tcl

# Values

set domains [dict merge $domains {
  clusters {REAL number} extremes {REAL number} latitudes {REAL {}} longitudes {REAL {}}
}]

# Tight groups that lie far apart.
proc draw_clusters {spread} {
  expr {[pick {0 0 0 1000 -1e6 1e15}] + [below $spread] * [pick {1e-9 0.1 0.1 1}]}
}

# Values whose squares or differences leave the range of a real.
proc draw_extremes {spread} {
  string cat [expr {[below 5] - 2}] e [pick {-320 -200 -160 -151 0 150 151 160 200 307}]
}

proc draw_degrees {spread limit edges} {
  one_of {
    3 {pick $edges}
    3 {expr {[pick {1 -1}] * ($limit - [below $spread] * [pick {1e-9 0.001 0.01}])}}
    3 {expr {51.5 + [below $spread] * [pick {1e-7 0.001}]}}
    2 {expr {([below 13] - 6) * $limit / 6}}
    4 {expr {(rand() * 2 - 1) * $limit}}
  }
}

proc draw_latitudes {spread} {draw_degrees $spread 90 {90 -90 0 -0.0 45 -51.5 1e-300}}
proc draw_longitudes {spread} {
  draw_degrees $spread 180 {180 -180 0 360 -360 359.999 540 -128.5 181 720.25 1e15 -1e300}
}

# Conditions

# Writes a call of `name`, which may or may not say how many partners it keeps.
proc with_count {condition name arguments} {
  if {[chance 0.65]} {
    dict set condition count [pick {1 2 2 2 3 3 5 17 70 5000000000}]
    lappend arguments [dict get $condition count]
  }
  dict replace $condition text "${name}([join $arguments {, }])"
}

proc draw_closest_several {} {
  set condition [draw_asof]
  regexp {^(\w+)\((.*)\)$} [dict get $condition text] -> name arguments
  with_count $condition $name [list $arguments]
}

proc draw_score {} {
  lassign [sql_of [lmap side {x x y y} {draw_operand $side [draw_slot]}]] a b p q
  set expression [one_of {
    6 {set p}
    2 {string cat "$p [pick {+ * / ||}] ($q)"}
    4 {string cat "[draw_arithmetic x [below 2]] [pick {+ - - * / %}] [draw_arithmetic y [below 3]]"}
    2 {string cat "abs(($a) - ($p))"}
    2 {string cat "min($b, $q) - max($a, $p)"}
    2 {string cat "[pick {min max}]($a, $p[pick [list {} ", $q" {, 1}]])"}
    1 {string cat "(($a) || ($p)) COLLATE [draw_collation [dict get $::drawn rows] words]"}
    1 {set a}
    3 {
      string map [list @ $a & $p] [pick {
        {instr(@, &)} {coalesce(@, &)} {nullif(&, @)} {CASE WHEN @ < & THEN & END} {(@) = (&)}
        {parity(length(@) IS length(&))} {(SELECT (@) - (&))} {round((@) - (&))}
      }]
    }
  }]
  lassign [pick {{smallest ASC} {largest DESC}}] name direction
  with_count [list kind expression expression $expression direction $direction] $name [list $expression]
}

# The tables' last three columns must suit the shape.
proc draw_shape {shape} {
  set slots [expr {$shape eq "point" && [chance 0.4] ? "2 3 4" : "2 3"}]
  set single [expr {$shape eq "span" ? [pick {{} {} {} x y}] : ""}]
  set domain [dict get [plain_operand x 2] domain]
  set condition [list shape $shape domain $domain measure [lindex [dict get $::domains $domain] 1]]
  foreach side [shuffled {x y}] {
    set values [sql_of [lmap slot $slots {plain_operand $side $slot}]]
    if {$shape eq "span" && [dict get $condition measure] eq "number" && [chance 0.5]} {
      lset values 1 "[lindex $values 0] + $side.[column_name $side 0] % [pick {2 5}]"
    }
    if {$side eq $single} {lset values 1 [lindex $values 0]}
    dict set condition $side $values
    dict lappend condition arguments \
      [expr {$side eq $single ? [lindex $values 0] : "${shape}([join $values {, }])"}]
  }
  return $condition
}

proc draw_nearest_shape {shape} {
  set condition [dict replace [draw_shape $shape] kind nearest_shape]
  with_count $condition nearest [dict get $condition arguments]
}

# As draw_tolerance, for a place on the globe.
proc draw_length {} {
  set side [pick {x y}]
  if {[chance 0.2]} {
    set metres "(nullif($side.[column_name $side 0] & 7, 2) - 1) * [pick {1 1e3 4e6}]"
    return [list $metres $side $metres]
  }
  linsert [pick {{0 0} {0.05 0.05} {{'500 m'} 500} {{'50 km'} 50000} {{'3 mi'} {3 * 1609.344}}
    {3400000 3400000} {{'10008 km'} 10008000} {20015114 20015114} {3e7 3e7} {9e999 9e999}}] 1 $side
}

proc draw_near_shape {shape} {
  set condition [dict replace [draw_shape $shape] kind near_shape]
  set arguments [dict get $condition arguments]
  set directions 0
  if {$shape eq "span" && [chance 0.3]} {
    set directions [expr {[string match *x.* [lindex $arguments 0]] ? "-1 1" : "1 -1"}]
  }
  foreach direction $directions {
    set tolerance [expr {$shape eq "geo" ? [draw_length] : [draw_tolerance [dict get $condition measure]]}]
    lappend arguments [lindex $tolerance 0]
    dict lappend condition limits [lreplace $tolerance 0 0 $direction]
  }
  dict replace $condition text "near([join $arguments {, }])"
}

# Joins

# Conditions to stand beside another, which mostly leave it several partners.
proc draw_companions {} {
  lmap each [lrepeat [pick {0 0 0 1 1 1 2}] {}] {
    one_of {
      5 {list kind compare text k comparisons {{x.k = y.k}}}
      3 {draw_comparison {< <= > >= IS}}
      1 draw_range
      1 draw_near
      2 draw_filter
      2 draw_theta
    }
  }
}

# A join of the tables drawn last, on these conditions.
proc draw_join_on {conditions} {
  set options [draw_options $conditions]
  set pairs [expr {![regexp {semi|anti} [dict get $options kind]]}]
  foreach condition $conditions {
    set kind [dict get $condition kind]
    if {[dict exists $condition count]} {dict unset options mult.x}
    if {$pairs && $kind in {closest nearest expression nearest_shape} && [chance 0.6]} {
      dict set options rank true
    }
    if {$pairs && $kind in {expression nearest_shape near_shape} && [chance 0.6]
        && ![regexp {kind closest} $conditions]} {
      dict set options distance true
    }
    if {[dict exists $condition shape] && [dict get $condition shape] ne "span"} {dict unset options epoch}
  }
  dict merge $::drawn [dict create conditions [shuffled $conditions] options $options]
}

# The oracle tries every pair, so there are at most some thousands.
proc draw_modest_sizes {} {
  one_of {
    20 {list [below 13] [below 13]}
    8 {list [expr {2 + [below 8]}] [expr {20 + [below 70]}]}
    2 {list [expr {40 + [below 50]}] [below 30]}
    1 {list [expr {2 + [below 5]}] [expr {200 + [below 300]}]}
  }
}
