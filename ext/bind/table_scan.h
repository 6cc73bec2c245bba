/* Asks SQLite how it scans a table, and finds the clauses that make a scan go by position. */
#ifndef FJ_TABLE_SCAN_H
#define FJ_TABLE_SCAN_H

#include "ext/bind/binder.h"

/* `from` is the quoted name of a table. It is true if the call fails. */
bool fj_table_is_virtual(FjBinder *binder, const char *from);

/* Sets the source's kind and those clauses, once it has its fields and its rowid. `hides_rowid` is
** whether its columns have taken all of the rowid's names. */
void fj_bind_table_scan(FjBinder *binder, FjSide side, bool hides_rowid);

#endif
