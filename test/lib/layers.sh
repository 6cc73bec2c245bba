#!/bin/sh
# Checks that src/ and ext/ keep to their layers, and that no files depend on each other in a
# circle. It runs in the root of the tree and prints one line for each violation.
#
# Usage: layers.sh FOLDER SOURCE..., where FOLDER/x/y.o is the object of each source x/y.c.
set -eu
export LC_ALL=C

# A file may use its own layer and the earlier ones. The public header comes first, because it has
# to stand alone. A layer takes in the folders below it.
layers='ext/fjoin.h src/base src/storage src/expr src/index src/exec src/fst
  ext/common ext/bind ext/plan ext/source ext/exec ext/vtab ext/inspect ext/fst ext/fjoin.c'

folder=$1
shift
files=$(find src ext -name '*.[ch]' | sort)
symbols=$(cd "$folder" && printf '%s\n' "$@" | sed 's/c$/o/' | xargs nm -APg)

# Each line of these two lists is "FILE includes FILE" or "FILE uses FILE SYMBOL".
# shellcheck disable=SC2016 # xargs hides that the quoted text is for awk.
includes=$(echo "$files" | xargs awk -F '["<>]' '
  /^[ \t]*#[ \t]*include[ \t]*("|<(src\/|ext\/|.*sqlite3))/ { print FILENAME, "includes", $2 }')
# The entry point has to define sqlite3_api, but to use that is to use SQLite.
uses=$(echo "$symbols" | awk '
  $2 == "sqlite3_api" { next }
  { sub(/o:$/, "c", $1) }
  $3 == "U" { wanted[$1, $2] = 1; next }
  { home[$2] = $1 }
  END {
    for (pair in wanted) {
      split(pair, part, SUBSEP)
      if (part[2] in home) print part[1], "uses", home[part[2]], part[2]
    }
  }' | sort)

check_layers() {
  printf '%s\n' "$files" "$includes" "$uses" | LAYERS=$layers awk '
    function layer(path,    part) {
      split(path, part, "/")
      return path ~ /\.\./ ? "" : part[1] "/" part[2]
    }
    function refuse(reason) { print $1, $2, $3 ($4 ? " (" $4 ")" : "") ", " reason }
    BEGIN { for (i = split(ENVIRON["LAYERS"], names); i > 0; i--) rank[names[i]] = i }
    { from = layer($1); to = layer($3) }
    !(from in rank) { if (NF == 1) print $1, "is in no layer"; next }
    NF == 1 { next }
    $3 ~ /(^|\/)sqlite3[^\/]*$/ { if (from ~ /^src/) refuse("but src must not see SQLite"); next }
    !(to in rank) { refuse("which is in no layer"); next }
    from ~ /^src/ && to ~ /^ext/ { refuse("but src must not see ext"); next }
    rank[to] > rank[from] { refuse("which is in a later layer"); next }
    to == "src/fst" && from !~ /fst$/ && from != "ext/fjoin.c" { refuse("which is for ext/fst") }'
}

# Reads one of the lists. A source and its header are one module, but the public header is not part
# of the entry point.
check_circles() {
  awk 'NF { for (i = 1; i <= 3; i += 2) if ($i != "ext/fjoin.h") sub(/\.[ch]$/, "", $i)
            print $1, $3 }' |
    sort -u | { tsort > /dev/null; } 2>&1 |
    awk -v kind="$1" '/loop/ && NF > 2 { printf "%sa circle of %s:", end, kind; end = "\n"; next }
      { printf " %s", $2 }
      END { printf "%s", end }'
}

violations=$(
  check_layers
  echo "$includes" | check_circles includes
  echo "$uses" | check_circles symbols
)
[ -z "$violations" ] || { echo "$violations" >&2; exit 1; }
