# Draws random joins. draw_tables and then draw_join give a dictionary:
#
#   setup        SQL that makes the tables
#   rows         how many the larger table has
#   x, y         the sources: argument, from (for plain SQL), scan (all rows by position),
#                has_rowid, and columns (name -> affinity, collation, domain), the first unique
#   conditions   each has `text` for fjoin and a `kind`; the rest is what oracle.tcl needs
#   options      kind, order, mult.x, mult.y, validate, require, and flags that are on

source [file dirname [info script]]/times.tcl

proc seed_random {seed} {
  expr {srand(($seed * 6364136223846793005 + 1442695040888963407) ** 2 % 2147483647)}
}

proc below {limit} {expr {int(rand() * $limit)}}
proc chance {probability} {expr {rand() < $probability}}
proc pick {items} {lindex $items [below [llength $items]]}

proc shuffled {items} {
  lmap pair [lsort -real -index 0 [lmap item $items {list [expr {rand()}] $item}]] {lindex $pair 1}
}

# Runs one of the scripts, each as often as its weight says: {weight script weight script ...}.
proc one_of {choices} {
  set left [below [tcl::mathop::+ {*}[lmap {weight script} $choices {set weight}]]]
  foreach {weight script} $choices {
    if {[incr left -$weight] < 0} {return [uplevel 1 $script]}
  }
}

# What the application adds to a connection. The collation makes different strings equal.
proc add_application {db} {
  $db collate BYLENGTH {apply {{a b} {expr {[string length $a] - [string length $b]}}}}
  $db function parity -deterministic {apply {{number} {expr {$number & 1}}}}
}

# Values

set edge_integers {
  0 1 -1 2147483647 2147483648 4294967296 9007199254740991 9007199254740992 9007199254740993
  -9007199254740993 9223372036854775806 9223372036854775807 -9223372036854775807
  -9223372036854775808
}
set edge_reals {
  0.0 -0.0 1.0 0.1 -1.5 5e-324 1e300 -1e300 9e999 -9e999 9007199254740992.0 9007199254740994.0
  9223372036854775808.0 -9223372036854775808.0
}
set edge_words {
  '' {' '} 'a' 'A' {'a '} {'a  '} {' a'} 'b' 'B' 'ab' 'aB' '_' 'é' 'É' 'ā' 'ｚ' char(128512)
  'a'||char(0) 'a'||char(0)||'b' 'A'||char(0)||'c' 'abcdefgh' 'abcdefghi' 'ABCDEFGHI'
  'abcdefghijklmnopqrstuvwxyz0' 'abcdefghijklmnopqrstuvwxyz1' 'it''s'
}
set edge_numerals {
  '1' '01' '1.0' {' 1'} {'1 '} '+1' '1e0' '2' '10' '-1' '.5' '9007199254740993' ''
  '9223372036854775808'
}
set edge_blobs {x'' x'00' x'0000' x'31' x'61' x'6100' x'41' x'ff' x'ff00' x'6162636465666768ff'}

# Each domain's natural type, and what its values can be measured as.
set domains {
  dense {INTEGER number} sparse {INTEGER number} edge_integers {INTEGER number}
  quarters {REAL number} edge_reals {REAL number} numbers {{} number} numerals {TEXT number}
  dates {TEXT date} mixed_dates {TEXT date} far_dates {TEXT date} clocks {TEXT date}
  stamps {{} date} outliers {REAL {}}
  words {TEXT {}} edge_words {TEXT {}} blobs {BLOB {}} anything {{} {}}
}

proc draw_date {spread format} {
  clock format [expr {1924991000 + [below $spread] * 450}] -gmt 1 -format $format
}

# Instants a nanosecond to an hour apart, around one of the given seconds.
proc draw_instant {spread origins} {
  expr {[pick $origins] * 10 ** 9 + [below $spread] * [pick {1 1000 250000000 450000000000 450000000000}]
    - [below 2] * 3600000000000}
}

