/* Keys as a person would compare them, which fjoin_summary uses to find near misses. */
#include "ext/source/convert.h"

#include "ext/common/spelling.h"

enum { MOST_DIGITS = 15, YEAR_WIDTH = 4, THOUSANDS_WIDTH = 3 };
/* Keeps dates clear of the numbers that keys hold. */
#define DATE_MARK 1.2345678901234567
/* The first bytes, in UTF-8, of accented Latin letters and of combining marks. */
enum { FIRST_ACCENTED = 0xc3, LAST_ACCENTED = 0xc5, COMBINING = 0xcc };

bool fj_has_combining_mark(FjValue text) {
  return memchr(text.bytes, COMBINING, text.size) != NULL;
}

/* A number that is the same whichever of a date's day and month comes first. */
static FjValue near_miss_date(const FjSpelling *spelling) {
  const bool year_first = spelling->widths[0] == YEAR_WIDTH;
  const double *parts = spelling->groups + year_first;
  const double year = spelling->groups[year_first ? 0 : 2];
  return fj_real(-DATE_MARK *
                 ((year * 100 + FJ_MIN(parts[0], parts[1])) * 100 + FJ_MAX(parts[0], parts[1])));
}

/* The number that groups of digits stand for, or NULL. The shape has a separator after each group
** but the last. */
static FjValue near_miss_number(const FjSpelling *spelling) {
  const size_t last = spelling->group_count - 1;
  const char *shape = spelling->shape;
  const bool fraction =
      spelling->widths[last] != THOUSANDS_WIDTH || shape[2 * last - 1] != shape[1];
  double digits = spelling->groups[0];
  uint32_t width = spelling->widths[0];
  for (size_t g = 1; g <= last; g++) {
    const bool decimal = fraction && g == last;
    if (!strchr(decimal ? ".," : "., '", shape[2 * g - 1]) ||
        (!decimal && spelling->widths[g] != THOUSANDS_WIDTH)) {
      return fj_null();
    }
    digits = digits * pow(10, spelling->widths[g]) + spelling->groups[g];
    width += spelling->widths[g];
  }
  if (width > MOST_DIGITS) return fj_null();
  return fj_real(fraction ? digits / pow(10, spelling->widths[last]) : digits);
}

/* NULL unless the text is groups of digits that make a date or a number. */
static FjValue near_miss_digits(FjValue text) {
  if (text.size == 0 || text.bytes[0] < '0' || text.bytes[0] > '9') return fj_null();
  FjSpelling spelling;
  fj_spelling_read(text, &spelling);
  const uint32_t count = spelling.group_count;
  if (count < 2 || count > FJ_MOST_DIGIT_GROUPS || strlen(spelling.shape) != 2 * count - 1) {
    return fj_null();
  }
  const bool date = sqlite3_strglob("4[-/., ][12][-/., ][12]", spelling.shape) == 0 ||
                    sqlite3_strglob("[12][-/., ][12][-/., ]4", spelling.shape) == 0;
  return date ? near_miss_date(&spelling) : near_miss_number(&spelling);
}

void fj_near_miss_key(FjColumn *column, uint32_t row) {
  const FjValue text = fj_trimmed(fj_column_value(column, row));
  const FjValue number = near_miss_digits(text);
  FjCell *cell = &column->cells[row];
  column->seen |= column->types[row] = number.type == FJ_NULL ? FJ_TEXT : FJ_REAL;
  if (number.type != FJ_NULL) {
    cell->real = number.real;
    return;
  }
  uint8_t *bytes = column->bytes + cell->span.offset;
  uint32_t size = 0;
  for (uint32_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.bytes[i];
    const bool accent = (byte >= FIRST_ACCENTED && byte <= LAST_ACCENTED) || byte == COMBINING;
    if (byte == COMBINING && size > 0) size--;
    bytes[size++] = accent ? COMBINING : byte;
    i += accent;
  }
  cell->span.size = size;
}
