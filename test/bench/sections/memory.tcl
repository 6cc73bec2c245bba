section memory "Memory" {
  Peak resident memory above that of the idle process, with SQLite's default page cache.
}

row left-order {
  set join [describe_join shape equal]
  lassign [list [scaled 1e7] [scaled 1e5]] n m
  set db [shape_database equal $n $m]
  figure rows "$n × $m"
  expect_join $db $join
  target growth [field [measure fjoin fjoin $db [fjoin_query $join] -setup "" -runs 0] growth] \
    " MB" <= 32
}
