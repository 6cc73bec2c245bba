/* Gets a side's raw values out of its source, a batch at a time and by position. */
#ifndef FJ_SCANNER_H
#define FJ_SCANNER_H

#include "ext/plan/plan.h"
#include "ext/source/batch_table.h"
#include "ext/source/semijoin_filter.h"

/* A term of the outer query: "field, comparison, value", which must hold of every row wanted. */
typedef struct FjScanFilter {
  uint32_t field;
  FjComparison comparison;
  const char *collation;
  sqlite3_value *value;
  bool in_prefix; /* it is one of two neighbours that have FJ_ORIGIN_PREFIX */
} FjScanFilter;

typedef struct FjScanner {
  FjPlan *plan;
  FjSide side;
  /* Any of these narrows the scan of an ordinary table. Set them before the first batch. */
  const FjScanFilter *filters;
  uint32_t filter_count;
  FjSemijoinFilter *semijoin; /* which the scanner frees */
  const FjColumn *rowids;     /* ascending */

  FjColumn positions; /* see positions.h */

  bool estimated;
  uint32_t estimate;

  bool started, finished;
  uint32_t rows_given;
  sqlite3_stmt *statement;
  FjBatchTable listed; /* runs the statement if there are `rowids` */
  void *file;          /* an fst file's reader */
  uint64_t file_row;
  /* The `direct` raw values that come straight from the source. */
  uint32_t *order, *fields;
  FjColumn **columns;
  uint32_t direct;
  /* The rest, which `derived` computes. */
  uint32_t *computed;
  uint32_t computed_count;
  FjBatchTable derived;
} FjScanner;

static inline const FjBoundSource *fj_scanner_source(const FjScanner *scanner) {
  return &scanner->plan->join->sources[scanner->side];
}

static inline bool fj_scanner_reads_table(const FjScanner *scanner) {
  const FjSourceKind kind = fj_scanner_source(scanner)->kind;
  return kind == FJ_SOURCE_TABLE || kind == FJ_SOURCE_VIRTUAL;
}

/* Adds what it needs to the plan, which must otherwise be complete. */
bool fj_scanner_init(FjScanner *scanner, FjPlan *plan, FjSide side);
void fj_scanner_free(FjScanner *scanner);

/* Forgets what has been read, so that the scan can start again, narrowed. */
void fj_scanner_restart(FjScanner *scanner);

static inline bool fj_scanner_is_narrowed(const FjScanner *scanner) {
  return scanner->filter_count > 0 || scanner->semijoin || scanner->rowids;
}

/* About how many rows the scan will give, found without reading them; 0 if there is no telling. */
uint32_t fj_scanner_estimate(FjScanner *scanner);
/* The same for the whole source. */
uint32_t fj_scanner_source_size(FjScanner *scanner);

/* Appends up to `rows` values to the column of each raw value. Returns how many: 0 at the end. */
uint32_t fj_scanner_next(FjScanner *scanner, FjColumn *const *columns, uint32_t rows);

/* The rest are in scanner_sql.c. This appends the whole statement that reads a table. */
void fj_scanner_write_table(FjScanner *scanner, sqlite3_str *sql);
/* Appends an expression that tests the filters and gives the sink these raw values. */
void fj_scanner_write_row(FjScanner *scanner, sqlite3_str *sql, const uint32_t *raws,
                          uint32_t count);
/* For statements that read the source under the scanner's own alias. */
void fj_scanner_write_field(const FjScanner *scanner, sqlite3_str *sql, uint32_t field);
void fj_scanner_write_source(const FjScanner *scanner, sqlite3_str *sql);
/* Appends " AND term" for each restriction and the sieve, and binds their values. */
void fj_scanner_write_filters(const FjScanner *scanner, sqlite3_str *sql);
bool fj_scanner_bind_filters(const FjScanner *scanner, sqlite3_stmt *statement);

#endif
