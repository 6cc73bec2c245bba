# What the tests of the function form share.
source [file dirname [info script]]/harness.tcl

set tables {
  CREATE TABLE q(id INTEGER, item TEXT, qty INTEGER);
  CREATE TABLE p(id INTEGER, price REAL);
  CREATE TABLE t(id INTEGER, total INTEGER, note TEXT);
  CREATE TABLE first(size INTEGER, word TEXT, trimmed TEXT COLLATE RTRIM);
  CREATE TABLE s(size TEXT, word TEXT COLLATE NOCASE);
  CREATE VIEW renamed AS SELECT word AS alias FROM s;
  CREATE TABLE out(a, b);
  INSERT INTO q VALUES (1, 'nut', 10), (2, 'Bolt', 20), (3, 'cog', 5);
  INSERT INTO p VALUES (2, 0.5), (3, 4.0), (4, 7.5);
  INSERT INTO t VALUES (2, 100, 'two'), (4, 200, 'four');
  INSERT INTO first VALUES (10, 'nut', 'nut ');
  INSERT INTO s VALUES ('10', 'nut'), ('5', 'NUT');
}
# In a query, @name stands for one of these joins. `novel`, `suffixed` and `queried` have columns that
# no table has. `texts` and `plain` have columns of the same names, with other types and collations.
set joins {
  full {q p id full}
  inner {q p id}
  semi {q p id semi}
  anti {q p id anti}
  both {q q id both}
  priced {p t id}
  novel {q p id {select=(cost = price)}}
  suffixed {q q {id < id} {left, suffixes=(_x, _y)}}
  queried {{SELECT id, CAST(qty AS TEXT) AS qty, item COLLATE NOCASE AS label FROM q} p id}
  texts {s p {} cross}
  plain {first p {} cross}
  aliased {renamed p {} cross}
}

proc older_than {version} {
  expr {[package vcompare [db version] $version] < 0}
}

proc start {{file :memory:}} {
  reset_db $file
  execsql $::tables
}

proc as_functions {sql} {
  dict for {name join} $::joins {lappend map @$name "fjoin([join_arguments $join])"}
  string map $map $sql
}

proc as_tables {sql} {
  dict for {name join} $::joins {
    if {[string first @$name $sql] >= 0} {create_join $join temp.the_$name}
  }
  string map {@ the_} $sql
}

# The last statement's columns and their types as they are at prepare, then its rows, or else the
# error. The statements before it end with a semicolon and a space.
proc outcome {sql {texts {}} {db db}} {
  set last [string last "; " $sql]
  try {
    exact_query $db [string range $sql 0 $last]
    set statement [prepare $db [string range $sql $last+1 end]]
    bind_texts $statement $texts
    list [columns_of $statement] [fetch $statement -1]
  } trap SQLITE {message} {
    list error $message
  } finally {
    if {[info exists statement]} {finalize $statement}
  }
}

# Passes if the function form does what the table form does, which is to succeed unless `words` are
# those of an error.
proc do_same_test {sql {words ""}} {
  start
  set expected [outcome [as_tables $sql]]
  start
  if {$words eq "" ? [lindex $expected 0] eq "error" : [string first $words $expected] < 0} {
    return [harness::fail $sql "the table form gives" $expected]
  }
  do_test $sql {outcome [as_functions $sql]} $expected
}

# Passes if the last statement is refused at prepare, with these words.
proc do_refusal_test {sql args} {
  start
  set sql [as_functions $sql]
  set last [string last "; " $sql]
  exact_query db [string range $sql 0 $last]
  do_raise_test $sql {finalize [prepare db [string range $sql $last+1 end]]} {*}$args
}

set cure "CREATE VIRTUAL TABLE temp.j USING fjoin("
set expires [older_than 3.45.1]
