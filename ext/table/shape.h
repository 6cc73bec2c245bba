/* A list of columns that the function form's table can be declared with. Every shape starts with
** the form's own columns: the hidden arguments, then the placeholder. */
#ifndef FJ_SHAPE_H
#define FJ_SHAPE_H

#include "ext/table/arguments.h"
#include "ext/table/usage.h"

enum { FJ_PLACEHOLDER = FJ_ARGUMENT_COLUMNS, FJ_OWN_COLUMNS };

typedef struct FjShape {
  uint32_t references;
  uint32_t count;
  FjOutput *columns;
  FjNames names; /* to the index of each column */
  /* So many columns after the form's own are a join's `*`. None are in the discovery shape. */
  uint32_t shown;
  bool packed; /* those are hidden too, and the placeholder holds them as JSON */
  FjArena arena;
} FjShape;

/* The form's own columns alone, with the placeholder visible. */
FjShape *fj_shape_new(FjCall *call);
FjShape *fj_shape_retain(FjShape *shape);
void fj_shape_release(FjShape *shape);

bool fj_shape_is_full(const FjCall *call, const FjShape *shape);
/* Adds a hidden copy, less its collation, unless the shape has its name already or is full. */
bool fj_shape_add(FjCall *call, FjShape *shape, FjField field);

/* The join's own columns. The caller may add more. */
FjShape *fj_shape_of_join(FjCall *call, const FjDescription *join, bool packed);

/* How SQL that was compiled against a shape compares with the same SQL over the table form. */
typedef enum FjFit {
  FJ_FIT_WRONG,    /* it may give other values */
  FJ_FIT_SERVABLE, /* it gives the same values or fails, though perhaps under another type's name */
  FJ_FIT_EXACT
} FjFit;

/* For FJ_FIT_WRONG, `*culprit` becomes the name of a column, or "*". */
FjFit fj_shape_fit(const FjShape *shape, const FjDescription *join, const FjUsage *usage,
                   const char **culprit);

#endif
