/* What conditions.c reads the `on` argument with. */
#ifndef FJ_ON_ARGUMENT_H
#define FJ_ON_ARGUMENT_H

#include "ext/bind/node.h"

/* Parses SQL expressions with SQLite's precedence, by precedence climbing. */

/* Parses the expression at `*at`, which must be followed by a comma or the end, and moves there. */
FjNode *fj_parse_expression(FjBinder *binder, FjToken **at);

/* Decides which source's column each name in a condition means. */

/* The column, or TRUE or FALSE, that the dotted name means. A bare name that both sources have is
** left undecided. */
FjNode *fj_resolve_name(FjBinder *binder, FjToken *first);
/* A column that no text spells out. */
FjNode *fj_resolve_implied(FjBinder *binder, FjSide side, const char *name);

/* Decides the names in a comparison between its first `split` children and those up to `count`, if
** only one choice makes it span both sides, or if it can go from left to right. */
void fj_resolve_comparison(FjBinder *binder, FjNode *node, uint32_t split, uint32_t count);
/* Fails if any name is still undecided. */
bool fj_resolve_finish(FjBinder *binder, const FjNode *node);

/* The node for the query in the parentheses that open here. */
FjNode *fj_subquery_node(FjBinder *binder, FjToken *open);

/* Has SQLite check an expression from a condition, so that mistakes show before any row is read. */

/* `text` is the condition, for messages. Plain columns and arithmetic cost nothing. */
bool fj_check_expression(FjBinder *binder, const FjNode *node, const char *text);
/* Refuses a helper with the wrong number of arguments, unless the application has such a function. */
bool fj_check_helper_arity(FjBinder *binder, const FjNode *call);

typedef enum FjHelperId {
  FJ_HELPER_OVERLAPS,
  FJ_HELPER_WITHIN,
  FJ_HELPER_NEAR,
  FJ_HELPER_CLOSEST,
  FJ_HELPER_NEAREST,
  FJ_NO_HELPER
} FjHelperId;

/* With any other number of arguments, a helper's name is left to the application's functions. */
FjHelperId fj_helper_called(const char *name, uint32_t argument_count);

/* A tolerance of near(). */

/* Sets the condition's constant or varying tolerance. */
bool fj_tolerance_read(FjBinder *binder, const FjNode *node, FjCondition *condition);

/* Whether the text is a length of time with a unit, such as '5 minutes'. */
bool fj_is_duration(FjBinder *binder, const char *text);

#endif