# An SQL expression for one value. `spread` is roughly how many different ones there are. A domain
# that another file adds has a procedure draw_DOMAIN.
proc draw_value {domain spread} {
  switch $domain {
    dense {expr {[below $spread] - 2}}
    sparse {expr {([below $spread] - 2) * 1000000007}}
    quarters {expr {([below $spread] - 2) / 4.0}}
    outliers {
      one_of {
        50 {expr {(rand() - 0.3) * 10.0 ** [below 3]}}
        1 {pick {1e17 -1e17 1e40 1e300 -1e300 1e-300 1.5e308}}
      }
    }
    edge_integers - edge_reals - edge_words {pick [set ::$domain]}
    numbers {draw_value [pick {dense dense quarters quarters edge_integers edge_reals}] $spread}
    numerals {one_of {1 {pick $::edge_numerals} 2 {sql_quote [below $spread]}}}
    words {sql_quote [pick {k k k K}][below $spread][pick {{} {} {} { }}]}
    blobs {one_of {1 {pick $::edge_blobs} 1 {format x'%04x' [below $spread]}}}
    dates {sql_quote [draw_date $spread {%Y-%m-%d %H:%M:%S}]}
    mixed_dates {
      one_of {1 {pick {'' {' '}}} 12 {sql_quote [times::spell [draw_instant $spread 1924992000]]}}
    }
    far_dates {
      set origins {1924992000 4600000000 -4600000000 -30000000000 253370764800}
      one_of {
        1 {pick {'' 'Inf' '-Inf' 'infinity' '9999-12-31' {'9999-12-31 23:59:59.999999999'}}}
        5 {sql_quote [times::spell [draw_instant $spread $origins]]}
      }
    }
    clocks {
      set clock [lindex [times::civil [draw_instant $spread 36000]] 1]
      sql_quote [regsub -all [pick {{^0} {(:00)?\.0+$} {^$}}] $clock ""]
    }
    stamps {
      set seconds [expr {1924992000 + [below $spread] * 450}]
      one_of {
        3 {set seconds}
        1 {string cat $seconds .25}
        2 {sql_quote [times::spell [expr {$seconds * 10 ** 9}]]}
      }
    }
    anything {
      one_of {
        1 {pick {'1x' '0x10' '1e' 'Inf' '1'||char(0)}}
        9 {draw_value [pick {numbers numbers numerals edge_words blobs}] $spread}
      }
    }
    default {draw_$domain $spread}
  }
}

proc draw_domain {} {
  pick [concat [dict keys $::domains] dense dense dense quarters mixed_dates anything anything]
}

# Sources

proc draw_collation {rows domain} {
  if {[string match *dates $domain] && $rows < 100 && [chance 0.7]} {return ISO8601}
  pick [list BINARY NOCASE RTRIM [expr {$rows < 100 ? "BYLENGTH" : "NOCASE"}]]
}

proc draw_column {domain rows} {
  set type [lindex [dict get $::domains $domain] 0]
  if {[chance 0.25]} {set type [pick {INTEGER REAL NUMERIC TEXT BLOB {}}]}
  dict create domain $domain type $type affinity [expr {$type eq "" ? "BLOB" : $type}] \
    collation [expr {[chance 0.3] ? [draw_collation $rows $domain] : "BINARY"}] nulls [pick {0 0 0 0.1 0.4}]
}

proc draw_rows {columns rows spread} {
  set ids {}
  for {set id [pick {0 0 -5 1000}]} {[llength $ids] < $rows} {} {
    lappend ids [incr id [pick {1 1 3}]]
  }
  if {[chance 0.7]} {set ids [shuffled $ids]}
  lmap id $ids {
    set values [lmap column [lrange [dict values $columns] 1 end] {
      set value [draw_value [dict get $column domain] $spread]
      if {[chance [dict get $column nulls]]} {set value NULL}
      set value
    }]
    string cat "($id," [join $values ,] ")"
  }
}

