#include "ext/bind/stages.h"

#include "ext/bind/suggest.h"
#include "ext/common/lexeme.h"

/* The syntax of the `options` argument: words, some with a value or a list after "=". */

/* May refuse a setting by its name, before its value is read. */
typedef bool (*FjNameCheck)(FjBinder *binder, const char *name);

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
                   fj_shown(scanner->binder, rest));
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
  const FjLexeme next = fj_lexeme_at(scanner->at);
  if (!fj_lexeme_is(next, words)) return false;
  scanner->at = next.end;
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

static bool fj_settings_read(FjBinder *binder, const char *text, FjNameCheck check,
                             FjSetting **settings, uint32_t *count) {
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

enum { OPTION_NAME_SIZE = 32, LEAST_MEMORY = 1 << 20 };

typedef enum JoinKind {
  KIND_INNER,
  KIND_LEFT,
  KIND_RIGHT,
  KIND_FULL,
  KIND_LEFT_SEMI,
  KIND_RIGHT_SEMI,
  KIND_LEFT_ANTI,
  KIND_RIGHT_ANTI,
  KIND_CROSS,
  KIND_LOOKUP,
  KIND_EXACT,
  KIND_UNKNOWN
} JoinKind;

/* In the order of option_names. */
typedef enum OptionId {
  OPTION_ORDER,
  OPTION_MULT_X,
  OPTION_MULT_Y,
  OPTION_MATCH_NA,
  OPTION_INDICATE,
  OPTION_SELECT,
  OPTION_SELECT_X,
  OPTION_SELECT_Y,
  OPTION_ON_FIRST,
  OPTION_BOTH,
  OPTION_PREFIX_Y,
  OPTION_SUFFIXES,
  OPTION_VALIDATE,
  OPTION_REQUIRE,
  OPTION_DISTANCE,
  OPTION_EPOCH,
  OPTION_THREADS,
  OPTION_MEMORY,
  OPTION_DEBUG,
  OPTION_UNKNOWN
} OptionId;

static const char *const option_names[OPTION_UNKNOWN] = {
    "order",    "mult.x",   "mult.y",  "match.na", "indicate", "select",   "select.x",
    "select.y", "on.first", "both",    "prefix.y", "suffixes", "validate", "require",
    "distance", "epoch",    "threads", "memory",   "debug"};

typedef struct OptionReader {
  FjBinder *binder;
  FjOptions *options;
  JoinKind kind;
  const char *kind_text;
  const FjSetting *given[OPTION_UNKNOWN];
  uint64_t values[OPTION_UNKNOWN]; /* of flags, choices and numbers; 0 if not given */
} OptionReader;

/* Adds a word to a dotted name, in which "_", "-" and spaces are dots too. */
static void option_spell(char name[OPTION_NAME_SIZE], const char *word) {
  const size_t used = strlen(name);
  sqlite3_snprintf((int)(OPTION_NAME_SIZE - used), name + used, "%s%s", used ? "." : "", word);
  for (char *at = name; (at = strpbrk(at, "_- ")) != NULL;) *at = '.';
}

static JoinKind option_kind(const char *name) {
  static const char *const spellings[KIND_UNKNOWN] = {
      "inner",      "left left.outer", "right right.outer", "full full.outer", "semi left.semi",
      "right.semi", "anti left.anti",  "right.anti",        "cross",           "lookup",
      "exact"};
  size_t size = strlen(name);
  if (sqlite3_strlike("%.join", name, 0) == 0) size -= strlen(".join");
  JoinKind kind = KIND_INNER;
  while (kind < KIND_UNKNOWN && !fj_word_listed(spellings[kind], name, size)) kind++;
  return kind;
}

/* Reads a kind of one or more words, and returns how many settings it took. */
static uint32_t option_read_kind(OptionReader *reader, const FjSetting *settings, uint32_t count) {
  char name[OPTION_NAME_SIZE] = "";
  JoinKind kind = KIND_UNKNOWN;
  const char *text = NULL;
  uint32_t taken = 0;
  for (; taken < count && !settings[taken].has_value && (taken == 0 || settings[taken].after_space);
       taken++) {
    option_spell(name, settings[taken].name);
    if (option_kind(name) == KIND_UNKNOWN) break;
    kind = option_kind(name);
    text = text ? fj_arena_format(&reader->binder->arena, "%s %s", text, settings[taken].text)
                : settings[taken].text;
  }
  if (taken == 0) return 0;
  if (reader->kind_text && reader->kind != kind) {
    fj_refuse(reader->binder, "two kinds of join, %s and %s; keep one", reader->kind_text, text);
  }
  reader->kind = kind;
  reader->kind_text = text;
  return taken;
}

/* Another tool's option may have a value in that tool's syntax, so its name alone must tell. */
static bool option_check_name(FjBinder *binder, const char *written) {
  char name[OPTION_NAME_SIZE] = "";
  option_spell(name, written);
  const char *advice = fj_advice_on_option(name);
  return !advice || fj_refuse(binder, "unknown option %s; %s", written, advice);
}

static bool option_means_full(const char *name) {
  return fj_name_listed("outer outer.join", name);
}

/* For a kind of join that has a value, as in left=true, or is one, as in how=left. */
static const char *option_kind_advice(FjBinder *binder, const FjSetting *setting,
                                      const char *name) {
  const char *kind = setting->item_count == 1 ? setting->items->name : "";
  if (option_kind(name) != KIND_UNKNOWN) kind = setting->name;
  char spelled[OPTION_NAME_SIZE] = "";
  option_spell(spelled, kind);
  if (option_means_full(spelled)) {
    kind = "full";
  } else if (option_kind(spelled) == KIND_UNKNOWN) {
    return fj_name_listed("how kind type", name) ? fj_advice_on_option(spelled) : NULL;
  }
  return fj_arena_format(&binder->arena, "write the kind of join on its own, as in '%s'", kind);
}

static bool option_refuse_unknown(FjBinder *binder, const FjSetting *setting, const char *name) {
  static const char kinds[] = "inner left right full semi anti cross lookup exact left_semi "
                              "right_semi left_anti right_anti";
  const char *advice = option_kind_advice(binder, setting, name);
  if (advice) return fj_refuse(binder, "unknown option %s; %s", setting->text, advice);
  FjSuggestion suggestion = {.binder = binder, .wrong = name};
  fj_suggestion_offer_words(&suggestion, kinds);
  for (OptionId id = 0; id < OPTION_DEBUG; id++) fj_suggestion_offer(&suggestion, option_names[id]);
  if (option_means_full(name)) suggestion.best = "full";
  return fj_refuse(
      binder, "unknown option %s%s", fj_shown(binder, setting->name),
      suggestion.best
          ? fj_suggestion_text(&suggestion, NULL)
          : "; use a kind (inner, left, right, full, semi, anti, cross, lookup, exact) or "
            "order, mult.x, mult.y, match.na, indicate, select, select.x, select.y, on.first, "
            "both, prefix.y, suffixes, validate, require, distance, epoch, threads or memory");
}

static const char *option_single_value(const FjSetting *setting) {
  return setting->item_count == 1 && !setting->items->rename ? setting->items->name : "";
}

/* The index of the choice that `value` names. Each choice lists its spellings, the usual one first,
** and NULL follows the last. */
static uint64_t option_choose(FjBinder *binder, const FjSetting *setting, const char *value,
                              const char *const *choices) {
  for (uint32_t i = 0; choices[i]; i++) {
    if (fj_name_listed(choices[i], value)) return i;
  }
  FjSuggestion suggestion = {.binder = binder, .wrong = value};
  for (uint32_t i = 0; choices[i]; i++) {
    fj_suggestion_offer(&suggestion,
                        fj_arena_text(&binder->arena, choices[i], strcspn(choices[i], " ")));
  }
  fj_refuse(binder, "%s %s; it takes one of %s%s", setting->text,
            setting->has_value ? "has an unknown value" : "needs a value", suggestion.listed,
            fj_suggestion_text(&suggestion, NULL));
  return 0;
}

/* Reads digits with an optional fraction, and returns what follows them. */
static const char *option_number(const char *text, double *number) {
  double scale = 0;
  for (*number = 0; (*text >= '0' && *text <= '9') || (*text == '.' && scale == 0); text++) {
    if (*text == '.') {
      scale = 1;
    } else {
      *number = *number * 10 + (*text - '0');
      scale *= 10;
    }
  }
  if (scale > 0) *number /= scale;
  return text;
}

static uint64_t option_threads(FjBinder *binder, const FjSetting *setting) {
  const char *value = option_single_value(setting);
  double number = 0;
  if (*option_number(value, &number) || strchr(value, '.') || number < 1) {
    return fj_refuse(binder, "%s needs a whole number from 1 up, as in threads=4", setting->text);
  }
  return (uint64_t)FJ_MIN(number, FJ_MAX_THREADS);
}

static uint64_t option_memory(FjBinder *binder, const FjSetting *setting) {
  static const char *const units[] = {"B", "K KB KiB", "M MB MiB", "G GB GiB", "T TB TiB"};
  double bytes = 0;
  const char *unit = option_number(option_single_value(setting), &bytes);
  unit += strspn(unit, " ");
  size_t power = 0;
  for (; *unit && power < FJ_COUNT(units) && !fj_name_listed(units[power], unit); power++) {
    bytes *= 1024;
  }
  if (power < FJ_COUNT(units) && bytes >= LEAST_MEMORY) return (uint64_t)FJ_MIN(bytes, 0x1p60);
  /* Without its space, SQLite would refuse the example as a bare argument of the table form. */
  return fj_refuse(binder, "%s needs a size of 1MB or more, as in memory=512 MB or memory=2 GB",
                   setting->text);
}

static void option_debug(FjBinder *binder, const FjSetting *setting) {
  for (uint32_t i = 0; i < setting->item_count && fj_binder_ok(binder); i++) {
    binder->join->debug |=
        1U << option_choose(binder, setting, setting->items[i].name, fj_debug_switches);
  }
}

static bool option_check_affixes(FjBinder *binder, const FjSetting *setting, uint32_t count,
                                 const char *wanted) {
  bool valid = setting->item_count == count;
  for (uint32_t i = 0; valid && i < count; i++) {
    valid = !setting->items[i].rename;
    if (strlen(setting->items[i].name) > FJ_MAX_AFFIX_BYTES) {
      return fj_refuse(binder, "%s is too long; the limit is %d bytes", setting->text,
                       FJ_MAX_AFFIX_BYTES);
    }
  }
  if (valid && !fj_same_name(setting->items->name, count == 2 ? setting->items[1].name : "")) {
    return true;
  }
  return fj_refuse(binder, "%s needs %s", setting->text, wanted);
}

/* Checks the setting and returns its value, if that is a number. For validate and require it has a
** bit for each side. */
static uint64_t option_value(FjBinder *binder, OptionId id, const FjSetting *setting) {
  static const char *const flags[] = {"false f 0 no off", "true t 1 yes on", NULL};
  static const char *const orders[] = {"left x", "right y", NULL};
  static const char *const mults[] = {"all", "first", "last", NULL};
  static const char *const sides[] = {"left x", "right y", "both", NULL};
  static const char *const relationships[] = {
      "m:m many_to_many many-to-many", "m:1 n:1 many_to_one many-to-one",
      "1:m 1:n one_to_many one-to-many", "1:1 one_to_one one-to-one", NULL};
  static const char *const epochs[] = {"s sec secs second seconds",
                                       "ms millisecond milliseconds",
                                       u8"us \u00b5s \u03bcs microsecond microseconds",
                                       "ns nanosecond nanoseconds",
                                       "julian julianday",
                                       NULL};
  const char *value = option_single_value(setting);
  switch (id) {
  case OPTION_ORDER: return option_choose(binder, setting, value, orders);
  case OPTION_MULT_X:
  case OPTION_MULT_Y: return option_choose(binder, setting, value, mults);
  case OPTION_VALIDATE: return option_choose(binder, setting, value, relationships);
  case OPTION_REQUIRE: return option_choose(binder, setting, value, sides) + 1;
  case OPTION_EPOCH: return option_choose(binder, setting, value, epochs) + FJ_EPOCH_SECONDS;
  case OPTION_THREADS: return option_threads(binder, setting);
  case OPTION_MEMORY: return option_memory(binder, setting);
  case OPTION_PREFIX_Y:
    return option_check_affixes(binder, setting, 1,
                                "a prefix that is not empty, as in prefix.y='R.'");
  case OPTION_SUFFIXES:
    return option_check_affixes(binder, setting, 2, "two that differ, as in suffixes=(_x, _y)");
  case OPTION_SELECT:
  case OPTION_SELECT_X:
  case OPTION_SELECT_Y:
    return setting->has_value || fj_refuse(binder, "%s needs a list of columns, as in %s=(a, b)",
                                           setting->text, option_names[id]);
  case OPTION_DEBUG: option_debug(binder, setting); return 0;
  default: return !setting->has_value || option_choose(binder, setting, value, flags);
  }
}

static bool option_same_items(const FjSetting *a, const FjSetting *b) {
  bool same = a->item_count == b->item_count;
  for (uint32_t i = 0; same && i < a->item_count; i++) {
    const FjListItem x = a->items[i], y = b->items[i];
    same =
        fj_same_name(x.name, y.name) && (x.rename == y.rename || fj_same_name(x.rename, y.rename));
  }
  return same;
}

static bool option_read(OptionReader *reader, const FjSetting *setting) {
  FjBinder *binder = reader->binder;
  char name[OPTION_NAME_SIZE] = "";
  option_spell(name, setting->name);
  OptionId id = 0;
  while (id < OPTION_UNKNOWN && !fj_same_name(option_names[id], name)) id++;
  if (id == OPTION_UNKNOWN) return option_refuse_unknown(binder, setting, name);
  const uint64_t value = option_value(binder, id, setting);
  const FjSetting *earlier = reader->given[id];
  const bool listed = (id >= OPTION_SELECT && id <= OPTION_SELECT_Y) || id == OPTION_PREFIX_Y ||
                      id == OPTION_SUFFIXES;
  if (earlier &&
      (value != reader->values[id] || (listed && !option_same_items(earlier, setting)))) {
    return fj_refuse(binder, "%s is given twice, as %s and %s; keep one", option_names[id],
                     earlier->text, setting->text);
  }
  reader->given[id] = setting;
  reader->values[id] = value;
  return fj_binder_ok(binder);
}

static FjRules option_rules(const OptionReader *reader) {
  const JoinKind kind = reader->kind;
  const uint64_t *values = reader->values;
  FjRules rules = {.order = (FjSide)values[OPTION_ORDER]};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    rules.mult[side] = (FjMult)values[OPTION_MULT_X + side];
    rules.at_most_one[side] = values[OPTION_VALIDATE] >> side & 1;
    rules.at_least_one[side] = values[OPTION_REQUIRE] >> side & 1;
  }
  rules.keep_unmatched[FJ_LEFT] = kind == KIND_LEFT || kind == KIND_FULL || reader->options->lookup;
  rules.keep_unmatched[FJ_RIGHT] = kind == KIND_RIGHT || kind == KIND_FULL;
  rules.at_most_one[FJ_LEFT] |= reader->options->lookup;
  rules.at_least_one[FJ_LEFT] |= kind == KIND_EXACT;
  if (kind >= KIND_LEFT_SEMI && kind <= KIND_RIGHT_ANTI) {
    rules.yield = kind <= KIND_RIGHT_SEMI ? FJ_YIELD_SEMI : FJ_YIELD_ANTI;
    rules.order = kind == KIND_LEFT_SEMI || kind == KIND_LEFT_ANTI ? FJ_LEFT : FJ_RIGHT;
  }
  return rules;
}

