/* An index refers to its context, its spec and its batch, so a shelved one owns all three. Its label
** is the spec written out, and its parts are the columns that the spec names. */
#include "ext/exec/shelved_index.h"

typedef struct ShelvedIndex {
  FjShelfEntry base;
  FjCall call;
  FjArena arena;
  FjBatch batch;
  /* The index asks only what kind of condition and score there are. It never runs their programs. */
  FjTheta theta;
  FjScore score;
  FjFold fold;
  FjIndex *index;
  uint64_t allocated;
} ShelvedIndex;

static void label_write_number(sqlite3_str *label, FjValue number) {
  assert(!fj_is(number, FJ_STRINGS));
  sqlite3_str_appendf(label, " %d:%u:%llx", number.type, number.size,
                      (sqlite3_uint64)number.integer);
}

static void label_write_match(sqlite3_str *label, const FjMatch *match) {
  sqlite3_str_appendf(label, "(%u %u %d %d", match->filters[FJ_LEFT], match->filters[FJ_RIGHT],
                      match->score_is_noted, match->arms_are_implied);
  for (const FjTerm *term = match->terms; term < match->terms + match->term_count; term++) {
    sqlite3_str_appendf(label, ", %d %u %u %d %d %d %d %u %u", term->kind, term->columns[FJ_LEFT],
                        term->columns[FJ_RIGHT], term->comparison, term->null_matches,
                        term->implied, term->metric, term->part, term->part_count);
    if (term->kind == FJ_TERM_COMPARE || term->kind == FJ_TERM_CLOSEST) continue;
    sqlite3_str_appendf(label, " %d %d %d %d %u", term->has_reach, term->direction,
                        term->tolerance_kind, term->tolerance_side, term->tolerance_column);
    label_write_number(label, term->tolerance);
    label_write_number(label, term->duration);
  }
  if (match->theta) sqlite3_str_appendall(label, ", theta");
  if (match->score) {
    sqlite3_str_appendf(label, ", score %d %u", match->score->largest, match->score->column);
  }
  for (uint32_t a = 0; a < match->arm_count; a++) label_write_match(label, &match->arms[a]);
  sqlite3_str_appendall(label, ")");
}

/* The kind of index and its dimensions follow from the rest. */
static void label_write_spec(sqlite3_str *label, const FjProbeSpec *spec) {
  sqlite3_str_appendf(label, " %d %d %u %d %d %d", spec->side, spec->mode, spec->limit, spec->ties,
                      spec->always_folds, spec->fold != NULL);
  for (uint32_t a = 0; spec->fold && a < spec->fold->count; a++) {
    const FjAggregate *aggregate = &spec->fold->aggregates[a];
    sqlite3_str_appendf(label, " %d:%u:%u", aggregate->kind, aggregate->column, aggregate->key);
  }
  label_write_match(label, &spec->match);
}

/* Sets the key and flags the columns. False if one of them is the engine's own. */
static bool index_describe(FjShelvedSide *side, const FjProbeSpec *spec, uint32_t width,
                           bool *wanted, FjShelfKey *key) {
  const FjSource *source = &side->reader->source;
  FjMatch indexed = spec->match;
  indexed.theta = NULL;
  if (fj_match_computes_score(&indexed)) indexed.score = NULL;
  fj_match_columns(&indexed, source->side, width, wanted);
  for (uint32_t a = 0; spec->fold && a < spec->fold->count; a++) {
    wanted[spec->fold->aggregates[a].key] = true;
  }
  /* An index on no column still depends on how many rows there are. */
  wanted[0] = true;
  FjShelfEntry **parts = fj_arena_alloc(&side->arena, width, sizeof(FjShelfEntry *));
  *key = (FjShelfKey){.parts = parts};
  for (uint32_t c = 0; parts && c < width; c++) {
    if (!wanted[c]) continue;
    if (c >= source->own->width || !side->entries[c]) return false;
    parts[key->part_count++] = side->entries[c];
  }
  sqlite3_str *label = sqlite3_str_new(NULL);
  sqlite3_str_appendf(label, "index %u", source->plan->join->debug);
  label_write_spec(label, spec);
  key->label = fj_arena_finish(&side->arena, label);
  return key->label != NULL;
}

static const void *index_copy_array(ShelvedIndex *entry, const void *from, size_t count,
                                    size_t size) {
  void *copy = fj_arena_alloc(&entry->arena, count, size);
  return copy && count > 0 ? memcpy(copy, from, count * size) : copy;
}

