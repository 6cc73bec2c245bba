#include "src/index/packing.h"

#include "src/base/parallel.h"

typedef struct PackingSurvey {
  FjPacking *packing;
  const FjColumn *column;
  uint32_t shortest, longest;
} PackingSurvey;

static void packing_survey_task(void *job, uint32_t first, uint32_t end) {
  PackingSurvey *survey = job;
  uint16_t(*digits)[FJ_SYMBOLS] = survey->packing->digits;
  for (uint32_t row = first; row < end && survey->longest < FJ_PACKED_PLACES; row++) {
    const FjValue value = fj_column_value(survey->column, row);
    if (value.type == FJ_NULL) continue;
    survey->shortest = FJ_MIN(survey->shortest, value.size);
    survey->longest = FJ_MAX(survey->longest, value.size);
    for (uint32_t place = 0; place < FJ_MIN(value.size, FJ_PACKED_PLACES); place++) {
      digits[place][value.bytes[place] + 1] = 1;
    }
  }
}

FjPacking *fj_packing_new(FjContext *context, const FjColumn *column) {
  const FjType type = (FjType)(column->seen & ~FJ_NULL);
  if (type != FJ_TEXT && type != FJ_BLOB) return NULL;
  FjPacking *packing = fj_alloc_zeroed(context, 1, sizeof *packing);
  PackingSurvey survey = {packing, column, .shortest = FJ_PACKED_PLACES};
  bool fits = fj_parallel_rows(context, column->rows, FJ_IN_ORDER, packing_survey_task, &survey) &&
              packing && survey.shortest <= survey.longest && survey.longest < FJ_PACKED_PLACES;
  int64_t weight = 1;
  for (uint32_t place = survey.longest + 1; fits && place-- > 0;) {
    uint16_t *digits = packing->digits[place];
    digits[0] = place >= survey.shortest;
    uint32_t base = 0;
    for (uint32_t symbol = 0; symbol < FJ_SYMBOLS; symbol++) {
      const uint32_t found = digits[symbol];
      digits[symbol] = (uint16_t)(base * 2 + found);
      base += found;
    }
    packing->weights[place] = weight;
    fits = !__builtin_mul_overflow(weight, base, &weight);
  }
  if (!fits) {
    fj_free(context, packing);
    return NULL;
  }
  packing->type = type;
  packing->places = survey.longest + 1;
  packing->limit = weight;
  return packing;
}
