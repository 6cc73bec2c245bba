#include "src/fst/latin1.h"

#include <errno.h>

enum { LATIN1_GROWTH = 3, LATIN1_LARGEST_ASCII = 127 };

#if defined(_WIN32)
#include <windows.h>

enum { LATIN1_CODE_PAGE = 1252, LATIN1_PIECE = 512 };
typedef UINT Latin1Converter;

static bool latin1_open(Latin1Converter *converter) {
  *converter = LATIN1_CODE_PAGE;
  return true;
}

static size_t latin1_convert(Latin1Converter converter, char *from, size_t size, char *to) {
  size_t written = 0;
  for (size_t done = 0; done < size; done += LATIN1_PIECE) {
    wchar_t wide[LATIN1_PIECE];
    const int count = MultiByteToWideChar(
        converter, 0, from + done, (int)FJ_MIN(size - done, LATIN1_PIECE), wide, LATIN1_PIECE);
    written += (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, count, to + written,
                                           LATIN1_GROWTH * count, NULL, NULL);
  }
  return written;
}

static void latin1_close(Latin1Converter converter) {
  (void)converter;
}

#else
#include <iconv.h>

typedef iconv_t Latin1Converter;

static bool latin1_open(Latin1Converter *converter) {
  *converter = iconv_open("UTF-8", "CP1252");
  return (intptr_t)*converter != -1;
}

static size_t latin1_convert(Latin1Converter converter, char *from, size_t size, char *to) {
  const char *start = to;
  size_t room = LATIN1_GROWTH * size;
  /* Five bytes have no character. Each becomes U+FFFD. */
  while (iconv(converter, &from, &size, &to, &room) == (size_t)-1) {
    memcpy(to, "\xef\xbf\xbd", LATIN1_GROWTH);
    to += LATIN1_GROWTH;
    room -= LATIN1_GROWTH;
    from++;
    size--;
  }
  return (size_t)(to - start);
}

static void latin1_close(Latin1Converter converter) {
  iconv_close(converter);
}
#endif

static bool latin1_is_ascii(FjValue text) {
  uint8_t largest = 0;
  for (uint32_t i = 0; i < text.size; i++) largest = FJ_MAX(largest, text.bytes[i]);
  return largest <= LATIN1_LARGEST_ASCII;
}

bool fj_fst_convert_latin1(FjContext *context, FjColumn *column, uint32_t first, uint32_t count) {
  Latin1Converter converter;
  if (!latin1_open(&converter)) {
    return fj_fail(context, FJ_ERROR, "cannot convert latin1 text: %s", strerror(errno));
  }
  for (uint32_t row = first; row < first + count; row++) {
    const FjValue text = fj_column_value(column, row);
    if (!fj_tick(context, 0, text.size + 1)) break;
    if (latin1_is_ascii(text)) continue;
    if (!fj_column_reserve(context, column, 0, (uint64_t)text.size * LATIN1_GROWTH)) break;
    char *bytes = (char *)column->bytes;
    FjCell *cell = &column->cells[row];
    cell->span.size = (uint32_t)latin1_convert(converter, bytes + cell->span.offset, text.size,
                                               bytes + column->bytes_used);
    cell->span.offset = column->bytes_used;
    column->bytes_used += cell->span.size;
  }
  latin1_close(converter);
  return fj_ok(context);
}

/* The size of the character that starts the bytes, or 0 if they start with no valid one. */
static uint32_t latin1_utf8_size(const uint8_t *bytes, uint32_t available) {
  static const uint32_t least_of_size[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  if (bytes[0] <= LATIN1_LARGEST_ASCII) return 1;
  uint32_t size = 0;
  while (bytes[0] & (0x80U >> size)) size++;
  if (size < 2 || size > 4 || size > available) return 0;
  uint32_t code = bytes[0] & (0x7fU >> size);
  for (uint32_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least_of_size[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

static bool latin1_is_utf8(FjValue text) {
  for (uint32_t at = 0, size = 0; at < text.size; at += size) {
    size = latin1_utf8_size(text.bytes + at, text.size - at);
    if (size == 0) return false;
  }
  return true;
}

bool fj_fst_ensure_utf8(FjContext *context, FjColumn *column) {
  for (uint32_t row = 0; row < column->rows && fj_ok(context); row++) {
    if (!latin1_is_utf8(fj_column_value(column, row))) {
      fj_fst_convert_latin1(context, column, row, 1);
    }
  }
  return fj_ok(context);
}
