/* The statement that has called the function form. SQLite does not say which it is, so this looks
** through the connection's running statements for SQL that makes the same call. */
#ifndef FJ_CALLER_H
#define FJ_CALLER_H

#include "ext/table/usage.h"

/* One for each open cursor, in a list. */
typedef struct FjOwner FjOwner;
struct FjOwner {
  sqlite3_stmt *statement; /* NULL if it is not known */
  FjOwner *next;
};

typedef struct FjCaller {
  sqlite3_stmt *statement; /* NULL unless the call is surely in this statement's own text */
  bool indirect;           /* it may be in a temp view or trigger */
  uint32_t usage_count;
  FjUsage *usages; /* of each text that may hold the call; just one if `statement` is known */
} FjCaller;

bool fj_caller_find(FjCall *call, FjArena *arena, FjCaller *caller, const FjArguments *arguments,
                    const FjOwner *owners);

/* The connection's statements at one moment. */
typedef struct FjActivity {
  uint32_t running, writing;
  bool preparing;
} FjActivity;

FjActivity fj_activity_now(sqlite3 *db);

/* How much work each idle statement had done. Start it zeroed, and free `marks`. */
typedef struct FjStepMark FjStepMark;
typedef struct FjStepMarks {
  FjStepMark *marks;
  uint32_t count;
} FjStepMarks;

/* Call it whenever a statement with the function form is prepared. False if memory runs out. */
bool fj_step_marks_take(FjStepMarks *marks, sqlite3 *db);

/* Whether the known statement could start again without repeating a row or a change. `first` says
** that its cursor has given no rows yet. */
bool fj_caller_can_restart(FjCall *call, const FjCaller *caller, const FjStepMarks *marks,
                           bool first);

#endif
