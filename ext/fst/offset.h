/* Before 3.46, SQLite offers a virtual table an OFFSET in two cases where skipping rows is wrong:
** in each arm of a UNION ALL, and beside a WHERE term such as `a < b` that it does not show the
** table. xBestIndex can see neither. So on those versions the table takes only an OFFSET that would
** be slow to count through, and checks the statement once it runs. */
#ifndef FJ_FST_OFFSET_H
#define FJ_FST_OFFSET_H

#include "ext/common/host.h"

/* `literal` is NULL unless the number is written in the query. */
bool fj_fst_offset_is_worth_taking(sqlite3_value *literal);
/* Fails the call if a running statement has given an fst table an OFFSET wrongly. */
bool fj_fst_offset_check(FjCall *call);

#endif
