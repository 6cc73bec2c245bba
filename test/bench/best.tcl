# Joins that keep the best partners, which the sections `best` and `shapes` both time.

# For each name, which is also that of a shape in engine.c, a dictionary:
#
#   tables        the arguments of two_tables, in which N stands for the size
#   on            fjoin's conditions
#   columns       those read, for each table
#   index, plain  SQLite's best indexes, and a FROM clause that is written to use them
set best_joins {}

dict set best_joins last-3 {
  tables {N {"k INT" "draw(i, 1) % 500" "t INT" "draw(i, 2) % (N * 100)"}
    N {"k INT" "draw(i, 3) % 500" "ts INT" "shuffle(i, N, 4) * 100"}}
  on "k, closest(t >= ts, 3)"
  columns {x {k t v} y {k ts w}}
  index "CREATE INDEX best ON y(k, ts, w)"
  plain "x CROSS JOIN y ON y.k = x.k AND ts <= t AND ts >= coalesce(
    (SELECT ts FROM y WHERE y.k = x.k AND ts <= t ORDER BY ts DESC LIMIT 1 OFFSET 2), 0)"
}

# A B-tree finds overlaps sooner than an R*Tree does, given the length of the longest interval.
set overlapping "lo BETWEEN s - (SELECT max(hi - lo) FROM y) AND e AND hi >= s"

# Nearly half of the left intervals meet a right one, and some meet several. In SQL a gap and a
# rowid share one integer, so that the least is the nearest row and then the earliest.
dict set best_joins nearest-interval [list \
  tables {N {"s INT" "draw(i, 1) % (N * 100)" "e INT" "draw(i, 1) % (N * 100) + draw(i, 2) % 200"}
    "N / 10" {"lo INT" "draw(i, 3) % (N * 100)"
      "hi INT" "draw(i, 3) % (N * 100) + draw(i, 4) % 1000"}} \
  on "nearest(span(s, e), span(lo, hi))" \
  columns {x {s e v} y {lo hi w}} \
  index "CREATE INDEX by_start ON y(lo); CREATE INDEX by_end ON y(hi DESC);
    CREATE INDEX by_both ON y(lo, hi)" \
  plain "x CROSS JOIN y ON y.rowid = coalesce(
    (SELECT min(+rowid) FROM y WHERE $overlapping), 0xffffffff & min(
    coalesce((SELECT (s - hi << 32) + rowid FROM y WHERE hi < s ORDER BY hi DESC, rowid), 1 << 62),
    coalesce((SELECT (lo - e << 32) + rowid FROM y WHERE lo > e ORDER BY lo, rowid), 1 << 62)))"]

# Each left interval overlaps about six right ones. Beside max(), w is that of the greatest row.
dict set best_joins largest-overlap [list \
  tables {N {"s INT" "draw(i, 1) % (N * 100)" "e INT" "draw(i, 1) % (N * 100) + draw(i, 3) % 600"}
    N {"lo INT" "draw(i, 2) % (N * 100)" "hi INT" "draw(i, 2) % (N * 100) + draw(i, 4) % 600"}} \
  on "overlaps(s, e, lo, hi), largest(min(e, hi) - max(s, lo))" \
  columns {x {s e v} y {lo hi w}} \
  index "CREATE INDEX best ON y(lo, hi, w)" \
  plain "(SELECT v, w, max((min(e, hi) - max(s, lo) << 32) - y.rowid)
    FROM x CROSS JOIN y ON $overlapping GROUP BY x.rowid)"]

# The metres between two places in plain SQL.
proc great_circle {lat1 lon1 lat2 lon2} {
  return "12742017.6 * asin(sqrt(pow(sin(radians($lat1 - $lat2) / 2), 2)
    + cos(radians($lat1)) * cos(radians($lat2)) * pow(sin(radians($lon1 - $lon2) / 2), 2)))"
}