# The select list of a view or query, in which a column may lose its affinity or collation.
proc draw_select_list {columns_name} {
  upvar 1 $columns_name columns
  if {[chance 0.6]} {return *}
  join [lmap name [dict keys $columns] {
    one_of {
      6 {set name}
      1 {dict set columns $name affinity NONE; string cat "+$name AS $name"}
      1 {dict set columns $name collation NOCASE; string cat "$name COLLATE NOCASE AS $name"}
    }
  }] ", "
}

proc draw_source {table columns rows spread} {
  set names [dict keys $columns]
  set id [lindex $names 0]
  set definitions [lmap name [lrange $names 1 end] {
    string cat "$name [dict get $columns $name type] COLLATE [dict get $columns $name collation]"
  }]
  lassign [pick [list {{} {} rowid} {{} {} rowid} {{PRIMARY KEY} {} rowid} \
    [list {PRIMARY KEY} {WITHOUT ROWID} $id] \
      [list {PRIMARY KEY DESC} {WITHOUT ROWID} "$id DESC"]]] \
    key storage position
  set setup "CREATE TABLE ${table}($id INTEGER $key, [join $definitions {, }]) $storage;\n"
  if {$rows > 0} {
    append setup "INSERT INTO $table VALUES [join [draw_rows $columns $rows $spread] ,];\n"
  }
  if {[chance 0.3]} {
    set indexed [lrange [shuffled $names] 0 [below [llength $names]]]
    append setup "CREATE INDEX ${table}_index ON ${table}([join $indexed {, }]);\n"
  }
  set source [dict create argument $table from $table has_rowid [expr {$storage eq ""}] \
    scan "SELECT * FROM $table ORDER BY $position"]
  if {[chance 0.35]} {
    set query "SELECT [draw_select_list columns] FROM $table[pick [list {} {} " WHERE $id % 4" \
      " ORDER BY $id DESC" " ORDER BY $id % 3, $id LIMIT [expr {$rows * 3 / 4}]"]]"
    set source [dict create argument $query from ($query) has_rowid 0 scan $query]
    if {[chance 0.5]} {
      append setup "CREATE VIEW ${table}_view AS $query;\n"
      dict set source argument ${table}_view
      dict set source from ${table}_view
    }
  }
  dict merge $source [dict create setup $setup columns $columns]
}

# Conditions. These see the join being drawn as ::drawn.

proc column_name {side slot} {
  lindex [dict keys [dict get $::drawn $side columns]] $slot
}

proc draw_slot {} {expr {1 + [below 4]}}

proc plain_operand {side slot} {
  set name [column_name $side $slot]
  dict merge [dict get $::drawn $side columns $name] [list sql $side.$name rank implicit]
}

# An operand knows its affinity, its collation, and how strongly it claims that collation.
proc draw_operand {side slot} {
  set operand [plain_operand $side $slot]
  set column [dict get $operand sql]
  dict merge $operand [one_of {
    16 {}
    1 {list sql +$column affinity NONE}
    1 {
      set collation [draw_collation [dict get $::drawn rows] [dict get $operand domain]]
      list sql "$column COLLATE $collation" collation $collation rank explicit
    }
    1 {
      set type [pick {TEXT INTEGER REAL NUMERIC}]
      list sql "CAST($column AS $type)" affinity $type
    }
    2 {
      list affinity NONE rank none sql [string map [list @ $column] [pick {
        {@ + 1} {@ - 0.5} {@ * 2} {@ % 3} {-@} lower(@) length(@) {coalesce(@, 0)} {nullif(@, 1)}
      }]]
    }
  }]
}

# One operand from each side, in either order and mostly from columns of the same domain.
proc draw_operands {} {
  set slot [draw_slot]
  shuffled [list [draw_operand x $slot] \
    [draw_operand y [expr {[chance 0.9] ? $slot : [draw_slot]}]]]
}