/* The index copies the match's own terms itself. */
static FjProbeSpec index_copy_spec(ShelvedIndex *entry, FjProbeSpec spec) {
  FjMatch *match = &spec.match;
  FjMatch *arms = fj_arena_alloc(&entry->arena, match->arm_count, sizeof *arms);
  for (uint32_t a = 0; arms && a < match->arm_count; a++) {
    arms[a] = match->arms[a];
    arms[a].terms = index_copy_array(entry, arms[a].terms, arms[a].term_count, sizeof(FjTerm));
  }
  match->arms = arms;
  if (match->theta) match->theta = &entry->theta;
  if (match->score) {
    entry->score = (FjScore){match->score->largest, .column = match->score->column};
    match->score = &entry->score;
  }
  if (spec.fold) {
    const uint32_t count = spec.fold->count;
    entry->fold =
        (FjFold){index_copy_array(entry, spec.fold->aggregates, count, sizeof(FjAggregate)), count};
    spec.fold = &entry->fold;
  }
  spec.host_test = (FjHostTest){0};
  return spec;
}

static void shelved_index_free(FjShelfEntry *base) {
  ShelvedIndex *entry = (ShelvedIndex *)base;
  fj_index_free(entry->index);
  fj_arena_free(entry->arena.blocks);
}

static void index_build(ShelvedIndex *entry, FjCall *caller, const FjProbeSpec *spec,
                        const FjBatch *batch, const bool *wanted) {
  FjContext *context = &entry->call.context;
  fj_call_init(&entry->call, caller->connection);
  context->tuning = caller->context.tuning;
  context->memory = caller->context.memory;
  context->threads = caller->context.threads;
  context->thread_limit = caller->context.thread_limit;
  context->allocated = &entry->allocated;
  entry->arena.context = context;
  entry->batch = (FjBatch){fj_arena_alloc(&entry->arena, batch->width, sizeof(FjColumn)),
                           batch->width, .rows = batch->rows};
  for (uint32_t c = 0; entry->batch.columns && c < batch->width; c++) {
    if (wanted[c]) entry->batch.columns[c] = batch->columns[c];
  }
  const FjProbeSpec own = index_copy_spec(entry, *spec);
  if (fj_ok(context)) entry->index = fj_index_new(context, &own, &entry->batch);
  fj_call_finish(&entry->call);
  context->is_quiet = true;
  entry->base.bytes += entry->allocated;
  if (!fj_ok(context)) fj_fail(&caller->context, context->status, "%s", context->message);
}

/* An index that turns out too large for the shelf serves this run alone. */
static ShelvedIndex *index_shelve(FjShelvedSide *side, FjShelfKey key, const FjProbeSpec *spec,
                                  const FjBatch *batch, const bool *wanted) {
  FjCall *call = side->reader->source.call;
  FjShelf *shelf = &call->connection->shelf;
  ShelvedIndex *entry = fj_shelf_entry_new(&call->context, key, sizeof *entry, shelved_index_free);
  if (entry) index_build(entry, call, spec, batch, wanted);
  if (entry && entry->index && fj_shelf_make_room(shelf, entry->base.bytes, side->limit)) {
    fj_shelf_put(shelf, &entry->base);
  }
  return entry;
}

static const FjIndex *index_lend(void *state, const FjProbeSpec *spec, const FjBatch *batch) {
  FjShelvedIndexes *indexes = state;
  FjShelvedSide *side = indexes->side;
  FjCall *call = side->reader->source.call;
  bool *wanted = fj_arena_alloc(&side->arena, batch->width, sizeof *wanted);
  FjShelfKey key;
  if (!wanted || !index_describe(side, spec, batch->width, wanted, &key) ||
      !fj_arena_extend(&side->arena, (void *)&indexes->lent, indexes->count,
                       sizeof(FjShelfEntry *))) {
    return NULL;
  }
  ShelvedIndex *entry = fj_shelf_find(&call->connection->shelf, key);
  if (entry) fj_count_path(&call->context, FJ_PATH_SHELVED_INDEX);
  if (!entry) entry = index_shelve(side, key, spec, batch, wanted);
  if (!entry) return NULL;
  indexes->lent[indexes->count++] = &entry->base;
  return entry->index;
}

FjInput fj_shelved_input(FjShelvedIndexes *indexes, FjShelvedSide *side) {
  *indexes = (FjShelvedIndexes){{index_lend, indexes}, .side = side};
  return (FjInput){side->reader->source.own->width, .columns = side->columns,
                   .lender = &indexes->lender};
}

void fj_shelved_indexes_close(FjShelvedIndexes *indexes) {
  for (uint32_t i = 0; i < indexes->count; i++) fj_shelf_entry_release(indexes->lent[i]);
  *indexes = (FjShelvedIndexes){0};
}
