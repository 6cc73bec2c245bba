#include "src/fst/zones.h"

#include "src/storage/value.h"

enum { ZONES_AT_ONCE = 32, ZONES_BYTES_AT_ONCE = 16 << 20 };

/* Inlined for each type. */
FJ_INLINE bool zones_add(FjContext *context, FjFstZones *zones, FjColumn keys, FjType type) {
  uint32_t row = 0;
  while (row + 1 < keys.rows && keys.types[row] == FJ_NULL) row++;
  FjValue least = fj_column_value(&keys, row);
  FjValue greatest = least;
  for (row++; row < keys.rows; row++) {
    if (keys.types[row] != type) continue;
    const FjValue key = fj_column_value(&keys, row);
    least.type = greatest.type = type;
    if (fj_compare(key, greatest) >= 0) {
      greatest = key;
    } else if (fj_compare(key, least) < 0) {
      least = key;
    }
  }
  return fj_column_append(context, &zones->least, least) &&
         fj_column_append(context, &zones->greatest, greatest);
}

static bool zones_add_all(FjContext *context, FjFstZones *zones, const FjColumn *keys) {
  for (uint32_t first = 0; first < keys->rows; first += FST_ZONE_ROWS) {
    const FjColumn zone = fj_column_slice(keys, first, FJ_MIN(keys->rows - first, FST_ZONE_ROWS));
    const bool added = (keys->seen & FJ_INTEGER) ? zones_add(context, zones, zone, FJ_INTEGER)
                       : (keys->seen & FJ_REAL)  ? zones_add(context, zones, zone, FJ_REAL)
                                                 : zones_add(context, zones, zone, FJ_TEXT);
    if (!added) return false;
  }
  return fj_tick(context, 0, keys->rows);
}

bool fj_fst_zones_build(FjContext *context, FjFstFile *file, FjFstZones *zones) {
  const uint32_t field = fj_fst_key(file, 0);
  FjColumn keys = {0};
  uint32_t step = FST_ZONE_ROWS;
  for (uint64_t row = 0; row < fj_fst_rows(file); row += keys.rows) {
    const uint32_t count = (uint32_t)FJ_MIN(fj_fst_rows(file) - row, step);
    fj_column_clear(&keys);
    if (!fj_fst_read(file, row, count, 1, &field, &(FjColumn *){&keys}) ||
        !zones_add_all(context, zones, &keys)) {
      fj_fst_zones_free(context, zones);
      break;
    }
    if (keys.bytes_used < ZONES_BYTES_AT_ONCE) {
      step = FJ_MIN(2 * step, ZONES_AT_ONCE * FST_ZONE_ROWS);
    }
  }
  zones->stamp = *fj_fst_stamp(file);
  fj_column_free(context, &keys);
  return fj_ok(context);
}

void fj_fst_zones_free(const FjContext *context, FjFstZones *zones) {
  fj_column_free(context, &zones->least);
  fj_column_free(context, &zones->greatest);
}

void fj_fst_zones_apply(const FjContext *context, const FjFstZones *zones, const FjFstTerm *term,
                        uint8_t *passes) {
  assert(!(term->accepted & FST_MISSING));
  FjFstTerm bound = *term;
  if (!(term->accepted & FST_ABOVE)) {
    bound.accepted = term->accepted | FST_BELOW;
    fj_fst_term_apply(context, &bound, &zones->least, passes);
  }
  if (!(term->accepted & FST_BELOW)) {
    bound.accepted = term->accepted | FST_ABOVE;
    fj_fst_term_apply(context, &bound, &zones->greatest, passes);
  }
}
