#include "ext/describe/confine.h"

bool fj_confine_table(FjDescriber *describer, const char **schema, const char *name) {
  const char *home = describer->arguments->home;
  if (!home) return true;
  if (*schema && !fj_same_name(*schema, home) && !describer->arguments->reopened) {
    return fj_refuse(describer,
                     "a join stored in %s cannot read %s.%s in another database; create "
                     "it in temp instead",
                     home, *schema, name);
  }
  *schema = home;
  return true;
}

bool fj_confine(FjDescriber *describer, FjToken *tokens) {
  (void)describer;
  (void)tokens;
  return true;
}
