#include "src/expr/match.h"

const FjTerm *fj_match_asof(const FjMatch *match) {
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    if (term->kind == FJ_TERM_CLOSEST || term->kind == FJ_TERM_NEAREST) return term;
  }
  return NULL;
}

bool fj_match_screen(const FjMatch *match, FjSide side, const FjBatch *batch, uint32_t first,
                     uint32_t count, uint8_t *restrict eligible) {
  bool screened = match->filters[side] != FJ_NO_COLUMN;
  if (screened) {
    const FjCell *passed = batch->columns[match->filters[side]].cells + first;
    for (uint32_t i = 0; i < count; i++) eligible[i] = passed[i].integer != 0;
  }
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjColumn *column = &batch->columns[match->terms[t].columns[side]];
    if (match->terms[t].null_matches || !(column->seen & FJ_NULL)) continue;
    if (!screened) memset(eligible, 1, count);
    screened = true;
    const uint8_t *types = column->types + first;
    for (uint32_t i = 0; i < count; i++) eligible[i] &= types[i] != FJ_NULL;
  }
  return screened;
}

void fj_match_columns(const FjMatch *match, FjSide side, uint32_t width, bool *wanted) {
  for (uint32_t c = 0; match->theta && c < width - FJ_ENGINE_COLUMNS; c++) {
    wanted[c] |= match->theta->columns[side][c];
  }
  if (match->filters[side] != FJ_NO_COLUMN) wanted[match->filters[side]] = true;
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    wanted[term->columns[side]] = true;
    if (fj_term_varies_on(term, side)) wanted[term->tolerance_column] = true;
  }
}
