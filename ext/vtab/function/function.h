/* The function forms: SELECT * FROM fjoin(left, right, on, options), and fst(path).
**
** SQLite fixes a table-valued function's columns in xConnect, before it shows anyone the arguments.
** So each statement gets a table of its own:
**
**   1. xConnect reads the text that is being compiled (compiler.h), finds the calls in it,
**      evaluates their constant arguments and binds their joins (binding.h).
**   2. It declares the real columns, and refuses a statement that they cannot serve (shape.h).
**   3. SQLite is made to forget the table before the next statement compiles (registry.h).
**   4. xBestIndex checks any statement that the table was not made for, and xFilter checks the join
**      that it is about to run.
**
** These are the parts that the two functions' virtual tables share. */
#ifndef FJ_FUNCTION_H
#define FJ_FUNCTION_H

#include "ext/vtab/function/registry.h"

/* Must come before fj_registry_add. */
int fj_function_forms_register(FjConnection *connection);

/* xConnect. Declares the registration's shape, and takes a reference to the registration. */
bool fj_function_connect(FjCall *call, FjRegistration *registration);

/* The first part of xBestIndex. It sets idxNum and takes the first fj_arguments_taken(idxNum)
** values. `*borrows` is whether the table was made for another statement. Return any code but
** SQLITE_OK at once. */
int fj_function_best_index(FjRegistration *registration, sqlite3_vtab *vtab,
                           sqlite3_index_info *info, bool *borrows);

/* xFilter, with idxNum as `strategy`. The first holds the arguments, and the second binds their
** join and checks it against the shape. `used` has a bit for each column that SQLite will read. */
bool fj_function_hold(FjCall *call, const FjRegistration *registration, FjHeldArguments *held,
                      int strategy, sqlite3_value **values);
FjBoundJoin *fj_function_bind(FjCall *call, const FjRegistration *registration,
                              const FjArguments *given, int strategy, uint64_t used);

#endif
