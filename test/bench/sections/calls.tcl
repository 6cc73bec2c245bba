section calls "Every kind, option and helper" {
  A row is named for its join, the left table's rows, the host and the statement: `SELECT *` of
  about twelve columns, or `CREATE TABLE AS` of the same. The right table has a hundredth of the
  rows, and at least ten, and the indexes that suit plain SQL. At the largest size each statement
  runs once, and unless EXHAUSTIVE=1 each join goes through `SELECT *` from C and one of the others.
}

proc calls_database {n} {
  set m [expr {max(10, $n / 100)}]
  set t "draw(i, 3) % ($m * 100)"
  set lo "shuffle(i, $m, 4) * 100"
  set x [list "id INT" [foreign_key $m] "t INT" $t "e INT" "$t + draw(i, 5) % 20" \
    "amount REAL" "draw(i, 6) % 100000 / 4.0" "label TEXT" "char(97 + i % 26)" \
    "note TEXT" "'note ' || (draw(i, 7) % 100000)"]
  set y [list "id INT" [unique_key $m] "lo INT" $lo "hi INT" "$lo + 80" \
    "name TEXT" "'customer ' || i" "label TEXT" "char(97 + i % 26)"]
  database calls-$n [two_tables $n $x $m $y] \
    "CREATE UNIQUE INDEX id ON y(id); CREATE UNIQUE INDEX lo ON y(lo);"
}

proc on_id {kind {more ""}} {
  return "SELECT *$more FROM x $kind JOIN y USING (id)"
}

proc on_condition {condition {more ""}} {
  return "SELECT *$more FROM x CROSS JOIN y ON $condition"
}

proc one_left_row_each {which} {
  return "[on_id CROSS] WHERE x.rowid IN (SELECT ${which}(rowid) FROM x GROUP BY id)"
}

set indicator ", (x.rowid IS NOT NULL) + 2 * (y.rowid IS NOT NULL)"
set at_or_before "lo = (SELECT max(lo) FROM y WHERE lo <= t)"
set nearest "lo = min((t + 49) / 100 * 100, (SELECT max(lo) FROM y))"
set two_rows "SELECT w FROM y LIMIT 2"

# The name, fjoin's arguments after the left source, and plain SQL for the same rows and columns.
set calls [subst {
  inner      {y id}               {[on_id CROSS]}
  left       {y id left}          {[on_id LEFT $indicator]}
  right      {y id right}         {[on_id RIGHT $indicator]}
  full       {y id full}          {[on_id FULL $indicator]}
  semi       {y id semi}          {SELECT * FROM x WHERE id IN (SELECT id FROM y)}
  anti       {y id anti}          {SELECT * FROM x WHERE id NOT IN (SELECT id FROM y)}
  right_semi {y id right_semi}    {SELECT * FROM y WHERE id IN (SELECT id FROM x)}
  right_anti {y id right_anti}    {SELECT * FROM y WHERE id NOT IN (SELECT id FROM x)}
  cross      {{$two_rows} {} cross} {SELECT * FROM x, ($two_rows)}
  lookup     {y id lookup}        {[on_id LEFT]}
  exact      {y {closest(t >= lo)} exact} {[on_condition $at_or_before]}
  order      {y id order=right}   {[on_id CROSS] ORDER BY y.rowid, x.rowid}
  mult.x     {y id mult.x=first}  {[on_id CROSS]}
  mult.y     {y id mult.y=last}   {[one_left_row_each max]}
  match.na   {y id match.na}      {[on_id CROSS]}
  indicate   {y id indicate}      {[on_id CROSS ", 3"]}
  select     {y id {select=(v, w, name)}} {SELECT id, v, w, name FROM x CROSS JOIN y USING (id)}
  on.first   {y id on.first}      {[on_id CROSS]}
  both       {y id both}          {[on_condition "x.id = y.id"]}
  prefix.y   {y id prefix.y='y_'} {[on_id CROSS]}
  suffixes   {y id {suffixes=(_x, _y)}} {[on_id CROSS]}
  validate   {y id validate=m:1}  {[on_id CROSS]}
  require    {y {closest(t >= lo)} require=left} {[on_condition $at_or_before]}
  distance   {y {closest(t >= lo)} distance} {[on_condition $at_or_before ", t - lo"]}
  threads    {y id threads=1}     {[on_id CROSS]}
  memory     {y id memory=64MB}   {[on_id CROSS]}
  between    {y {t BETWEEN lo AND hi}} {[on_condition "lo BETWEEN t - 80 AND t"]}
  overlaps   {y {overlaps(t, e, lo, hi)}} {[on_condition "lo BETWEEN t - 80 AND e"]}
  within     {y {within(t, e, lo, hi)}} {[on_condition "lo BETWEEN e - 80 AND t"]}
  near       {y {near(t, lo, 30)}} {[on_condition "lo BETWEEN t - 30 AND t + 30"]}
  closest    {y {closest(t >= lo)}} {[on_condition $at_or_before]}
  nearest    {y {nearest(t, lo)}} {[on_condition $nearest]}
  expression {y {x.id + 1 = y.id}} {[on_condition "x.id + 1 = y.id"]}
  theta      {y {id, (v + w) % 3 = 0}} {[on_id CROSS] WHERE (v + w) % 3 = 0}
  function   {y {id, instr(name, x.label)}} {[on_id CROSS] WHERE instr(name, x.label)}
}]

proc call_statements {statement from} {
  if {$statement eq "select"} {return [list "SELECT * FROM $from"]}
  list "CREATE TEMP TABLE r AS SELECT * FROM $from" "SELECT count(*) FROM r" "DROP TABLE r"
}

proc measure_call {arguments plain n host statement} {
  set db [calls_database $n]
  set baseline [measure SQLite host_$host $db $::roomy [call_statements $statement ($plain)] $n]
  foreach {form setup from small_goal} [list table [table_form x {*}$arguments] j 10 \
    function "" [function_form x {*}$arguments] 30] {
    set found [measure "fjoin $form" host_$host $db "$::roomy $setup" \
      [call_statements $statement $from] $n]
    ratio "$form form, of SQLite" [seconds $found] [seconds $baseline] \
      <= [expr {$n == 10 ? $small_goal : 1.25}]
  }
}

proc hosts_and_statements {size turn} {
  set others {{c create} {shell select} {shell create} {python select} {python create}}
  if {$size eq "10M" && !$::setting(EXHAUSTIVE)} {
    set others [list [lindex $others [expr {$turn % [llength $others]}]]]
  }
  concat c select {*}$others
}

set usual_runs $setting(RUNS)
foreach {size n runs} [list 10 10 $usual_runs 10K 10000 $usual_runs 10M [scaled 1e7] 1] {
  set setting(RUNS) $runs
  set turn -1
  foreach {name arguments plain} $calls {
    foreach {host statement} [hosts_and_statements $size [incr turn]] {
      row $name/$size/$host/$statement {measure_call $arguments $plain $n $host $statement}
    }
  }
}
set setting(RUNS) $usual_runs
