/* The least and greatest value of a file's leading key in each run of rows, so that a range on the
** key can skip most of the file.
**
** Bisecting the file would need no such summary, but could miss rows: R never checks that the rows
** are sorted as their key says, and sorts a factor by its codes, not its labels. The summary is
** right in any order, at the price of reading the key once. */
#ifndef FJ_FST_ZONES_H
#define FJ_FST_ZONES_H

#include "src/fst/file.h"
#include "src/fst/term.h"

enum { FST_ZONE_ROWS = 2048 };

/* Zeroed, it is empty. */
typedef struct FjFstZones {
  FjFstStamp stamp;
  FjColumn least, greatest; /* a row a zone; NULL where the key always is */
} FjFstZones;

/* Leaves the zones empty on failure. */
bool fj_fst_zones_build(FjContext *context, FjFstFile *file, FjFstZones *zones);
void fj_fst_zones_free(const FjContext *context, FjFstZones *zones);
/* Clears `passes[zone]` where no row can satisfy the term, which must not accept NULL. */
void fj_fst_zones_apply(const FjContext *context, const FjFstZones *zones, const FjFstTerm *term,
                        uint8_t *passes);

#endif
