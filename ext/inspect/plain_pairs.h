/* The lists of pairs with which plain SQL chooses among a row's partners. */
#ifndef FJ_PLAIN_PAIRS_H
#define FJ_PLAIN_PAIRS_H

#include "ext/inspect/plain_select.h"

/* If the join has a best condition or a mult, writes the lists and sets `writer->pairs`. The last
** list has the columns x_row and y_row, then `place` if the join uses .rank, and `score` if that is
** what .distance shows. */
void fj_plain_choose_pairs(FjPlainWriter *writer);

#endif
