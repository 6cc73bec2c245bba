section shapes "Shapes that must not collapse" {
  Each join runs at two sizes, the larger with a million rows. Ten times the input may cost about
  ten times the time and memory; the targets leave room for the processor's caches. Memory is the
  peak above the idle process, with SQLite's default page cache.
}

# `tables` is the arguments of two_tables, in which N stands for the size. `index` helps SQLite to
# answer `plain`, the query that checks fjoin's.
proc shape {name tables query index plain} {
  row $name {
    foreach size {1× 10×} n [list [scaled 1e5] [expr {10 * [scaled 1e5]}]] {
      set db [sized_database $tables $n]
      expect $db $plain $index
      set found($size) [measure "fjoin $size" fjoin $db $query -setup ""]
      figure "memory $size" [megabytes [field $found($size) growth]]
      check_answers
    }
    ratio time [seconds $found(10×)] [seconds $found(1×)] <= 15
    ratio memory [field $found(10×) growth] [field $found(1×) growth] <= 12
  }
}

proc filled_in {mapping columns} {
  lmap text $columns {string map $mapping $text}
}

# In the columns, ID is a number that is unique in its table and mostly present in the other.
proc equality_shape {name x {y ""} {x_rows N}} {
  if {$y eq ""} {set y $x}
  set keys [join [lmap definition [dict keys $x] {lindex $definition 0}] ", "]
  shape $name [list $x_rows [filled_in {ID "shuffle(i, N, 3)"} $x] \
    N [filled_in [list ID [unique_key N]] $y]] [totals [function_form x y $keys]] \
    "CREATE INDEX best ON y($keys, w)" [totals "x CROSS JOIN y USING ($keys)"]
}

equality_shape hot-key {"k INT" "CASE WHEN i % 2 THEN -1 WHEN i < 4 THEN -2 ELSE ID END"} \
  {"k INT" "CASE WHEN i % 2 THEN -2 WHEN i = 0 THEN -1 ELSE ID END"}
equality_shape sparse-keys {"k INT" "draw(ID, 7)"}
equality_shape real-keys {"k REAL" "ID * 0.37"}
equality_shape long-text-keys {"k TEXT" "printf('%0100d', ID)"}
equality_shape nocase-keys {"k TEXT COLLATE NOCASE" "'Key ' || ID"} \
  {"k TEXT COLLATE NOCASE" "'KEY ' || ID"}
equality_shape three-keys \
  {"a INT" "ID % 100" "b TEXT" "'b' || (ID / 100 % 100)" "c INT" "ID / 10000"}
equality_shape colliding-low-bits {"k INT" "ID << 38"}
equality_shape colliding-columns {"a INT" "ID * 4099" "b INT" "ID * 4099"}
equality_shape sorted-keys {"k INT" "i * 1001"}
equality_shape reversed-keys {"k INT" "i * 1001"} {"k INT" "(N - i) * 1001"}
equality_shape small-left {"k INT" ID} {"k INT" ID} "N / 100"

# POINT, LOW and HIGH are numbers that give about one pair for each row.
proc range_shape {name x y {equal ""}} {
  set lo "draw(i, 2) % (N * 100)"
  set numbers [list POINT "draw(i, 1) % (N * 100)" LOW $lo HIGH "$lo + draw(i, 3) % 199"]
  set on [join [list {*}[lmap key $equal {string cat "x.$key = y.$key"}] "t BETWEEN lo AND hi"] \
    " AND "]
  shape $name [list N [filled_in $numbers $x] N [filled_in $numbers $y]] \
    [totals [function_form x y $on]] \
    "CREATE INDEX best ON x([join [list {*}$equal t v] ,])" [totals "y CROSS JOIN x ON $on"]
}

range_shape few-huge-intervals {"t INT" POINT} \
  {"lo INT" "iif(i < 3, i, LOW)" "hi INT" "iif(i < 3, N * 100, HIGH)"}
range_shape nested-intervals {"t INT" "(N - 1 - draw(i, 1) % 3) * (i % 2 * 2 - 1)"} \
  {"lo INT" "-shuffle(i, N, 1)" "hi INT" "shuffle(i, N, 1)"}
range_shape iso-text-bounds {"t TEXT" "datetime(POINT, 'unixepoch')"} \
  {"lo TEXT" "datetime(LOW, 'unixepoch')" "hi TEXT" "datetime(HIGH, 'unixepoch')"}
range_shape blob-bounds {"t BLOB" "CAST(printf('%016x', POINT) AS BLOB)"} \
  {"lo BLOB" "CAST(printf('%016x', LOW) AS BLOB)" "hi BLOB" "CAST(printf('%016x', HIGH) AS BLOB)"}
range_shape unselective-equality {"k INT" "i % 2" "t INT" POINT} \
  {"k INT" "i % 2" "lo INT" LOW "hi INT" HIGH} k

proc asof_shape {name tables} {
  set join [describe_join shape asof kind left]
  shape $name $tables [fjoin_query $join] [dict get $join index] [totals [dict get $join plain]]
}

