#include "ext/common/spelling.h"

#include "ext/common/host.h"

static bool spelling_is_digit(FjValue text, uint32_t at) {
  return at < text.size && text.bytes[at] >= '0' && text.bytes[at] <= '9';
}

/* Bytes beyond ASCII count as letters. */
static bool spelling_is_letter(FjValue text, uint32_t at) {
  if (at == text.size) return false;
  const uint8_t lower = text.bytes[at] | ('a' - 'A');
  return (lower >= 'a' && lower <= 'z') || text.bytes[at] >= 0x80;
}

/* The word's mark in a shape, or 0 for one that dates and times merely contain. */
static char spelling_mark(const char *word, size_t size) {
  static const struct {
    const char *word;
    char mark;
  } words[] = {{"january", 'M'},   {"february", 'M'}, {"march", 'M'},     {"april", 'M'},
               {"may", 'M'},       {"june", 'M'},     {"july", 'M'},      {"august", 'M'},
               {"september", 'M'}, {"october", 'M'},  {"november", 'M'},  {"december", 'M'},
               {"monday", 'M'},    {"tuesday", 'M'},  {"wednesday", 'M'}, {"thursday", 'M'},
               {"friday", 'M'},    {"saturday", 'M'}, {"sunday", 'M'},    {"am", 'P'},
               {"pm", 'P'},        {"st", 0},         {"nd", 0},          {"rd", 0},
               {"th", 0},          {"at", 0},         {"of", 0},          {"utc", 0},
               {"gmt", 0},         {u8"\u00a0", ' '}, {u8"\u202f", ' '},  {u8"\u20ac", '$'},
               {u8"\u00a3", '$'},  {u8"\u00a5", '$'}, {u8"\u20b9", '$'}};
  for (size_t i = 0; i < FJ_COUNT(words); i++) {
    const char *known = words[i].word;
    if ((*known | ('a' - 'A')) != (*word | ('a' - 'A')) || sqlite3_strnicmp(known, word, (int)size))
      continue;
    /* Names may be cut short, as in Jan and Sept. */
    if (!known[size] || size >= strlen("jan")) return words[i].mark;
  }
  return 'w';
}

static uint32_t spelling_add_group(FjSpelling *spelling, FjValue text, uint32_t at) {
  uint32_t width = 0;
  double number = 0;
  for (; spelling_is_digit(text, at + width); width++) {
    number = number * 10 + (text.bytes[at + width] - '0');
  }
  if (spelling->group_count < FJ_MOST_DIGIT_GROUPS) {
    spelling->widths[spelling->group_count] = width;
    spelling->groups[spelling->group_count] = number;
  }
  spelling->group_count++;
  return width;
}

void fj_spelling_read(FjValue text, FjSpelling *spelling) {
  enum { LONGEST_VALUE = 64, WIDEST_MARK = 5 };
  uint32_t length = 0;
  bool digits = false;
  spelling->group_count = 0;
  for (uint32_t at = 0; at < text.size && text.size <= LONGEST_VALUE; at++) {
    digits |= spelling_is_digit(text, at);
  }
  for (uint32_t at = 0, width = 0; digits && at < text.size; at += width) {
    char mark = (char)(text.bytes[at] < ' ' ? '_' : text.bytes[at]);
    for (width = 0; spelling_is_letter(text, at + width);) width++;
    if (width > 0) {
      mark = spelling_mark((const char *)text.bytes + at, width);
    } else if (spelling_is_digit(text, at)) {
      width = spelling_add_group(spelling, text, at);
      mark = (char)('0' + FJ_MIN(width, WIDEST_MARK));
    } else {
      width = 1;
    }
    if (mark && length < FJ_SHAPE_SIZE - 1) spelling->shape[length++] = mark;
  }
  spelling->shape[length] = 0;
}

