/* What the probe knows of any index on the build side: it yields candidates for a block of probe
** rows. A candidate is a build row that satisfies the terms which the index serves. The probe then
** tests the other terms and the theta conditions, and a candidate that passes is a partner.
**
** Every index first groups the rows by the equalities, with a hash index. A kind of index, which is
** one FjIndexMethods, decides how to find the candidates inside a group. index_choice.c picks the
** kind. */
#ifndef FJ_INDEX_H
#define FJ_INDEX_H

#include "src/index/range_index.h"
#include "src/index/segment_tree.h"

/* Keeps the hash table within one allocation. */
enum { FJ_MOST_INDEXED_ROWS = (1 << 26) - 1 };

/* Which partners of a probe row to find. Except under ANY, they keep the build side's order. */
typedef enum FjProbeMode {
  FJ_PROBE_ALL,
  FJ_PROBE_ANY, /* this and the next two stop at a limit */
  FJ_PROBE_FIRST,
  FJ_PROBE_LAST,
  FJ_PROBE_BEST /* by the as-of term or the score, which in other modes only rule pairs out */
} FjProbeMode;

/* A probe that folds pairs each row with a partial of its partners, in place of those. The partials
** are the rows of a batch. Its first column counts the partners, and each aggregate has two more. A
** row whose partners come in several pieces has a partial for each. */
typedef struct FjFold {
  const FjAggregate *aggregates; /* of the build side's columns */
  uint32_t count;
} FjFold;

enum { FJ_FOLD_COUNTS = 0 };

static inline uint32_t fj_fold_width(const FjFold *fold) {
  return 1 + 2 * fold->count;
}

/* An aggregate with its columns in that batch. */
static inline FjAggregate fj_fold_partial(const FjFold *fold, uint32_t a) {
  const FjAggregate own = fold->aggregates[a];
  return (FjAggregate){own.kind, 1 + 2 * a, 1 + 2 * a + (own.key != own.column)};
}

/* What the host evaluates for the engine, on the context's own thread. */
typedef struct FjHostTest {
  /* Sets keep[i] for the pairs that pass the theta conditions outside the program, or with
  ** `everything` all of them. */
  bool (*run)(void *state, const FjPairs *pairs, bool everything, uint8_t *keep);
  void *state;
  /* The pairs' scores, in the form that their collation compares, until the next call. A padded
  ** pair's is NULL. It returns NULL on failure. */
  const FjColumn *(*score)(void *state, const FjPairs *pairs);
  /* As fj_compare, for two scores that are text, if FjScore says that the host compares them. */
  int32_t (*compare)(void *state, FjValue a, FjValue b);
} FjHostTest;

typedef struct FjIndexMethods FjIndexMethods;

/* Everything that is decided about a probe before any row is read. */
typedef struct FjProbeSpec {
  FjMatch match;
  FjSide side; /* the probe side */
  FjProbeMode mode;
  uint32_t limit;     /* the most partners for a row, unless the mode is ALL */
  FjTies ties;        /* for BEST; ALL is taken as NATURAL */
  const FjFold *fold; /* or NULL; only if the mode is ALL */
  bool always_folds;  /* even where keys are unique, and there is nothing to gain */
  bool padded;        /* a row without a partner is paired with FJ_NO_ROW */

  /* Set by fj_choose_index. Each dimension is a build column that the index orders rows by. */
  const FjIndexMethods *index;
  uint32_t dimensions[FJ_MAX_DIMENSIONS], dimension_count;
  uint32_t first_axis, axis_count; /* these dimensions are no column's; see axes.h */

  FjHostTest host_test; /* unset in a plan; whoever runs it sets this in a copy */
} FjProbeSpec;

/* The dimension that serves a range term, or dimension_count if there was no room for one. */
static inline uint32_t fj_spec_dimension(const FjProbeSpec *spec, const FjTerm *term) {
  const uint32_t column = term->columns[fj_other_side(spec->side)];
  uint32_t d = 0;
  while (d < spec->dimension_count && spec->dimensions[d] != column) d++;
  return d;
}

