/* Converts text to UTF-8 from the encoding that R calls latin1, which is really Windows-1252. */
#ifndef FJ_FST_LATIN1_H
#define FJ_FST_LATIN1_H

#include "src/storage/column.h"

/* Converts the text of `count` rows, starting at `first`, to UTF-8. */
bool fj_fst_convert_latin1(FjContext *context, FjColumn *column, uint32_t first, uint32_t count);
/* Converts each text that is not valid UTF-8, on the assumption that it is latin1. */
bool fj_fst_ensure_utf8(FjContext *context, FjColumn *column);

#endif
