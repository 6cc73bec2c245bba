/* The SELECT with which plain SQL ends a join, and the parts of it that other queries need too. */
#ifndef FJ_PLAIN_SELECT_H
#define FJ_PLAIN_SELECT_H

#include "ext/inspect/join_list.h"
#include "ext/inspect/printer.h"

enum { FJ_PLAIN_NAME_SIZE = 32 };

typedef struct FjPlainWriter {
  FjPrinter printer;
  FjArena *arena;
  const FjJoinList *list;
  bool nested; /* the join is the source of another */
  /* Starts those of its common table expressions, and is all of a nested join's. */
  const char *name;
  const FjRules *rules;
  const char *relations[2];  /* the common table expression that stands for a source, or NULL */
  uint32_t last_readings[2]; /* the highest number among a side's readings; 0 if it has none */
  char positions[2][FJ_PLAIN_NAME_SIZE]; /* such as x.rowid */
  char rowids[2][FJ_PLAIN_NAME_SIZE];
  const char *pairs; /* the newest list of pairs; NULL if there is none */
  bool has_with;
  int line_start; /* in the text, of the select list's last line */
} FjPlainWriter;

/* Whether .distance is used, and is the value of smallest or largest. */
static inline bool fj_plain_shows_score(const FjBoundJoin *join) {
  return join->distance && join->distance->kind == FJ_CONDITION_SCORE;
}

const char *fj_plain_cte_name(const FjPlainWriter *writer, const char *part);
bool fj_plain_name_is_taken(const FjBoundSource *source, const char *name);
/* The stem, with a number if one of the source's columns has that name. */
void fj_plain_free_name(const FjBoundSource *source, const char *stem,
                        char name[FJ_PLAIN_NAME_SIZE]);

void fj_plain_begin_cte(FjPlainWriter *writer);
/* Begins the common table expression of a nested join, up to its SELECT. */
void fj_plain_begin_nested(FjPlainWriter *writer);
void fj_plain_begin_select(FjPlainWriter *writer);
/* Separates two columns of a select list, on a new line if need be. */
void fj_plain_comma(FjPlainWriter *writer);

/* Writes a value of a pair, and returns the name that SQLite would give it, if that is certain. */
const char *fj_plain_output(const FjPlainWriter *writer, const FjOutput *output);
/* Writes a field's value as the source has it, whatever its affinity. This returns likewise. */
const char *fj_plain_column(const FjPlainWriter *writer, FjReference column);
/* An expression between these two has the field's affinity and collation. */
#define FJ_BEGIN_TRAITS "(SELECT "
void fj_plain_end_traits(const FjPlainWriter *writer, const FjField *field);
/* The field's COLLATE clause, if it needs one. */
void fj_plain_collate(const FjPlainWriter *writer, const FjField *field);

/* The source itself, and then whatever stands for it, with its alias. */
void fj_plain_relation(const FjPlainWriter *writer, const FjBoundSource *source);
void fj_plain_source(const FjPlainWriter *writer, const char *lead, FjSide side);
void fj_plain_conditions(const FjPlainWriter *writer, const char *lead);
/* The FROM clause and any WHERE that give the join's rows, and the ORDER BY that sorts them. */
void fj_plain_from(const FjPlainWriter *writer);
void fj_plain_order_by(const FjPlainWriter *writer);

/* The whole SELECT of a join that does not aggregate. */
void fj_plain_select(FjPlainWriter *writer);

#endif
