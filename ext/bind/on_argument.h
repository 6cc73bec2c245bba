/* The parts with which conditions.c reads the `on` argument, and aggregation.c its two lists. */
#ifndef FJ_ON_ARGUMENT_H
#define FJ_ON_ARGUMENT_H

#include "ext/bind/node.h"

/* expression.c */
/* Parses the expression at `*at`, which must be followed by a comma or the end, and moves there. */
FjNode *fj_parse_expression(FjBinder *binder, FjToken **at);
/* The same, but anything may follow, such as a name for it. */
FjNode *fj_parse_list_item(FjBinder *binder, FjToken **at);

/* resolve.c */
/* The column, or TRUE or FALSE, that the dotted name means. A bare name that both sources have is
** left undecided. */
FjNode *fj_resolve_name(FjBinder *binder, FjToken *first);
/* The column of this name on one side, for a comparison that is implied and not written out. */
FjNode *fj_resolve_implied(FjBinder *binder, FjSide side, const char *name);

/* Gives a side to the undecided names in a comparison of its first `split` children with the others
** up to `count`. It leaves them undecided if no choice makes the comparison span both sides. */
void fj_resolve_comparison(FjBinder *binder, FjNode *node, uint32_t split, uint32_t count);
/* Fails if any name is still undecided. */
bool fj_resolve_finish(FjBinder *binder, const FjNode *node);

/* The node for the query in the parentheses that open here. */
FjNode *fj_subquery_node(FjBinder *binder, FjToken *open);

/* check.c */
/* Has SQLite compile the expression, so that mistakes show before any row is read. `text` is the
** condition, for messages. Plain columns and arithmetic need no statement. */
bool fj_check_expression(FjBinder *binder, const FjNode *node, const char *text);
/* The same for a column of a result, which may call aggregates. */
bool fj_check_item(FjBinder *binder, const FjNode *node, const char *text);
/* Refuses a helper with the wrong number of arguments, unless it is an application's function. */
bool fj_check_helper_arity(FjBinder *binder, const FjNode *call);

/* The helpers: conditions that are written like calls of functions, and the operands of near and
** nearest that are. */
typedef enum FjHelperId {
  FJ_HELPER_OVERLAPS,
  FJ_HELPER_WITHIN,
  FJ_HELPER_NEAR,
  FJ_HELPER_CLOSEST,
  FJ_HELPER_NEAREST,
  FJ_HELPER_SMALLEST,
  FJ_HELPER_LARGEST,
  FJ_HELPER_SPAN,
  FJ_HELPER_POINT,
  FJ_HELPER_GEO,
  FJ_NO_HELPER
} FjHelperId;

/* FJ_NO_HELPER unless the number of arguments suits too. The name may then be the application's. */
FjHelperId fj_helper_called(FjBinder *binder, const FjNode *call);

/* distances.c */
/* Reads a near() or a nearest() into copies of `condition`, and returns how many. 0 on failure. */
uint32_t fj_distance_read(FjBinder *binder, FjNode *call, FjCondition condition,
                          FjCondition parts[FJ_MOST_AXES]);

/* tolerance.c */
/* Sets the constant or varying tolerance of a near(). */
bool fj_tolerance_read(FjBinder *binder, const FjNode *node, FjCondition *condition);

/* Whether the text is a length of time with a unit, such as '5 minutes'. */
bool fj_is_duration(FjBinder *binder, const char *text);

#endif