proc sql_of {operands} {lmap operand $operands {dict get $operand sql}}

proc draw_comparison {operators} {
  lassign [sql_of [draw_operands]] a b
  set operator [pick $operators]
  list kind compare text "$a $operator $b" comparisons [list [list $a $operator $b]]
}

proc draw_range {} {
  lassign [shuffled {x y}] one other
  lassign [sql_of [lmap side [list $one $one $other $other] {draw_operand $side [draw_slot]}]] \
    s e lo hi
  if {[chance 0.3]} {set hi "$lo + [pick {1 2.5}]"}
  lassign [one_of {
    3 {list "$s BETWEEN $lo AND $hi" [list $s >= $lo] [list $s <= $hi]}
    2 {list "overlaps($s, $e, $lo, $hi)" [list $s <= $hi] [list $e >= $lo]}
    1 {list "overlaps($s, $e, $lo, $hi, '[pick {\[) (\] ()}]')" [list $s < $hi] [list $e > $lo]}
    2 {list "within($s, $e, $lo, $hi)" [list $s >= $lo] [list $e <= $hi]}
  }] text first second
  list kind compare text $text comparisons [list $first $second]
}

# A test of one column against constants, as a filter or an outer WHERE would have it.
proc draw_term {column domain} {
  lassign [lmap each {1 2} {draw_value [expr {[chance 0.8] ? $domain : "anything"}] 8}] value other
  one_of {
    8 {string cat "$column [pick {= = = < <= > >= != IS {IS NOT}}] $value"}
    1 {string cat "$value [pick {= < >=}] $column"}
    1 {string cat "$column [pick {= >}] $value COLLATE [pick {NOCASE RTRIM BINARY}]"}
    1 {string cat "$column [pick {= <=}] CAST($value AS [pick {TEXT INTEGER REAL}])"}
    2 {string cat "$column [pick {{IS NULL} {IS NOT NULL} {LIKE 'k%'}}]"}
    1 {string cat "$column [pick {BETWEEN {NOT BETWEEN}}] $value AND $other"}
    1 {string cat "$column IN ($value, $other)"}
  }
}

proc draw_filter {} {
  set operand [draw_operand [pick {x y}] [draw_slot]]
  list kind plain text [draw_term [dict get $operand sql] [dict get $operand domain]]
}

proc draw_arithmetic {side depth} {
  if {$depth == 0} {return $side.[column_name $side [draw_slot]]}
  set inner [draw_arithmetic $side [below $depth]]
  set constant [pick {0 1 2 3 -1 0.5 0.0 NULL 9223372036854775807 1e308}]
  one_of {
    3 {string cat "($inner [pick {+ - * / %}] $constant)"}
    1 {string cat "($constant [pick {- / %}] $inner)"}
    3 {string cat "($inner [pick {+ - * / %}] [draw_arithmetic [pick {x y}] [below $depth]])"}
    1 {string cat "(- $inner)"}
    1 {string cat "abs($inner)"}
  }
}

# Its first operand uses both sides, so it is never a comparison that could be indexed.
proc draw_theta_term {} {
  set both "[draw_arithmetic x [below 3]] [pick {+ - - * / %}] [draw_arithmetic y [below 3]]"
  set other [one_of {1 {pick {0 1 2 -1 0.5}} 1 {draw_arithmetic [pick {x y}] [below 2]}}]
  set operator [pick {< <= > >= = != IS {IS NOT}}]
  lassign [sql_of [draw_operands]] a b
  one_of {
    6 {string cat "$both $operator $other"}
    2 {string cat "abs($both) $operator $other"}
    1 {string cat "$both BETWEEN -1 AND 2"}
    1 {set both}
    2 {string cat "$a [pick {!= <> {IS NOT}}] $b"}
    1 {string cat "max($a, $b) $operator $other"}
    1 {string cat "instr($a, $b)"}
    1 {string cat "CASE WHEN $a $operator $b THEN 1 END"}
    1 {string cat "EXISTS (SELECT 1 WHERE $a $operator $b)"}
    1 {string cat "parity(x.[column_name x 0] + y.[column_name y 0])"}
  }
}

