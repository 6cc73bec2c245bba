#include "ext/run/spelling.h"

#include <string.h>

#include "ext/run/measure.h"

enum { DATE_LENGTH = 10, YEAR_DIGITS = 4, IRREGULAR = INT32_MAX };

static void example_set(FjExample *example, FjValue value) {
  if (!example->text[0]) fj_format_value(value, example->text);
}

static uint32_t count_digits(FjValue text, uint32_t from) {
  uint32_t at = from;
  while (at < text.size && text.bytes[at] >= '0' && text.bytes[at] <= '9') at++;
  return at - from;
}

static bool byte_among(FjValue text, uint32_t at, const char *set) {
  return at < text.size && text.bytes[at] && strchr(set, text.bytes[at]);
}

/* Notes an ISO date. False if its time is not written like the earlier ones. */
static bool spelling_note_date(FjSpelling *spelling, FjSide side, FjValue text) {
  uint32_t length = FJ_MIN(text.size, DATE_LENGTH + 1);
  while (length < text.size && text.bytes[length] >= '.' && text.bytes[length] <= ':') length++;
  uint32_t significant = length;
  while (significant > DATE_LENGTH &&
         (significant == DATE_LENGTH + 1 || byte_among(text, significant - 1, "0:."))) {
    significant--;
  }
  if (length < FJ_DATE_LENGTHS) {
    const bool shortest = !(spelling->lengths[side] & ((2U << length) - 1));
    spelling->lengths[side] |= 1U << length;
    const uint32_t padded = (1U << length) - (1U << significant);
    if (padded & ~spelling->padded[side]) {
      fj_format_value(text, spelling->padded_example[side].text);
    }
    if (shortest) fj_format_value(text, spelling->plain_example[side].text);
    spelling->padded[side] |= padded;
  }
  example_set(&spelling->date, text);
  if (text.size == DATE_LENGTH) return true;
  char zone[FJ_ZONE_SIZE] = "";
  memcpy(zone, text.bytes + length, FJ_MIN(text.size - length, sizeof zone - 1));
  if (!spelling->timed.text[0]) {
    example_set(&spelling->timed, text);
    spelling->separator = text.bytes[DATE_LENGTH];
    spelling->timed_length = length;
    memcpy(spelling->zone, zone, sizeof zone);
  }
  /* A Z sorts after the digits that a longer time has in its place. */
  return spelling->separator == text.bytes[DATE_LENGTH] &&
         !memcmp(zone, spelling->zone, sizeof zone) &&
         (length == spelling->timed_length || zone[0] < '.');
}

/* Such as 17/05/2031 or 2031-5-17. Only with the year first and full width is text order right. */
static bool is_local_date(FjValue text, bool *sorts) {
  uint32_t widths[3];
  uint32_t at = 0;
  for (uint32_t part = 0; part < 3; at += widths[part++] + 1) {
    widths[part] = count_digits(text, at);
    if (widths[part] == 0 || (part < 2 && !byte_among(text, at + widths[part], "/-."))) {
      return false;
    }
  }
  *sorts = widths[0] == YEAR_DIGITS && widths[1] == 2 && widths[2] == 2;
  return widths[1] <= 2 && FJ_MIN(widths[0], widths[2]) <= 2 &&
         FJ_MAX(widths[0], widths[2]) == YEAR_DIGITS;
}

/* Whether the text is a number. If so, sets the width of its whole part, or IRREGULAR if it has a
** sign or an exponent. */
static bool numeral_width(FjValue text, uint32_t *whole) {
  uint32_t at = 0;
  while (byte_among(text, at, " +-")) at++;
  bool regular = at == 0;
  const uint32_t width = count_digits(text, at);
  uint32_t digits = width;
  at += width;
  if (byte_among(text, at, ".")) {
    digits += count_digits(text, at + 1);
    at += 1 + digits - width;
  }
  if (byte_among(text, at, "eE")) {
    const uint32_t exponent = at + 1 + byte_among(text, at + 1, "+-");
    if (count_digits(text, exponent) > 0) at = exponent + count_digits(text, exponent);
    regular = false;
  }
  while (byte_among(text, at, " ")) at++;
  *whole = regular ? width : IRREGULAR;
  return digits > 0 && at == text.size;
}

bool fj_is_numeral(FjValue value) {
  uint32_t width = 0;
  return value.type == FJ_TEXT && numeral_width(value, &width);
}

