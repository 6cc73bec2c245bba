#include "ext/inspect/printer.h"

#include <float.h>

#include "ext/bind/literal.h"
#include "ext/bind/node.h"

void fj_print(const FjPrinter *printer, const char *text) {
  sqlite3_str_appendall(printer->text, text);
}

void fj_print_name(const FjPrinter *printer, const char *name) {
  const size_t size = strlen(name);
  const bool plain = sqlite3_strglob("[A-Za-z_]*", name) == 0 && !*fj_skip_word(name) &&
                     !sqlite3_keyword_check(name, (int)size) &&
                     !fj_word_listed("true false", name, size);
  sqlite3_str_appendf(printer->text, plain ? "%s" : "\"%w\"", name);
}

void fj_print_column(const FjPrinter *printer, FjReference column) {
  const FjOutput *derived = fj_derived_value(printer->join, column);
  if (derived) {
    fj_print_name(printer, derived->field.name);
    return;
  }
  const FjField *fields = printer->join->sources[column.side].fields;
  sqlite3_str_appendf(printer->text, "%s.", fj_side_alias(column.side));
  fj_print_name(printer, column.field == FJ_ROWID_FIELD ? printer->rowids[column.side]
                                                        : fields[column.field].name);
}

static void printer_write_column(void *printer, sqlite3_str *sql, FjReference column) {
  (void)sql;
  fj_print_column(printer, column);
}

static void printer_write_node(const FjPrinter *printer, const FjNode *node, bool bare) {
  FjPrinter state = *printer;
  (bare ? fj_node_write_bare : fj_node_write)(node, printer->text, printer_write_column, &state);
}

void fj_print_operand(const FjPrinter *printer, const FjNode *node) {
  printer_write_node(printer, node,
                     node->kind == FJ_NODE_CALL || node->kind == FJ_NODE_CAST ||
                         node->kind == FJ_NODE_SUBQUERY || node->kind == FJ_NODE_LITERAL);
}

void fj_print_term(const FjPrinter *printer, const FjNode *node) {
  printer_write_node(printer, node, node->kind != FJ_NODE_OR);
}

static void printer_write_duration(const FjPrinter *printer, FjTime time) {
  sqlite3_str_appendf(printer->text, "%lld", (sqlite3_int64)time.seconds);
  int32_t digits = 9;
  for (; digits > 0 && time.nanoseconds % 10 == 0; digits--) time.nanoseconds /= 10;
  if (digits > 0) sqlite3_str_appendf(printer->text, ".%0*d", digits, time.nanoseconds);
}

static void printer_write_tolerance(const FjPrinter *printer, const FjCondition *condition) {
  const FjNode *node =
      condition->varying_tolerance ? condition->varying_tolerance : condition->written;
  if (node) {
    fj_print_operand(printer, node);
  } else if (condition->tolerance.type == FJ_NULL) {
    printer_write_duration(printer, condition->duration);
  } else if (printer->call) {
    fj_write_literal(printer->call, printer->text, condition->tolerance);
  } else if (condition->tolerance.type == FJ_INTEGER) {
    sqlite3_str_appendf(printer->text, "%lld", (sqlite3_int64)condition->tolerance.integer);
  } else if (condition->tolerance.real > DBL_MAX) {
    fj_print(printer, "9e999");
  } else {
    sqlite3_str_appendf(printer->text, "%!.15g", condition->tolerance.real);
  }
}

void fj_print_template(const FjPrinter *printer, const FjCondition *condition,
                       const char *template) {
  for (const char *mark = NULL; (mark = strchr(template, '$')) != NULL; template = mark + 2) {
    sqlite3_str_append(printer->text, template, (int)(mark - template));
    const FjSide side = mark[1] == 'x' || mark[1] == 'X' ? FJ_LEFT : FJ_RIGHT;
    if (mark[1] == 't') {
      printer_write_tolerance(printer, condition);
    } else if (mark[1] == 'X' || mark[1] == 'Y') {
      sqlite3_str_appendf(printer->text, "%s." FJ_READING_NAME, fj_side_alias(side),
                          printer->readings[condition - printer->join->conditions][side]);
    } else {
      fj_print_operand(printer, condition->operands[side]);
    }
  }
  fj_print(printer, template);
}
