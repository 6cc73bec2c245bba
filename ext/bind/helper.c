#include "ext/bind/helper.h"

#include "ext/common/names.h"

const FjHelper fj_helpers[FJ_NO_HELPER] = {
    [FJ_HELPER_OVERLAPS] = {"overlaps", 4, 5, "4 or 5 arguments", "overlaps(s, e, lo, hi)"},
    [FJ_HELPER_WITHIN] = {"within", 4, 4, "4 arguments", "within(s, e, lo, hi)"},
    [FJ_HELPER_NEAR] = {"near", 3, 4, "3 or 4 arguments", "near(a, b, tolerance)"},
    [FJ_HELPER_CLOSEST] = {"closest", 1, 1, "1 argument", "closest(a >= b)"},
    [FJ_HELPER_NEAREST] = {"nearest", 2, 2, "2 arguments", "nearest(a, b)"}};

FjHelperId fj_helper_named(const char *name) {
  FjHelperId id = 0;
  while (id < FJ_NO_HELPER && !fj_same_name(fj_helpers[id].name, name)) id++;
  return id;
}

FjHelperId fj_helper_called(const char *name, uint32_t argument_count) {
  const FjHelperId id = fj_helper_named(name);
  if (id == FJ_NO_HELPER) return id;
  const FjHelper *helper = &fj_helpers[id];
  return argument_count >= helper->least && argument_count <= helper->most ? id : FJ_NO_HELPER;
}
