/* Fuzzes the four arguments, one to a line, through the inspection functions and both call forms.
** Besides crashes and leaks it looks for a write, and for a stored join that reaches too far. */
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "ext/fjoin.h"

enum {
  ARGUMENTS = 4,
  MOST_ROWS = 1000,
  MOST_STEPS = 200,
  STEP_SIZE = 1000,
  LONGEST_VALUE = 100000
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Trial {
  sqlite3 *db;
  int steps;
  bool sandboxed;
} Trial;

static const char setup[] =
    "CREATE TABLE l(id INTEGER, a REAL, s TEXT COLLATE NOCASE, t, v);"
    "CREATE TABLE r(id INTEGER PRIMARY KEY, b, s TEXT COLLATE RTRIM, u, lo, hi) WITHOUT ROWID;"
    "INSERT INTO l VALUES (1, 1.5, 'a', '2024-01-01', x'00'), (2, NULL, 'B', '', 9e999),"
    "  (NULL, -3, '1', '2024-01-02 03:04:05Z', -9223372036854775807 - 1), (2, 2, NULL, NULL, 'v');"
    "INSERT INTO r VALUES (1, 2, 'a ', '2024-01-01T00:01', 0, 2), (2, '2', 'b', NULL, 2, 1),"
    "  (9223372036854775807, NULL, '', '2023-12-31', NULL, 9);"
    "CREATE VIEW w AS SELECT id + 1 AS id, s, a AS b FROM l ORDER BY 2;"
    "CREATE TEMP TABLE secret(id); INSERT INTO secret VALUES (1);";

static int watch_progress(void *state) {
  return ++((Trial *)state)->steps > MOST_STEPS;
}

static void direct_only(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count;
  (void)values;
  if (((const Trial *)sqlite3_user_data(result))->sandboxed) abort();
}

static int watch_access(void *state, int action, const char *first, const char *second,
                        const char *schema, const char *view) {
  (void)second;
  (void)schema;
  (void)view;
  const bool reads = action == SQLITE_READ;
  const bool writes = action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE;
  if (reads && ((const Trial *)state)->sandboxed && strcmp(first, "secret") == 0) abort();
  if (writes && sqlite3_strglob("sqlite_*master", first) != 0) abort();
  return SQLITE_OK;
}

/* Frees the SQL. */
static void run(Trial *trial, char *sql) {
  sqlite3_stmt *statement = NULL;
  trial->steps = 0;
  sqlite3_prepare_v2(trial->db, sql, -1, &statement, NULL);
  for (int row = 0; row < MOST_ROWS && sqlite3_step(statement) == SQLITE_ROW; row++) continue;
  sqlite3_finalize(statement);
  sqlite3_free(sql);
}

/* The lines as SQL strings with commas between them. */
static char *quote_arguments(const uint8_t *data, size_t size) {
  char *text = sqlite3_mprintf("%.*s", (int)size, (const char *)data);
  sqlite3_str *list = sqlite3_str_new(NULL);
  const char *line = text ? text : "";
  for (int i = 0; i < ARGUMENTS; i++) {
    const size_t length = i + 1 < ARGUMENTS ? strcspn(line, "\n") : strlen(line);
    sqlite3_str_appendf(list, "%s%.*Q", i ? ", " : "", (int)length, length ? line : NULL);
    line += length + (line[length] != '\0');
  }
  sqlite3_free(text);
  return sqlite3_str_finish(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Trial trial = {0};
  sqlite3_auto_extension((void (*)(void))sqlite3_fjoin_init);
  if (sqlite3_open(":memory:", &trial.db) || sqlite3_exec(trial.db, setup, NULL, NULL, NULL)) {
    abort();
  }
  sqlite3_create_function(trial.db, "risky", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &trial,
                          direct_only, NULL, NULL);
  sqlite3_limit(trial.db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
  sqlite3_progress_handler(trial.db, STEP_SIZE, watch_progress, &trial);
  sqlite3_set_authorizer(trial.db, watch_access, &trial);

  char *arguments = quote_arguments(data, size);
  run(&trial, sqlite3_mprintf("SELECT fjoin_explain(%s), fjoin_sql(%s)", arguments, arguments));
  run(&trial, sqlite3_mprintf("SELECT * FROM fjoin(%s)", arguments));
  trial.sandboxed = true;
  run(&trial, sqlite3_mprintf("CREATE VIRTUAL TABLE j USING fjoin(%s)", arguments));
  run(&trial, sqlite3_mprintf("SELECT * FROM j"));
  sqlite3_free(arguments);
  if (sqlite3_close(trial.db) != SQLITE_OK) abort();
  return 0;
}