/* The first term of the distance whose places the index has axes for, if there is room; or NULL. */
const FjTerm *fj_spec_place(const FjProbeSpec *spec);

/* The term that the probe chooses by, or NULL. */
static inline const FjTerm *fj_spec_asof(const FjProbeSpec *spec) {
  return spec->mode == FJ_PROBE_BEST ? fj_match_asof(&spec->match) : NULL;
}

/* Whether the probe chooses by a score that only computing it for every partner can tell. */
static inline bool fj_spec_scores_pairs(const FjProbeSpec *spec) {
  return spec->mode == FJ_PROBE_BEST && fj_match_computes_score(&spec->match);
}

/* The start of each kind's own struct. It is constant once built, and shared by all threads. A
** borrowed index is a copy of that struct, whose pointers still lead into the original. */
typedef struct FjIndex {
  FjContext *context;
  /* A copy, whose match points to `terms`, and which has a fold only if it is used. */
  FjProbeSpec spec;
  FjSide side; /* the build side */
  const FjBatch *batch;
  FjTerm *terms;
  bool *rechecked; /* for each term: whether a candidate may still fail it */
  bool rechecks_arms;
  bool rechecks;      /* some term is rechecked, or the arms are */
  bool picks_several; /* the limit was above 1 before it was cut to the size of the largest group */
  FjHashIndex groups;
  bool has_stretches;   /* each row's candidates stand together among the groups' members */
  FjSegmentTree *trees; /* over those members, for each of the fold's aggregates; or NULL */
  bool is_borrowed;     /* see fj_index_borrow */
} FjIndex;

/* Someone who holds indexes for longer than a pass. */
typedef struct FjIndexLender {
  /* An index with the same spec, but for its programs and its host test, on the same values. It lasts
  ** until the join is closed. NULL if there is none, or on failure. */
  const FjIndex *(*lend)(void *state, const FjProbeSpec *spec, const FjBatch *batch);
  void *state;
} FjIndexLender;

/* One thread's position in an index: a block of up to FJ_BLOCK probe rows. It is the start of each
** kind's own struct. */
typedef struct FjIndexCursor {
  const FjIndex *index;
  const FjBatch *probe;
  uint32_t first, count;
} FjIndexCursor;

/* A request for the block's next candidate pairs, in the order of probe rows and then build rows.
** The buffers have `room` places, and the index may write to those that it leaves unfilled. */
typedef struct FjListing {
  FjIndexCursor *cursor;
  uint32_t *probe_rows, *build_rows;
  uint32_t count, room;
  uint32_t row, offset; /* the next probe row, and how many of its candidates are already listed */
  /* Ends the request after a row with many candidates. The pairs are then quicker to test, since
  ** their probe values are all the same. */
  bool separates_long_rows;
} FjListing;

/* Some of a row's candidates, best first: rows[0], rows[step] and so on. */
typedef struct FjCandidates {
  const uint32_t *rows;
  int32_t step;
  uint32_t count;
} FjCandidates;

/* The methods from `cursor_size` on are safe on any thread, and unused if the index is direct. */
struct FjIndexMethods {
  const char *name;
  size_t size; /* of the kind's own index struct */
  /* Adds the kind's structures to the groups, and marks the terms that they cannot serve exactly.
  ** It clears `has_stretches` if that does not hold. These two may be NULL. */
  bool (*build)(FjIndex *index);
  void (*free)(FjIndex *index);
  /* The bytes of a cursor, with any scratch space after it. They need no initialising. */
  size_t (*cursor_size)(const FjIndex *index);
  /* Prepares the next four methods for the block that the cursor names. */
  void (*seek)(FjIndexCursor *cursor);
  void (*list)(const FjContext *context, FjListing *listing);
  /* The first is for an index that has stretches. The second is for any other, and may be NULL. */
  void (*stretch)(const FjIndexCursor *cursor, uint32_t *begins, uint32_t *ends);
  void (*count)(const FjIndexCursor *cursor, uint32_t *counts);
  /* Sets found[i] to the best `most` candidates of each of the block's rows from `from`, in the
  ** order of the spec's mode, where `descending` puts later rows first. They are valid until the next call,
  ** so it may stop before `to`. Returns where it stopped, which is past `from`. */
  uint32_t (*rank)(FjIndexCursor *cursor, uint32_t from, uint32_t to, bool descending,
                   uint32_t most, FjCandidates *found);
  bool serves_arms;
  /* For a kind that is made of other indexes: has a borrowed copy borrow those too. Its `free` must
  ** free nothing else. NULL for any other kind. */
  void (*borrow)(FjIndex *copy);
};

