/* SQLite's order of values under the BINARY collation, and distances between numbers or
** instants. */
#ifndef FJ_VALUE_H
#define FJ_VALUE_H

#include "src/base/rules.h"
#include "src/storage/instant.h"

#define FJ_TWO_TO_THE_63 9223372036854775808.0
/* Integers this small are exact as reals, and so are the differences between them. */
#define FJ_SMALL_INTEGER (INT64_C(1) << 52)

/* Rounds toward zero and stops at the ends of the range, like CAST. */
FJ_INLINE int64_t fj_as_integer(FjValue number) {
  if (number.type == FJ_INTEGER) return number.integer;
  if (number.real <= -FJ_TWO_TO_THE_63) return INT64_MIN;
  return number.real >= FJ_TWO_TO_THE_63 ? INT64_MAX : (int64_t)number.real;
}

/* An integer that orders as the real does. Neighbouring reals get neighbouring codes. */
FJ_INLINE int64_t fj_real_code(double real) {
  const int64_t bits = (FjCell){.real = real}.integer;
  return bits < 0 ? INT64_MIN - bits : bits;
}

FJ_INLINE double fj_real_of_code(int64_t code) {
  return (FjCell){.integer = code < 0 ? INT64_MIN - code : code}.real;
}

/* Compares exactly. Converting a large integer to a real would round it. */
FJ_INLINE int32_t fj_compare_integer_with_real(int64_t integer, double real) {
  if (real >= FJ_TWO_TO_THE_63) return -1;
  if (real < -FJ_TWO_TO_THE_63) return 1;
  const int64_t whole = (int64_t)real;
  if (integer != whole) return FJ_SIGN_OF_DIFFERENCE(integer, whole);
  return FJ_SIGN_OF_DIFFERENCE((double)whole, real);
}

/* Negative, zero or positive. NULL < numbers < text < blobs. */
FJ_INLINE int32_t fj_compare(FjValue a, FjValue b) {
  if (a.type != b.type) {
    if ((a.type | b.type) == (FJ_INSTANT | FJ_TEXT)) {
      return a.type == FJ_INSTANT ? fj_instant_compare_with_text(a.integer, b)
                                  : -fj_instant_compare_with_text(b.integer, a);
    }
    if (!fj_is(a, FJ_NUMBERS) || !fj_is(b, FJ_NUMBERS)) return a.type < b.type ? -1 : 1;
    return a.type == FJ_INTEGER ? fj_compare_integer_with_real(a.integer, b.real)
                                : -fj_compare_integer_with_real(b.integer, a.real);
  }
  if (a.type == FJ_REAL) return FJ_SIGN_OF_DIFFERENCE(a.real, b.real);
  if (!fj_is(a, FJ_STRINGS | FJ_LONG_DURATION)) return FJ_SIGN_OF_DIFFERENCE(a.integer, b.integer);
  const int32_t order = a.type == FJ_LONG_DURATION
                            ? FJ_SIGN_OF_DIFFERENCE(a.integer, b.integer)
                            : memcmp(a.bytes, b.bytes, FJ_MIN(a.size, b.size));
  return order != 0 ? order : FJ_SIGN_OF_DIFFERENCE(a.size, b.size);
}

/* Whether an order from fj_compare satisfies the comparison. */
FJ_INLINE bool fj_holds(FjComparison comparison, int32_t order) {
  if (order < 0) return fj_is_upper_bound(comparison);
  if (order > 0) return comparison == FJ_GT || comparison == FJ_GE;
  return comparison != FJ_LT && comparison != FJ_GT;
}

/* The distance between two instants is a duration. Between two integers it is exact, unless it is
** too large for an integer. Between other numbers it is a real. */
FJ_INLINE FjValue fj_distance(FjValue a, FjValue b) {
  if (a.type == b.type && fj_is(a, FJ_INTEGER | FJ_INSTANT)) {
    const uint64_t gap =
        (uint64_t)FJ_MAX(a.integer, b.integer) - (uint64_t)FJ_MIN(a.integer, b.integer);
    return gap <= INT64_MAX ? fj_integer((int64_t)gap) : fj_real((double)gap);
  }
  if (!fj_is(a, FJ_NUMBERS)) return fj_instants_apart(a, b);
  const double x = fj_as_real(a);
  const double y = fj_as_real(b);
  return fj_real(x == y ? 0 : fabs(x - y));
}

FJ_INLINE bool fj_near(FjValue a, FjValue b, FjValue tolerance) {
  return fj_compare(fj_distance(a, b), tolerance) <= 0;
}

/* The same with a tolerance that may limit one direction alone. A NULL or negative one still lets
** nothing match. */
FJ_INLINE bool fj_near_towards(FjValue centre, FjValue value, FjValue tolerance,
                               FjDirection direction) {
  const bool unlimited = direction != FJ_BOTH_WAYS &&
                         fj_holds(direction == FJ_BELOW ? FJ_GT : FJ_LT, fj_compare(value, centre));
  return fj_compare(unlimited ? fj_integer(0) : fj_distance(centre, value), tolerance) <= 0;
}

/* Whether values within `distance` of `centre` are small enough to convert to reals exactly. Past
** that, rounding can make the further of an integer and a real seem the nearer. */
static inline bool fj_distances_follow_order(FjValue centre, FjValue distance) {
  return fabs(fj_as_real(centre)) + fj_as_real(distance) < (double)FJ_SMALL_INTEGER;
}

/* A tolerance wide enough to cover any rounding of integers to reals. */
static inline FjValue fj_generous(FjValue tolerance) {
  return fj_is(tolerance, FJ_NUMBERS) ? fj_real(fj_as_real(tolerance) * 1.000001 + 4096)
                                      : tolerance;
}

#endif
