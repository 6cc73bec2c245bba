section aggregates "Aggregates inside the join" {
  The method and the tables for `group=` are those of the whole queries. A window join has 300,000
  left rows and two million right ones, unsorted, under 20 keys. Its window holds about 100
  partners, or 10,000 if wide, or 10 where every pair must be visited. SQLite has `GROUP BY`, or an
  index and a correlated subquery, or running totals for the wide window and the overlaps. Each peer
  has the fastest of the ways in queries.py and queries.R, running totals included, and need not
  order its result. "Outside" is the same aggregate in a `GROUP BY` round the join. Memory is
  measured with SQLite's default page cache.
}

# Grouped totals

# `sources` is the first three arguments of the call, and `join` describes it for race_query.
proc race_grouped {keys sources join} {
  set totals "count(*) AS n, sum(amount) AS total"
  lassign $sources left right on
  race_query [sales_database] {*}$join goal {>= 6} peers_goal {>= 2} kept_goal {>= 2} \
    undelivered [expr {$keys eq "name"}] \
    ordered [expr {[llength [split $keys ,]] + 2}] \
    ours "SELECT * FROM fjoin($left, [arguments $right $on "group=($keys), aggregate=($totals)"])" \
    plain "SELECT $keys, $totals FROM [dict get $join plain] GROUP BY $keys"
}

foreach {name column sources} {
  25          country {'sales' customers cust}
  100K        name    {'sales' customers cust}
  large-right country {'customers' sales cust}
} {
  row group-$name {
    race_grouped $column $sources \
      [list {*}$two_tables columns [list sales {cust amount} customers [list cust $column]]]
  }
}

row group-star {
  race_grouped "country, category, region" \
    [list [nested_form sales {customers cust} {products prod}] stores store] $four_tables
}

# Window joins

# Each key has a right row in every 2,000 units of time. queries.py and queries.R repeat the widths.
lassign {20000 200000 20000000} narrow usual wide

proc window_database {} {
  lassign [list [scaled 3e5] [scaled 2e6]] n m
  database window \
    [table x $n [list "k INT" "draw(i, 1) % 20" "t INT" "shuffle(i, $n, 2) * ($m * 100 / $n)" \
      "v REAL" "draw(i, 3) % 1000000 / 100.0"]] \
    [table y $m [list "k INT" "draw(i, 4) % 20" "ts INT" "shuffle(i, $m, 5) * 100" \
      "w REAL" "draw(i, 6) % 1000000 / 100.0"]]
}

proc in_window {width} {
  return "x.k = y.k AND ts BETWEEN t - $width AND t"
}

proc window_query {width items {options left}} {
  set join [function_form x y [in_window $width] "$options, aggregate=([join $items ,])"]
  return "SELECT t, \"[join $items {", "}]\" FROM $join"
}

set window_index "CREATE INDEX best ON y(k, ts, w)"
set window_mean "SELECT t, (SELECT avg(w) FROM y WHERE [in_window $usual]) FROM x"

# SQLite's loop is that of a correlated subquery, which could give only one of the items.
proc plain_window {width items kind} {
  return "SELECT t, [join $items ,] FROM x $kind JOIN y ON [in_window $width] GROUP BY x.rowid"
}

proc race_window {width items options args} {
  race_query [window_database] ours [window_query $width $items $options] standard "" \
    index $::window_index ordered [expr {[llength $items] + 1}] \
    columns {x {k t} y {k ts w}} {*}$args
}

row window-mean {
  race_window $usual avg(w) left plain $window_mean goal {>= 12} peers_goal {>= 2} \
    kept_goal {>= 2}
}

