/* A partner list records which right rows a left row has chosen, where it may choose several. It is
** a blob of FjListedPartner, in the order of their positions. For the passes after that choice, the
** kind of index here finds a left row's partners, or the left rows that list a right one. */
#ifndef FJ_PARTNER_LISTS_H
#define FJ_PARTNER_LISTS_H

#include "src/index/index.h"

typedef struct __attribute__((packed, may_alias)) FjListedPartner {
  uint32_t position, rank;
} FjListedPartner;

/* Appends a list for each left row of the pairs, or NULL if the row is padded. Writes those rows to
** `rows`, and returns how many there are. */
uint32_t fj_partner_lists_append(FjContext *context, FjColumn *lists, const FjPairs *pairs,
                                 uint32_t *rows);

/* The list must have the position. */
uint32_t fj_partner_list_rank(FjValue list, uint32_t position);

extern const FjIndexMethods fj_partner_list_methods;

#endif
