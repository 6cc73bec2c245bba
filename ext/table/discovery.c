/* This runs in xConnect, in the middle of the application's sqlite3_prepare. If another connection
** has changed a schema, running any query here would make SQLite discard its copy of that schema
** while the parser holds pointers into it. So each file's copy is first checked in a way that
** discards nothing, and if one is out of date the files are read through connections of our own.
**
** A table or view that cannot be read just contributes no names. */
#include "ext/table/discovery.h"

#include <stdarg.h>
#include <string.h>

#include "ext/describe/traits.h"
#include "ext/table/form.h"

typedef struct Gathering {
  FjCall *call;
  FjArena arena;
  FjShape *shape;
  /* Each keeps a file's read transaction open, so that the check stays true. */
  sqlite3_stmt **pins;
  uint32_t pin_count;
  bool outdated;
  bool collations; /* some column so far has one */
} Gathering;

static void discovery_note(Gathering *gathering, int code) {
  if (fj_failure_is_passing(code)) fj_call_fail(gathering->call, code, NULL);
}

static sqlite3_stmt *discovery_prepare(Gathering *gathering, sqlite3 *db, const char *format, ...) {
  if (!fj_ok(&gathering->call->context)) return NULL;
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  sqlite3_stmt *statement = NULL;
  discovery_note(gathering, sql ? sqlite3_prepare_v2(db, sql, -1, &statement, NULL) : SQLITE_NOMEM);
  sqlite3_free(sql);
  return statement;
}

static bool discovery_step(Gathering *gathering, sqlite3_stmt *statement) {
  if (!statement || !fj_ok(&gathering->call->context)) return false;
  const int code = sqlite3_step(statement);
  discovery_note(gathering, code);
  return code == SQLITE_ROW;
}

/* For a text from SQLite that is NULL either by nature or for want of memory. */
static const char *discovery_text(Gathering *gathering, sqlite3_stmt *statement, const void *text) {
  if (!text) discovery_note(gathering, sqlite3_errcode(sqlite3_db_handle(statement)));
  return text ? text : "";
}

static const char *discovery_column(Gathering *gathering, sqlite3_stmt *statement, int column) {
  return discovery_text(gathering, statement, sqlite3_column_text(statement, column));
}

/* Whether SQLite's copy of the schema is the file's. A program shows the version that it was
** compiled for. The releases that could list it otherwise lock the schema around xConnect. */
static bool discovery_is_current(Gathering *gathering, const char *schema) {
  enum { EXPLAIN_OPCODE = 1, EXPLAIN_P3 = 4 };
  sqlite3 *db = gathering->call->db;
  if (!fj_arena_extend(&gathering->arena, &gathering->pins, gathering->pin_count,
                       sizeof(sqlite3_stmt *))) {
    return false;
  }
  sqlite3_stmt *pin = discovery_prepare(gathering, db, "PRAGMA \"%w\".schema_version", schema);
  gathering->pins[gathering->pin_count++] = pin;
  bool current = discovery_step(gathering, pin);
  sqlite3_stmt *program =
      discovery_prepare(gathering, db, "EXPLAIN SELECT 1 FROM \"%w\".sqlite_schema", schema);
  while (current && discovery_step(gathering, program)) {
    if (strcmp(discovery_column(gathering, program, EXPLAIN_OPCODE), "Transaction") == 0) {
      current = sqlite3_column_int(program, EXPLAIN_P3) == sqlite3_column_int(pin, 0);
    }
  }
  sqlite3_finalize(program);
  return current;
}

/* The definitions themselves identify the schemas. Their versions would not: a number comes round
** again after ROLLBACK, or when another file is attached under the same name. */
static char *discovery_definitions(Gathering *gathering) {
  sqlite3 *db = gathering->call->db;
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "%d", sqlite3_limit(db, SQLITE_LIMIT_COLUMN, -1));
  const char *schema = NULL;
  for (int i = 0; (schema = sqlite3_db_name(db, i)); i++) {
    if (!sqlite3_db_filename(db, schema)) continue;
    sqlite3_stmt *list =
        discovery_prepare(gathering, db, "SELECT sql FROM \"%w\".sqlite_schema", schema);
    while (discovery_step(gathering, list)) {
      sqlite3_str_appendall(text, discovery_column(gathering, list, 0));
    }
    sqlite3_finalize(list);
  }
  discovery_note(gathering, sqlite3_str_errcode(text));
  return sqlite3_str_finish(text);
}

/* SQLite replaces a BINARY column by a constant that it must equal, and if another term on the
** column is then false, it never starts the join. So no column may seem BINARY unless it is sure to
** compare as declared. */
static void discovery_add(Gathering *gathering, const char *name, const char *type, bool collated) {
  const FjAffinity affinity = fj_type_affinity(type);
  FjShape *shape = gathering->shape;
  fj_shape_add(gathering->call, shape,
               (FjField){name, fj_type_for(type, affinity), affinity, "BINARY"});
  const uint32_t column = fj_names_find(&shape->names, name);
  if (column == FJ_NO_NAME || column < FJ_OWN_COLUMNS) return;
  FjField *field = &shape->columns[column].field;
  if (collated ||
      FJ_MIN(field->affinity, FJ_AFFINITY_NUMERIC) != FJ_MIN(affinity, FJ_AFFINITY_NUMERIC)) {
    field->collation = FJ_HIDDEN_COLLATION;
  }
}

