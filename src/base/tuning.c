#include "src/base/tuning.h"

#include <stddef.h>

enum { HASH, RANKS, SORTED, TILED, SCALAR, AVX2, SQLITE, SPILL, PARALLEL, TINY, NOPUSH, SIEVE };

const char *const fj_debug_switches[] = {"hash",   "ranks",  "sorted", "tiled",    "scalar",
                                         "avx2",   "sqlite", "spill",  "parallel", "tiny",
                                         "nopush", "sieve",  NULL};

FjTuning fj_tuning(uint32_t switches) {
  const bool tiny = switches >> TINY & 1;
  FjTuning tuning = {.batch_rows = tiny ? 3 : 32768,
                     .task_pairs = tiny ? 2 : 32768,
                     .run_rows = tiny ? 3 : 8192,
                     .shared_segment = tiny ? 32 : 65536,
                     .parameter_pairs = tiny ? 1 : 64,
                     .epoch_rows = tiny ? 3 : UINT64_MAX,
                     .hash_mask = UINT64_MAX,
                     .many_pairs = tiny ? 4 : 1 << 20,
                     .many_pairs_per_row = tiny ? 1 : 32,
                     .turning_rows = tiny ? 4 : 10000,
                     .small_group = tiny ? 0 : 8,
                     .split_sums = tiny ? 12 : 1 << 18};
  if (switches >> HASH & 1) {
    /* With all of their bits, the tags in a hash table almost never collide. */
    tuning.hash_mask = ~UINT64_C(0x7fffffff);
    tuning.direct_arrays = FJ_NEVER;
  }
  if (switches >> RANKS & 1) tuning.dictionaries = FJ_ALWAYS;
  if (switches >> TILED & 1) tuning.tiling = FJ_ALWAYS;
  if (switches >> SORTED & 1) tuning.tiling = FJ_NEVER;
  if (switches >> AVX2 & 1) tuning.vectors = FJ_AVX2_VECTORS;
  if (switches >> SCALAR & 1) tuning.vectors = FJ_BASELINE_VECTORS;
  if (switches >> SQLITE & 1) tuning.native_theta = FJ_NEVER;
  if (switches >> SPILL & 1) tuning.spill = FJ_ALWAYS;
  if (switches >> PARALLEL & 1) tuning.threads = FJ_ALWAYS;
  if (switches >> NOPUSH & 1) tuning.pushdown = FJ_NEVER;
  if (switches >> SIEVE & 1) tuning.semijoin = FJ_ALWAYS;
  return tuning;
}

const char *const fj_path_names[FJ_PATHS] = {"pass",
                                             "direct_array",
                                             "hash_table",
                                             "range_index",
                                             "tiling",
                                             "wavelet",
                                             "packing",
                                             "dictionary",
                                             "threads",
                                             "spill",
                                             "temp_file",
                                             "native_theta",
                                             "host_theta",
                                             "proven_unique",
                                             "scan_filter",
                                             "index_lookup",
                                             "semijoin_filter",
                                             "pair_filter",
                                             "collation_ranks",
                                             "cache",
                                             "join_source",
                                             "as_of_lookup",
                                             "sort",
                                             "sort_merge",
                                             "distinct",
                                             "filed_cache",
                                             "aggregate",
                                             "host_aggregate",
                                             "host_operand",
                                             "fold",
                                             "segment_tree",
                                             "group_table",
                                             "group_flush",
                                             "turn",
                                             "restart",
                                             "distance_tree",
                                             "sorted_spans",
                                             "ordered_groups",
                                             "native_score",
                                             "host_score",
                                             "partner_lists",
                                             "union_index",
                                             "implied_terms",
                                             "reach_dimensions",
                                             "parallel_read",
                                             "dense_piece",
                                             "late_round",
                                             "shelving",
                                             "shelved_side",
                                             "shelved_index",
                                             "referents",
                                             "verdicts",
                                             "pair_grid",
                                             "split_sums",
                                             "short_keys"};
