/* The `options` argument. It is first split into settings, and each is then looked up as a kind of
** join or as an option. To add an option, give it an OptionId and a row in known_options, and have
** option_finish copy its value to FjOptions or to the bound join. */
#include "ext/bind/stages.h"

#include "ext/bind/suggest.h"
#include "ext/common/lexeme.h"

enum { OPTION_NAME_SIZE = 32, OPTION_MOST_CHOICES = 6, LEAST_MEMORY = 1 << 20 };

typedef struct JoinKind {
  const char *spellings;
  FjRules rules; /* before the options; `order` counts only in a semi or anti join */
  bool cross, lookup;
} JoinKind;

/* The first is the default. */
static const JoinKind join_kinds[] = {
    {"inner", .rules = {0}},
    {"left left.outer", .rules.keep_unmatched = {true, false}},
    {"right right.outer", .rules.keep_unmatched = {false, true}},
    {"full full.outer", .rules.keep_unmatched = {true, true}},
    {"semi left.semi", .rules = {.yield = FJ_YIELD_SEMI, .order = FJ_LEFT}},
    {"right.semi", .rules = {.yield = FJ_YIELD_SEMI, .order = FJ_RIGHT}},
    {"anti left.anti", .rules = {.yield = FJ_YIELD_ANTI, .order = FJ_LEFT}},
    {"right.anti", .rules = {.yield = FJ_YIELD_ANTI, .order = FJ_RIGHT}},
    {"cross", .cross = true},
    {"lookup", .lookup = true},
    {"exact", .rules.at_least_one = {true, false}, .lookup = true}};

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
  OPTION_RANK,
  OPTION_AGGREGATE,
  OPTION_GROUP,
  OPTION_EPOCH,
  OPTION_THREADS,
  OPTION_MEMORY,
  OPTION_KEEP,
  OPTION_DEBUG, /* last: the options before it are those that messages list */
  OPTION_UNKNOWN
} OptionId;

typedef enum OptionType {
  TAKES_FLAG,
  TAKES_CHOICE,
  TAKES_COLUMNS,
  TAKES_EXPRESSIONS,
  TAKES_PREFIX,
  TAKES_SUFFIXES,
  TAKES_THREADS,
  TAKES_BYTES,
  TAKES_SWITCHES
} OptionType;

typedef struct Option {
  const char *name;
  OptionType type;
  /* The spellings of each value, the usual one first, or "" if it has none. NULL ends them. */
  const char *choices[OPTION_MOST_CHOICES + 1];
} Option;

/* The values of validate and require have a bit for each side. */
static const Option known_options[OPTION_UNKNOWN] = {
    [OPTION_ORDER] = {"order", TAKES_CHOICE, {[FJ_LEFT] = "left x", [FJ_RIGHT] = "right y"}},
    [OPTION_MULT_X] = {"mult.x", TAKES_CHOICE, {"all", "first", "last"}},
    [OPTION_MULT_Y] = {"mult.y", TAKES_CHOICE, {"all", "first", "last"}},
    [OPTION_MATCH_NA] = {"match.na", .type = TAKES_FLAG},
    [OPTION_INDICATE] = {"indicate", .type = TAKES_FLAG},
    [OPTION_SELECT] = {"select", .type = TAKES_COLUMNS},
    [OPTION_SELECT_X] = {"select.x", .type = TAKES_COLUMNS},
    [OPTION_SELECT_Y] = {"select.y", .type = TAKES_COLUMNS},
    [OPTION_ON_FIRST] = {"on.first", .type = TAKES_FLAG},
    [OPTION_BOTH] = {"both", .type = TAKES_FLAG},
    [OPTION_PREFIX_Y] = {"prefix.y", .type = TAKES_PREFIX},
    [OPTION_SUFFIXES] = {"suffixes", .type = TAKES_SUFFIXES},
    [OPTION_VALIDATE] = {"validate",
                         TAKES_CHOICE,
                         {"m:m many_to_many many-to-many", "m:1 n:1 many_to_one many-to-one",
                          "1:m 1:n one_to_many one-to-many", "1:1 one_to_one one-to-one"}},
    [OPTION_REQUIRE] = {"require", TAKES_CHOICE, {"", "left x", "right y", "both"}},
    [OPTION_DISTANCE] = {"distance", .type = TAKES_FLAG},
    [OPTION_RANK] = {"rank", .type = TAKES_FLAG},
    [OPTION_AGGREGATE] = {"aggregate", .type = TAKES_EXPRESSIONS},
    [OPTION_GROUP] = {"group", .type = TAKES_EXPRESSIONS},
    [OPTION_EPOCH] = {"epoch",
                      TAKES_CHOICE,
                      {[FJ_NO_EPOCH] = "",
                       [FJ_EPOCH_SECONDS] = "s sec secs second seconds",
                       [FJ_EPOCH_MILLISECONDS] = "ms millisecond milliseconds",
                       [FJ_EPOCH_MICROSECONDS] = u8"us \u00b5s \u03bcs microsecond microseconds",
                       [FJ_EPOCH_NANOSECONDS] = "ns nanosecond nanoseconds",
                       [FJ_EPOCH_JULIAN] = "julian julianday"}},
    [OPTION_THREADS] = {"threads", .type = TAKES_THREADS},
    [OPTION_MEMORY] = {"memory", .type = TAKES_BYTES},
    [OPTION_KEEP] = {"keep", .type = TAKES_FLAG},
    [OPTION_DEBUG] = {"debug", .type = TAKES_SWITCHES}};

