/* The engine numbers the rows that it is given. After a narrowed scan these are not the rows'
** positions in their source, which one more scan finds if they are ever asked for. */
#ifndef FJ_POSITIONS_H
#define FJ_POSITIONS_H

#include "ext/run/scanner.h"

/* The position in the source of the scan's row with this number. */
uint32_t fj_source_position(FjScanner *scanner, uint32_t number);

#endif
