#include "ext/table/arguments.h"

#include <string.h>

/* SQLite honours `omit` for this many constraints only. */
enum { OMITTABLE_CONSTRAINTS = 16 };

static int argument_given_bit(int argument) {
  return 1 << argument;
}

static int argument_rechecked_bit(int argument) {
  return 1 << (FJ_ARGUMENT_COUNT + argument);
}

const char *fj_argument_name(int argument) {
  static const char *const names[FJ_ARGUMENT_COLUMNS] = {".left", ".right", ".on", ".options",
                                                         ".surplus"};
  return names[argument];
}

/* The last usable equality on the column, since the call's own arguments come after the WHERE
** clause's terms. Else any equality on it, or -1. */
static int argument_constraint(const sqlite3_index_info *info, int column) {
  int found = -1;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (constraint->iColumn != column || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
    if (constraint->usable || found < 0) found = i;
  }
  return found;
}

int fj_arguments_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int first) {
  if (argument_constraint(info, first + FJ_ARGUMENT_COUNT) >= 0) {
    sqlite3_free(vtab->zErrMsg);
    vtab->zErrMsg = sqlite3_mprintf("fjoin: too many arguments; give (left, right, on, options) "
                                    "with all the options in one string, such as 'left, both'");
    return vtab->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
  }
  int taken = 0;
  info->idxNum = 0;
  for (int argument = 0; argument < FJ_ARGUMENT_COUNT; argument++) {
    const int at = argument_constraint(info, first + argument);
    /* A missing argument is no error yet: each arm of an OR is planned without the arguments. */
    if (at < 0) continue;
    if (!info->aConstraint[at].usable) return SQLITE_CONSTRAINT;
    info->aConstraintUsage[at].argvIndex = ++taken;
    info->aConstraintUsage[at].omit = 1;
    info->idxNum |= argument_given_bit(argument);
    if (at >= OMITTABLE_CONSTRAINTS) info->idxNum |= argument_rechecked_bit(argument);
  }
  return SQLITE_OK;
}

int fj_arguments_taken(int plan) {
  int taken = 0;
  for (int i = 0; i < FJ_ARGUMENT_COUNT; i++) taken += (plan & argument_given_bit(i)) != 0;
  return taken;
}

bool fj_arguments_complete(int plan) {
  return (plan & argument_given_bit(FJ_LEFT)) && (plan & argument_given_bit(FJ_RIGHT));
}

static bool argument_equals(sqlite3_value *held, sqlite3_value *given) {
  if (!held || !given) return held == given;
  const int type = sqlite3_value_type(given);
  if (type != sqlite3_value_type(held)) return false;
  if (type == SQLITE_NULL) return true;
  const unsigned char *was = sqlite3_value_text(held);
  const unsigned char *now = sqlite3_value_text(given);
  const int size = sqlite3_value_bytes(given);
  return was && now && size == sqlite3_value_bytes(held) && memcmp(was, now, (size_t)size) == 0;
}

bool fj_arguments_same(const FjHeldArguments *held, int plan, sqlite3_value **values) {
  for (int i = 0; i < FJ_ARGUMENT_COUNT; i++) {
    sqlite3_value *given = plan & argument_given_bit(i) ? *values++ : NULL;
    if (!argument_equals(held->values[i], given)) return false;
  }
  return fj_arguments_complete(plan);
}

static const char *argument_text(FjCall *call, int plan, int argument, sqlite3_value *value) {
  const char *name = fj_argument_name(argument) + 1;
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) {
    /* NULL = NULL is not true, so a second check would drop every row. */
    if (plan & argument_rechecked_bit(argument)) {
      fj_fail(&call->context, FJ_ERROR,
              "%s: SQLite cannot pass NULL in a query with this many conditions; write ''", name);
    }
    return NULL;
  }
  if (type == SQLITE_BLOB) {
    fj_fail(&call->context, FJ_ERROR, "%s: got a blob; give text, or use CAST(... AS TEXT)", name);
    return NULL;
  }
  const char *text = (const char *)sqlite3_value_text(value);
  if (!text) {
    fj_fail_memory(&call->context);
  } else if (strlen(text) != (size_t)sqlite3_value_bytes(value)) {
    fj_fail(&call->context, FJ_ERROR, "%s: the text has a NUL character; write char(0)", name);
  }
  return text;
}

bool fj_arguments_hold(FjCall *call, FjHeldArguments *held, int plan, sqlite3_value **values) {
  fj_arguments_release(held);
  if (!fj_arguments_complete(plan)) {
    return fj_fail(&call->context, FJ_ERROR,
                   "the arguments (left, right, on, options) are missing; if they are there and "
                   "the call is part of a RIGHT or FULL JOIN, put it in a subquery or use "
                   "CREATE VIRTUAL TABLE temp.j USING fjoin(...)");
  }
  const char **texts[] = {&held->text.left, &held->text.right, &held->text.on, &held->text.options};
  for (int i = 0; i < FJ_ARGUMENT_COUNT && fj_ok(&call->context); i++) {
    if (!(plan & argument_given_bit(i))) continue;
    held->values[i] = sqlite3_value_dup(*values++);
    if (held->values[i]) {
      *texts[i] = argument_text(call, plan, i, held->values[i]);
    } else {
      fj_fail_memory(&call->context);
    }
  }
  if (!fj_ok(&call->context)) fj_arguments_release(held);
  return fj_ok(&call->context);
}

void fj_arguments_release(FjHeldArguments *held) {
  for (int i = 0; i < FJ_ARGUMENT_COUNT; i++) sqlite3_value_free(held->values[i]);
  memset(held, 0, sizeof *held);
}

void fj_arguments_echo(const FjHeldArguments *held, sqlite3_context *result, int argument) {
  if (argument < FJ_ARGUMENT_COUNT && held->values[argument]) {
    sqlite3_result_value(result, held->values[argument]);
  }
}
