/* Writes the names and expressions of a join as SQL for people to read, with x and y for the
** sides. */
#ifndef FJ_PRINTER_H
#define FJ_PRINTER_H

#include "ext/bind/bound_join.h"

typedef struct FjPrinter {
  const FjBoundJoin *join;
  sqlite3_str *text;
  const char *rowids[2]; /* the name of each side's rowid */
  /* In plain SQL, for each condition and side, the number in the name of the column that has the
  ** operand's reading (see fj_print_reading), or 0. */
  uint32_t (*readings)[2];
  bool reads_closest; /* see fj_condition_reads_values */
  FjCall *call;       /* if set, a tolerance is written to the last bit, and not to 15 digits */
} FjPrinter;

#define FJ_READING_NAME "read%u"
/* The characters that a reading ignores round a value. */
#define FJ_READING_BLANKS "char(32, 9, 10, 11, 12, 13, 160, 65279)"

void fj_print(const FjPrinter *printer, const char *text);
/* In quotes only if it needs them. */
void fj_print_name(const FjPrinter *printer, const char *name);
/* A derived value has just its name, which plain SQL does not know. */
void fj_print_column(const FjPrinter *printer, FjReference column);
/* In parentheses only if, as the operand of any operator, it could need them. */
void fj_print_operand(const FjPrinter *printer, const FjNode *node);
/* In parentheses only if it could need them between ANDs. */
void fj_print_term(const FjPrinter *printer, const FjNode *node);
/* The template, with the left operand for each $x and the right one for each $y. $X and $Y give
** their readings, and $t the tolerance, as a number. */
void fj_print_template(const FjPrinter *printer, const FjCondition *condition,
                       const char *template);

#endif