/* Picks the kind of index from the spec's conditions alone, and sets `index` and the dimensions. */
void fj_choose_index(FjProbeSpec *spec);

/* `batch` must stay as it is until the index is freed. */
FjIndex *fj_index_new(FjContext *context, const FjProbeSpec *spec, const FjBatch *batch);
/* The same, but sharing the structures of an index that has been lent. */
FjIndex *fj_index_borrow(FjContext *context, const FjProbeSpec *spec, const FjBatch *batch,
                         const FjIndex *lent);
void fj_index_free(FjIndex *index);

/* About the most memory that building takes for each row. */
uint32_t fj_index_bytes_per_row(const FjProbeSpec *spec);

/* Whether candidates must be tested before they count as partners. */
static inline bool fj_index_filters(const FjIndex *index) {
  const FjProbeSpec *spec = &index->spec;
  return index->rechecks || spec->match.theta ||
         (fj_match_computes_score(&spec->match) && spec->mode != FJ_PROBE_BEST);
}

/* With unique keys and no dimensions, a row's group is its candidate and no cursor is needed. */
static inline bool fj_index_is_direct(const FjIndex *index) {
  return !index->groups.starts;
}

/* Whether the index can fold a row's partners without listing them. */
static inline bool fj_index_folds(const FjIndex *index) {
  return index->spec.fold && !fj_index_is_direct(index) && !fj_index_filters(index) &&
         (index->has_stretches || (index->spec.fold->count == 0 && index->spec.index->count));
}

/* Clears keep[i] for the pairs that fail a term to be rechecked. Safe on any thread. */
void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep);

/* The rest is for the kinds of index. This finds where each row's group lies among the members. */
void fj_index_find_groups(const FjIndexCursor *cursor, uint32_t *begins, uint32_t *ends);

FJ_INLINE bool fj_listing_wants_more(const FjListing *listing) {
  return listing->row < listing->cursor->first + listing->cursor->count &&
         listing->count < listing->room;
}

/* Lists as many of the current row's candidates as there is room for. */
FJ_INLINE void fj_listing_take(FjListing *listing, const uint32_t *candidates, uint32_t count) {
  const uint32_t taken = FJ_MIN(count - listing->offset, listing->room - listing->count);
  uint32_t *restrict probe_rows = listing->probe_rows + listing->count;
  uint32_t *restrict build_rows = listing->build_rows + listing->count;
  for (size_t k = 0; k < taken; k++) {
    probe_rows[k] = listing->row;
    build_rows[k] = candidates[listing->offset + k];
  }
  listing->count += taken;
  listing->offset += taken;
  if (listing->offset == count) {
    listing->row++;
    listing->offset = 0;
  }
  if (listing->separates_long_rows && count >= FJ_VECTOR / 4) listing->room = listing->count;
}

/* The first or the last `most` of rows[begin] up to rows[end]. */
FJ_INLINE FjCandidates fj_candidates_between(const uint32_t *rows, uint32_t begin, uint32_t end,
                                             bool descending, uint32_t most) {
  return (FjCandidates){rows + (descending ? FJ_MAX(end, 1) - 1 : begin), descending ? -1 : 1,
                        FJ_MIN(most, end - begin)};
}

#endif
