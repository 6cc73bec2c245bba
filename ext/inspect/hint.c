#include "ext/inspect/hint.h"

void fj_hint_count(FjHint *hint, uint64_t count, const FjCondition *condition, const char *first,
                   const char *second) {
  if (hint->count == 0) {
    hint->condition = condition;
    memcpy(hint->examples[0], first, FJ_EXAMPLE_SIZE);
    memcpy(hint->examples[1], second, FJ_EXAMPLE_SIZE);
  }
  hint->count += count;
}

void fj_hint_count_values(FjHint *hint, const FjCondition *condition, FjValue first,
                          FjValue second) {
  if (hint->count++ > 0) return;
  hint->condition = condition;
  fj_format_value(first, hint->examples[0]);
  fj_format_value(second, hint->examples[1]);
}

char *fj_hint_text(const FjHint *hint, FjHintKind kind) {
  static const struct {
    const char *counted, *fault, *cure;
  } words[FJ_HINT_KINDS] = {
      [FJ_HINT_CASE] = {"left row", "would match but for letter case", "add COLLATE NOCASE"},
      [FJ_HINT_SPACES] = {"left row", "would match but for spaces", "compare trim() of both keys"},
      [FJ_HINT_TYPE] = {"left row", "would match but for the type", "CAST both keys to one type"},
      [FJ_HINT_ACCENTS] = {"left row", "would match but for how accents are encoded",
                           "normalise both keys to Unicode's NFC"},
      [FJ_HINT_SPELLING] = {"left row", "would match but for how a date or number is written",
                            "rewrite one key with replace() or substr()"},
      [FJ_HINT_NUMERALS] = {"left row", "would match but for numbers compared as text",
                            "CAST both keys AS NUMERIC"},
      [FJ_HINT_TEXT_ORDER] = {"value", "would be ordered wrongly: numbers compared as text",
                              "CAST both operands AS NUMERIC"},
      [FJ_HINT_EMPTY] = {"left row", "matched on an empty string",
                         "if that means missing, compare nullif(key, '')"},
      [FJ_HINT_DATE_SPELLINGS] = {"date", "would be compared as text with another spelling",
                                  "add COLLATE ISO8601"},
      [FJ_HINT_DATE_AND_NUMBER] =
          {"date", "would be compared with a number",
           "convert one, as with datetime(n, 'unixepoch'), or use near or closest with epoch="},
      [FJ_HINT_DATE_ARITHMETIC] =
          {"date", "would count in arithmetic as just the year",
           "use near(a, b, before, after), or move a date with datetime(a, '-5 minutes')"},
      [FJ_HINT_OPEN_END] =
          {"interval", "with a NULL or empty end",
           "if that means open, compare coalesce(nullif(hi, ''), 'Inf'), with 9e999 for numbers"},
      [FJ_HINT_NOTHING_ALIKE] = {"left row", "and no match at all",
                                 "check that both keys are written the same way"}};
  return sqlite3_mprintf("%llu %s%s %s, such as %s and %s in %s; %s", (sqlite3_uint64)hint->count,
                         words[kind].counted, hint->count == 1 ? "" : "s", words[kind].fault,
                         hint->examples[0], hint->examples[1], hint->condition->text,
                         words[kind].cure);
}