/* Numbers sort as text only if their whole parts are all as wide. */
static void spelling_note_other(FjSpelling *spelling, FjSide side, FjValue text) {
  uint32_t width = 0;
  if (!numeral_width(text, &width)) {
    spelling->words = true;
    return;
  }
  spelling->numbers[side] = true;
  if (!spelling->number.text[0]) spelling->width = width;
  example_set(&spelling->number, text);
  if (width == IRREGULAR || width != spelling->width) example_set(&spelling->misfit, text);
}

static void spelling_write_column(void *state, sqlite3_str *sql, FjReference column) {
  const FjDescription *description = state;
  const char *name = fj_source_field(&description->sources[column.side], column.field)->name;
  sqlite3_str_appendf(sql, "%s.", fj_side_alias(column.side));
  const bool plain =
      sqlite3_strglob("[A-Za-z_]*", name) == 0 && sqlite3_strglob("*[^A-Za-z0-9_]*", name) != 0;
  sqlite3_str_appendf(sql, plain ? "%s" : "\"%w\"", name);
}

static bool spelling_refuse(const FjPlan *plan, uint32_t c, bool dates, const char *a,
                            const char *b) {
  const FjCondition *condition = &plan->description->conditions[c];
  sqlite3_str *cure = sqlite3_str_new(NULL);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (side == FJ_RIGHT) {
      sqlite3_str_appendf(cure, " %s ", fj_comparison_text(condition->comparison));
    }
    sqlite3_str_appendall(cure, dates ? "julianday(" : "CAST(");
    fj_node_write(condition->operands[side], cure, spelling_write_column,
                  (void *)plan->description);
    sqlite3_str_appendall(cure, dates ? ")" : " AS NUMERIC)");
  }
  char *text = sqlite3_str_finish(cure);
  FjContext *context = &plan->call->context;
  if (!text) return fj_fail_memory(context);
  const bool two = strcmp(a, b) != 0;
  fj_fail(context, FJ_ERROR,
          "on: %s would pick wrong rows, because it compares %s such as %s%s%s as "
          "text; %s closest(%s)",
          condition->text, dates ? "dates" : "numbers", a, two ? " and " : "", two ? b : "",
          dates ? "with dates written year-month-day, use" : "use", text);
  sqlite3_free(text);
  return false;
}

bool fj_spelling_check(const FjPlan *plan, FjSpelling *spelling, uint32_t condition, FjSide side,
                       FjColumn values, const FjCell *passed) {
  FjExample odd = {""};
  for (uint32_t row = 0; (values.seen & FJ_TEXT) && row < values.rows; row++) {
    const FjValue text = fj_column_value(&values, row);
    bool sorts = false;
    if (text.type != FJ_TEXT || text.size == 0 || (passed && !passed[row].integer)) continue;
    if (fj_starts_with_date(text)) {
      if (spelling_note_date(spelling, side, text)) continue;
      example_set(&odd, text);
      return spelling_refuse(plan, condition, true, spelling->timed.text, odd.text);
    }
    if (!is_local_date(text, &sorts)) {
      spelling_note_other(spelling, side, text);
      continue;
    }
    example_set(sorts ? &spelling->local_date : &odd, text);
    if (!sorts) return spelling_refuse(plan, condition, true, odd.text, odd.text);
  }
  if (spelling->date.text[0] && spelling->local_date.text[0]) {
    return spelling_refuse(plan, condition, true, spelling->date.text, spelling->local_date.text);
  }
  /* Of two spellings of one moment the longer sorts later, which matters on one side only. */
  const FjComparison comparison = plan->description->conditions[condition].comparison;
  const FjSide longer = comparison == FJ_GE || comparison == FJ_LT ? FJ_RIGHT : FJ_LEFT;
  if (spelling->padded[longer] & spelling->lengths[fj_other_side(longer)]) {
    return spelling_refuse(plan, condition, true,
                           spelling->plain_example[fj_other_side(longer)].text,
                           spelling->padded_example[longer].text);
  }
  const bool numbers =
      spelling->numbers[FJ_LEFT] && spelling->numbers[FJ_RIGHT] && !spelling->words;
  return !numbers || !spelling->misfit.text[0] ||
         spelling_refuse(plan, condition, false, spelling->number.text, spelling->misfit.text);
}