# A place orders the rows by key and then by time. The totals are in hundredths, to be exact.
row window-mean-wide {
  lassign [list "(k << 40) + t" "(k << 40) + t - $wide"] end start
  set seconds [race_window $wide avg(w) left peers_goal {>= 2} \
    index [running_count running y "(k << 40) + ts" {total "sum(sum(round(w * 100)))"}] \
    plain "SELECT t, ([so_far running total <= $end] - [so_far running total < $start]) / 100.0
      / ([so_far running n <= $end] - [so_far running n < $start]) FROM x"]
  check_answers
  expect [window_database] $window_mean $window_index
  ratio "of the usual width" $seconds \
    [seconds [measure "fjoin, usual width" fjoin [window_database] [window_query $usual avg(w)]]] \
    <= 1.5
}

row window-min-max {
  race_window $usual {min(w) max(w)} left plain [plain_window $usual {min(w) max(w)} LEFT]
}

row window-both-sides {
  set items [list "avg(abs(w - v))"]
  race_window $narrow $items inner plain [plain_window $narrow $items CROSS] \
    columns {x {k t v} y {k ts w}}
}

# Each of 300,000 intervals overlaps about 100 of as many others.
row count-overlaps {
  set n [scaled 3e5]
  lassign [list "draw(i, 1) % ($n * 100)" "draw(i, 2) % ($n * 100)"] s lo
  set db [database intervals [table x $n [list "s INT" $s "e INT" "$s + draw(i, 3) % 10000"]] \
    [table y $n [list "lo INT" $lo "hi INT" "$lo + draw(i, 4) % 10000"]]]
  race_query $db ordered 2 standard "" columns {x {s e} y {lo hi}} \
    ours "SELECT s, n
      FROM [function_form x y "overlaps(s, e, lo, hi)" "left, aggregate=(n = count(*))"]" \
    index $overlaps_index plain "SELECT s, $overlaps_count FROM x"
}

# Aggregates that SQLite computes

# The target is to be no slower, give or take the noise between two runs of the same plan.
proc race_outside {db inside outside} {
  ratio "of the time outside" [seconds [measure fjoin fjoin $db $inside -ordered 2]] \
    [seconds [measure "fjoin, outside" fjoin $db $outside -ordered 2]] <= 1.05
}

foreach {name item} {json json_group_array(ts) distinct "count(DISTINCT w)"} {
  row window-$name {
    expect [window_database] [plain_window $narrow [list $item] CROSS] $window_index
    race_outside [window_database] [window_query $narrow [list $item] inner] \
      "SELECT t, $item FROM [function_form x y [in_window $narrow]] GROUP BY \".left_rowid\""
  }
}

foreach {name key item} {json name json_group_array(qty) distinct country "count(DISTINCT store)"} {
  row group-$name {
    set query "SELECT $key, $item FROM @ GROUP BY $key"
    expect [sales_database] [with_from $query [dict get $two_tables plain]]
    race_outside [sales_database] \
      "SELECT * FROM [function_form sales customers cust "group=($key), aggregate=($item)"]" \
      [with_from $query [dict get $two_tables ours]]
  }
}

# Memory

# Ten million rows against 100,000, in 1,000 groups.
foreach {side sources} {left {x y} right {y x}} {
  row group-memory-large-$side {
    set db [shape_database equal [scaled 1e7] [scaled 1e5]]
    expect $db "SELECT w, count(*), sum(v) FROM x CROSS JOIN y USING (k) GROUP BY w" \
      "CREATE INDEX best ON y(k, w)"
    set join [function_form {*}$sources k "group=(w), aggregate=(count(*), sum(v))"]
    target growth [field [measure fjoin fjoin $db "SELECT * FROM $join" -setup "" -runs 0] growth] \
      " MB" <= 32
  }
}

row window-spilled {
  expect [window_database] $window_mean $window_index
  race_spilled [window_database] 16MB 32 {apply {options {
    window_query $::usual avg(w) "left $options"
  }}}
}

# There are nearly a million groups.
row group-spilled {
  expect [sales_database] \
    "SELECT name, qty, sum(amount) FROM [dict get $two_tables plain] GROUP BY name, qty"
  race_spilled [sales_database] 16MB 32 {apply {options {
    string cat "SELECT * FROM " \
      [function_form sales customers cust "group=(name, qty), aggregate=(sum(amount)) $options"]
  }}}
}