asof_shape sorted-as-of {N {"k INT" 0 "t INT" "i * 7"} N {"k INT" 0 "ts INT" "i * 5"}}
asof_shape reversed-as-of {N {"k INT" 0 "t INT" "(N - i) * 7"} N {"k INT" 0 "ts INT" "(N - i) * 5"}}

# At the larger size every one of 10^11 pairs has equal keys, and 93% have t > ts.
set dense {N {"k INT" 0 "t INT" "draw(i, 1) % (N * 10)"}
  "N / 10" {"k INT" 0 "ts INT" "shuffle(i, N / 10, 1) * 10 + N / 5"}}

asof_shape dense/as-of $dense
foreach {kind comparison} {semi > anti <=} {
  shape dense/$kind $dense [totals [function_form x y "k, t > ts" $kind] v] "" \
    [totals "x WHERE t $comparison (SELECT min(ts) FROM y)" v]
}
shape dense/semi-two-inequalities $dense [totals [function_form x y "t > ts, v < w" semi] v] \
  "CREATE TABLE most(ts INTEGER PRIMARY KEY, w);
    INSERT INTO most SELECT ts, max(w) OVER (ORDER BY ts) FROM y" \
  [totals "x WHERE v < (SELECT w FROM most WHERE ts < t ORDER BY ts DESC LIMIT 1)" v]
shape dense/mult-equality $dense [totals [function_form x y k mult.x=last]] "" \
  [totals "x, (SELECT w FROM y ORDER BY rowid DESC LIMIT 1)"]
# Only a row whose ts is below all earlier ones can be a first match.
shape dense/mult-inequality $dense [totals [function_form x y "t > ts" mult.x=first]] \
  "CREATE TABLE record(ts INTEGER PRIMARY KEY, w); INSERT INTO record SELECT ts, w
    FROM (SELECT ts, w, min(ts) OVER (ORDER BY rowid) AS least FROM y) WHERE ts = least" \
  [totals "(SELECT v, (SELECT w FROM record WHERE ts < t ORDER BY ts DESC LIMIT 1) AS w FROM x)
    WHERE w IS NOT NULL"]

proc summary_pairs {on} {
  return "SELECT value FROM fjoin_summary([arguments x y $on]) WHERE item = 'pairs'"
}

set all_pairs "SELECT (SELECT count(*) FROM x) * (SELECT count(*) FROM y)"
shape dense/summary-equality $dense [summary_pairs k] "" $all_pairs
shape dense/summary-inequality $dense [summary_pairs "t > ts"] \
  "CREATE TABLE ranks(ts INTEGER PRIMARY KEY, rank);
    INSERT INTO ranks SELECT ts, row_number() OVER (ORDER BY ts) FROM y" \
  "SELECT sum((SELECT rank FROM ranks WHERE ts < t ORDER BY ts DESC LIMIT 1)) FROM x"

# The totals of the columns n and a of a join with these options.
proc aggregate_shape {name tables on options index plain} {
  shape $name $tables [totals [function_form x y $on $options] {n a}] $index [totals $plain {n a}]
}

set count_and_sum "aggregate=(n = count(*), a = sum(w))"
set running [running_count running y ts {total sum(sum(w)) most max(max(w))}]
set y_totals "(SELECT count(*) AS n, sum(w) AS a FROM y)"

aggregate_shape window/equality $dense k $count_and_sum "" "x, $y_totals"
aggregate_shape window/inequality $dense "t > ts" "left, aggregate=(n = count(*), a = max(w))" \
  $running "(SELECT [so_far running n < t] AS n, [so_far running most < t] AS a FROM x)"
# The window widens with the input, so the pairs grow a hundredfold.
aggregate_shape window/band $dense "k, ts BETWEEN t / 2 AND t" "left, $count_and_sum" $running \
  "(SELECT [so_far running n <= t] - [so_far running n < t/2] AS n,
    [so_far running total <= t] - [so_far running total < t/2] AS a FROM x)"
shape window/overlaps {N {"s INT" "draw(i, 1) % N" "e INT" "draw(i, 1) % N + draw(i, 2) % N"}
    N {"lo INT" "draw(i, 3) % N" "hi INT" "draw(i, 3) % N + draw(i, 4) % N"}} \
  [totals [function_form x y "overlaps(s, e, lo, hi)" "left, aggregate=(n = count(*))"] n] \
  $overlaps_index [totals "(SELECT $overlaps_count AS n FROM x)" n]

set one_to_one [list N {"k INT" "shuffle(i, N, 3)"} N [list "k INT" [unique_key N]]]
foreach {name key} {few-groups v many-groups x.k text-keys "printf('group %d', x.k / 10)"} {
  aggregate_shape group/$name $one_to_one k "group=($key), $count_and_sum" \
    "CREATE INDEX best ON y(k, w)" \
    "(SELECT count(*) AS n, sum(w) AS a FROM x CROSS JOIN y USING (k) GROUP BY $key)"
}
aggregate_shape group/dense $dense k "group=(v), $count_and_sum" "" \
  "(SELECT sum(n) AS n, sum(a) AS a FROM x, $y_totals GROUP BY v)"

