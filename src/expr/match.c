#include "src/expr/match.h"

const FjTerm *fj_match_asof(const FjMatch *match) {
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    if (term->kind == FJ_TERM_CLOSEST || term->kind == FJ_TERM_NEAREST) return term;
  }
  return NULL;
}

static bool match_arm_holds(const FjMatch *arm, const FjPairs *pairs, uint32_t i) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t filter = arm->filters[side];
    if (filter != FJ_NO_COLUMN && fj_pairs_value(pairs, side, filter, i).integer == 0) return false;
  }
  for (const FjTerm *term = arm->terms; term < arm->terms + arm->term_count; term++) {
    const FjValue a = fj_pairs_value(pairs, FJ_LEFT, term->columns[FJ_LEFT], i);
    const FjValue b = fj_pairs_value(pairs, FJ_RIGHT, term->columns[FJ_RIGHT], i);
    const bool null = a.type == FJ_NULL || b.type == FJ_NULL;
    if (null ? a.type != b.type || !term->null_matches
             : !fj_holds(term->comparison, fj_compare(a, b))) {
      return false;
    }
  }
  return true;
}

void fj_match_test_arms(const FjMatch *match, const FjPairs *pairs, uint8_t *keep) {
  for (uint32_t i = 0; i < pairs->count; i++) {
    uint32_t a = 0;
    while (keep[i] && a < match->arm_count && !match_arm_holds(&match->arms[a], pairs, i)) a++;
    keep[i] &= a < match->arm_count;
  }
}

/* Takes the rows with a NULL out of `eligible`, which is set only if `screened`. */
static bool match_screen_nulls(const FjColumn *column, uint32_t first, uint32_t count,
                               uint8_t *restrict eligible, bool screened) {
  if (!(column->seen & FJ_NULL)) return screened;
  if (!screened) memset(eligible, 1, count);
  const uint8_t *types = column->types + first;
  for (uint32_t i = 0; i < count; i++) eligible[i] &= types[i] != FJ_NULL;
  return true;
}

static bool match_has_score_column(const FjMatch *match, FjSide side) {
  return side == FJ_RIGHT && match->score && !fj_match_computes_score(match);
}

bool fj_match_screen(const FjMatch *match, FjSide side, const FjBatch *batch, uint32_t first,
                     uint32_t count, uint8_t *restrict eligible) {
  bool screened = match->filters[side] != FJ_NO_COLUMN;
  if (screened) {
    const FjCell *passed = batch->columns[match->filters[side]].cells + first;
    for (uint32_t i = 0; i < count; i++) eligible[i] = passed[i].integer != 0;
  }
  for (uint32_t t = 0; t < match->term_count; t++) {
    if (match->terms[t].null_matches) continue;
    const FjColumn *column = &batch->columns[match->terms[t].columns[side]];
    screened = match_screen_nulls(column, first, count, eligible, screened);
  }
  if (!match_has_score_column(match, side)) return screened;
  const FjColumn *scores = &batch->columns[match->score->column];
  return match_screen_nulls(scores, first, count, eligible, screened);
}

void fj_match_columns(const FjMatch *match, FjSide side, uint32_t width, bool *wanted) {
  for (uint32_t c = 0; c < width - FJ_ENGINE_COLUMNS; c++) {
    wanted[c] |= (match->theta && match->theta->columns[side][c]) ||
                 (fj_match_computes_score(match) && match->score->columns[side][c]);
  }
  if (match_has_score_column(match, side)) wanted[match->score->column] = true;
  if (match->score_is_noted && side == FJ_LEFT) {
    wanted[fj_note_column(&(FjBatch){.width = width})] = true;
  }
  if (match->filters[side] != FJ_NO_COLUMN) wanted[match->filters[side]] = true;
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    wanted[term->columns[side]] = true;
    if (fj_term_varies_on(term, side)) wanted[term->tolerance_column] = true;
  }
  for (uint32_t a = 0; a < match->arm_count; a++) {
    fj_match_columns(&match->arms[a], side, width, wanted);
  }
}
