# Draws random statements round joins and fst files. In a statement's text, @name stands for a call
# of a function form, @?name for one with a bound argument, and @!name for a table form.
# <<this|that>> is `this` for fjoin and `that` for the plain connection.
source [file dirname [info script]]/random_sorting.tcl

# Large enough for each way of narrowing a scan, and with values of the wrong types for their columns.
append tables {
  CREATE TABLE big(id INTEGER PRIMARY KEY, k INTEGER, name TEXT COLLATE NOCASE, code TEXT, ratio REAL,
    mixed, day DATE);
  WITH n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 200)
  INSERT INTO big SELECT i * 2, nullif(i * 37 % 61, 9), iif(i % 3, 'Name', 'nAME') || (i % 70),
    CASE i % 9 WHEN 0 THEN '0' || (i % 20) WHEN 1 THEN i % 20 WHEN 2 THEN CAST('c' || i AS BLOB)
      WHEN 3 THEN 'Cé' || i WHEN 4 THEN 'c' || (i % 20) || ' ' ELSE 'c' || (i % 20) END,
    CASE i % 25 WHEN 0 THEN 9e999 WHEN 1 THEN -9e999 WHEN 2 THEN 1e20 WHEN 3 THEN 'Info' ELSE i / 4.0 END,
    CASE i % 6 WHEN 0 THEN i % 20 WHEN 1 THEN '' || (i % 20) WHEN 2 THEN i % 20 + 0.0 WHEN 3 THEN 9e999
      WHEN 4 THEN 'Inn' END,
    iif(i % 10, '2031-01-' || (10 + i % 20), iif(i % 20, 'Mon', 'mon'))
  FROM n;
  CREATE INDEX big_k ON big(k); CREATE INDEX big_name ON big(name); CREATE INDEX big_code ON big(code DESC);
  CREATE INDEX big_ratio ON big(ratio); CREATE INDEX big_mixed ON big(mixed); CREATE INDEX big_day ON big(day);
  CREATE TABLE bare AS SELECT id, k, code, ratio, mixed, day FROM big;
  CREATE TABLE keyed(code TEXT, id INTEGER, k INTEGER, mixed, PRIMARY KEY (code DESC, id)) WITHOUT ROWID;
  INSERT INTO keyed SELECT code, id, k, mixed FROM big;
  CREATE INDEX keyed_k ON keyed(k);
  CREATE VIEW shown AS SELECT id, k, code, mixed, ratio FROM big ORDER BY id DESC;
  CREATE TABLE few(k INTEGER, tag TEXT);
  INSERT INTO few VALUES (5, 'name5'), (13, 'NAME13'), (37, 'c5'), (99, '05'), (NULL, NULL);
  CREATE TABLE probe(whole INTEGER, text TEXT, folded TEXT COLLATE NOCASE, loose, real REAL);
  INSERT INTO probe VALUES (5, '5', 'C5', 5, 5), (10, '010', 'NAME10', '10', 9e999),
    ('Mon', 'c10', 'MON', 'Inn', 0.5), (2, 'nut', 'B', 2.0, 2), (NULL, 'b', 'Nut', NULL, 1e20);
  CREATE TABLE probes(whole INTEGER, text TEXT, folded TEXT COLLATE NOCASE, loose, real REAL);
  INSERT INTO probes SELECT k, code, name, mixed, ratio FROM big WHERE id <= 60;
}
# SQLite does not say which columns past the 63rd a statement uses.
for {set c 1} {$c <= 66} {incr c} {lappend wide_columns "id / 2 % [expr {$c + 1}] AS w$c"}
append tables "CREATE TABLE broad AS SELECT [join $wide_columns ,], code, mixed, id, k FROM bare WHERE id <= 50;"
set joins [dict merge $joins {
  listed {big few k} chosen {few big k {left, mult.x=first}} checked {big few k validate=m:1}
  named {big few {name = tag}} whole {big few k lookup} sieved {bare few k} unmatched {bare few k anti}
  ordered {keyed few k {right, mult.y=last}} clustered {keyed few k left} viewed {shown few k left}
  wide {broad few k left} every {big few k left} oddly {odd few {id = k} left}
  ranged {{SELECT * FROM bare WHERE ratio > ?1} few {k, y.tag <> ?2} left} banded {few big {near(k, k, ?1)}}
}]
# A source @name is a nested call of that join, and !name is its table.
set nests {
  star {@every p {k = id}} chain {few @every k {left, mult.x=last}} paired {!every @clustered id {full, order=right}}
  deep {@star !priced {k = id} left} latest {@every few {closest(k >= k)} left} looked {!every few k lookup}
  missing {bare @star id anti} valued {@ranged few k semi} unique {@chosen !latest id {right, validate=1:1}}
}
# What ?1, ?2 and so on stand for.
set call_values {ranged {2.5 'c5'} valued {2.5 'c5'} banded 3}
set large_calls {wide every oddly ranged paired latest looked missing unmatched viewed}
# The columns that are not BINARY, which no interface tells.
set collations {
  texts {word NOCASE} plain {trimmed RTRIM} aliased {alias NOCASE} queried {label NOCASE}
  listed {name NOCASE} chosen {name NOCASE} checked {name NOCASE} named {name NOCASE} whole {name NOCASE}
  every {name NOCASE} banded {name NOCASE} star {name NOCASE} chain {name NOCASE} paired {name NOCASE}
  deep {name NOCASE} latest {name NOCASE} looked {name NOCASE} unique {name NOCASE R.name NOCASE}
  oddly {caseless NOCASE padded RTRIM measured BYLENGTH moment ISO8601}
  typed {date ISO8601 idate ISO8601 time ISO8601 time_int ISO8601}
}

