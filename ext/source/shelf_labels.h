/* The labels under which an ordinary table's raw values and keys are shelved. A label and its parts
** say all that the values depend on, so that any join which wants the same ones finds them. */
#ifndef FJ_SHELF_LABELS_H
#define FJ_SHELF_LABELS_H

#include "ext/source/source.h"

enum { FJ_MOST_KEY_PARTS = FJ_MOST_ADDENDS };

/* A side's values are numbered: first its raw values, and then its keys. */
typedef struct FjLabel {
  const char *text;
  uint32_t parts[FJ_MOST_KEY_PARTS]; /* of a key: earlier values. A raw value has the database */
  uint32_t part_count;
} FjLabel;

/* The label of each of the side's values. This asks the authorizer as a scan would, and starts a read
** transaction. NULL, with the call still ok, if a column is hidden or an expression is not
** intrinsic. Whether a field is intrinsic changes only with the schema, so it is not asked here. */
const FjLabel *fj_shelf_labels(FjArena *arena, const FjSource *source);

#endif
