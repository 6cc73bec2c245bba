# Joins the source files named on the command line, and the headers that they include, into one file
# in which only sqlite3_fjoin_init is external.
#
# A function first declared static stays so, which means that only the headers need changing.

function included(line) {
  return line ~ /^#include "/ ? substr(line, 11, index(substr(line, 11), "\"") - 1) : ""
}

# Headers go first, each after those that it includes, so that none lands inside an #if.
function emit_headers_of(path,    line, header) {
  while ((getline line < path) > 0) {
    header = included(line)
    if (header == "" || header in emitted) continue
    emitted[header] = 1
    emit_headers_of(header)
    emit(header)
  }
  close(path)
}

function made_private(path, line) {
  if (line == "SQLITE_EXTENSION_INIT1") return ""
  if (line == "SQLITE_EXTENSION_INIT3") {
    return "#if !defined(SQLITE_CORE) && !defined(SQLITE_OMIT_LOAD_EXTENSION)\n" \
      "static const sqlite3_api_routines *sqlite3_api;\n#endif"
  }
  if (line !~ /^[A-Za-z_]/ || line ~ /^(static|typedef|FJ_INLINE) /) return line
  if (path ~ /\.h$/ && line ~ /^[^(]*[ *]fj_[a-z0-9_]+[(;[]/ ||
      line ~ /^[^(]*[ *]fj_[a-z0-9_]+(\[.*\])? =/) {
    sub(/^extern /, "", line)
    return "FJ_PRIVATE " line
  }
  return line
}

function emit(path,    line, optional, status) {
  optional = path ~ /\/fst\//
  printf "\n/************** %s **************/\n", path
  if (optional) print "#if defined(FJOIN_FST)"
  while ((status = getline line < path) > 0) {
    if (included(line) == "") print made_private(path, line)
  }
  if (status < 0) {
    print "cannot read " path > "/dev/stderr"
    exit 1
  }
  close(path)
  if (optional) print "#endif /* FJOIN_FST */"
}

BEGIN {
  print "/* fjoin " version ": fast joins for SQLite. Written by `make amalgamation`."
  print "**"
  print "** It needs GCC or Clang, SQLite's headers, pthreads and libm, and is a loadable extension"
  print "** unless SQLITE_CORE is defined. FJOIN_FST adds the fst reader, which needs liblz4,"
  print "** libzstd and libxxhash. FJOIN_DEBUG turns assertions on. */"
  print "#if !defined(_GNU_SOURCE)\n#define _GNU_SOURCE\n#endif\n"
  print "#if defined(FJOIN_DEBUG)\n#undef NDEBUG\n#elif !defined(NDEBUG)\n#define NDEBUG\n#endif\n"
  print "/* A fused multiply-add would round differently from SQLite's own arithmetic. */"
  print "#if defined(__clang__)\n#pragma STDC FP_CONTRACT OFF"
  print "#else\n#pragma GCC optimize(\"fp-contract=off\")"
  print "/* Inlining across what were separate files makes this one guess wrongly. */"
  print "#pragma GCC diagnostic ignored \"-Wmaybe-uninitialized\"\n#endif\n"
  print "#define FJ_PRIVATE static __attribute__((unused))"
  for (i = 1; i < ARGC; i++) emit_headers_of(ARGV[i])
  for (i = 1; i < ARGC; i++) emit(ARGV[i])
}