proc draw_theta {} {
  set comparison [dict get [draw_comparison {= < >= IS}] text]
  list kind plain text [one_of {
    6 {draw_theta_term}
    2 {string cat "([pick [list $comparison [draw_theta_term]]] OR [draw_theta_term])"}
    1 {string cat "NOT ($comparison AND [draw_theta_term])"}
  }]
}

# Two plain columns that hold numbers or dates, or nothing if the tables have none.
proc draw_measurable {} {
  foreach slot [shuffled {1 2 3 4}] {
    set operands [shuffled [list [plain_operand x $slot] [plain_operand y $slot]]]
    set measure [lindex [dict get $::domains [dict get [lindex $operands 0] domain]] 1]
    if {$measure ne ""} {return [list $measure $operands]}
  }
}

# A tolerance as it is written, then the side and the SQL that give it as a number.
proc draw_tolerance {measure} {
  lassign [pick [dict get {
    number {{0 0} {1 1} {2 2} {0.25 0.25} {1.5 1.5} {1000000007 1000000007} {9e999 9e999}
      {9223372036854775807 9223372036854775807}}
    date {{0 0} {450 450} {0.25 0.25} {{'900 seconds'} 900} {{'15 minutes'} 900} {'2ns' 2e-9} {'1us' 1e-6}
      {'1h7m30s' 4050} {'PT2H' 7200} {{'1 day'} 86400} {9200000000 9200000000} {3e10 3e10} {9e999 9e999}}
  } $measure]] written tolerance
  set side [pick {x y}]
  if {[chance 0.2]} {
    set written [set tolerance "nullif($side.[column_name $side 0] & 3, 2) * [pick {1 0.25 450 1e10}]"]
  }
  list $written $side $tolerance
}

proc draw_near {} {
  lassign [draw_measurable] measure operands
  if {$measure eq ""} {return [draw_comparison =]}
  set directions [expr {[chance 0.6] ? 0 : [string match x.* [lindex [sql_of $operands] 0]] ? "-1 1" : "1 -1"}]
  set arguments [sql_of $operands]
  set limits [lmap direction $directions {
    set rest [lassign [draw_tolerance $measure] written]
    lappend arguments $written
    list $direction {*}$rest
  }]
  list kind near text "near([join $arguments {, }])" operands $operands limits $limits
}

proc draw_asof {} {
  lassign [draw_measurable] measure operands
  if {$measure ne "" && [chance 0.4]} {
    return [list kind nearest text "nearest([join [sql_of $operands] {, }])" operands $operands]
  }
  set operands [draw_operands]
  set operator [pick {>= >= > <= <}]
  list kind closest text "closest([join [sql_of $operands] " $operator "])" operands $operands \
    operator $operator
}

proc draw_conditions {} {
  set conditions {}
  for {set i [pick {1 1 1 2 2 2 3 4}]} {$i > 0} {incr i -1} {
    lappend conditions [one_of {
      6 {draw_comparison {= = = == IS}}
      2 {list kind compare text k comparisons {{x.k = y.k}}}
      4 {draw_comparison {< <= > >=}}
      3 draw_range
      2 draw_near
      2 draw_filter
      3 draw_theta
    }]
  }
  if {[chance 0.25]} {set conditions [shuffled [list [draw_asof] {*}[lrange $conditions 1 end]]]}
  return $conditions
}

