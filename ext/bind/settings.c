#include "ext/bind/settings.h"

#include <string.h>

#include "ext/bind/advice.h"
#include "ext/bind/lexer.h"

typedef struct SettingScanner {
  FjBinder *binder;
  const char *at;
} SettingScanner;

static bool scanner_accept(SettingScanner *scanner, char symbol) {
  const char *at = fj_skip_space(scanner->at);
  if (*at == symbol) scanner->at = at + 1;
  return *at == symbol;
}

static bool scanner_expected(const SettingScanner *scanner, const char *wanted) {
  const char *rest = fj_skip_space(scanner->at);
  if (!*rest) return fj_refuse(scanner->binder, "expected %s at the end", wanted);
  return fj_refuse(scanner->binder, "expected %s at \"%s\"", wanted,
                   fj_excerpt(scanner->binder, rest, strlen(rest)));
}

/* A bare word, a quoted one, or the two together as in y."a b". */
static const char *scanner_word(SettingScanner *scanner, const char *wanted) {
  const char *first = fj_skip_space(scanner->at), *quote = first;
  while (*quote && !strchr(",;=()'\"`[", *quote) && fj_skip_space(quote) == quote) quote++;
  const char *end = fj_skip_quoted(quote);
  if (!end || end == first) {
    scanner_expected(scanner, end ? wanted : "a closing quote for the one");
    return NULL;
  }
  scanner->at = end;
  FjArena *arena = &scanner->binder->arena;
  if (end == quote || first == quote) return fj_unquote(arena, first, (size_t)(end - first));
  return fj_arena_format(arena, "%.*s%s", (int)(quote - first), first,
                         fj_unquote(arena, quote, (size_t)(end - quote)));
}

/* Whether one of these words comes next, which is then read. */
static bool scanner_accept_word(SettingScanner *scanner, const char *words) {
  const char *first = fj_skip_space(scanner->at), *end = fj_skip_word(first);
  if (!fj_word_listed(words, first, (size_t)(end - first))) return false;
  scanner->at = end;
  return true;
}

static bool settings_add_item(SettingScanner *scanner, FjSetting *setting, FjListItem item) {
  if (!fj_arena_extend(&scanner->binder->arena, &setting->items, setting->item_count,
                       sizeof item)) {
    return false;
  }
  setting->items[setting->item_count++] = item;
  return true;
}

static bool settings_read_list(SettingScanner *scanner, FjSetting *setting) {
  while (!scanner_accept(scanner, ')')) {
    FjListItem item = {scanner_word(scanner, "a name or \")\""), NULL};
    if (scanner_accept(scanner, '=')) {
      item.rename = item.name;
      item.name = scanner_word(scanner, "the column to rename");
    } else if (scanner_accept_word(scanner, "AS")) {
      item.rename = scanner_word(scanner, "a new name");
    }
    if (!settings_add_item(scanner, setting, item)) return false;
    if (!scanner_accept(scanner, ',') && *fj_skip_space(scanner->at) != ')') {
      const char *advice = fj_advice_on_item(item.name);
      if (advice) return fj_refuse(scanner->binder, "%s", advice);
      return scanner_expected(scanner, "a comma or \")\" (a name with spaces needs double quotes)");
    }
  }
  return true;
}

static bool settings_read_value(SettingScanner *scanner, FjSetting *setting) {
  const bool assigned = scanner_accept(scanner, '=');
  setting->has_value = true;
  if (scanner_accept(scanner, '(')) return settings_read_list(scanner, setting);
  setting->has_value = assigned;
  if (!assigned) return true;
  FjArena *arena = &scanner->binder->arena;
  const char *value = scanner_word(scanner, "a value after \"=\"");
  const char *unit = fj_skip_space(scanner->at);
  const char *advice = value && *unit == '(' ? fj_advice_on_item(value) : NULL;
  if (advice) return fj_refuse(scanner->binder, "%s", advice);
  if (scanner_accept_word(scanner, "B K KB KiB M MB MiB G GB GiB T TB TiB")) {
    value = fj_arena_format(arena, "%s %.*s", value, (int)(scanner->at - unit), unit);
  }
  return settings_add_item(scanner, setting, (FjListItem){value, NULL});
}

bool fj_settings_read(FjBinder *binder, const char *text, FjNameCheck check, FjSetting **settings,
                      uint32_t *count) {
  SettingScanner scanner = {binder, text};
  for (*count = 0;; ++*count) {
    FjSetting setting = {.after_space = *count > 0};
    while (scanner_accept(&scanner, ',') || scanner_accept(&scanner, ';')) {
      setting.after_space = false;
    }
    const char *first = fj_skip_space(scanner.at);
    if (!*first) return true;
    setting.name = scanner_word(&scanner, "an option");
    if (!setting.name || !check(binder, setting.name) || !settings_read_value(&scanner, &setting))
      return false;
    setting.text = fj_excerpt(binder, first, (size_t)(scanner.at - first));
    if (!fj_arena_extend(&binder->arena, settings, *count, sizeof setting)) return false;
    (*settings)[*count] = setting;
  }
}
