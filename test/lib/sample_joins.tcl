# Two small tables and one join for each path through the engine, for the tests that repeat a join
# under many circumstances.

proc sample_tables {rows} {
  string map [list @ $rows] {
    CREATE TABLE l(id INTEGER, name TEXT COLLATE NOCASE, t REAL, day TEXT, mixed);
    CREATE TABLE r(id INTEGER, name TEXT, lo REAL, hi REAL, day TEXT, mixed, serial INTEGER);
    WITH n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < @)
    INSERT INTO l
    SELECT nullif(i * 7 % @, 2), 'Name number ' || (i % 5), i * 5 % @ / 2.0,
      datetime('2031-01-01', (i * 3 % @) || ' hours'),
      CASE i % 4 WHEN 0 THEN i WHEN 1 THEN i + 0.5 WHEN 2 THEN '' || i ELSE CAST(i AS BLOB) END
    FROM n;
    INSERT INTO r
    SELECT id / 2 * 3, lower(name), t - 1, t + rowid % 3, datetime(day, '20 minutes'), mixed, rowid
    FROM l WHERE rowid % 6 ORDER BY t;
    CREATE VIEW v AS SELECT id, lo, serial FROM r ORDER BY lo DESC, serial;
  }
}

set sample_joins {
  inner       {l r id {}}
  text        {l r {name, id} left}
  mixed       {l r mixed {full, order=right}}
  nulls       {l r {x.id IS y.id} {right, mult.x=first, mult.y=last}}
  semi        {l v id semi}
  anti        {{SELECT id, name FROM l WHERE t > 1} r id right_anti}
  cross       {{VALUES (1), (2)} r {} {cross, select=(column1, n = name)}}
  lookup      {l r {x.id = serial} lookup}
  validated   {r l {serial = y.rowid} {validate=1:1, require=left}}
  inequality  {l r {x.day > y.day, x.id * 1000003 = y.id * 1000003} {left, match.na}}
  range       {l r {t BETWEEN lo AND hi} full}
  overlap     {l r {overlaps(t, t + 1, lo, hi), x.id < y.id} {mult.y=first}}
  near        {l r {near(x.day, y.day, '1 hour'), hi > 2} distance}
  closest     {l r {name, closest(t >= lo)} {left, distance}}
  nearest     {l r {nearest(x.day, y.day)} {right, order=right}}
  times       {l r {closest(x.day >= CASE WHEN serial % 4 THEN y.day ELSE '9999-12-31' END), near(x.day, serial * 1e8 || '', '9d', lo * 1e9)} {left, epoch=s}}
  collated    {l r {x.day < CASE WHEN serial % 3 THEN y.day ELSE 'NA' END COLLATE ISO8601} semi}
  theta       {l r {abs(t - lo) < 0.6} left}
  sql_theta   {l r {lower(x.name) = y.name, instr(x.day, y.serial)} anti}
  score       {l r {name, largest(y.day || x.id, 2)} {rank, distance}}
  place       {l r {nearest(geo(t % 90, x.id * 20), geo(lo % 90, y.id * 20), 2)} {left, rank}}
  alternative {l r {x.id IN (y.id, serial)} left}
  nested      {{SELECT id, t FROM pairs} v id {}}
}

# The join named `nested` reads this one.
set sample_pairs {CREATE VIRTUAL TABLE pairs USING fjoin(l, r, id)}

proc with_options {join options} {
  lreplace $join 3 3 "[lindex $join 3] $options"
}