FjUnsorted fj_spelling_judge(const FjSpelling *spelling) {
  /* The first pattern that matches decides. */
  static const struct {
    const char *pattern;
    FjUnsorted verdict;
  } rules[] = {
      {"", FJ_SORTS_AS_TEXT},
      {"*:*:*:*:*:*", FJ_SORTS_AS_TEXT}, /* a hardware address */
      /* These may have other words in them. */
      {"*[12]:2*P*", FJ_UNSORTED_TIME},                        /* 1:30 PM */
      {"*M*[12]:2*", FJ_UNSORTED_DATE},                        /* Wed Apr 5 10:30:00 EDT 2031 */
      {"[124][-/.][12][-/.][124][ ,w]*:2*", FJ_UNSORTED_DATE}, /* 2031-04-05 10:30 EDT */
      {"[123]:2:2*", FJ_UNSORTED_TIME},                        /* 100:30:00 */
      {"[123]:2w", FJ_UNSORTED_TIME},                          /* 9:30Z */
      {"[12]:2 w", FJ_UNSORTED_TIME},                          /* 9:30 EDT */
      {"[12]:2 w.w*", FJ_UNSORTED_TIME},                       /* 1:30 p.m. */
      {"[12] w.w.", FJ_UNSORTED_TIME},                         /* 9 a.m. */
      {"w1[-/ ]4", FJ_UNSORTED_DATE},                          /* Q1 2031 */
      {"w[123].[123].[123]", FJ_UNSORTED_ADDRESS},             /* v1.10.2 */
      {"*w*", FJ_SORTS_AS_TEXT},
      /* Times and dates. With the year first and two digits after it, a date sorts. */
      {"[12]P", FJ_UNSORTED_TIME},
      {"[12] P", FJ_UNSORTED_TIME},
      {"[123]:2", FJ_UNSORTED_TIME},
      {"[123]:2[-+ .]*", FJ_UNSORTED_TIME},
      {"*M*", FJ_UNSORTED_DATE},
      {"[12][-/. ][12][-/. ]4", FJ_UNSORTED_DATE},
      {"[12][-/][12][-/]2", FJ_UNSORTED_DATE},
      {"[12][-/][12][-/][24] *", FJ_UNSORTED_DATE},
      {"[12][-/]4", FJ_UNSORTED_DATE},
      {"[12]/[12]", FJ_UNSORTED_DATE},
      {"4[-/]1", FJ_UNSORTED_DATE},
      {"4[-/]1[-/][12] *", FJ_UNSORTED_DATE},
      {"4[-/]2[-/]1 *", FJ_UNSORTED_DATE},
      /* Addresses and numbers. */
      {"3.3.3.3", FJ_SORTS_AS_TEXT},
      {"*[1-5].3,[1-5]", FJ_UNSORTED_NUMBER},
      {"[1-5].[1-5].[1-5]*", FJ_UNSORTED_ADDRESS},
      {"*[1-5]-*", FJ_SORTS_AS_TEXT}, /* a telephone number or a code */
      {"*[^-+1-5 ,.'$%()]*", FJ_SORTS_AS_TEXT},
      {"*[1-5],[1-5]*", FJ_UNSORTED_NUMBER},
      {"*[$%]*", FJ_UNSORTED_NUMBER},
      {"[123][ ']3", FJ_UNSORTED_NUMBER},
      {"[123][ ']3[ '.]*", FJ_UNSORTED_NUMBER},
  };
  for (size_t r = 0; r < FJ_COUNT(rules); r++) {
    if (sqlite3_strglob(rules[r].pattern, spelling->shape) == 0) return rules[r].verdict;
  }
  return FJ_SORTS_AS_TEXT;
}

static bool spelling_is_printable(uint8_t byte) {
  return byte > ' ' && byte <= '~';
}

FjValue fj_trimmed(FjValue text) {
  /* With the no-break space and the byte order mark, which spreadsheets leave in CSV files. */
  static const char *const blanks[] = {" ", "\t", "\n", "\v", "\f", "\r", u8"\u00a0", u8"\ufeff"};
  if (text.size > 0 && spelling_is_printable(text.bytes[0]) &&
      spelling_is_printable(text.bytes[text.size - 1]))
    return text;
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

static uint32_t spelling_skip_spaces(FjValue text, uint32_t at) {
  while (at < text.size &&
         (text.bytes[at] == ' ' || (text.bytes[at] >= '\t' && text.bytes[at] <= '\r')))
    at++;
  return at;
}

/* Moves past one byte if it is either of these. */
static bool spelling_take(FjValue text, uint32_t *at, uint8_t one, uint8_t other) {
  const bool found = *at < text.size && (text.bytes[*at] == one || text.bytes[*at] == other);
  *at += found;
  return found;
}

static bool spelling_take_digits(FjValue text, uint32_t *at) {
  const uint32_t from = *at;
  while (spelling_is_digit(text, *at)) ++*at;
  return *at > from;
}

/* The length of the number, with any spaces round it, that the value starts with; or 0. */
static uint32_t spelling_numeral_length(FjValue value) {
  if (value.type != FJ_TEXT) return 0;
  uint32_t at = spelling_skip_spaces(value, 0);
  spelling_take(value, &at, '+', '-');
  bool digits = spelling_take_digits(value, &at);
  if (spelling_take(value, &at, '.', '.')) digits |= spelling_take_digits(value, &at);
  if (digits && spelling_take(value, &at, 'e', 'E')) {
    spelling_take(value, &at, '+', '-');
    digits = spelling_take_digits(value, &at);
  }
  return digits ? spelling_skip_spaces(value, at) : 0;
}

bool fj_is_numeral(FjValue value) {
  return value.size > 0 && spelling_numeral_length(value) == value.size;
}

bool fj_may_become_number(FjValue value) {
  const uint32_t length = spelling_numeral_length(value);
  return length > 0 && (length == value.size || value.bytes[length] == 0);
}
