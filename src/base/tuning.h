/* The numbers and choices that steer the engine without changing any result, and counters of the
** paths that it takes. Tests use the first to force a path on a few rows, and the second to show
** that it was taken. */
#ifndef FJ_TUNING_H
#define FJ_TUNING_H

#include <stdbool.h>
#include <stdint.h>

typedef enum FjVectors { FJ_WIDEST_VECTORS, FJ_AVX2_VECTORS, FJ_BASELINE_VECTORS } FjVectors;
typedef enum FjPolicy { FJ_IF_IT_PAYS, FJ_NEVER, FJ_ALWAYS } FjPolicy;

typedef struct FjTuning {
  uint32_t batch_rows;      /* the most that are read or moved at a time */
  uint32_t task_pairs;      /* the most that one probe task holds */
  uint32_t run_rows;        /* how many a thread takes at a time in a parallel loop */
  uint32_t shared_segment;  /* a sort of this many items is split among threads */
  uint32_t parameter_pairs; /* a row that is in this many pairs goes to SQLite as parameters */
  uint64_t epoch_rows;      /* the most in one run of a spill, at first */
  uint64_t hash_mask;       /* the bits of a hash that are kept */
  /* A grouped join starts again, to fold its pairs, once it has listed this many in all and for each
  ** row. That has cost more than reading the rows again would. */
  uint32_t many_pairs, many_pairs_per_row;
  uint32_t
      turning_rows; /* a grouped join streams a build side of this many rows, if it is the larger */
  uint32_t small_group; /* testing this many candidates is quicker than an index for each arm */
  uint32_t split_sums;  /* the most sums that threads may hold beside the groups' own */
  FjVectors vectors;
  FjPolicy threads, spill, direct_arrays, dictionaries, tiling, native_theta, pushdown, semijoin;
} FjTuning;

/* The words of the option debug=(...), and then NULL. */
extern const char *const fj_debug_switches[];
/* `switches` has bit i set for each word i that was given. With none, this is the default. */
FjTuning fj_tuning(uint32_t switches);

typedef enum FjPath {
  FJ_PATH_PASS,
  FJ_PATH_DIRECT_ARRAY,
  FJ_PATH_HASH_TABLE,
  FJ_PATH_RANGE_INDEX,
  FJ_PATH_TILING,
  FJ_PATH_WAVELET,
  FJ_PATH_PACKING,
  FJ_PATH_DICTIONARY,
  FJ_PATH_THREADS,
  FJ_PATH_SPILL,
  FJ_PATH_TEMP_FILE,
  FJ_PATH_NATIVE_THETA,
  FJ_PATH_HOST_THETA,
  FJ_PATH_PROVEN_UNIQUE,
  FJ_PATH_SCAN_FILTER,
  FJ_PATH_INDEX_LOOKUP,
  FJ_PATH_SEMIJOIN_FILTER,
  FJ_PATH_PAIR_FILTER,
  FJ_PATH_COLLATION_RANKS,
  FJ_PATH_CACHE,
  FJ_PATH_JOIN_SOURCE,
  FJ_PATH_AS_OF_LOOKUP,
  FJ_PATH_SORT,
  FJ_PATH_SORT_MERGE,
  FJ_PATH_DISTINCT,
  FJ_PATH_FILED_CACHE,
  FJ_PATH_AGGREGATE,
  FJ_PATH_HOST_AGGREGATE,
  FJ_PATH_HOST_OPERAND,
  FJ_PATH_FOLD,
  FJ_PATH_SEGMENT_TREE,
  FJ_PATH_GROUP_TABLE,
  FJ_PATH_GROUP_FLUSH,
  FJ_PATH_TURN,
  FJ_PATH_RESTART,
  FJ_PATH_DISTANCE_TREE,
  FJ_PATH_SORTED_SPANS,
  FJ_PATH_ORDERED_GROUPS,
  FJ_PATH_NATIVE_SCORE,
  FJ_PATH_HOST_SCORE,
  FJ_PATH_PARTNER_LISTS,
  FJ_PATH_UNION_INDEX,
  FJ_PATH_IMPLIED_TERMS,
  FJ_PATH_REACH_DIMENSIONS,
  FJ_PATH_PARALLEL_READ,
  FJ_PATH_DENSE_PIECE,
  FJ_PATH_LATE_ROUND,
  FJ_PATH_SHELVING,
  FJ_PATH_SHELVED_SIDE,
  FJ_PATH_SHELVED_INDEX,
  FJ_PATH_REFERENTS,
  FJ_PATH_VERDICTS,
  FJ_PATH_PAIR_GRID,
  FJ_PATH_SPLIT_SUMS,
  FJ_PATH_SHORT_KEYS,
  FJ_PATHS
} FjPath;

extern const char *const fj_path_names[FJ_PATHS];

#endif
