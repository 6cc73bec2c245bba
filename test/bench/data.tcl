# Generated databases, each kept under a name that changes with the SQL that makes it.

proc write_file {path text {mode w}} {
  set file [open $path $mode]
  fconfigure $file -encoding utf-8
  puts -nonewline $file $text
  close $file
}

proc scaled {rows} {
  expr {max(10, round($rows * $::setting(SCALE)))}
}

proc quote {text} {
  return '[string map {' ''} $text]'
}

proc cache_path {name recipe extension} {
  format %s/data/%s-%08x.%s $::setting(OUT) $name [zlib crc32 $recipe] $extension
}

# SQL that makes a table. `columns` pairs each definition with an expression over the rows of
# `from`, which may use the functions of random.c. `options` may be WITHOUT ROWID.
proc table_from {name columns from {options ""}} {
  return "CREATE TABLE ${name}([join [dict keys $columns] {, }]) $options;
    INSERT INTO $name SELECT [join [dict values $columns] {, }] FROM $from;"
}

# The same with expressions of the row number i, which counts from 0.
proc table {name rows columns {options ""}} {
  table_from $name $columns "(WITH RECURSIVE series(i) AS
    (SELECT 0 UNION ALL SELECT i + 1 FROM series LIMIT $rows) SELECT i FROM series)" $options
}

# Tables x and y, which gain the columns v and w that queries add up.
proc two_tables {x_rows x_columns y_rows y_columns {y_options ""}} {
  concat [table x $x_rows [dict merge $x_columns {"v INT" "draw(i, 101) % 1000"}]] \
    [table y $y_rows [dict merge $y_columns {"w INT" "draw(i, 102) % 1000"}] $y_options]
}

# Expressions for keys: each of `keys` once, and random ones of which 90% are among those.
proc unique_key {keys} {
  return "(shuffle(i, $keys, 1) + $keys / 10)"
}

proc foreign_key {keys} {
  return "(draw(i, 2) % $keys)"
}

# An expression for a real from 0 to 1, which depends on the expression `of`.
proc fraction {seed {of i}} {
  return "(draw($of, $seed) / 9223372036854775808.0)"
}

# An expression that gives the word whose place in the list is the expression `number`.
proc word_at {words number} {
  set place -1
  return "CASE $number [join [lmap word $words {
    string cat "WHEN [incr place] THEN [quote $word]"
  }]] END"
}

proc random_word {words seed} {
  word_at $words "draw(i, $seed) % [llength $words]"
}

# The path of the database that the scripts make.
proc database {name args} {
  database_from "" $name {*}$args
}

# The same where the scripts start from a copy of the database `original`, which may be gzipped.
proc database_from {original name args} {
  set path [cache_path $name $original[join $args] db]
  if {![file exists $path]} {
    puts stderr "  generating [file tail $path]"
    set partial $path.[pid]
    try {
      if {$original ne ""} {exec gzip -dcf < $original > $partial}
      # One at a time, because the system limits the length of an argument.
      foreach sql $args {
        exec $::setting(BUILD)/bench-timer $partial \
          "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; $sql"
      }
      file rename -force $partial $path
    } finally {
      file delete $partial
    }
  }
  return $path
}

# A database of two_tables, in whose arguments N stands for the size.
proc sized_database {tables n} {
  database shape-$n [two_tables {*}[regsub -all {\mN\M} $tables $n]]
}

# The path of an fst file with the rows of a table of numbers.
proc fst_file {db table} {
  set path [file rootname $db]-$table.fst
  if {![file exists $path]} {exec $::setting(BUILD)/bench-fst-write $db $table $path}
  return $path
}

# SQL that hides each of the tables behind an fst table with the same name and rows.
proc fst_tables {db args} {
  join [lmap table $args {
    string cat "CREATE VIRTUAL TABLE temp.$table USING fst([quote [fst_file $db $table]]);"
  }]
}

# Plain SQLite's answer to a query that is not itself timed, and so need run only once.
proc known_answer {db sql {index ""}} {
  set path [cache_path [file rootname [file tail $db]] "$index $sql" answer]
  if {![file exists $path]} {
    puts stderr "  finding SQLite's answer"
    set found [exec $::setting(BUILD)/bench-timer $db $sql -setup $::roomy -index $index]
    write_file $path [list return [dict get $found answer]]
  }
  source $path
}
