/* The syntax of the `options` argument: words, some with a value or a list after "=". */
#ifndef FJ_SETTINGS_H
#define FJ_SETTINGS_H

#include "ext/bind/binder.h"

typedef struct FjListItem {
  const char *name;   /* without quotes */
  const char *rename; /* from `new = name` or `name AS new`; else NULL */
} FjListItem;

typedef struct FjSetting {
  const char *name;
  const char *text; /* all of it, for messages */
  bool has_value;
  bool after_space;  /* no comma comes between it and the one before */
  FjListItem *items; /* a single value is a list of one */
  uint32_t item_count;
} FjSetting;

/* May refuse a setting by its name, before its value is read. */
typedef bool (*FjNameCheck)(FjBinder *binder, const char *name);

bool fj_settings_read(FjBinder *binder, const char *text, FjNameCheck check, FjSetting **settings,
                      uint32_t *count);

#endif
