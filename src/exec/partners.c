#include "src/exec/partners.h"

static uint32_t compact_pairs(uint32_t *a, uint32_t *b, const uint8_t *keep, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    /* Long stretches with nothing to keep are common. */
    uint64_t ahead = 1;
    if (i + sizeof ahead <= count) memcpy(&ahead, keep + i, sizeof ahead);
    if (!ahead) {
      const uint8_t *next = memchr(keep + i, 1, count - i);
      if (!next) break;
      i = (uint32_t)(next - keep);
    }
    a[kept] = a[i];
    b[kept] = b[i];
    kept += keep[i];
  }
  return kept;
}

const FjColumn *fj_partners_score(FjPartnerFinder *finder, const FjPairs *pairs) {
  const FjIndex *index = finder->cursor->index;
  const FjProgram *program = index->spec.match.score->program;
  if (!program || finder->by_host) {
    assert(finder->worker == 0);
    return index->spec.host_test.score(index->spec.host_test.state, pairs);
  }
  finder->scores.seen = fj_program_evaluate_pairs(index->context, program, finder->score_stack,
                                                  pairs, &finder->scores);
  finder->needs_host |= finder->scores.seen == 0;
  return finder->needs_host ? NULL : &finder->scores;
}

/* Keeps the pairs whose score is not NULL, or is the one that their left row has chosen. */
static uint32_t partners_test_scores(FjPartnerFinder *finder, uint32_t *probe_rows,
                                     uint32_t *build_rows, uint32_t count) {
  const FjProbeSpec *spec = &finder->cursor->index->spec;
  FjPairs pairs = fj_pairs_of(spec->side, finder->cursor->probe, probe_rows,
                              finder->cursor->index->batch, build_rows);
  pairs.count = count;
  const FjColumn *scores = fj_partners_score(finder, &pairs);
  if (!scores) return 0;
  const uint32_t notes = fj_note_column(pairs.batches[FJ_LEFT]);
  uint8_t keep[FJ_VECTOR];
  for (uint32_t i = 0; i < count; i++) {
    const FjValue score = fj_column_value(scores, i);
    keep[i] = score.type != FJ_NULL &&
              (!spec->match.score_is_noted ||
               fj_compare_scores(spec, score, fj_pairs_value(&pairs, FJ_LEFT, notes, i)) == 0);
  }
  return compact_pairs(probe_rows, build_rows, keep, count);
}

static uint32_t partners_test_conditions(FjPartnerFinder *finder, uint32_t *probe_rows,
                                         uint32_t *build_rows, uint32_t count) {
  const FjIndex *index = finder->cursor->index;
  const FjTheta *theta = index->spec.match.theta;
  FjPairs pairs =
      fj_pairs_of(index->spec.side, finder->cursor->probe, probe_rows, index->batch, build_rows);
  pairs.count = count;
  uint8_t keep[FJ_VECTOR];
  memset(keep, 1, sizeof keep);
  const bool native = theta && theta->program && !finder->by_host;
  if (native && !fj_program_run(index->context, theta->program, finder->stack, &pairs, keep)) {
    finder->needs_host = true;
    return 0;
  }
  if (index->rechecks) fj_index_recheck(index, &pairs, keep);
  if (native || index->rechecks) pairs.count = compact_pairs(probe_rows, build_rows, keep, count);
  if (pairs.count == 0 || !theta || !(theta->needs_host || finder->by_host)) return pairs.count;
  assert(finder->worker == 0);
  fj_count_path(index->context, FJ_PATH_HOST_THETA);
  const FjHostTest test = index->spec.host_test;
  if (!test.run(test.state, &pairs, finder->by_host, keep)) return 0;
  return compact_pairs(probe_rows, build_rows, keep, pairs.count);
}

uint32_t fj_partners_filter(FjPartnerFinder *finder, uint32_t *probe_rows, uint32_t *build_rows,
                            uint32_t count) {
  assert(count <= FJ_VECTOR);
  if (count == 0 || finder->needs_host) return 0;
  const FjProbeSpec *spec = &finder->cursor->index->spec;
  count = partners_test_conditions(finder, probe_rows, build_rows, count);
  const bool scores = fj_match_computes_score(&spec->match) && spec->mode != FJ_PROBE_BEST;
  return scores && count > 0 ? partners_test_scores(finder, probe_rows, build_rows, count) : count;
}

/* Candidates that are waiting to be tested together. */
typedef struct Pending {
  uint32_t count;
  uint32_t probe_rows[FJ_VECTOR], build_rows[FJ_VECTOR];
} Pending;

static bool pick_test_pending(FjPartnerFinder *finder, Pending *pending, FjPicks *picks) {
  const uint32_t kept =
      fj_partners_filter(finder, pending->probe_rows, pending->build_rows, pending->count);
  for (uint32_t k = 0; k < kept; k++) {
    const uint32_t i = pending->probe_rows[k] - finder->cursor->first;
    const uint32_t partner = pending->build_rows[k];
    if (picks->counts[i] < picks->limit) {
      picks->rows[(size_t)i * picks->limit + picks->counts[i]++] = partner;
    }
  }
  pending->count = 0;
  return fj_partners_tick(finder, FJ_VECTOR);
}

/* Tries each row's best candidates in rounds that double, so that the work follows how far down
** the last wanted partner is and not how many candidates there are. */
static void pick_in_rounds(FjPartnerFinder *finder, bool descending, FjPicks *picks) {
  FjIndexCursor *cursor = finder->cursor;
  const FjIndexMethods *methods = cursor->index->spec.index;
  FjCandidates found[FJ_BLOCK];
  Pending pending;
  pending.count = 0;
  memset(picks->counts, 0, sizeof picks->counts);
  bool done[FJ_BLOCK] = {false};
  bool more = true;
  for (uint32_t tried = 0, most = picks->limit; more; tried = most, most *= 2) {
    more = false;
    for (uint32_t i = 0; i < cursor->count; i++) done[i] |= picks->counts[i] == picks->limit;
    for (uint32_t i = 0, ranked = 0, end = 0; i < cursor->count; i++) {
      if (done[i]) continue;
      for (end = FJ_MAX(end, i); end < cursor->count && !done[end];) end++;
      if (i >= ranked) ranked = methods->rank(cursor, i, end, descending, most, found);
      done[i] = found[i].count < most;
      more = true;
      for (uint32_t k = tried; k < found[i].count && picks->counts[i] < picks->limit; k++) {
        pending.probe_rows[pending.count] = cursor->first + i;
        pending.build_rows[pending.count++] = found[i].rows[(int64_t)k * found[i].step];
        if (pending.count == FJ_VECTOR && !pick_test_pending(finder, &pending, picks)) return;
      }
    }
    if (!pick_test_pending(finder, &pending, picks)) return;
  }
}

void fj_partners_pick(FjPartnerFinder *finder, bool descending, FjPicks *picks) {
  FjIndexCursor *cursor = finder->cursor;
  if (fj_index_filters(cursor->index)) {
    pick_in_rounds(finder, descending, picks);
    return;
  }
  const uint32_t limit = picks->limit, count = cursor->count;
  uint32_t *restrict rows = picks->rows;
  FjCandidates found[FJ_BLOCK];
  for (uint32_t i = 0; i < count;) {
    const uint32_t ranked =
        cursor->index->spec.index->rank(cursor, i, count, descending, limit, found);
    for (; i < ranked; i++) {
      const FjCandidates own = found[i];
      picks->counts[i] = own.count;
      for (int64_t k = 0; k < own.count; k++) {
        rows[(size_t)i * limit + (size_t)k] = own.rows[k * own.step];
      }
    }
  }
}
