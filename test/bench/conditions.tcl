# Conditions as people type them, which the sections `conditions` and `shapes` both time.

# For each name, a dictionary:
#
#   tables        the arguments of two_tables, in which N stands for the size
#   on            the conditions as typed
#   by_hand       FROM clauses that give the same pairs from conditions that need no rewriting
#   index, plain  SQLite's best indexes, and a FROM clause that is written to use them
set typed_conditions {}

proc typed_condition {name args} {
  dict set ::typed_conditions $name $args
}

# A join of x and y for each of the conditions.
proc joins_on {args} {
  lmap on $args {function_form x y $on}
}

# A FROM clause with the pairs of each of these in turn.
proc pairs_in_turn {froms} {
  return "([join [lmap from $froms {string cat "SELECT v, w FROM $from"}] " UNION ALL "])"
}

# Differences

set lone_times {N {"t INT" "draw(i, 2) % (N * 100)"} N {"ts INT" "shuffle(i, N, 4) * 100"}}
# Each key has a right row in every 50,000 units of time.
set keyed_times {N {"k INT" "draw(i, 1) % 500" "t INT" "draw(i, 2) % (N * 100)"}
  N {"k INT" "draw(i, 3) % 500" "ts INT" "shuffle(i, N, 4) * 100"}}

typed_condition difference tables $lone_times on "abs(t - ts) <= 100" \
  by_hand [joins_on "near(t, ts, 100)" "ts BETWEEN t - 100 AND t + 100"] \
  index "CREATE INDEX best ON y(ts, w)" plain "x CROSS JOIN y ON ts BETWEEN t - 100 AND t + 100"

typed_condition difference-between tables $keyed_times on "k, t - ts BETWEEN 0 AND 50000" \
  by_hand [joins_on "k, near(t, ts, 50000, 0)" "k, ts BETWEEN t - 50000 AND t"] \
  index "CREATE INDEX best ON y(k, ts, w)" \
  plain "x CROSS JOIN y ON x.k = y.k AND ts BETWEEN t - 50000 AND t"

# Over a third of the left rows have no right row that is recent enough. The LIMIT stops SQLite
# from merging the subquery into the outer query, which would search twice.
typed_condition difference-as-of tables $keyed_times on "k, closest(t >= ts), t - ts <= 50000" \
  by_hand [joins_on "k, closest(t >= ts), near(t, ts, 50000)" \
    "k, closest(t >= ts), ts >= t - 50000"] \
  index "CREATE INDEX best ON y(k, ts, w)" \
  plain "(SELECT v, (SELECT w FROM y WHERE y.k = x.k AND ts BETWEEN t - 50000 AND t
    ORDER BY ts DESC LIMIT 1) AS w FROM x LIMIT -1 OFFSET 0) WHERE w NOTNULL"

# The times are whole seconds, and each key has about one right row a day.
typed_condition julianday \
  tables {N {"k INT" "draw(i, 1) % 500"
      "t TEXT" "datetime(1500000000 + draw(i, 2) % (N * 173), 'unixepoch')"}
    N {"k INT" "draw(i, 3) % 500"
      "ts TEXT" "datetime(1500000000 + shuffle(i, N, 4) * 173, 'unixepoch')"}} \
  on "k, t >= ts, julianday(t) - julianday(ts) < 1" \
  by_hand [joins_on "k, near(t, ts, 86399, 0)" "k, t >= ts, ts > datetime(t, '-1 day')"] \
  index "CREATE INDEX best ON y(k, ts, w)" \
  plain "x CROSS JOIN y ON x.k = y.k AND ts <= t AND ts > datetime(t, '-1 day')"

# NULLs

# Each of 500 keys has a series of versions, of which the last has no end.
set version "shuffle(i, N, 4)"
typed_condition open-end \
  tables [list N {"k INT" "draw(i, 1) % 500" "t INT" "draw(i, 2) % (N * 110)"} \
    N [list "k INT" "$version % 500" "lo INT" "$version * 100" \
      "hi INT" "iif($version + 500 < N, ($version + 500) * 100, NULL)"]] \
  on "k, t >= lo AND (t < hi OR hi IS NULL)" \
  by_hand [joins_on "k, t >= lo, t < coalesce(hi, 1 << 62)"] \
  index "CREATE INDEX best ON x(k, t, v)" \
  plain "y CROSS JOIN x ON x.k = y.k AND t >= lo AND t < coalesce(hi, 1 << 62)"

typed_condition null-safe \
  tables [list N [list "a INT" "iif(i % 20, [foreign_key N], NULL)"] \
    N [list "b INT" "iif(i, [unique_key N], NULL)"]] \
  on "a = b OR (a IS NULL AND b IS NULL)" by_hand [joins_on "a IS b"] \
  index "CREATE INDEX best ON y(b, w)" plain "x CROSS JOIN y ON a IS b"

# Alternatives

# Half of the left rows name the same right row by both keys, and the rest name two.
set other_key "iif(i % 2, [foreign_key N], draw(i, 5) % N)"
set arms {"x.a = y.a" "x.b = y.b AND x.a <> y.a"}
typed_condition or \
  tables [list N [list "a INT" [foreign_key N] "b TEXT" "'user' || $other_key"] \
    N [list "a INT" [unique_key N] "b TEXT" "'user' || [unique_key N]"]] \
  on "x.a = y.a OR x.b = y.b" by_hand [list [pairs_in_turn [joins_on {*}$arms]]] \
  index "CREATE INDEX by_a ON y(a, w); CREATE INDEX by_b ON y(b, a, w)" \
  plain [pairs_in_turn [lmap on $arms {string cat "x CROSS JOIN y ON $on"}]]

set arms {"k = a" "k = b AND a <> b"}
typed_condition in \
  tables [list N [list "a INT" [foreign_key N] "b INT" $other_key] \
    N [list "k INT" [unique_key N]]] \
  on "k IN (a, b)" by_hand [list [pairs_in_turn [joins_on {*}$arms]]] \
  index "CREATE INDEX best ON y(k, w)" \
  plain [pairs_in_turn [lmap on $arms {string cat "x CROSS JOIN y ON $on"}]]

set arms {"a = b" "t BETWEEN lo AND hi AND a <> b"}
set lo "draw(i, 3) % (N * 100)"
typed_condition or-range \
  tables [list N [list "a INT" [foreign_key N] "t INT" "draw(i, 1) % (N * 100)"] \
    N [list "b INT" [unique_key N] "lo INT" $lo "hi INT" "$lo + draw(i, 4) % 199"]] \
  on "a = b OR t BETWEEN lo AND hi" by_hand [list [pairs_in_turn [joins_on {*}$arms]]] \
  index "CREATE INDEX by_a ON x(a, v); CREATE INDEX by_t ON x(t, a, v)" \
  plain [pairs_in_turn [lmap on $arms {string cat "y CROSS JOIN x ON $on"}]]

# Tolerances

# One right row reaches every left row.
typed_condition huge-tolerance \
  tables {N {"t INT" "draw(i, 2) % (N * 100)"}
    N {"ts INT" "shuffle(i, N, 4) * 100" "tol INT" "iif(i = N / 2, N * 100, draw(i, 5) % 100)"}} \
  on "near(t, ts, tol)" by_hand [joins_on "t BETWEEN ts - tol AND ts + tol"] \
  index "CREATE INDEX best ON x(t, v)" plain "y CROSS JOIN x ON t BETWEEN ts - tol AND ts + tol"
