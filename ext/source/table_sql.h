/* The SQL that reads a table. */
#ifndef FJ_TABLE_SQL_H
#define FJ_TABLE_SQL_H

#include "ext/source/batch_table.h"
#include "ext/source/source.h"

/* Appends the whole statement, which hands each row's raw values to the sink. */
void fj_table_write_scan(const FjSource *source, sqlite3_str *sql);
/* Appends an expression that tests the side's filters and calls the sink. It gives the direct raw
** values from the table's columns or, with `fields`, the computed ones from that batch table's. */
void fj_table_write_row(const FjSource *source, sqlite3_str *sql, FjBatchTable *fields);

/* The parts of other statements on the table, which give it the same alias. */
void fj_table_write_field(const FjSource *source, sqlite3_str *sql, uint32_t field);
void fj_table_write_name(const FjSource *source, sqlite3_str *sql);
/* These append " AND term" for each scan filter and the semi-join filter, and bind their values. */
void fj_table_write_filters(const FjSource *source, sqlite3_str *sql);
bool fj_table_bind_filters(const FjSource *source, sqlite3_stmt *statement);

#endif
