/* The one reader of dates and times in text, and the ISO8601 collation that stands on it. SQLite's
** own reader stops at milliseconds, lacks most spellings of a zone and takes 30 February.
**
**   instant      date [("T" | blanks) clock] [blanks] [zone], or [sign] ("Inf" | "infinity")
**   date         YYYY-MM-DD
**   clock        H:MM[:SS[.fraction]], with one or two digits for the hour
**   zone         "Z" | "UTC" | sign HH[[:]MM]
**   time of day  clock
**
** Letter case and blanks at either end do not matter. A comma may start the fraction, of which nine
** digits count. */
#ifndef FJ_ISO8601_H
#define FJ_ISO8601_H

#include "src/storage/instant.h"

typedef enum FjTimeForm {
  FJ_FORM_NONE,
  FJ_FORM_ISO,
  FJ_FORM_YEAR_FIRST, /* an instant whose date is written like 2031/3/4 or 2031.03.04 */
  FJ_FORM_TIME_OF_DAY /* as if on the first day of 1970 */
} FjTimeForm;

typedef struct FjReading {
  FjTimeForm form;
  int32_t zone;  /* the seconds by which the text is ahead of UTC */
  uint32_t tail; /* how many bytes follow the date and the clock */
  FjTime time;
} FjReading;

FjReading fj_iso8601_read(FjValue text);

/* The value as the ISO8601 collation compares it: an instant if it is text of FJ_FORM_ISO, and
** otherwise unchanged. */
FjValue fj_iso8601_key(FjValue value, FjSpelt *room);

/* The collation's order of two texts: negative, zero or positive. */
int32_t fj_iso8601_compare(FjValue a, FjValue b);

/* Reads a batch several times as fast. The last rows of `to` are from fj_column_open_rows, one for
** each value. Sets those whose value has an FJ_INSTANT for its fj_iso8601_key. Returns how many of
** them the vector path has read. */
uint32_t fj_iso8601_read_batch(const FjContext *context, const FjColumn *values, FjColumn *to);

#endif
