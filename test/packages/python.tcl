# The wheel, in Python, pandas, sqlite-utils and Datasette. `make test-packages` runs this.
source [file dirname [info script]]/outside.tcl

# Each environment sees the hosts' packages, and has a folder of its own to install in.
proc install_in {folder requirement} {
  exec $::env(HOSTS_PYTHON) -m venv --without-pip --system-site-packages $folder
  set ::interpreter $::outside/$folder/bin/python
  python -m pip install --quiet --no-index --no-cache-dir $requirement
}

proc python {args} {
  exec $::interpreter -B {*}$args 2>@1
}

# Runs lines of Python with `db` open on shop.db, and `query` set to the join.
proc with_db {args} {
  python -c [join [list "import sqlite3, sqlite_fjoin" "db = sqlite3.connect('shop.db')" \
    "query = \"$::full_join\"" {*}$args] \n]
}

set load "sqlite_fjoin.load(db)"
set tuples {[(1, 1, 10, None), (3, 2, 20, 5), (2, 3, None, 7)]}

make wheel PYTHON=$env(HOSTS_PYTHON) PACKAGES=$outside
foreach {source requirement} [list git [git_url]#subdirectory=ext/python wheel [glob *.whl]] {
  install_in $source $requirement
  do_test $source-joins {with_db $load "print(db.execute(query).fetchall())"} $tuples
  do_test $source-version {python -m pip show sqlite-fjoin} "/\nVersion: $version\n/"
  do_bundled_test $source [with_db "print(sqlite_fjoin.loadable_path())"]
}

do_test typed {file exists [glob wheel/lib/python3.??/site-packages/sqlite_fjoin]/py.typed} 1
set load_again "db.load_extension(sqlite_fjoin.loadable_path())"
do_raise_test loading-stays-off {with_db $load $load_again} "not authorized"
do_test loading-stays-on {with_db "db.enable_load_extension(True)" $load $load_again} ""
do_raise_test cannot-load {with_db "sqlite_fjoin.load(db.cursor())"} \
  "fjoin: this Cursor cannot load extensions"

do_test pandas {
  with_db $load "import pandas" "print(pandas.read_sql(query, db).to_csv(index=False), end='')"
} ".join,id,quantity,price\n1,1,10.0,\n3,2,20.0,5.0\n2,3,,7.0"

do_test sqlite-utils {
  python -m sqlite_utils query shop.db $full_join --csv
} ".join,id,quantity,price\n1,1,10,\n3,2,20,5\n2,3,,7"

do_test datasette {
  set sql [string map {" " + * %2A} $full_join]
  python -m datasette shop.db --get /shop.csv?sql=$sql
} {/^\.join,id,quantity,price\n1,1,10,\n3,2,20,5\n2,3,,7\s*$/}

do_test uninstall {
  python -m pip uninstall --quiet --yes sqlite-fjoin
  glob -nocomplain wheel/lib/*/site-packages/sqlite_fjoin*
} {}

finish_outside