# The best partners

proc join_shape {name join} {
  dict with join {}
  shape $name $tables [totals [function_form x y $on]] $index [totals $plain]
}

dict for {name join} $best_joins {join_shape best/$name $join}

# The right times are ten apart, so the nearest three are the nearest one and its neighbours.
join_shape best/dense-nearest-3 [list tables $dense on "k, nearest(t, ts, 3)" \
  index "CREATE INDEX best ON y(ts, w)" \
  plain "(SELECT v, max(low + 10, min(high - 10, low + (t - low + 4) / 10 * 10)) AS middle
    FROM (SELECT min(ts) AS low, max(ts) AS high FROM y) CROSS JOIN x)
    CROSS JOIN y ON ts BETWEEN middle - 10 AND middle + 10"]
join_shape best/dense-smallest-3 [list tables $dense on "k, smallest(w, 3)" index "" \
  plain "(SELECT w FROM y ORDER BY w, rowid LIMIT 3) CROSS JOIN x"]
join_shape best/dense-largest [list tables $dense on "t > ts, largest(w)" index $running \
  plain "(SELECT v, [so_far running most < t] AS w FROM x WHERE t > (SELECT min(ts) FROM y))"]
# Every right interval holds the middle of the range, so a left row ties with half of them.
join_shape best/nested-intervals [list \
  tables {N {"t INT" "draw(i, 1) % (N / 4) - N / 8"}
    "N / 10" {"lo INT" "-shuffle(i, N / 10, 1)" "hi INT" "shuffle(i, N / 10, 1)"}} \
  on "nearest(t, span(lo, hi))" \
  index "CREATE TABLE earliest(hi INTEGER PRIMARY KEY, id);
    INSERT INTO earliest SELECT hi, min(rowid) OVER (ORDER BY hi DESC) FROM y" \
  plain "x CROSS JOIN earliest ON earliest.hi = min(abs(t), (SELECT max(hi) FROM earliest))
    CROSS JOIN y ON y.rowid = id"]

# SQLite cannot search for places, so the right ones are the nodes of a grid, and each left one is
# made within 0.3 of a step from the node that it records. `place` gives two coordinates from the
# steps ACROSS and UP, and `left_place` does so for the left rows if they differ.
proc grid_shape {name on columns rows place {left_place ""}} {
  if {$left_place eq ""} {set left_place $place}
  set nodes "(($columns) * ($rows))"
  set x_node "(draw(i, 1) % $nodes)"
  set y_node "(shuffle(i, max(N / 10, $nodes), 2) % $nodes)"
  lassign [filled_in [list ACROSS "($x_node % ($columns) + 0.6 * [fraction 3] - 0.3)" \
    UP "($x_node / ($columns) + 0.6 * [fraction 4] - 0.3)"] $left_place] a b
  lassign [filled_in [list ACROSS "($y_node % ($columns))" UP "($y_node / ($columns))"] $place] c d
  # Of the rows that share a node, `near` keeps all and `nearest` the first.
  set partners "SELECT node, w FROM y"
  if {[string match nearest* $on]} {set partners "SELECT node, w, min(rowid) FROM y GROUP BY node"}
  join_shape best/$name [list on $on \
    tables [list N [list "a REAL" $a "b REAL" $b "node INT" $x_node] \
      "max(N / 10, $nodes)" [list "c REAL" $c "d REAL" $d "node INT" $y_node]] \
    index "CREATE TABLE nodes AS $partners; CREATE INDEX best ON nodes(node, w)" \
    plain "x CROSS JOIN nodes USING (node)"]
}

set side "CAST(sqrt(N / 10) AS INT)"
set points "point(a, b), point(c, d)"
set places "geo(a, b), geo(c, d)"
grid_shape points nearest($points) $side $side {ACROSS UP}
grid_shape clustered-points nearest($points) $side $side \
  {"ACROSS + 1e6 * floor((ACROSS + 0.5) / 30)" "UP + 1e6 * floor((UP + 0.5) / 30)"}
grid_shape duplicate-points nearest($points) 3 3 {ACROSS UP}
# The right places are on a line, and the left ones as far from it as it is long.
grid_shape far-points nearest($points) "N / 10" 1 {ACROSS 0} {ACROSS "UP * N / 3"}
grid_shape globe nearest($places) $side $side \
  [list "160.0 * (UP + 0.5) / $side - 80" "360.0 * ACROSS / $side - 180"]
grid_shape near-points "near($points, 0.45)" $side $side {ACROSS UP}
# The nodes are 1.1 km apart, on both sides of the date line.
grid_shape near-places "near($places, '500 m')" $side $side {"UP / 100.0" "179.9 + ACROSS / 100.0"}

# Conditions as people type them

dict for {name join} $typed_conditions {join_shape conditions/$name $join}
