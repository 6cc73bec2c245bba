# The npm package, in better-sqlite3. `make test-packages` runs this.
source [file dirname [info script]]/outside.tcl

proc node {type script} {
  exec node --input-type=$type << $script 2>@1
}

# Projects below this folder find the host here.
file link -symbolic node_modules $env(NODE_MODULES)

make npm-package PACKAGES=$outside
set imports {
  commonjs {const Database = require("better-sqlite3"); const { load } = require("sqlite-fjoin");}
  module {import Database from "better-sqlite3"; import { load } from "sqlite-fjoin";}
}
set objects [join {
  {[{".join":1,"id":1,"quantity":10,"price":null}}
  {{".join":3,"id":2,"quantity":20,"price":5}}
  {{".join":2,"id":3,"quantity":null,"price":7}]}
} ,]

foreach {source specifier} [list git [git_url] tarball [glob $outside/*.tgz]] {
  file mkdir $outside/$source
  cd $outside/$source
  file copy $outside/shop.db .
  write_file package.json {{"private": true}}
  exec npm install --loglevel=error --cache $outside/cache $specifier 2>@1

  foreach {type lines} $imports {
    do_test $source-$type {
      node $type "$lines
        const db = new Database('shop.db');
        load(db);
        console.log(JSON.stringify(db.prepare(\"$full_join\").all()));"
    } $objects
  }
  do_test $source-version {
    node commonjs {console.log(require("sqlite-fjoin/package.json").version)}
  } $version
  do_test $source-contents {
    lsearch -all -inline -not [files_in node_modules/sqlite-fjoin] README.md
  } {ext/node/fjoin.so ext/node/index.d.ts ext/node/index.js package.json}
  do_bundled_test $source [node commonjs {console.log(require("sqlite-fjoin").getLoadablePath())}]
}

proc check_types {statement} {
  write_file use.mts "[dict get $::imports module]\n$statement\n"
  exec $::env(NODE_MODULES)/.bin/tsc --noEmit --strict --module nodenext use.mts 2>@1
}

do_test types-accept-a-connection {check_types {load(new Database(":memory:"));}} ""
do_raise_test types-refuse-a-path {check_types {load("shop.db");}} "not assignable"

finish_outside
