/* SQLite as the engine's host, and the state that fjoin keeps for each connection. */
#ifndef FJ_HOST_H
#define FJ_HOST_H

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3

#include "src/storage/column.h"

typedef struct FjBinder FjBinder;
typedef struct FjBatchTable FjBatchTable;
typedef struct FjTrial FjTrial;
typedef struct FjRegistry FjRegistry;
typedef struct FjSink FjSink;
typedef struct FjSite FjSite;

/* Shared by the connection's modules and functions, each of which holds a reference. */
typedef struct FjConnection {
  sqlite3 *db;
  uint32_t references;
  uint32_t depth;      /* joins now running or being described inside one another */
  uint64_t memory;     /* the default ceiling */
  FjSink *sink;        /* where fjoin_sink() puts its arguments just now */
  FjBatchTable *table; /* the rows for the next scan of fjoin_feed */
  FjTrial *trial;      /* where the table fjoin_probe puts its findings just now */
  /* The sizes with which those two tables were declared, under the limits of that time; or 0. */
  uint32_t slot_count, trial_width;
  uint32_t opaque_encodings; /* for how many encodings FJ_OPAQUE_COLLATION has been defined */
  bool plans_understood;     /* a query plan has been seen to mark a virtual table as expected */
  FjRegistry *registry;      /* of the function forms' tables; freed with the connection */
  /* Leases a table for a call of a function form inside an argument, and returns its quoted name.
  ** That means describing another join, so it is reached through this pointer. */
  const char *(*lease_table)(FjBinder *binder, const FjSite *site);
} FjConnection;

FjConnection *fj_connection_new(sqlite3 *db);
FjConnection *fj_connection_retain(FjConnection *connection);
/* Has the shape of a destructor for sqlite3_create_module_v2 and sqlite3_create_function_v2. */
void fj_connection_release(void *connection);

/* SQLite opens the temp database only when it is first needed. */
static inline bool fj_temp_is_open(sqlite3 *db) {
  return sqlite3_db_filename(db, "temp") != NULL;
}

/* How many statements are being compiled, one inside another. */
uint32_t fj_compiling_depth(sqlite3 *db);

/* fj_free, for a block that outlives its call. */
void fj_host_free(void *block);

/* One piece of work on a connection. It must not move between init and finish. */
typedef struct FjCall {
  FjContext context; /* first, so that the host's callbacks can find the call */
  FjConnection *connection;
  sqlite3 *db;
  sqlite3_stmt *poll;
} FjCall;

void fj_call_init(FjCall *call, FjConnection *connection);
void fj_call_finish(FjCall *call);
/* Replaces the default ceiling. Only the hard limit on SQLite's heap still applies. */
void fj_call_set_memory(FjCall *call, uint64_t memory);
/* Forgets a failure, so that the call can try something else. */
void fj_call_recover(FjCall *call);

/* Brackets work that may run other joins inside this one, and fails if they are nested too deeply.
** Leave whether or not entering fails. Both return whether the call is still ok. */
enum { FJ_MAX_NESTED_JOINS = 32 };
bool fj_call_enter(FjCall *call);
bool fj_call_leave(FjCall *call);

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

/* NULL with the call still ok if the authorizer forbids the statement. */
sqlite3_stmt *fj_call_prepare_if_allowed(FjCall *call, const char *what, const char *sql);
/* The number that a PRAGMA statement gives, or -1 if the authorizer forbids it or the call
** fails. */
int fj_call_pragma(FjCall *call, const char *sql);

/* Return the call's status. On failure they hand SQLite the message, after "`prefix`: ". */
int fj_call_report(const FjCall *call, const char *prefix, char **message);
int fj_call_report_planning(const FjCall *call, const char *prefix, sqlite3_vtab *vtab);
int fj_call_report_result(const FjCall *call, const char *prefix, sqlite3_context *result);

/* sqlite3_column_decltype, or NULL in a host built without it, as SQLite's authors recommend. */
const char *fj_declared_type(sqlite3_stmt *statement, int column);

/* Binds a copy, and returns SQLite's code. */
int fj_bind_parameter(sqlite3_stmt *statement, int parameter, FjValue value);

void fj_result_text(sqlite3_context *result, const uint8_t *text, uint32_t size);

/* Sets a function's or a column's result to a copy of one value. */
FJ_INLINE void fj_result_value(sqlite3_context *result, FjValue value) {
  if (value.type == FJ_INTEGER) {
    sqlite3_result_int64(result, value.integer);
  } else if (value.type == FJ_REAL) {
    sqlite3_result_double(result, value.real);
  } else if (value.type == FJ_TEXT) {
    fj_result_text(result, value.bytes, value.size);
  } else if (value.type == FJ_BLOB) {
    sqlite3_result_blob(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  }
}

/* Borrows SQLite's value. A string has NULL `bytes` if memory ran out. */
FJ_INLINE FjValue fj_value_of(sqlite3_value *from) {
  const int type = sqlite3_value_type(from);
  if (type == SQLITE_INTEGER) return (FjValue){FJ_INTEGER, .integer = sqlite3_value_int64(from)};
  if (type == SQLITE_FLOAT) return (FjValue){FJ_REAL, .real = sqlite3_value_double(from)};
  if (type == SQLITE_NULL) return (FjValue){FJ_NULL, .integer = 0};
  const uint8_t *bytes = type == SQLITE_TEXT ? sqlite3_value_text(from) : sqlite3_value_blob(from);
  const uint32_t size = (uint32_t)sqlite3_value_bytes(from);
  if (type == SQLITE_BLOB && size == 0) bytes = (const uint8_t *)"";
  return (FjValue){type == SQLITE_TEXT ? FJ_TEXT : FJ_BLOB, size, .bytes = bytes};
}

#endif