# Each name's function and arguments.
dict for {name join} $joins {dict set calls $name [list fjoin $join]}
dict for {name join} $nests {
  dict set calls $name [list fjoin [lmap argument $join {
    set inner [string range $argument 1 end]
    switch -glob $argument {
      @* {string cat fjoin([join_arguments [lindex [dict get $calls $inner] 1]])}
      !* {string cat the_$inner}
      default {set argument}
    }
  }]]
}
foreach {name sample} [expr {$has_fst ? {sorted keyed2 typed types_c0} : {}}] {
  dict set calls $name [list fst [list $testdir/data/fst/samples/$sample.fst]]
  lappend large_calls $name
}

proc values_of {name} {
  expr {[dict exists $::call_values $name] ? [dict get $::call_values $name] : ""}
}

# The arguments as SQL, with more options. A nested call may be left to the scalar function.
proc spell_arguments {function arguments options} {
  if {$function eq "fjoin"} {
    set arguments [lreplace [concat $arguments {{}}] 3 end "[lindex $arguments 3] $options"]
  }
  lmap argument $arguments {
    expr {[string match fjoin(* $argument] && [chance 0.7] ? $argument : [sql_quote $argument]}
  }
}

# The table form takes no values, so they are written in. In a nested call they would need more quotes.
proc table_arguments {name arguments} {
  lmap argument $arguments {
    set number 0
    foreach value [values_of $name] {
      if {[string match fjoin(* $argument]} {set value [string map {' ''} $value]}
      set argument [string map [list ?[incr number] $value] $argument]
    }
    set argument
  }
}

# A value as a literal, as a subquery, or as a parameter that is added to the list of texts to bind.
proc spell_value {value texts_name} {
  upvar 1 $texts_name texts
  one_of {
    2 {set value}
    1 {string cat "(SELECT $value)"}
    2 {
      lappend texts [string trim $value ']
      format [expr {[string match '* $value] ? "?%d" : "?%d + 0"}] [llength $texts]
    }
  }
}

# The drawing uses ::columns($name), and ::rows($name), which are lists of SQL literals.

proc draw_call {name} {
  set form [one_of {60 {} 10 {string cat ?} 30 {string cat !}}]
  lappend ::drawn $form $name
  return @$form$name
}

proc draw_source {} {
  pick [dict keys $::calls]
}

proc spell_name {column alias} {
  if {[string match *.* $column] || [chance 0.3]} {set column \"$column\"}
  expr {$alias ne "" && [chance 0.6] ? "$alias.$column" : $column}
}

# Mostly one of the join's columns, but also names that other tables have or that nothing has.
proc draw_name {name {alias ""}} {
  spell_name [expr {[chance 0.93] ? [pick $::columns($name)] : [pick {total note z cost size item}]}] $alias
}

# The same value, or nearly, with another affinity or collation.
proc draw_disguise {value} {
  string map [list @ $value] [pick {
    @ @ +@ {CAST(@ AS TEXT)} {CAST(@ AS NUMERIC)} {upper(@) COLLATE NOCASE} upper(@)
    {(@ || ' ') COLLATE RTRIM} {('0' || @)} {@ COLLATE BINARY}
  }]
}

# An operand that is close to one of the column's values.
proc draw_operand {name c} {
  set value [lindex [pick $::rows($name)] $c]
  one_of {3 {set value} 2 {draw_disguise $value} 1 {string cat "(SELECT [draw_disguise $value])"}}
}

proc draw_comparison {name alias} {
  set c [below [llength $::columns($name)]]
  set column "[spell_name [lindex $::columns($name) $c] $alias][pick {{} {} {} {} { COLLATE NOCASE}}]"
  one_of {
    5 {string cat "$column [pick {= = = < <= > >= <> IS}] [draw_operand $name $c]"}
    1 {string cat "[draw_operand $name $c] [pick {= < >=}] $column"}
    1 {string cat "$column BETWEEN [draw_operand $name $c] AND [draw_operand $name $c]"}
    2 {string cat "$column [pick {IN IN IN {NOT IN}}] ([join [lmap - [lrepeat [pick {1 2 2 3 12}] {}] {draw_operand $name $c}] ,])"}
    1 {string cat "$column IN (SELECT [draw_disguise column1] FROM (VALUES ([lindex [pick $::rows($name)] $c]), (NULL), (5)))"}
    1 {string cat "$column IN (SELECT [draw_disguise [pick {whole text folded loose real}]] FROM [draw_probe])"}
    1 {string cat "($column = [draw_operand $name $c] OR $column [pick {= = IS}] [draw_operand $name $c])"}
    1 {string cat "$column IN renamed"}
    1 {string cat "$column [pick {{IS NULL} NOTNULL {IS NOT 5}}]"}
  }
}

proc draw_pattern {name alias} {
  dict incr ::outcomes patterns
  set c [below [llength $::columns($name)]]
  set column [spell_name [lindex $::columns($name) $c] $alias]
  set text "coalesce(CAST([lindex [pick $::rows($name)] $c] AS TEXT), '')"
  lassign [plain eval "SELECT prefix, upper(prefix) FROM (SELECT substr($text, 1, 1 + [below 6]) AS prefix)"] prefix upper
  one_of {
    2 {string cat "$column LIKE [sql_quote [pick [list $prefix $upper]]%]"}
    1 {string cat "$column LIKE [sql_quote $prefix%] ESCAPE '!'"}
    2 {string cat "$column GLOB [sql_quote $prefix*]"}
  }
}

proc draw_row_test {name alias} {
  dict incr ::outcomes row_values
  set places [lmap - {1 2} {below [llength $::columns($name)]}]
  set columns ([join [lmap c $places {spell_name [lindex $::columns($name) $c] $alias}] ", "])
  set rows [lmap - {1 2 3} {
    set row [pick $::rows($name)]
    string cat ([join [lmap c $places {lindex $row $c}] ", "])
  }]
  set list "SELECT [draw_disguise column1], [draw_disguise column2] FROM (VALUES [join $rows ,])"
  set operand [pick [list "($list ORDER BY 1, 2)" ([join [lmap c $places {draw_operand $name $c}] ", "])]]
  one_of {
    4 {string cat "$columns IN ($list)"}
    2 {string cat "$columns [pick {= < <= > >=}] $operand"}
    1 {string cat "$operand [pick {< >=}] $columns"}
  }
}

proc draw_test {name {alias ""}} {
  set column [draw_name $name $alias]
  set value [pick {2 '2' 5 '5' 10 '10' 4.0 'nut' 'NUT' 'bolt' 'Bolt' NULL}]
  one_of {
    3 {string cat "$column [pick {= = < >= <> IS}] $value"}
    2 {string cat "$column = $value AND $column [pick {{BETWEEN 1 AND 10} {>= 'n'} {IN ('nut', 'bolt', 5)}}]"}
    6 {draw_comparison $name $alias}
    2 {draw_pattern $name $alias}
    2 {draw_row_test $name $alias}
    4 {string cat "([draw_test $name $alias] [pick {AND AND OR}] [draw_test $name $alias])"}
    1 {pick {0 1 {1 = 0}}}
  }
}

# The outer table, with few rows or with enough for an inner loop to be cached.
proc draw_probe {} {
  pick {probe probe {probes AS probe}}
}

# A test of one of the join's columns against a column of the outer table `probe`.
proc draw_correlation {name} {
  set operands [list j.\"[pick $::columns($name)]\" probe.[pick {whole text folded loose real}]]
  join [shuffled $operands] " [pick {= = = IS IS < >=}] "
}

# An outer column as a value. It has no affinity or collation there, like the result of a function.
proc draw_outer_value {} {
  set value probe.[pick {whole text folded loose real}]
  set test "[pick {id k name code ratio mixed}] [pick {= = < >= IS}]"
  set call [pick [list "fjoin('big', 'few', 'k, x.$test ?1', '', $value)" \
    "fjoin('SELECT * FROM big WHERE $test ?1', 'few', 'k', NULL, $value)" \
    "fjoin(fjoin('big', 'few', 'k, x.$test ?1'), 'few', 'k', 'semi', $value)"]]
  set rows "<<$call AS j WHERE 1|the_listed AS j WHERE j.$test coalesce($value, NULL)>>"
  dict incr ::outcomes outer_values
  one_of {
    1 {string cat "SELECT probe.rowid, j.id, j.tag FROM [draw_probe] CROSS JOIN $rows AND [draw_test listed j]"}
    1 {string cat "SELECT (SELECT sum(j.id) FROM $rows) AS n FROM [draw_probe]"}
  }
}

proc draw_query {} {
  set a [draw_source]
  set b [expr {[chance 0.5] ? $a : [draw_source]}]
  set j [draw_call $a]
  set where [expr {[chance 0.6] ? "WHERE [draw_test $a j]" : ""}]
  set results [one_of {
    3 {pick {* j.* {*, 1 AS extra} {0 AS first, j.*}}}
    4 {string cat "[draw_name $a j], [draw_name $a j]"}
    1 {string cat "count(*) AS n, count(DISTINCT [draw_name $a j]) AS d"}
  }]
  set joined [pick {JOIN JOIN {LEFT JOIN} {RIGHT JOIN} {FULL JOIN} {CROSS JOIN}}]
  one_of {
    8 {string cat "SELECT $results FROM $j AS j $where [pick {{} {} {ORDER BY 2} {LIMIT 0}}]"}
    3 {string cat "SELECT $results FROM t $joined $j AS j ON t.id = [draw_name $a j] $where [pick {{} {} {LIMIT 0}}]"}
    2 {string cat "SELECT $results FROM $j AS j $joined t ON t.id = [draw_name $a j] $where"}
    3 {string cat "SELECT probe.rowid, [draw_name $a j] FROM [draw_probe] [pick {{LEFT JOIN} {CROSS JOIN}}] $j AS j ON [draw_correlation $a] $where"}
    2 {string cat "SELECT (SELECT count(*) FROM $j AS j WHERE [draw_correlation $a] AND [draw_test $a j]) AS n FROM [draw_probe]"}
    1 {string cat "SELECT $results FROM t NATURAL JOIN $j AS j $where"}
    1 {string cat "SELECT $results FROM first, (t JOIN $j AS j ON true) $where"}
    2 {string cat "WITH j AS [pick {{} MATERIALIZED}] (SELECT * FROM $j) SELECT $results FROM j $where"}
    1 {string cat "SELECT $results FROM (SELECT * FROM $j WHERE [draw_test $a]) AS j $where"}
    2 {string cat "SELECT id FROM [pick {t q empty}] WHERE id [pick {IN {NOT IN}}] (SELECT [draw_name $a] FROM $j AS j $where)"}
    1 {string cat "SELECT id FROM t WHERE id = 2 OR total = 7 OR EXISTS (SELECT * FROM $j AS j $where)"}
    1 {string cat "SELECT (SELECT count([draw_name $a]) FROM $j AS j $where) AS n FROM [pick {t empty}]"}
    1 {string cat "SELECT count(*) AS n FROM $j AS j $where GROUP BY [draw_name $a j] HAVING n > 0"}
    2 {string cat "SELECT $results FROM $j AS j $where UNION ALL SELECT $results FROM [draw_call $b] AS j [pick {{} {} {LIMIT 0}}]"}
    1 {string cat "SELECT [draw_name $a] FROM $j AS j $where UNION ALL SELECT id FROM t"}
    1 {string cat "SELECT count(*) AS n FROM (SELECT $results FROM $j AS j EXCEPT SELECT $results FROM [draw_call $a] AS j $where)"}
    2 {string cat "SELECT $results FROM $j AS j JOIN [draw_call $b] AS k ON [draw_name $a j] = [draw_name $b k] $where"}
    2 {string cat "SELECT $results FROM $j AS j WHERE [draw_name $a j] IN (SELECT [draw_name $b] FROM [draw_call $b] WHERE [draw_test $b])"}
  }
}

proc draw_write {} {
  set a [draw_source]
  set j [draw_call $a]
  one_of {
    2 {string cat "CREATE TABLE r[incr ::created] AS SELECT * FROM $j WHERE [draw_test $a]"}
    2 {string cat "INSERT INTO out SELECT 0, 0 UNION ALL SELECT [pick [list * "[draw_name $a], 1"]] FROM $j"}
    2 {string cat "UPDATE live SET size = size + (SELECT count(*) FROM $j WHERE [draw_test $a])"}
    1 {string cat "DELETE FROM [pick {live empty}] WHERE id NOT IN (SELECT id FROM $j WHERE [draw_test $a])"}
    1 {string cat "WITH m AS (SELECT * FROM $j) DELETE FROM live WHERE id IN (SELECT id FROM m WHERE [draw_test $a])"}
  }
}

# A dictionary: the text for each connection, the values to bind, how the rows are to be compared, and
# whether a refusal is in order. It is `blind` if an argument is unknown until it runs, and
# `computed` if one is no literal.
proc draw_statement {drawer} {
  lassign {} ::drawn ::promises
  set sql [$drawer]
  # The other join may have a hidden .join, which a real table cannot.
  if {[llength [lsort -unique [lmap {form name} $::drawn {set name}]]] > 1 && [string match *.join* $sql]} {
    return [draw_statement $drawer]
  }
  lassign {0 0} blind computed texts map called
  foreach {form name} $::drawn {
    lassign [dict get $::calls $name] function arguments
    if {$form ne "!" && $name ni $called} {lappend called $name}
    if {[dict exists $map @$form$name]} continue
    set quoted [spell_arguments $function $arguments $::debug]
    if {$form eq "?"} {
      set position [below [llength $arguments]]
      lappend texts [lindex $arguments $position]
      lset quoted $position ?[llength $texts]
      set blind 1
    }
    foreach value [expr {$form eq "!" ? "" : [values_of $name]}] {lappend quoted [spell_value $value texts]}
    if {$form ne "!" && [lsearch -not -regexp $quoted {^('|fjoin\(|[\d.]+$)}] >= 0} {set computed 1}
    dict set map @$form$name [expr {$form eq "!" ? "the_$name" : "${function}([join $quoted ,])"}]
  }
  set choice {<<([^|]*)\|(.*)>>}
  set plain [string map {@( @( @? the_ @! the_ @ the_} [regsub $choice $sql {\2}]]
  dict create sql [string map [dict merge $map {@( (}] [regsub $choice $sql {\1}]] \
    plain [string map {@( (} $plain] judged [string map {@( +(} $plain] promises $::promises \
    names [lsort -unique [lmap {form name} $::drawn {set name}]] blind $blind computed $computed texts $texts writes [string match *_write $drawer] shared [expr {[llength $called] > 1}] \
    sources [lsort -unique [lmap {form name} $::drawn {
      string cat [lindex [dict get $::calls $name] 0] [expr {$form eq "!" ? "_table" : "_call"}]
    }]]
}

# Each setting is drawn on its own, but the security page's often come together.
proc draw_settings {} {
  set pool [concat $::strict_limits $::strict_flags $::unusual_settings {{pragma case_sensitive_like ON}}]
  concat [lmap setting $pool {expr {[chance 0.15] ? $setting : [continue]}}] \
    [expr {[chance 0.15] ? [concat $::strict_limits $::strict_flags] : ""}] \
    [expr {[chance 0.1] ? $::long_names : ""}]
}

proc draw_debug {} {
  set switches [lmap switch {spill tiny parallel sieve hash} {expr {[chance 0.25] ? $switch : [continue]}}]
  string trim "[expr {[chance 0.25] ? "keep" : ""}] [expr {$switches eq "" ? "" :
    "debug=([join $switches {, }])[expr {"parallel" in $switches ? " threads=3" : ""}]"}]"
}
