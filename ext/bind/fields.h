/* The columns of the two sources, by name. */
#ifndef FJ_FIELDS_H
#define FJ_FIELDS_H

#include "ext/bind/binder.h"

FjField fj_field_copy(FjArena *arena, FjField field);

/* Adds a copy of a column, whose name the source must not have yet. */
bool fj_fields_add(FjBinder *binder, FjSide side, FjField field);
/* The index of a field, FJ_ROWID_FIELD or FJ_NO_FIELD. A mock source gains any that it lacks. */
uint32_t fj_fields_find(FjBinder *binder, FjSide side, const char *name);
/* Fails for a name that the searched sides lack, and suggests another. */
bool fj_fields_refuse(FjBinder *binder, const char *name, const bool searched[2]);

/* One of the columns that a join has of its own, such as .join. */
FjOutput fj_own_output(FjOutputKind kind, const char *name);

static inline const char *fj_rowid_output_name(FjSide side) {
  return side == FJ_LEFT ? ".left_rowid" : ".right_rowid";
}

static inline bool fj_sources_have(const FjBinder *binder, const char *name) {
  return fj_names_have(&binder->columns[FJ_LEFT].names, name) ||
         fj_names_have(&binder->columns[FJ_RIGHT].names, name);
}

#endif
