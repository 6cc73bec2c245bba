#include "ext/source/misread.h"

#include "ext/source/table_sql.h"

static const char misread_text_order[] = ", or add COLLATE BINARY if the order of text is meant";

static sqlite3_str *misread_begin(const FjSource *source, uint32_t condition) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "on: %s: ", source->plan->join->conditions[condition].text);
  return text;
}

static void misread_write_sample(sqlite3_str *text, FjSource *source, const FjSample *sample) {
  sqlite3_str_appendf(text, "%s in ", sample->text);
  if (sample->row != FJ_NO_ROW) {
    fj_write_row(text, source, sample->row);
    sqlite3_str_appendall(text, " of ");
  }
  sqlite3_str_appendf(text, "the %s", source->bound->label);
}

static void misread_write_cure(sqlite3_str *text, const FjSample *sample, FjUnsorted spelling) {
  static const char *const cures[] = {
      [FJ_UNSORTED_DATE] =
          "rewrite it with substr() as a valid '2031-05-17 09:30:00+02:00' or '2031-05-17'",
      [FJ_UNSORTED_TIME] = "rewrite it on the 24-hour clock, as in '13:30' or '2031-05-17 13:30'",
      [FJ_UNSORTED_NUMBER] = "rewrite it with replace() as a plain number such as 10500.25",
      [FJ_UNSORTED_ADDRESS] = "rewrite it as a number, or with parts of one width"};
  if (spelling != FJ_SORTS_AS_TEXT) {
    sqlite3_str_appendall(text, cures[spelling]);
    return;
  }
  sqlite3_str_appendf(text,
                      "correct it, filter it out with another condition, or if it means missing "
                      "write nullif(operand, %s)",
                      sample->text);
}

bool fj_misread_value(FjSource *source, uint32_t condition, const FjSample *sample,
                      FjMisreading fault, FjUnsorted spelling) {
  static const char *const kinds[] = {[FJ_UNSORTED_DATE] = "a date",
                                      [FJ_UNSORTED_TIME] = "a time",
                                      [FJ_UNSORTED_NUMBER] = "a number",
                                      [FJ_UNSORTED_ADDRESS] = "a dotted address or version"};
  sqlite3_str *text = misread_begin(source, condition);
  misread_write_sample(text, source, sample);
  switch (fault) {
  case FJ_MISREAD_UNKNOWN:
    sqlite3_str_appendall(text, " is neither a number nor a date or time that can be read; ");
    misread_write_cure(text, sample, spelling);
    break;
  case FJ_MISREAD_ORDER:
    sqlite3_str_appendf(text, " looks like %s, but cannot be read and does not sort as text; ",
                        kinds[spelling]);
    misread_write_cure(text, sample, spelling);
    sqlite3_str_appendall(text, misread_text_order);
    break;
  case FJ_MISREAD_RANGE:
    sqlite3_str_appendall(text, " is outside the years 0000 to 9999; check that epoch= names its "
                                "unit: s, ms, us, ns or julian");
    break;
  case FJ_MISREAD_UNIT:
    sqlite3_str_appendall(text, " is a number with no unit, but the tolerance is a duration; give "
                                "its unit with the option epoch=s, ms, us, ns or julian, or give "
                                "the tolerance as a plain number");
    break;
  case FJ_MISREAD_COORDINATE:
    sqlite3_str_appendall(text, " is a coordinate but not a number such as -73.78; ");
    misread_write_cure(text, sample, FJ_SORTS_AS_TEXT);
    break;
  case FJ_MISREAD_LATITUDE:
    sqlite3_str_appendall(text, " is a latitude but not between -90 and 90; geo takes the latitude "
                                "first and then the longitude, in degrees");
    break;
  case FJ_MISREAD_LONGITUDE:
    sqlite3_str_appendall(text, " is a longitude but is infinite; ");
    misread_write_cure(text, sample, FJ_SORTS_AS_TEXT);
    break;
  case FJ_MISREAD_TOLERANCE:
    sqlite3_str_appendf(text, " is a tolerance but not a number; give %s",
                        source->plan->join->conditions[condition].metric == FJ_METRIC_GEO
                            ? "metres"
                            : "seconds for dates");
    break;
  }
  return fj_call_fail_built(source->call, text);
}

bool fj_misread_mixture(FjSource *const sources[2], uint32_t condition,
                        const FjSample *const samples[2]) {
  static const char *const kinds[] = {[FJ_DOMAIN_NUMBERS] = "a number",
                                      [FJ_DOMAIN_INSTANTS] = "a date",
                                      [FJ_DOMAIN_TIMES_OF_DAY] = "a time of day",
                                      [FJ_DOMAIN_STRINGS] = "neither a number nor a date"};
  sqlite3_str *text = misread_begin(sources[0], condition);
  const FjSample *string = NULL;
  bool time_of_day = false;
  for (size_t i = 0; i < 2; i++) {
    misread_write_sample(text, sources[i], samples[i]);
    sqlite3_str_appendf(text, " is %s%s", kinds[samples[i]->domain], i == 0 ? ", but " : "; ");
    if (samples[i]->domain == FJ_DOMAIN_STRINGS) string = samples[i];
    time_of_day |= samples[i]->domain == FJ_DOMAIN_TIMES_OF_DAY;
  }
  if (string) {
    misread_write_cure(text, string, FJ_SORTS_AS_TEXT);
    sqlite3_str_appendall(text, misread_text_order);
  } else if (time_of_day) {
    sqlite3_str_appendall(text, "a time of day meets only another, so put a date before it, as in "
                                "day || ' ' || time");
  } else {
    sqlite3_str_appendall(text, "if the number counts time, give its unit with the option epoch=s, "
                                "ms, us, ns or julian, and otherwise rewrite it as '2031-05-17'");
  }
  return fj_call_fail_built(sources[0]->call, text);
}
