/* The state that fjoin keeps for each connection and for each piece of work on it, and running SQL
** under that work's sticky status. */
#ifndef FJ_CALL_H
#define FJ_CALL_H

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3

#include "src/base/memory.h"

typedef struct FjBinder FjBinder;
typedef struct FjBatchTable FjBatchTable;
typedef struct FjFileFormat FjFileFormat;
typedef struct FjSourceMethods FjSourceMethods;
typedef struct FjTrial FjTrial;
typedef struct FjRegistry FjRegistry;
typedef struct FjShelfEntry FjShelfEntry;
typedef struct FjSink FjSink;
typedef struct FjSite FjSite;

/* See shelf.h. Zeroed, it is empty. */
typedef struct FjShelf {
  FjShelfEntry *latest; /* the most recently used */
  uint64_t bytes;
} FjShelf;

/* Shared by the connection's modules and functions, each of which holds a reference. */
typedef struct FjConnection {
  sqlite3 *db;
  uint32_t references;
  uint32_t depth;      /* joins now running or being bound inside one another */
  uint64_t memory;     /* the default ceiling */
  FjSink *sink;        /* where fjoin_sink() puts its arguments just now */
  FjBatchTable *table; /* the rows for the next scan of fjoin_feed */
  FjTrial *trial;      /* what the table fjoin_probe is to do just now */
  /* The widths with which fjoin_feed and fjoin_probe were declared, or 0 until they are. */
  uint32_t slot_count, trial_width;
  uint32_t opaque_encodings; /* for how many encodings FJ_OPAQUE_COLLATION has been defined */
  bool plans_understood;     /* a query plan has been seen to mark a virtual table as expected */
  FjRegistry *registry;      /* of the function forms' tables; freed with the connection */
  /* Leases a table for a call of a function form inside an argument, and returns its quoted name.
  ** It is a pointer because ext/vtab does that, by binding another join. */
  const char *(*lease_table)(FjBinder *binder, const FjSite *site);
  /* How a file is bound and read as a source. Both are NULL in a build without the fst reader. */
  const FjFileFormat *file_format;
  const FjSourceMethods *file_source;
  const FjSourceMethods *join_source; /* see exec/join_source.h */
  FjShelf shelf;
  uint64_t counters[FJ_PATHS]; /* of all the work on the connection so far */
} FjConnection;

/* SQLite opens the temp database only when it is first needed. */
static inline bool fj_temp_is_open(sqlite3 *db) {
  return sqlite3_db_filename(db, "temp") != NULL;
}

/* One piece of work on a connection. It must not move between init and finish. */
typedef struct FjCall {
  FjContext context; /* first, so that the host's callbacks can find the call */
  FjConnection *connection;
  sqlite3 *db;
  sqlite3_stmt *poll;
} FjCall;

/* Brackets work that may run other joins inside this one, and fails if they are nested too deeply.
** Leave whether or not entering fails. Both return whether the call is still ok. */
enum { FJ_MAX_NESTED_JOINS = 32 };
bool fj_call_enter(FjCall *call);
bool fj_call_leave(FjCall *call);

/* Whether a function may have raised it because of its arguments. Others tell of the connection or
** the machine, and would only come again. */
static inline bool fj_status_may_blame_value(FjStatus status) {
  const int code = status & 0xff;
  return code == SQLITE_ERROR || code == SQLITE_TOOBIG || code == SQLITE_CONSTRAINT ||
         code == SQLITE_MISMATCH || code == SQLITE_RANGE;
}

/* Fails the call with the code and the connection's message, after "`what`: " unless that is NULL.
** Always returns false. */
bool fj_call_fail(FjCall *call, int code, const char *what);
/* Fails the call with SQLITE_ERROR and the text built in `message`, which this finishes. */
bool fj_call_fail_built(FjCall *call, sqlite3_str *message);

/* Prepares one statement from a format of sqlite3_mprintf's. Failures are put down to `what`. */
sqlite3_stmt *fj_call_prepare(FjCall *call, const char *what, const char *format, ...);
/* The same for text built in `sql`, which this finishes. */
sqlite3_stmt *fj_call_prepare_built(FjCall *call, const char *what, sqlite3_str *sql);
/* True for a row. False at the end or on failure, which fj_ok tells apart; `statement` may be NULL
** if the call has failed. */
bool fj_call_step(FjCall *call, const char *what, sqlite3_stmt *statement);
/* A column of the statement's row as text that lasts until its next step; "" for NULL. */
const char *fj_row_text(FjCall *call, sqlite3_stmt *statement, int column);

/* Prepares a statement only for what that shows or sets off, and returns SQLite's code. */
int fj_compile(sqlite3 *db, const char *sql);
/* NULL with the call still ok if the authorizer forbids the statement. */
sqlite3_stmt *fj_call_prepare_if_allowed(FjCall *call, const char *what, const char *sql);
/* The number that a PRAGMA statement gives, or -1 if the authorizer forbids it or the call
** fails. */
int fj_call_pragma(FjCall *call, const char *sql);

/* These return the call's status. On failure they hand SQLite the message, after "`prefix`: ". */
int fj_call_report(const FjCall *call, const char *prefix, char **message);
int fj_call_report_planning(const FjCall *call, const char *prefix, sqlite3_vtab *vtab);
int fj_call_report_result(const FjCall *call, const char *prefix, sqlite3_context *result);

/* sqlite3_column_decltype, or NULL in a host built without it, as SQLite's authors recommend. */
const char *fj_declared_type(sqlite3_stmt *statement, int column);

#endif
