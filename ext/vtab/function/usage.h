/* What the SQL round a call asks of its columns. SQLite does not tell a virtual table enough: a
** NATURAL JOIN, a name that became a string and a test that was worked out while compiling all
** leave no trace in xBestIndex. Wherever the text is unclear, this assumes the worst. */
#ifndef FJ_USAGE_H
#define FJ_USAGE_H

#include "ext/bind/sites.h"

/* Which of a column's declared traits can change the answer, from the fewest to the most. */
typedef enum FjUse {
  FJ_USE_SHOWN,   /* none: its values are only handed to the application */
  FJ_USE_SORTED,  /* its collation, and any affinity that converts values */
  FJ_USE_COMPARED /* its collation and its affinity */
} FjUse;

/* The one of two uses that depends on more traits. */
static inline FjUse fj_use_stricter(FjUse a, FjUse b) {
  return a == FJ_USE_COMPARED || b == FJ_USE_SHOWN ? a : b;
}

/* A name that would mean one of the call's columns, if it had one so named. */
typedef struct FjMention {
  const char *name;
  FjUse use;
  bool aggregated;      /* it is bare, and may be an aggregate's argument */
  bool qualified;       /* somewhere by the call's alias */
  bool in_argument;     /* the call's own arguments use it, so it is another table's or a string */
  bool is_alias;        /* the SELECT has it as an alias, and no result column uses it */
  const FjToken **bare; /* the tokens at which it has no qualifier */
  uint32_t bare_count, tests;
} FjMention;

typedef struct FjUsage {
  bool star;        /* *, NATURAL or their like takes all the visible columns */
  bool unread_star; /* as in EXISTS (SELECT * ...), which needs no particular columns */
  FjMention *mentions;
  uint32_t count;
  FjNames names; /* to the index of each */
} FjUsage;

/* Whether the name is taken not to be a column of a call that is not yet bound. That is checked
** when the join runs. */
bool fj_mention_is_foreign(const FjMention *mention);
/* Whether SQLite might take a constant from one test of the column, as in a = 1, and use it to work
** out another test without reading the column. */
bool fj_mention_is_foldable(const FjMention *mention);

bool fj_usage_read(FjBinder *binder, const FjSite *site, FjUsage *usage);

#endif
