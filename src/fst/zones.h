/* A zone is a run of rows, summarised by the least and greatest value of the file's first sort key,
** so that a range on that column can skip most of the file.
**
** Bisecting the file would need no such summary, but could miss rows: R never checks that the rows
** are sorted as it claims, and sorts a factor by its codes, not its labels. The summary is right in
** any order, at the price of reading the column once. */
#ifndef FJ_FST_ZONES_H
#define FJ_FST_ZONES_H

#include "src/fst/file.h"
#include "src/fst/term.h"

enum { FST_ZONE_ROWS = 2048 };

/* Zeroed, it is empty. */
typedef struct FjFstZones {
  FjFstStamp stamp;
  FjColumn least, greatest; /* one row for each zone; NULL if it has only NULLs */
} FjFstZones;

/* Leaves the zones empty on failure. */
bool fj_fst_zones_build(FjContext *context, FjFstFile *file, FjFstZones *zones);
void fj_fst_zones_free(const FjContext *context, FjFstZones *zones);
/* Clears `passes[zone]` where no row can satisfy the term, which must not accept NULL. */
void fj_fst_zones_apply(const FjContext *context, const FjFstZones *zones, const FjFstTerm *term,
                        uint8_t *passes);

#endif
