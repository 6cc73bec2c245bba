#include "ext/run/collate.h"

#include "ext/run/feed.h"

typedef struct Ranking {
  FjCollator *collator;
  const FjTerm *term;
  FjSide side; /* being fed */
  FjFeed feed;
} Ranking;

static bool ranking_feed_more(void *state) {
  Ranking *ranking = state;
  const FjTable *batch = fj_relation_next(&ranking->collator->sides[ranking->side]);
  if (!batch && ranking->side == FJ_LEFT) {
    ranking->side = FJ_RIGHT;
    batch = fj_relation_next(&ranking->collator->sides[FJ_RIGHT]);
  }
  return batch &&
         fj_feed_show(&ranking->feed, batch->columns[ranking->term->columns[ranking->side]]);
}

/* Copies one side with the statement's next ranks in place of its keys. The statement has read both
** sides to the end by the time that it has a row. */
static void ranking_rewrite(Ranking *ranking, FjSide side, bool *copied) {
  FjRelation *relation = &ranking->collator->sides[side];
  FjContext *context = relation->context;
  const uint32_t key = ranking->term->columns[side];
  FjStore ranked;
  fj_store_init(context, &ranked, &relation->file, fj_relation_shape(relation)->width,
                relation->store.memory);
  for (uint32_t c = 0; c < fj_relation_shape(relation)->width; c++)
    copied[c] = c != key && c < relation->input.width;
  fj_relation_rewind(relation);
  for (const FjTable *batch = NULL; (batch = fj_relation_next(relation));) {
    for (uint32_t row = 0; row < batch->rows && fj_ok(context); row++) {
      fj_column_append(context, &ranked.tail.columns[key],
                       fj_value_of(sqlite3_column_value(ranking->feed.statement, 0)));
      fj_feed_step(&ranking->feed, "on", NULL);
    }
    fj_table_gather(context, &ranked.tail, batch, NULL, batch->rows, copied);
    fj_store_settle(&ranked);
  }
  if (fj_ok(context)) fj_relation_replace(relation, &ranked);
  fj_store_free(&ranked);
  fj_relation_rewind(relation);
}

static void collator_rank_term(FjCollator *collator, FjCall *call, const FjTerm *term,
                               const char *collation) {
  Ranking ranking = {.collator = collator, .term = term};
  ranking.feed = (FjFeed){.call = call, .more = ranking_feed_more, .state = &ranking};
  ranking.feed.statement = fj_call_prepare(
      call, "on",
      "SELECT iif(value IS NULL, NULL, dense_rank() OVER (ORDER BY value COLLATE \"%w\")) "
      "FROM (SELECT rowid AS position, b0 AS value FROM %s) ORDER BY position",
      collation, FJ_FEED_TABLE);
  const uint32_t width = FJ_MAX(fj_relation_shape(&collator->sides[FJ_LEFT])->width,
                                fj_relation_shape(&collator->sides[FJ_RIGHT])->width);
  bool *copied = fj_alloc(&call->context, width, sizeof *copied);
  if (copied && ranking_feed_more(&ranking) && fj_feed_step(&ranking.feed, "on", NULL)) {
    ranking_rewrite(&ranking, FJ_LEFT, copied);
    ranking_rewrite(&ranking, FJ_RIGHT, copied);
  }
  fj_free(&call->context, copied);
  fj_feed_free(&ranking.feed);
}

static bool collator_replay(void *state, FjTable *table, uint32_t rows) {
  FjRelation *relation = state;
  const FjTable *batch = fj_scan_next(&relation->scan, rows);
  return batch ? fj_table_gather(relation->context, table, batch, NULL, batch->rows, NULL)
               : fj_ok(relation->context);
}

bool fj_collator_rank(FjCollator *collator, FjPlan *plan, FjInput inputs[2]) {
  FjContext *context = &plan->call->context;
  for (uint32_t c = 0; c < plan->description->condition_count && fj_ok(context); c++) {
    if (plan->conditions[c].conversion.collation != FJ_COLLATE_CUSTOM) continue;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && inputs[side].read != collator_replay; side++) {
      FjRelation *relation = &collator->sides[side];
      if (!fj_relation_init(context, relation, &inputs[side], false, context->memory / 8) ||
          !fj_relation_keep(relation)) {
        return false;
      }
      inputs[side] = (FjInput){inputs[side].width, collator_replay, .state = relation};
    }
    collator_rank_term(collator, plan->call, plan->conditions[c].term,
                       plan->description->conditions[c].collation);
  }
  return fj_ok(context);
}

void fj_collator_free(FjCollator *collator) {
  fj_relation_free(&collator->sides[FJ_LEFT]);
  fj_relation_free(&collator->sides[FJ_RIGHT]);
}
