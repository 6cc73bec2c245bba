/* The SQL that reads a table. */
#ifndef FJ_TABLE_SQL_H
#define FJ_TABLE_SQL_H

#include "ext/source/batch_table.h"
#include "ext/source/source.h"

typedef enum FjRowidRange { FJ_ALL_ROWIDS, FJ_ROWIDS_FROM, FJ_ROWIDS_BETWEEN } FjRowidRange;

/* Appends the whole statement, which hands each row's raw values to the sink. With a key list
** they are its result instead. */
void fj_table_write_scan(const FjSource *source, sqlite3_str *sql, FjRowidRange range);
/* Whether that statement can be written for a key list of this width. */
bool fj_table_can_list(const FjSource *source, uint32_t width);
/* Whether it passes over every row in the order of their rowids. It then pauses with the rowid that
** it has reached, and can be written for a range of rowids, which is bound apart. */
bool fj_table_can_range(const FjSource *source);
void fj_table_bind_range(const FjSource *source, sqlite3_stmt *statement, int64_t first,
                         int64_t last);
/* About how many rows the statement has passed over since this was last asked. */
uint32_t fj_table_skipped(const FjSource *source, sqlite3_stmt *statement, uint32_t given);
/* Appends a statement that gives, for every row of the table, whether it passes the filters, and
** then its rowid if those are listed, or else whether it is in any key list. */
void fj_table_write_verdicts(const FjSource *source, sqlite3_str *sql);
/* Appends an expression that tests the side's filters and calls the sink. It gives the direct raw
** values from the table's columns or, with `fields`, the computed ones from that batch table's. */
void fj_table_write_row(const FjSource *source, sqlite3_str *sql, FjBatchTable *fields);

/* Appends a query whose one column is a raw value. */
void fj_table_write_raw_query(const FjSource *source, sqlite3_str *sql, uint32_t raw);

/* The parts of other statements on the table, which give it the same alias. */
void fj_table_write_field(const FjSource *source, sqlite3_str *sql, uint32_t field);
/* Appends a COLLATE unless the collation is the field's own. */
void fj_table_write_collation(const FjSource *source, sqlite3_str *sql, uint32_t field,
                              const char *collation);
/* With `listed`, the batch table comes first in the FROM clause, as `fjoin.list`. */
void fj_table_write_from(const FjSource *source, sqlite3_str *sql, bool listed);
/* These append " AND term" for each scan filter and semi-join filter, and bind their values. */
void fj_table_write_filters(const FjSource *source, sqlite3_str *sql);
bool fj_table_bind_filters(const FjSource *source, sqlite3_stmt *statement);

/* The engine numbers the rows that it is given. After a filtered scan these are not the rows'
** positions in their source, which one more scan finds if they are ever asked for. */
uint32_t fj_source_position(FjSource *source, uint32_t number);

/* Names the scan's row with that number for a message: by its rowid in a table that has them, and
** otherwise by its position from 1. */
void fj_write_row(sqlite3_str *text, FjSource *source, uint32_t number);

#endif
