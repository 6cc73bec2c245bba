/* The engine numbers the rows that it is given. After a filtered scan these are not the rows'
** positions in their source, which one more scan finds if they are ever asked for. */
#ifndef FJ_POSITIONS_H
#define FJ_POSITIONS_H

#include "ext/source/source.h"

/* The position in the source of the scan's row with this number. */
uint32_t fj_source_position(FjSource *source, uint32_t number);

/* Names the scan's row with that number for a message: by its rowid in a table that has them, and
** otherwise by its position from 1. */
void fj_write_row(sqlite3_str *text, FjSource *source, uint32_t number);

#endif