proc draw_options {conditions} {
  set options [dict create kind [pick {
    inner inner inner inner left left left right right full full full semi anti right_semi
    right_anti left_semi left_anti lookup exact
  }]]
  if {$conditions eq ""} {set options {kind cross}}
  set kind [dict get $options kind]
  set choices {0.25 mult.x {first last all} 0.2 mult.y {first last all} 0.2 match.na true}
  if {$kind ni {lookup exact}} {
    lappend choices 0.07 validate {1:1 1:m m:1} 0.05 require {left right both}
  }
  if {$kind in {inner left right full cross}} {
    lappend choices 0.4 order {left right right} 0.2 indicate {true false} 0.1 both true
    if {[regexp {kind near} $conditions] || [measures_closest $conditions]} {
      lappend choices 0.6 distance true
    }
  }
  if {[regexp {kind near} $conditions] || [measures_closest $conditions]} {
    lappend choices {*}[expr {[regexp {domain stamps} $conditions] ? "1 epoch s" : "0.1 epoch {s ms us}"}]
  }
  foreach {probability name values} $choices {
    if {[chance $probability]} {dict set options $name [pick $values]}
  }
  if {[regexp {kind closest} $conditions] && ![measures_closest $conditions]} {
    dict unset options distance
  }
  return $options
}

# Whether there is a `closest` between columns whose differences are all defined.
proc measures_closest {conditions} {
  foreach condition $conditions {
    if {[dict get $condition kind] ne "closest"} continue
    set operands [dict get $condition operands]
    set domains [lsort -unique [lmap operand $operands {dict get $operand domain}]]
    return [expr {![regexp BYLENGTH $operands] && $domains in {dense sparse quarters edge_integers dates mixed_dates far_dates clocks stamps}
      && [regexp {^[xy]\.\w+ [xy]\.\w+$} [sql_of $operands]]}]
  }
  return 0
}

proc draw_sizes {} {
  shuffled [one_of {
    92 {list [below 13] [below 13]}
    6 {list [expr {60 + [below 340]}] [below 200]}
    2 {list [expr {1000 + [below 4000]}] [pick {3 20 70 300}]}
  }]
}

# The two tables' numbers of rows, and the domains of their four columns, are drawn unless given.
proc draw_tables {{sizes ""} {domains ""}} {
  lassign [expr {$sizes eq "" ? [draw_sizes] : $sizes}] left_rows right_rows
  set rows [expr {max($left_rows, $right_rows)}]
  set spread [expr {3 + [below [pick [list 4 12 $rows]]]}]
  if {$domains eq ""} {
    set theme [draw_domain]
    set domains [lmap slot {1 2 3 4} {expr {[chance 0.6] ? $theme : [draw_domain]}}]
  }
  set ::drawn [dict create rows $rows \
    setup "PRAGMA encoding = '[pick {UTF-8 UTF-8 UTF-8 UTF-16le UTF-16be}]';\n"]
  foreach side {x y} table {l r} names {{li k a b c} {ri k p q s}} count \
    [list $left_rows $right_rows] {
    set columns [dict create [lindex $names 0] {domain dense affinity INTEGER collation BINARY}]
    foreach name [lrange $names 1 end] domain $domains {
      dict set columns $name [draw_column $domain $rows]
    }
    dict set ::drawn $side [draw_source $table $columns $count $spread]
    dict append ::drawn setup [dict get $::drawn $side setup]
  }
  return $::drawn
}

# A join of the tables drawn last.
proc draw_join {} {
  set conditions [expr {[chance 0.02] ? "" : [draw_conditions]}]
  dict merge $::drawn [dict create conditions $conditions options [draw_options $conditions]]
}

# The four arguments of a drawn join, with `extra` among its options.
proc arguments_of {drawn {extra {}}} {
  set options [lmap {name value} [dict get $drawn options] {
    expr {$name eq "kind" ? $value : "$name=$value"}
  }]
  set on [lmap condition [dict get $drawn conditions] {dict get $condition text}]
  list [dict get $drawn x argument] [dict get $drawn y argument] \
    [join $on [pick {{, } {, } { AND }}]] [join [concat $options $extra] ", "]
}