/* Adds a word to a dotted name, in which "_", "-" and spaces are dots too. */
static void option_spell(char name[OPTION_NAME_SIZE], const char *word) {
  const size_t used = strlen(name);
  sqlite3_snprintf((int)(OPTION_NAME_SIZE - used), name + used, "%s%s", used ? "." : "", word);
  for (char *at = name; (at = strpbrk(at, "_- ")) != NULL;) *at = '.';
}

/* NULL if the name is not that of a kind of join. */
static const JoinKind *option_kind(const char *name) {
  size_t size = strlen(name);
  if (sqlite3_strlike("%.join", name, 0) == 0) size -= strlen(".join");
  for (size_t i = 0; i < FJ_COUNT(join_kinds); i++) {
    if (fj_word_listed(join_kinds[i].spellings, name, size)) return &join_kinds[i];
  }
  return NULL;
}

static OptionId option_named(const char *written) {
  char name[OPTION_NAME_SIZE] = "";
  option_spell(name, written);
  OptionId id = 0;
  while (id != OPTION_UNKNOWN && !fj_same_name(known_options[id].name, name)) id++;
  return id;
}

/* Refuses another tool's option with advice. That is done before its value is read, since the value
** may be in that tool's syntax. */
static bool option_check_name(FjBinder *binder, const char *written) {
  char name[OPTION_NAME_SIZE] = "";
  option_spell(name, written);
  const char *advice = fj_advice_on_option(name);
  return !advice || fj_refuse(binder, "unknown option %s; %s", written, advice);
}

/* This comes before the rest is read, which in `group by a + b` is no list of options. */
static bool option_check_expressions(FjBinder *binder, const FjSetting *setting, OptionId id) {
  return setting->has_value ||
         fj_refuse(binder, "%s needs a list, as in %s", setting->name,
                   id == OPTION_GROUP ? "group=(a, b)" : "aggregate=(n = count(*), avg(price))");
}

/* After group=a, an unknown word is more likely to be a second key than an option. */
static bool option_check_after_item(FjBinder *binder, const FjSetting *before, const char *word) {
  char name[OPTION_NAME_SIZE] = "";
  option_spell(name, word);
  return option_named(word) != OPTION_UNKNOWN || option_kind(name) ||
         fj_refuse(binder,
                   "unknown option %s after %s; to list several, put them in parentheses, as in "
                   "%s=(%s, ...)",
                   fj_shown(binder, word), before->text, before->name,
                   fj_shown(binder, before->sql));
}

static bool option_split(FjBinder *binder, const char *text, FjSetting **settings,
                         uint32_t *count) {
  FjSettingScanner scanner = {binder, .at = text};
  FjSetting setting;
  for (bool after_item = false; fj_setting_begin(&scanner, &setting);) {
    if ((after_item && !option_check_after_item(binder, *settings + *count - 1, setting.name)) ||
        !option_check_name(binder, setting.name)) {
      return false;
    }
    const OptionId id = option_named(setting.name);
    const bool is_sql = id != OPTION_UNKNOWN && known_options[id].type == TAKES_EXPRESSIONS;
    after_item = is_sql && fj_setting_read_sql(&scanner, &setting);
    if (is_sql ? !option_check_expressions(binder, &setting, id)
               : !fj_setting_read_value(&scanner, &setting)) {
      return false;
    }
    fj_setting_end(&scanner, &setting);
    if (!FJ_APPEND(&binder->arena, *settings, *count, setting)) return false;
  }
  return fj_binder_ok(binder);
}

