#include "ext/run/loose.h"

#include "src/value.h"

enum { MOST_GROUPS = 6, MOST_DIGITS = 15, YEAR_WIDTH = 4, THOUSANDS_WIDTH = 3 };
/* Keeps dates clear of the numbers that keys hold. */
#define DATE_MARK 1.2345678901234567
/* The first bytes, in UTF-8, of accented Latin letters and of combining marks. */
enum { FIRST_ACCENTED = 0xc3, LAST_ACCENTED = 0xc5, COMBINING = 0xcc };

FjValue fj_trimmed(FjValue text) {
  /* With the no-break space and the byte order mark, which spreadsheets leave in CSV files. */
  static const char *const blanks[] = {" ", "\t", "\r", "\n", "\xc2\xa0", "\xef\xbb\xbf"};
  for (size_t b = 0; b < FJ_COUNT(blanks);) {
    const uint32_t size = (uint32_t)strlen(blanks[b]);
    const bool leads = text.size >= size && !memcmp(text.bytes, blanks[b], size);
    const bool trails =
        text.size >= size && !memcmp(text.bytes + text.size - size, blanks[b], size);
    if (leads) text.bytes += size;
    if (leads || trails) text.size -= size;
    b = leads || trails ? 0 : b + 1;
  }
  return text;
}

bool fj_has_combining_mark(FjValue text) {
  return memchr(text.bytes, COMBINING, text.size) != NULL;
}

/* The number that groups of digits stand for, or for a date one that is the same whichever of its
** day and month comes first. NULL for any other text. */
static FjValue loose_digits(FjValue text) {
  double groups[MOST_GROUPS] = {0};
  uint32_t widths[MOST_GROUPS] = {0};
  uint8_t separators[MOST_GROUPS] = {0};
  uint32_t last = 0;
  double digits = 0;
  for (uint32_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.bytes[i];
    if (byte >= '0' && byte <= '9' && i - last < MOST_DIGITS) {
      groups[last] = groups[last] * 10 + (byte - '0');
      digits = digits * 10 + (byte - '0');
      widths[last]++;
    } else if (widths[last] > 0 && last + 1 < MOST_GROUPS && byte && strchr("-/., '", byte)) {
      separators[++last] = byte;
    } else {
      return fj_null();
    }
  }
  if (last == 0 || widths[last] == 0) return fj_null();
  if (last == 2 && widths[1] <= 2 && FJ_MAX(widths[0], widths[2]) == YEAR_WIDTH) {
    const double *parts = widths[0] == YEAR_WIDTH ? groups + 1 : groups;
    const double year = groups[widths[0] == YEAR_WIDTH ? 0 : 2];
    return fj_real(-DATE_MARK *
                   ((year * 100 + FJ_MIN(parts[0], parts[1])) * 100 + FJ_MAX(parts[0], parts[1])));
  }
  const bool fraction = widths[last] != THOUSANDS_WIDTH || separators[last] != separators[1];
  for (uint32_t g = 1; g <= last; g++) {
    const bool decimal = fraction && g == last;
    if (!strchr(decimal ? ".," : "., '", separators[g]) ||
        (!decimal && widths[g] != THOUSANDS_WIDTH)) {
      return fj_null();
    }
  }
  return fj_real(fraction ? digits / pow(10, widths[last]) : digits);
}

void fj_loosen(FjColumn *column, uint32_t row) {
  const FjValue text = fj_trimmed(fj_column_value(column, row));
  const FjValue number = loose_digits(text);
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