static void discovery_add_table(Gathering *gathering, sqlite3 *db, const char *schema,
                                const char *table) {
  sqlite3_stmt *all =
      discovery_prepare(gathering, db, "SELECT * FROM \"%w\".\"%w\"", schema, table);
  for (int i = 0; i < sqlite3_column_count(all); i++) {
    const char *name = discovery_text(gathering, all, sqlite3_column_name(all, i));
    const char *type = discovery_text(gathering, all, fj_declared_type(all, i));
    const char *collation = NULL;
    const int code = sqlite3_table_column_metadata(db, schema, table, name, *type ? NULL : &type,
                                                   &collation, NULL, NULL, NULL);
    discovery_note(gathering, code);
    /* A view does not say. Its column may be another name for one that has a collation. */
    const bool collated =
        code == SQLITE_OK ? !fj_same_name(collation, "BINARY")
                          : gathering->collations && !fj_names_have(&gathering->shape->names, name);
    gathering->collations |= collated;
    if (code == SQLITE_OK || type || !fj_names_have(&gathering->shape->names, name)) {
      discovery_add(gathering, name, type ? type : "", collated);
    }
  }
  sqlite3_finalize(all);
}

/* The first column to have a name gives it its type, so real tables go first. Preparing a view or
** a virtual table can fail, and after a failure SQLite discards any schema that is out of date. */
static void discovery_add_schema(Gathering *gathering, sqlite3 *db, const char *schema) {
  const bool real_only = gathering->outdated && db == gathering->call->db;
  sqlite3_stmt *list = discovery_prepare(
      gathering, db,
      "SELECT name FROM \"%w\".sqlite_schema WHERE type IN ('table', 'view') AND rootpage >= %d "
      "ORDER BY rootpage = 0, rowid",
      schema, real_only);
  while (!fj_shape_is_full(gathering->call, gathering->shape) && discovery_step(gathering, list)) {
    discovery_add_table(gathering, db, schema, discovery_column(gathering, list, 0));
  }
  sqlite3_finalize(list);
}

static void discovery_add_file(Gathering *gathering, const char *schema, const char *file) {
  sqlite3_vfs *vfs = NULL;
  sqlite3 *db = NULL;
  sqlite3_file_control(gathering->call->db, schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  const int code = sqlite3_open_v2(file, &db, SQLITE_OPEN_READONLY, vfs ? vfs->zName : NULL);
  discovery_note(gathering, code);
  if (code == SQLITE_OK) discovery_add_schema(gathering, db, "main");
  sqlite3_close(db);
}

/* Past SQLite's limit on columns, the names that come last are left out. */
static void discovery_gather(Gathering *gathering) {
  sqlite3 *db = gathering->call->db;
  FjShape *shape = gathering->shape;
  discovery_add(gathering, ".join", "INTEGER", false);
  discovery_add(gathering, ".left_rowid", "INTEGER", false);
  discovery_add(gathering, ".right_rowid", "INTEGER", false);
  discovery_add(gathering, ".distance", "", false);
  const uint32_t first = shape->count;
  const char *schema = NULL;
  for (int i = 0; (schema = sqlite3_db_name(db, i)); i++) {
    const char *file = sqlite3_db_filename(db, schema);
    if (file && *file && gathering->outdated) {
      discovery_add_file(gathering, schema, file);
    } else if (file) {
      discovery_add_schema(gathering, db, schema);
    }
  }
  for (uint32_t i = first, end = shape->count; i < end; i++) {
    FjField field = shape->columns[i].field;
    field.name = fj_arena_format(&gathering->arena, "R.%s", field.name);
    if (field.name) fj_shape_add(gathering->call, shape, field);
  }
}

bool fj_discovery_update(FjCall *call, FjDiscovery *discovery) {
  Gathering gathering = {.call = call, .arena = {.context = &call->context}};
  const char *schema = NULL;
  call->connection->depth++;
  for (int i = 0; !gathering.outdated && (schema = sqlite3_db_name(call->db, i)); i++) {
    const char *file = sqlite3_db_filename(call->db, schema);
    gathering.outdated = file && *file && !discovery_is_current(&gathering, schema);
  }
  FjDiscovery fresh = {.schemas = gathering.outdated ? NULL : discovery_definitions(&gathering)};
  if (!fresh.schemas || !discovery->schemas || strcmp(fresh.schemas, discovery->schemas) != 0) {
    gathering.shape = fresh.shape = fj_shape_new(call);
  }
  if (fresh.shape) discovery_gather(&gathering);
  if (fresh.shape && fj_ok(&call->context)) {
    const FjDiscovery old = *discovery;
    *discovery = fresh;
    fresh = old;
  }
  fj_discovery_clear(&fresh);
  for (uint32_t i = 0; i < gathering.pin_count; i++) sqlite3_finalize(gathering.pins[i]);
  fj_arena_free(gathering.arena.blocks);
  call->connection->depth--;
  return fj_ok(&call->context);
}

void fj_discovery_clear(FjDiscovery *discovery) {
  fj_shape_release(discovery->shape);
  sqlite3_free(discovery->schemas);
  *discovery = (FjDiscovery){0};
}
