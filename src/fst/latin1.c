#include "src/fst/latin1.h"

#include <errno.h>
#include <string.h>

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
