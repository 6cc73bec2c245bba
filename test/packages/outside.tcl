# What the tests of packages share: a folder outside the checkout, and one join to run everywhere.
source [file dirname [info script]]/../lib/harness.tcl

if {$builddir ne "$root/build/release" || [file tail [info nameofexecutable]] ne "testfixture"} {
  skip_test packages "they are built and tested once, with the default options"
  finish_test
}

set version [execsql {SELECT fjoin_version()}]
set outside [file normalize [exec mktemp -d]]
cd $outside

execsql {ATTACH 'shop.db' AS shop}
execsql {
  CREATE TABLE shop.q(id, quantity); INSERT INTO shop.q VALUES (1, 10), (2, 20);
  CREATE TABLE shop.p(id, price); INSERT INTO shop.p VALUES (2, 5), (3, 7);
}
set full_join "SELECT * FROM fjoin('q', 'p', 'id', 'full')"
set full_rows "1|1|10|\n3|2|20|5\n2|3||7"
set fst_count "SELECT count(*) > 0 FROM fst_tables('$testdir/data/fst/samples')"

proc make {args} {
  exec make -s -C $::root {*}$args 2>@1
}

# What the shell prints for a query on shop.db with this library loaded.
proc query_with {library sql} {
  exec sqlite3 -init /dev/null -batch shop.db ".load $library" $sql 2>@1
}

proc files_in {folder} {
  lsort [exec find $folder -not -type d -printf {%P\n}]
}

proc exported_symbols {file args} {
  exec nm --extern-only --defined-only --format=just-symbols {*}$args $file
}

# Checks a library that is meant to work on a machine with nothing installed.
proc do_bundled_test {name library} {
  do_test "$name exports" {exported_symbols $library --dynamic} sqlite3_fjoin_init
  do_test "$name needs" {exec readelf --dynamic $library} {~/lz4|zstd|xxhash|sqlite/}
  do_test "$name has no assertions" {has_assertions $library} 0
  do_test "$name joins" {query_with $library $::full_join} $::full_rows
  do_test "$name reads fst" {query_with $library $::fst_count} 1
}

# The URL of a repository that holds the working tree as it is now.
proc git_url {} {
  set git [list git --git-dir=$::outside/fjoin.git --work-tree=$::root]
  exec git init --quiet --bare $::outside/fjoin.git
  exec {*}$git add --all
  exec {*}$git -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet -m snapshot
  # Whoever clones it compiles from nothing, and need not optimise.
  set ::env(CFLAGS) -O0
  return git+file://$::outside/fjoin.git
}

proc finish_outside {} {
  close_all
  cd $::root
  file delete -force $::outside
  finish_test
}
