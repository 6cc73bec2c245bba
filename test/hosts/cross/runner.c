/* Runs queries on a platform that has no Tcl.
**
**   runner DATABASE LIBRARY
**
** Each row of job(setup, query) gets a new connection with the library loaded. Its result goes into
** cell(job, row, value), with the column names as row 0, or its error as row -1. A database carries
** values between platforms exactly, as text would not. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { ERROR_ROW = -1, NAMES_ROW = 0 };
enum { JOB_PARAMETER = 1, ROW_PARAMETER, VALUE_PARAMETER };

static void check(sqlite3 *db, int code) {
  if (code == SQLITE_OK) return;
  (void)fprintf(stderr, "runner: %s\n", sqlite3_errmsg(db));
  exit(EXIT_FAILURE);
}

static void record(sqlite3_stmt *insert, int row) {
  sqlite3_bind_int(insert, ROW_PARAMETER, row);
  sqlite3_step(insert);
  check(sqlite3_db_handle(insert), sqlite3_reset(insert));
}

static void record_text(sqlite3_stmt *insert, int row, const char *text) {
  sqlite3_bind_text(insert, VALUE_PARAMETER, text, -1, SQLITE_TRANSIENT);
  record(insert, row);
}

static int record_query(sqlite3_stmt *insert, sqlite3 *db, const char *sql) {
  sqlite3_stmt *query = NULL;
  int code = sqlite3_prepare_v2(db, sql, -1, &query, NULL);
  if (code != SQLITE_OK) return code;
  code = sqlite3_step(query);
  for (int i = 0; i < sqlite3_column_count(query); i++) {
    record_text(insert, NAMES_ROW, sqlite3_column_name(query, i));
  }
  for (int row = NAMES_ROW + 1; code == SQLITE_ROW; row++, code = sqlite3_step(query)) {
    for (int i = 0; i < sqlite3_column_count(query); i++) {
      sqlite3_bind_value(insert, VALUE_PARAMETER, sqlite3_column_value(query, i));
      record(insert, row);
    }
  }
  return sqlite3_finalize(query);
}

static void run_job(sqlite3_stmt *job, sqlite3_stmt *insert, const char *library) {
  sqlite3 *db = NULL;
  char *error = NULL;
  sqlite3_open(":memory:", &db);
  check(db, sqlite3_enable_load_extension(db, 1));
  sqlite3_bind_value(insert, JOB_PARAMETER, sqlite3_column_value(job, 0));
  if (sqlite3_load_extension(db, library, NULL, &error) != SQLITE_OK ||
      sqlite3_exec(db, (const char *)sqlite3_column_text(job, 1), NULL, NULL, &error) !=
          SQLITE_OK ||
      record_query(insert, db, (const char *)sqlite3_column_text(job, 2)) != SQLITE_OK) {
    record_text(insert, ERROR_ROW, error ? error : sqlite3_errmsg(db));
  }
  sqlite3_free(error);
  check(db, sqlite3_close(db));
}

int main(int count, char **arguments) {
  if (count != 3) {
    (void)fputs("usage: runner DATABASE LIBRARY\n", stderr);
    return EXIT_FAILURE;
  }
  sqlite3 *db = NULL;
  sqlite3_stmt *jobs = NULL;
  sqlite3_stmt *insert = NULL;
  sqlite3_open(arguments[1], &db);
  check(db, sqlite3_exec(db, "BEGIN", NULL, NULL, NULL));
  check(db, sqlite3_prepare_v2(db, "SELECT rowid, setup, query FROM job", -1, &jobs, NULL));
  check(db, sqlite3_prepare_v2(db, "INSERT INTO cell VALUES (?, ?, ?)", -1, &insert, NULL));
  while (sqlite3_step(jobs) == SQLITE_ROW) run_job(jobs, insert, arguments[2]);
  check(db, sqlite3_finalize(jobs));
  check(db, sqlite3_finalize(insert));
  check(db, sqlite3_exec(db, "COMMIT", NULL, NULL, NULL));
  return sqlite3_close(db);
}
