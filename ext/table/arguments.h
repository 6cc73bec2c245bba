/* The (left, right, on, options) of a table-valued function, which SQLite passes as equality
** constraints on the table's first hidden columns. */
#ifndef FJ_ARGUMENTS_H
#define FJ_ARGUMENTS_H

#include "ext/describe/description.h"

enum {
  FJ_ARGUMENT_COUNT = 4,
  /* One more column catches a fifth argument, which would otherwise filter the result. */
  FJ_ARGUMENT_COLUMNS = FJ_ARGUMENT_COUNT + 1,
  /* The low bits of idxNum that fj_arguments_best_index sets. The rest are the caller's. */
  FJ_ARGUMENT_PLAN_BITS = 2 * FJ_ARGUMENT_COUNT
};

/* What one cursor was last given. Start it zeroed. */
typedef struct FjHeldArguments {
  sqlite3_value *values[FJ_ARGUMENT_COUNT]; /* NULL where left out */
  FjArguments text;                         /* points into the values */
} FjHeldArguments;

/* The name of each of the FJ_ARGUMENT_COLUMNS, to be declared hidden, untyped and in order. */
const char *fj_argument_name(int argument);

/* xBestIndex, for a table whose argument columns start at `first`. It sets idxNum and claims the
** first fj_arguments_taken(idxNum) values. Return any code but SQLITE_OK to SQLite at once. */
int fj_arguments_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int first);
int fj_arguments_taken(int plan);
/* False if the plan lacks a source. It will fail if run, so give it a prohibitive cost. */
bool fj_arguments_complete(int plan);

/* xFilter, with idxNum as `plan`. Whether `held` has these arguments already: */
bool fj_arguments_same(const FjHeldArguments *held, int plan, sqlite3_value **values);
/* Replaces them. On failure nothing is held. */
bool fj_arguments_hold(FjCall *call, FjHeldArguments *held, int plan, sqlite3_value **values);
void fj_arguments_release(FjHeldArguments *held);

/* xColumn. SQLite may check the constraints again, so the columns must give the arguments back. */
void fj_arguments_echo(const FjHeldArguments *held, sqlite3_context *result, int argument);

#endif
