#include "ext/source/bounds.h"

/* With a larger addend than this, the user's expression might overflow where the sum here does not. */
#define BOUND_LARGEST_ADDEND 1e250

static FjValue bound_of_numbers(const FjBound *bound, const FjColumn *addends, uint32_t row) {
  double sum = bound->constant, magnitude = 0;
  FjTypeSet types = 0;
  for (uint32_t a = 0; a < bound->count; a++) {
    const FjValue value = {(FjType)addends[a].types[row], .integer = addends[a].cells[row].integer};
    const double addend = fj_is(value, FJ_NUMBERS) ? bound->weights[a] * fj_as_real(value) : 0;
    types |= (FjTypeSet)value.type;
    sum += addend;
    magnitude += fabs(addend);
  }
  if (types & FJ_NULL) return fj_null();
  if ((types & ~FJ_NUMBERS) || magnitude > BOUND_LARGEST_ADDEND) {
    return fj_real(bound->upper ? INFINITY : -INFINITY);
  }
  const double slack = bound->error + magnitude * bound->relative_error;
  return fj_real(bound->upper ? sum + slack : sum - slack);
}

/* Every instant sorts after any number and before any blob. */
static FjValue bound_of_instant(bool upper, FjValue centre, FjValue duration, FjSpelt *room) {
  if (duration.type == FJ_NULL) return duration;
  const FjTime time = fj_instant_time(centre);
  const int64_t per_second = duration.type == FJ_INTEGER ? FJ_SECOND : FJ_SECOND / FJ_MICROSECOND;
  const int64_t sign = upper ? 1 : -1;
  const FjTime edge =
      fj_time(time.seconds + sign * (duration.integer / per_second),
              time.nanoseconds + sign * (duration.integer % per_second) * (FJ_SECOND / per_second));
  if (edge.seconds >= FJ_YEAR_0 && edge.seconds < FJ_YEAR_10000) return fj_instant(edge, room);
  return upper ? (FjValue){FJ_BLOB, .bytes = room->bytes} : fj_integer(0);
}

bool fj_derive_bounds(FjContext *context, const FjBound *bound, const FjColumn *columns,
                      uint32_t rows, FjColumn *to) {
  assert(!bound->reaches || bound->count == 2);
  FjColumn addends[FJ_MOST_ADDENDS] = {0};
  for (uint32_t a = 0; a < bound->count; a++) {
    const FjColumn *column = &columns[bound->columns[a]];
    addends[a] = fj_column_slice(column, column->rows - rows, rows);
  }
  const uint32_t first = to->rows;
  const FjColumn keys = fj_column_open_rows(context, to, rows);
  for (uint32_t row = 0; row < keys.rows; row++) {
    if (bound->reaches && (addends->types[row] & (FJ_INSTANT | FJ_TEXT))) {
      FjSpelt room;
      const FjValue edge = bound_of_instant(bound->upper, fj_column_value(&addends[0], row),
                                            fj_column_value(&addends[1], row), &room);
      if (!fj_column_set(context, to, first + row, edge)) return false;
    } else {
      const FjValue edge = bound_of_numbers(bound, addends, row);
      keys.cells[row].integer = edge.integer;
      to->seen |= keys.types[row] = (uint8_t)edge.type;
    }
  }
  return fj_ok(context);
}