typedef struct OptionReader {
  FjBinder *binder;
  const JoinKind *kind;
  const char *kind_text;
  const FjSetting *given[OPTION_UNKNOWN];
  uint64_t values[OPTION_UNKNOWN]; /* of flags, choices and numbers; 0 if not given */
} OptionReader;

/* Reads a kind of one or more words, and returns how many settings it took. */
static uint32_t option_read_kind(OptionReader *reader, const FjSetting *settings, uint32_t count) {
  char name[OPTION_NAME_SIZE] = "";
  const JoinKind *kind = NULL;
  const char *text = NULL;
  uint32_t taken = 0;
  for (; taken < count && !settings[taken].has_value && (taken == 0 || settings[taken].after_space);
       taken++) {
    option_spell(name, settings[taken].name);
    if (!option_kind(name)) break;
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

static bool option_means_full(const char *name) {
  return fj_name_listed("outer outer.join", name);
}

/* For a kind of join that has a value, as in left=true, or is one, as in how=left. */
static const char *option_kind_advice(FjBinder *binder, const FjSetting *setting,
                                      const char *name) {
  const char *kind = setting->item_count == 1 ? setting->items->name : "";
  if (option_kind(name)) kind = setting->name;
  char spelled[OPTION_NAME_SIZE] = "";
  option_spell(spelled, kind);
  if (option_means_full(spelled)) {
    kind = "full";
  } else if (!option_kind(spelled)) {
    return fj_name_listed("how kind type", name) ? fj_advice_on_option(spelled) : NULL;
  }
  return fj_arena_format(&binder->arena, "write the kind of join on its own, as in '%s'", kind);
}

static bool option_refuse_unknown(FjBinder *binder, const FjSetting *setting, const char *name) {
  static const char *const kinds[] = {"inner",      "left",      "right",     "full",  "semi",
                                      "anti",       "cross",     "lookup",    "exact", "left_semi",
                                      "right_semi", "left_anti", "right_anti"};
  const char *advice = option_kind_advice(binder, setting, name);
  if (advice) return fj_refuse(binder, "unknown option %s; %s", setting->text, advice);
  FjSuggestion suggestion = {.binder = binder, .wrong = name};
  for (size_t i = 0; i < FJ_COUNT(kinds); i++) fj_suggestion_offer(&suggestion, kinds[i]);
  advice = "; use a kind (inner, left, right, full, semi, anti, cross, lookup, exact)";
  for (OptionId id = 0; id != OPTION_DEBUG; id++) {
    fj_suggestion_offer(&suggestion, known_options[id].name);
    const char *separator = id == 0 || id + 1 == OPTION_DEBUG ? " or " : ", ";
    advice = fj_arena_format(&binder->arena, "%s%s%s", advice, separator, known_options[id].name);
  }
  if (option_means_full(name)) suggestion.best = "full";
  if (suggestion.best) advice = fj_suggestion_text(&suggestion, NULL);
  return fj_refuse(binder, "unknown option %s%s", fj_shown(binder, setting->name), advice);
}

static const char *option_single_value(const FjSetting *setting) {
  return setting->item_count == 1 && !setting->items->rename ? setting->items->name : "";
}

/* The index of the choice that `value` names, in a list like Option's. */
static uint64_t option_choose(FjBinder *binder, const FjSetting *setting, const char *value,
                              const char *const *choices) {
  for (uint32_t i = 0; choices[i]; i++) {
    if (fj_name_listed(choices[i], value)) return i;
  }
  FjSuggestion suggestion = {.binder = binder, .wrong = value};
  for (uint32_t i = 0; choices[i]; i++) {
    const size_t size = strcspn(choices[i], " ");
    if (size > 0) fj_suggestion_offer(&suggestion, fj_arena_text(&binder->arena, choices[i], size));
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

/* Checks the setting and returns its value as a number, which is 1 for a list of names. */
static uint64_t option_value(FjBinder *binder, const Option *option, const FjSetting *setting) {
  static const char *const flags[] = {"false f 0 no off", "true t 1 yes on", NULL};
  const char *value = option_single_value(setting);
  uint64_t switches = 0;
  switch (option->type) {
  case TAKES_FLAG:
    /* Other tools have an option of this name, for which of two rows or columns to keep. */
    if (option == &known_options[OPTION_KEEP] && setting->has_value &&
        !fj_name_listed(flags[false], value) && !fj_name_listed(flags[true], value)) {
      return fj_refuse(binder, "%s: keep only leaves the tables in memory; %s", setting->text,
                       fj_advice_on_option("coalesce"));
    }
    return !setting->has_value || option_choose(binder, setting, value, flags);
  case TAKES_CHOICE: return option_choose(binder, setting, value, option->choices);
  case TAKES_COLUMNS:
    return setting->has_value || fj_refuse(binder, "%s needs a list of columns, as in %s=(a, b)",
                                           setting->text, option->name);
  case TAKES_EXPRESSIONS: return 1;
  case TAKES_PREFIX:
    return option_check_affixes(binder, setting, 1,
                                "a prefix that is not empty, as in prefix.y='R.'");
  case TAKES_SUFFIXES:
    return option_check_affixes(binder, setting, 2, "two that differ, as in suffixes=(_x, _y)");
  case TAKES_THREADS: return option_threads(binder, setting);
  case TAKES_BYTES: return option_memory(binder, setting);
  case TAKES_SWITCHES:
    for (uint32_t i = 0; i < setting->item_count; i++) {
      switches |= 1U << option_choose(binder, setting, setting->items[i].name, fj_debug_switches);
    }
  }
  return switches;
}

static bool option_same_items(const FjSetting *a, const FjSetting *b) {
  bool same = a->item_count == b->item_count && fj_same_text(a->sql, b->sql);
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
  const OptionId id = option_named(setting->name);
  if (id == OPTION_UNKNOWN) return option_refuse_unknown(binder, setting, name);
  const OptionType type = known_options[id].type;
  const uint64_t value = option_value(binder, &known_options[id], setting);
  /* Switches add up. Any other option may be repeated only with the same value. */
  const FjSetting *earlier = type == TAKES_SWITCHES ? NULL : reader->given[id];
  const bool listed = type == TAKES_COLUMNS || type == TAKES_EXPRESSIONS || type == TAKES_PREFIX ||
                      type == TAKES_SUFFIXES;
  if (earlier &&
      (value != reader->values[id] || (listed && !option_same_items(earlier, setting)))) {
    return fj_refuse(binder, "%s is given twice, as %s and %s; keep one", known_options[id].name,
                     earlier->text, setting->text);
  }
  reader->given[id] = setting;
  reader->values[id] |= value;
  return fj_binder_ok(binder);
}

static bool option_exclude(const OptionReader *reader, OptionId a, OptionId b) {
  return !reader->given[a] || !reader->given[b] ||
         fj_refuse(reader->binder, "%s and %s cannot be used together; keep one",
                   known_options[a].name, known_options[b].name);
}

/* Refuses the options that shape the columns of pairs, which an aggregation does not return. */
static bool option_check_beside_aggregation(const OptionReader *reader) {
  static const char one_side[] = "remove it, since no pair of columns is returned";
  static const char listed[] = "remove it, and list the columns in group=(...)";
  static const char *const cures[OPTION_UNKNOWN] = {
      [OPTION_INDICATE] = "name \".join\" in group, or count the partners with count(*)",
      [OPTION_DISTANCE] = "aggregate it instead, as in min(\".distance\")",
      [OPTION_RANK] = "name \".rank\" in group, or in an aggregate's FILTER",
      [OPTION_ON_FIRST] = one_side,
      [OPTION_BOTH] = one_side,
      [OPTION_PREFIX_Y] = one_side,
      [OPTION_SUFFIXES] = one_side,
      [OPTION_SELECT] = listed,
      [OPTION_SELECT_X] = listed,
      [OPTION_SELECT_Y] = listed};
  const bool grouped = reader->given[OPTION_GROUP] != NULL;
  for (OptionId id = 0; id != OPTION_UNKNOWN; id++) {
    if (!cures[id] || !reader->values[id] || (cures[id] == listed && !grouped)) continue;
    return fj_refuse(reader->binder, "%s cannot be used with %s; %s", known_options[id].name,
                     grouped ? "group" : "aggregate", cures[id]);
  }
  return true;
}

/* Without `group`, each row of the leading side is aggregated with its partners. */
static bool option_choose_leading_side(const OptionReader *reader, FjRules *rules) {
  const bool *keep = rules->keep_unmatched;
  if (rules->yield != FJ_YIELD_PAIRS || (keep[FJ_LEFT] && keep[FJ_RIGHT]) || reader->kind->cross ||
      reader->kind->lookup) {
    const char *like = reader->kind->cross    ? "inner with the condition true"
                       : reader->kind->lookup ? "left with validate=m:1"
                                              : "inner, left or right";
    return fj_refuse(reader->binder,
                     "aggregate without group gives a row for each row of one side, so it does not "
                     "apply to %s; use %s, or add group=(...)",
                     reader->kind_text, like);
  }
  if (!keep[FJ_LEFT] && !keep[FJ_RIGHT]) return true;
  const FjSide kept = keep[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT;
  if (reader->given[OPTION_ORDER] && rules->order != kept) {
    return fj_refuse(reader->binder,
                     "with aggregate, %s gives a row for each %s row, so it cannot take %s; "
                     "remove that, or use inner or %s",
                     reader->kind_text, fj_side_name(kept), reader->given[OPTION_ORDER]->text,
                     fj_side_name(rules->order));
  }
  rules->order = kept;
  return true;
}

static bool option_finish(const OptionReader *reader, FjOptions *options) {
  static const FjMult mults[] = {FJ_MULT_ALL, FJ_MULT_FIRST, FJ_MULT_LAST};
  FjBoundJoin *join = reader->binder->join;
  const FjSetting *const *given = reader->given;
  const uint64_t *values = reader->values;
  FjRules rules = reader->kind->rules;
  const bool aggregates = given[OPTION_GROUP] || given[OPTION_AGGREGATE];
  const bool outer = rules.keep_unmatched[FJ_LEFT] || rules.keep_unmatched[FJ_RIGHT];
  *options = (FjOptions){
      .cross = reader->kind->cross,
      .lookup = reader->kind->lookup,
      .has_left_mult = given[OPTION_MULT_X] != NULL,
      .match_na = values[OPTION_MATCH_NA],
      .indicate = given[OPTION_INDICATE] ? values[OPTION_INDICATE] != 0 : outer && !aggregates,
      .on_first = values[OPTION_ON_FIRST],
      .both = values[OPTION_BOTH],
      .distance = values[OPTION_DISTANCE],
      .rank = values[OPTION_RANK],
      .select = given[OPTION_SELECT],
      .side_select = {given[OPTION_SELECT_X], given[OPTION_SELECT_Y]},
      .group = given[OPTION_GROUP],
      .aggregate = given[OPTION_AGGREGATE],
      .prefix = given[OPTION_PREFIX_Y] ? given[OPTION_PREFIX_Y]->items->name : "R."};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (given[OPTION_SUFFIXES]) options->suffixes[side] = given[OPTION_SUFFIXES]->items[side].name;
    rules.mult[side] = mults[values[side == FJ_LEFT ? OPTION_MULT_X : OPTION_MULT_Y]];
    rules.at_most_one[side] = values[OPTION_VALIDATE] >> side & 1;
    rules.at_least_one[side] |= values[OPTION_REQUIRE] >> side & 1;
  }
  rules.keep_unmatched[FJ_LEFT] |= options->lookup;
  rules.at_most_one[FJ_LEFT] |= options->lookup;
  if (rules.yield == FJ_YIELD_PAIRS) rules.order = (FjSide)values[OPTION_ORDER];
  if (aggregates && (!option_check_beside_aggregation(reader) ||
                     (!options->group && !option_choose_leading_side(reader, &rules)))) {
    return false;
  }
  join->rules = rules;
  join->debug = (uint32_t)values[OPTION_DEBUG];
  join->epoch = (FjEpoch)values[OPTION_EPOCH];
  join->threads = (uint32_t)values[OPTION_THREADS];
  join->memory = values[OPTION_MEMORY];
  join->keep = values[OPTION_KEEP];
  if ((options->distance || options->rank) && join->rules.yield != FJ_YIELD_PAIRS) {
    return fj_refuse(reader->binder,
                     "%s needs pairs of rows, which %s does not give; use inner or left",
                     options->distance ? "distance" : "rank", reader->kind_text);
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
  if (!option_split(binder, text ? text : "", &settings, &count)) return false;
  OptionReader reader = {.binder = binder, .kind = join_kinds};
  for (uint32_t i = 0; i < count && fj_binder_ok(binder);) {
    const uint32_t taken = option_read_kind(&reader, settings + i, count - i);
    if (taken == 0) option_read(&reader, settings + i);
    i += FJ_MAX(taken, 1);
  }
  return fj_binder_ok(binder) && option_finish(&reader, options);
}