static bool option_exclude(const OptionReader *reader, OptionId a, OptionId b) {
  return !reader->given[a] || !reader->given[b] ||
         fj_refuse(reader->binder, "%s and %s cannot be used together; keep one", option_names[a],
                   option_names[b]);
}

static bool option_finish(const OptionReader *reader) {
  FjOptions *options = reader->options;
  FjBoundJoin *join = reader->binder->join;
  const FjSetting *const *given = reader->given;
  const uint64_t *values = reader->values;
  const bool outer = reader->kind >= KIND_LEFT && reader->kind <= KIND_FULL;
  *options =
      (FjOptions){.cross = reader->kind == KIND_CROSS,
                  .lookup = reader->kind == KIND_LOOKUP || reader->kind == KIND_EXACT,
                  .has_left_mult = given[OPTION_MULT_X] != NULL,
                  .match_na = values[OPTION_MATCH_NA],
                  .indicate = given[OPTION_INDICATE] ? values[OPTION_INDICATE] != 0 : outer,
                  .on_first = values[OPTION_ON_FIRST],
                  .both = values[OPTION_BOTH],
                  .distance = values[OPTION_DISTANCE],
                  .select = given[OPTION_SELECT],
                  .side_select = {given[OPTION_SELECT_X], given[OPTION_SELECT_Y]},
                  .prefix = given[OPTION_PREFIX_Y] ? given[OPTION_PREFIX_Y]->items->name : "R."};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && given[OPTION_SUFFIXES]; side++) {
    options->suffixes[side] = given[OPTION_SUFFIXES]->items[side].name;
  }
  join->rules = option_rules(reader);
  join->epoch = (FjEpoch)values[OPTION_EPOCH];
  join->threads = (uint32_t)values[OPTION_THREADS];
  join->memory = values[OPTION_MEMORY];
  if (options->distance && join->rules.yield != FJ_YIELD_PAIRS) {
    return fj_refuse(reader->binder,
                     "distance needs pairs of rows, which %s does not give; use "
                     "inner or left",
                     reader->kind_text);
  }
  return option_exclude(reader, OPTION_SELECT, OPTION_SELECT_X) &&
         option_exclude(reader, OPTION_SELECT, OPTION_SELECT_Y) &&
         option_exclude(reader, OPTION_PREFIX_Y, OPTION_SUFFIXES);
}

bool fj_options_read(FjBinder *binder, FjOptions *options) {
  binder->subject = "options";
  const char *text = binder->arguments->options;
  FjSetting *settings = NULL;
  uint32_t count = 0;
  if (!fj_settings_read(binder, text ? text : "", option_check_name, &settings, &count))
    return false;
  OptionReader reader = {.binder = binder, .options = options};
  for (uint32_t i = 0; i < count && fj_binder_ok(binder);) {
    const uint32_t taken = option_read_kind(&reader, settings + i, count - i);
    if (taken == 0) option_read(&reader, settings + i);
    i += FJ_MAX(taken, 1);
  }
  return fj_binder_ok(binder) && option_finish(&reader);
}
