/* Reads near() and nearest(), whose operands are single values, spans, points or places on the
** globe, into the parts that FjCondition describes. */
#include "ext/bind/on_argument.h"

/* One operand, as a list of coordinates. */
typedef struct Coordinates {
  FjMetric metric;
  uint32_t count;
  const FjNode *nodes[FJ_MOST_AXES];
} Coordinates;

static FjMetric distance_metric(FjBinder *binder, const FjNode *operand) {
  switch (operand->kind == FJ_NODE_CALL ? fj_helper_called(binder, operand) : FJ_NO_HELPER) {
  case FJ_HELPER_SPAN: return FJ_METRIC_SPAN;
  case FJ_HELPER_POINT: return FJ_METRIC_POINT;
  case FJ_HELPER_GEO: return FJ_METRIC_GEO;
  default: return FJ_METRIC_VALUE;
  }
}

/* A single value is also given as the span from itself to itself. */
static Coordinates distance_coordinates(FjBinder *binder, const FjNode *operand, const char *text) {
  Coordinates own = {distance_metric(binder, operand), 1, {operand, operand}};
  if (own.metric != FJ_METRIC_VALUE) own.count = operand->child_count;
  assert(own.count <= FJ_MOST_AXES);
  for (uint32_t i = 0; i < own.count; i++) {
    if (own.metric != FJ_METRIC_VALUE) own.nodes[i] = operand->children[i];
    fj_check_expression(binder, own.nodes[i], text);
  }
  return own;
}

static uint32_t distance_between_spans(const Coordinates sides[2], FjCondition *parts) {
  for (uint32_t p = 0; p < 2; p++) {
    parts[p].metric = FJ_METRIC_SPAN;
    parts[p].direction = p == 0 ? FJ_ABOVE : FJ_BELOW;
    parts[p].operands[FJ_LEFT] = sides[FJ_LEFT].nodes[1 - p];
    parts[p].operands[FJ_RIGHT] = sides[FJ_RIGHT].nodes[p];
  }
  return 2;
}

/* Sets the operands of the parts, and returns how many there are, or 0. */
static uint32_t distance_pair_coordinates(FjBinder *binder, const Coordinates sides[2],
                                          FjCondition *parts) {
  const Coordinates *left = &sides[FJ_LEFT], *right = &sides[FJ_RIGHT];
  const bool places = fj_metric_is_place(left->metric) || fj_metric_is_place(right->metric);
  if (!places && left->count + right->count > 2) return distance_between_spans(sides, parts);
  if (left->metric != right->metric || left->count != right->count) {
    return fj_refuse(binder,
                     "the two operands of %s must have one form, as in point(x.a, x.b) and "
                     "point(y.a, y.b), or geo(x.lat, x.lon) and geo(y.lat, y.lon)",
                     parts->text);
  }
  for (uint32_t p = 0; p < left->count; p++) {
    parts[p].metric = left->metric;
    parts[p].operands[FJ_LEFT] = left->nodes[p];
    parts[p].operands[FJ_RIGHT] = right->nodes[p];
  }
  return left->count;
}

/* near(a, b, before, after) has a part for each direction, as a span already does. */
static uint32_t distance_read_two_tolerances(FjBinder *binder, const FjNode *call,
                                             FjCondition *parts) {
  const FjDirection before = call->children[0]->uses[FJ_LEFT] ? FJ_BELOW : FJ_ABOVE;
  if (fj_metric_is_place(parts->metric)) {
    return fj_refuse(binder, "%s has two tolerances, but places have no before and after; give one",
                     parts->text);
  }
  if (parts->metric == FJ_METRIC_VALUE) {
    parts[1] = parts[0];
    parts[0].direction = before;
    parts[1].direction = fj_reversed(before);
  }
  for (uint32_t p = 0; p < 2; p++) {
    fj_tolerance_read(binder, call->children[parts[p].direction == before ? 2 : 3], &parts[p]);
  }
  return 2;
}

static uint32_t distance_read_parts(FjBinder *binder, FjNode *call, FjCondition *parts) {
  const bool is_near = parts->kind == FJ_CONDITION_NEAR;
  fj_resolve_comparison(binder, call, 1, 2);
  const Coordinates first = distance_coordinates(binder, call->children[0], parts->text);
  const Coordinates second = distance_coordinates(binder, call->children[1], parts->text);
  const FjNode *operands[2];
  if (!fj_nodes_by_side(call->children[0], call->children[1], operands)) {
    return fj_refuse(binder, "%s must measure from one source to the other, as in %s", parts->text,
                     is_near ? "near(x.a, y.b, 5)" : "nearest(x.a, y.b)");
  }
  const bool in_order = operands[FJ_LEFT] == call->children[0];
  const Coordinates sides[2] = {in_order ? first : second, in_order ? second : first};
  const uint32_t count = distance_pair_coordinates(binder, sides, parts);
  for (uint32_t p = 0; p < count; p++) {
    parts[p].part = p;
    parts[p].part_count = count;
  }
  if (!is_near || !fj_binder_ok(binder)) return count;
  if (call->child_count == 4) return distance_read_two_tolerances(binder, call, parts);
  for (uint32_t p = 0; p < count; p++) fj_tolerance_read(binder, call->children[2], &parts[p]);
  return count;
}

uint32_t fj_distance_read(FjBinder *binder, FjNode *call, FjCondition condition,
                          FjCondition parts[FJ_MOST_AXES]) {
  for (uint32_t p = 0; p < FJ_MOST_AXES; p++) parts[p] = condition;
  const uint32_t count = distance_read_parts(binder, call, parts);
  return fj_binder_ok(binder) ? count : 0;
}
