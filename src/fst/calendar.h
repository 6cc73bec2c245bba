/* Dates and date-times as the text that SQLite's date functions read. */
#ifndef FJ_FST_CALENDAR_H
#define FJ_FST_CALENDAR_H

#include "src/fst/format.h"

/* A moment is in microseconds from the start of year 0, or is one of these. */
enum { FST_NO_MOMENT = -1, FST_DISTANT_PAST = -2, FST_DISTANT_FUTURE = -3 };

/* From days or seconds since 1970. NaN is FST_NO_MOMENT. */
int64_t fj_fst_moment(double value, FstMeaning meaning);
uint32_t fj_fst_moment_length(int64_t moment, FstMeaning meaning);
/* Returns the length. */
uint32_t fj_fst_moment_write(int64_t moment, FstMeaning meaning, uint8_t *text);

#endif
