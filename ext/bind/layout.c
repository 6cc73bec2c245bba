/* Chooses the join's output columns and their order (layout_), and then gives each a name that no
** other has (namer_). A key is a column that a condition between the two sides uses. The two keys
** of a plain equality are merged into one output, unless either has other uses or `both` is
** given. An aggregation returns at most its leading side, laid out as in a semi join. */
#include "ext/bind/stages.h"

#include "ext/bind/fields.h"
#include "ext/bind/suggest.h"
#include "ext/bind/traits.h"

typedef struct Namer {
  FjBinder *binder;
  const FjOptions *options;
  FjNames reserved; /* the join's own columns */
  FjNames given;    /* those of the result so far */
  bool *merged;     /* by right field: it has no column of its own */
} Namer;

static const char *namer_affix(Namer *namer, const char *prefix, const char *name,
                               const char *suffix) {
  FjBinder *binder = namer->binder;
  const FjNames taken[] = {namer->reserved, namer->given, binder->columns[FJ_LEFT].names,
                           binder->columns[FJ_RIGHT].names};
  const char *longer = fj_unused_name(&binder->arena, taken, FJ_COUNT(taken), prefix, name, suffix,
                                      FJ_MAX_AFFIX_REPEATS);
  if (longer) return longer;
  fj_refuse(binder, "no name is free for the column %s; choose another prefix.y or suffixes",
            fj_shown(binder, name));
  return NULL;
}

static const char *namer_choose(Namer *namer, const FjOutput *output) {
  const FjBinder *binder = namer->binder;
  const FjOptions *options = namer->options;
  const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
  const char *name = binder->columns[side].fields[output->from[side]].name;
  const char *prefix = side == FJ_LEFT ? "L." : options->prefix;
  if (fj_names_have(&namer->reserved, name)) return namer_affix(namer, prefix, name, "");
  const uint32_t namesake = fj_names_find(&binder->columns[fj_other_side(side)].names, name);
  if (namesake == FJ_NO_NAME || !fj_returns_pairs(binder->join)) return name;
  const char *suffix = options->suffixes[side];
  if (!suffix) return side == FJ_LEFT ? name : namer_affix(namer, prefix, name, "");
  if (!*suffix || (side == FJ_LEFT && namer->merged[namesake])) return name;
  return namer_affix(namer, "", name, suffix);
}

static bool namer_give(Namer *namer, const char *name) {
  if (!name) return false;
  if (fj_names_have(&namer->given, name) || fj_names_have(&namer->reserved, name)) {
    return fj_refuse(namer->binder,
                     "two columns would be called %s; rename one, as in select=(new = old)",
                     fj_shown(namer->binder, name));
  }
  return fj_names_put(&namer->binder->arena, &namer->given, name, 0);
}

static bool namer_give_listed(Namer *namer, const char *name) {
  if (fj_names_have(&namer->given, name) || fj_names_have(&namer->reserved, name)) {
    return fj_refuse(namer->binder,
                     "two columns would be called %s; give a key or an aggregate another name, "
                     "as in total = sum(a) or y.a AS b",
                     fj_shown(namer->binder, name));
  }
  return fj_names_put(&namer->binder->arena, &namer->given, name, 0);
}

/* Names the outputs that have a NULL name. Any other field has been renamed by the user. */
static bool namer_name_outputs(FjBinder *binder, const FjOptions *options, FjOutput *outputs,
                               uint32_t count) {
  /* Both forms avoid the function form's arguments, so that they give the same columns. */
  static const char *const arguments[] = {".left", ".right", ".on", ".options"};
  FjArena *arena = &binder->arena;
  Namer namer = {.binder = binder, .options = options};
  namer.merged = fj_arena_alloc(arena, binder->columns[FJ_RIGHT].count, sizeof *namer.merged);
  if (!namer.merged) return false;
  for (size_t i = 0; i < FJ_COUNT(arguments); i++) {
    fj_names_put(arena, &namer.reserved, arguments[i], 0);
  }
  for (const FjOutput *output = outputs; output < outputs + count; output++) {
    if (fj_output_is_listed(output)) continue;
    if (output->kind != FJ_OUTPUT_FIELD) {
      fj_names_put(arena, &namer.reserved, output->field.name, 0);
    } else if (output->from[FJ_LEFT] != FJ_NO_FIELD && output->from[FJ_RIGHT] != FJ_NO_FIELD) {
      namer.merged[output->from[FJ_RIGHT]] = true;
    }
  }
  for (const FjOutput *output = outputs; output < outputs + count; output++) {
    if (output->kind == FJ_OUTPUT_FIELD && output->field.name) {
      namer_give(&namer, output->field.name);
    }
  }
  for (FjOutput *output = outputs; output < outputs + count && fj_binder_ok(binder); output++) {
    if (output->field.name) continue;
    output->field.name = namer_choose(&namer, output);
    namer_give(&namer, output->field.name);
  }
  for (const FjOutput *output = outputs; output < outputs + count; output++) {
    if (fj_output_is_listed(output)) namer_give_listed(&namer, output->field.name);
  }
  return fj_binder_ok(binder);
}

/* What the conditions and the select lists say about one field. */
typedef struct FieldRole {
  bool key;
  bool entangled;     /* a key that is used in anything but one equality of two columns */
  uint32_t partner;   /* otherwise, the other column of that equality */
  bool listed;        /* a select list has it under its own name */
  const char *rename; /* of a field whose position no select list changes */
} FieldRole;

typedef struct Selected {
  FjReference column;
  const char *rename;
} Selected;

typedef struct Layout {
  FjBinder *binder;
  const FjOptions *options;
  bool returned[2];
  FieldRole *roles[2];
  Selected *selected;
  uint32_t selected_count;
  FjOutput *outputs;
  uint32_t count;
} Layout;

typedef enum FieldGroup { GROUP_KEYS, GROUP_OTHERS, GROUP_ALL } FieldGroup;

static void layout_mark_key(Layout *layout, FjReference column, uint32_t partner) {
  if (column.field == FJ_ROWID_FIELD) return;
  FieldRole *role = &layout->roles[column.side][column.field];
  role->entangled |= partner == FJ_ROWID_FIELD || partner == FJ_NO_FIELD ||
                     (role->key && role->partner != partner);
  role->key = true;
  role->partner = partner;
}

static void layout_mark_keys_in(Layout *layout, const FjNode *node) {
  if (!node) return;
  if (node->kind == FJ_NODE_COLUMN) layout_mark_key(layout, node->column, FJ_NO_FIELD);
  for (uint32_t i = 0; i < node->child_count; i++) layout_mark_keys_in(layout, node->children[i]);
}

static void layout_mark_keys(Layout *layout, const FjCondition *condition) {
  const FjNode *left = condition->operands[FJ_LEFT], *right = condition->operands[FJ_RIGHT];
  if (condition->kind == FJ_CONDITION_COMPARE && condition->comparison == FJ_EQ &&
      left->kind == FJ_NODE_COLUMN && right->kind == FJ_NODE_COLUMN) {
    layout_mark_key(layout, left->column, right->column.field);
    layout_mark_key(layout, right->column, left->column.field);
  } else if (left ||
             (condition->predicate->uses[FJ_LEFT] && condition->predicate->uses[FJ_RIGHT])) {
    layout_mark_keys_in(layout, left);
    layout_mark_keys_in(layout, right);
    layout_mark_keys_in(layout, condition->varying_tolerance);
    layout_mark_keys_in(layout, condition->predicate);
  }
}

/* The other side's field that shares this one's column, or FJ_NO_FIELD. */
static uint32_t layout_merged_with(const Layout *layout, FjSide side, uint32_t field) {
  const FieldRole *role = &layout->roles[side][field];
  const FjSide other = fj_other_side(side);
  const bool merged = role->key && !role->entangled && !layout->options->both &&
                      layout->returned[other] && !layout->roles[other][role->partner].entangled;
  return merged ? role->partner : FJ_NO_FIELD;
}

static bool layout_refuse_partners(FjBinder *binder, const char *text) {
  const FjSide leading = binder->join->rules.order;
  return fj_refuse(binder,
                   "%s selects from the %s source, but aggregate returns only the columns of the "
                   "%s; remove it, or write an aggregate such as max(a)",
                   text, fj_side_name(fj_other_side(leading)), fj_side_name(leading));
}

/* Notes the columns that one item of a list names, among the sides that the list covers. */
static bool layout_select_item(Layout *layout, FjListItem item, const bool covered[2]) {
  FjBinder *binder = layout->binder;
  bool searched[2] = {covered[FJ_LEFT], covered[FJ_RIGHT]};
  const char *name = item.name;
  const bool exact = fj_sources_have(binder, name);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !exact; side++) {
    if (covered[side] && sqlite3_strnicmp(item.name, side == FJ_LEFT ? "x." : "y.", 2) == 0) {
      searched[fj_other_side(side)] = false;
      name += 2;
    }
  }
  const uint32_t before = layout->selected_count;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t field = searched[side] ? fj_fields_find(binder, side, name) : FJ_NO_FIELD;
    if (field == FJ_ROWID_FIELD) {
      return fj_refuse(binder,
                       "%s cannot be in a select list; every join has the hidden columns "
                       "\".left_rowid\" and \".right_rowid\"",
                       name);
    }
    if (field == FJ_NO_FIELD) continue;
    const Selected selected = {{side, field}, item.rename};
    if (!FJ_APPEND(&binder->arena, layout->selected, layout->selected_count, selected)) {
      return false;
    }
  }
  if (layout->selected_count > before) return true;
  const FjSide leading = binder->join->rules.order;
  const char *bare = name + (sqlite3_strnicmp(name, leading ? "x." : "y.", 2) == 0 ? 2 : 0);
  if (binder->aggregation && fj_names_have(&binder->columns[fj_other_side(leading)].names, bare)) {
    return layout_refuse_partners(binder, fj_shown(binder, name));
  }
  const char *advice = fj_advice_on_item(name);
  if (!advice) return fj_fields_refuse(binder, name, searched);
  return fj_refuse(binder, "no such column: %s; %s", fj_shown(binder, name), advice);
}

static bool layout_select(Layout *layout, const FjSetting *list, bool left, bool right) {
  const bool covered[2] = {left && layout->returned[FJ_LEFT], right && layout->returned[FJ_RIGHT]};
  if (!list || list->item_count == 0) return true;
  if (!covered[FJ_LEFT] && !covered[FJ_RIGHT]) {
    if (layout->binder->aggregation) return layout_refuse_partners(layout->binder, list->text);
    return fj_refuse(layout->binder,
                     "%s names columns that this semi or anti join does not return; "
                     "remove it, or use inner or left",
                     list->text);
  }
  for (uint32_t i = 0; i < list->item_count; i++) {
    if (!layout_select_item(layout, list->items[i], covered)) return false;
  }
  return true;
}

static bool layout_add(Layout *layout, FjOutput output) {
  FjBinder *binder = layout->binder;
  const int limit = sqlite3_limit(binder->call->db, SQLITE_LIMIT_COLUMN, -1);
  if (layout->count >= (uint32_t)limit) {
    return fj_refuse(binder,
                     "the result has too many columns; SQLite's limit is %d, hidden ones "
                     "included, so keep fewer with select=(...)",
                     limit);
  }
  return FJ_APPEND(&binder->arena, layout->outputs, layout->count, output);
}

static void layout_add_field(Layout *layout, FjSide side, uint32_t field, const char *rename) {
  FjOutput output = {FJ_OUTPUT_FIELD, .field = layout->binder->columns[side].fields[field]};
  output.field.name = rename;
  /* SQLite reads such a column, but would not let a virtual table declare it. */
  if (!fj_collation_exists(layout->binder, output.field.collation)) {
    output.field.collation = "BINARY";
  }
  output.from[side] = field;
  output.from[fj_other_side(side)] = layout_merged_with(layout, side, field);
  layout_add(layout, output);
}

static void layout_add_own(Layout *layout, FjOutputKind kind, const char *name, bool hidden) {
  FjOutput output = fj_own_output(kind, name);
  output.hidden = hidden;
  layout_add(layout, output);
}

static bool layout_is_filtered(const Layout *layout, FjSide side) {
  return layout->options->select || layout->options->side_select[side];
}

/* Adds some of a side's fields in table order. */
static void layout_add_group(Layout *layout, FjSide side, FieldGroup group) {
  const bool pairs = layout->returned[FJ_LEFT] && layout->returned[FJ_RIGHT];
  for (uint32_t i = 0; layout->returned[side] && i < layout->binder->columns[side].count; i++) {
    const FieldRole *role = &layout->roles[side][i];
    const bool wanted = role->key
                            ? group != GROUP_OTHERS
                            : group != GROUP_KEYS && (!layout_is_filtered(layout, side) ||
                                                      (!pairs && (role->listed || role->rename)));
    if (wanted && (side == FJ_LEFT || layout_merged_with(layout, side, i) == FJ_NO_FIELD)) {
      layout_add_field(layout, side, i, role->rename);
    }
  }
}

/* Adds the listed fields of the chosen sides that are not keys, in list order. */
static void layout_add_selected(Layout *layout, bool left, bool right) {
  for (uint32_t i = 0; i < layout->selected_count; i++) {
    const Selected selected = layout->selected[i];
    FieldRole *role = &layout->roles[selected.column.side][selected.column.field];
    if (role->key || !(selected.column.side == FJ_LEFT ? left : right)) continue;
    if (selected.rename || !role->listed) {
      layout_add_field(layout, selected.column.side, selected.column.field, selected.rename);
    }
    role->listed |= !selected.rename;
  }
}

static void layout_add_others(Layout *layout, FjSide side) {
  layout_add_group(layout, side, GROUP_OTHERS);
  layout_add_selected(layout, side == FJ_LEFT, side == FJ_RIGHT);
}

/* Applies the select lists to the fields that they can rename but not move: the keys, and with
** `all`, as in a semi or anti join, every field. */
static bool layout_select_in_place(Layout *layout, bool all) {
  for (uint32_t i = 0; i < layout->selected_count; i++) {
    const Selected selected = layout->selected[i];
    FjReference column = selected.column;
    const uint32_t merged = layout_merged_with(layout, column.side, column.field);
    if (column.side == FJ_RIGHT && merged != FJ_NO_FIELD) column = (FjReference){FJ_LEFT, merged};
    FieldRole *role = &layout->roles[column.side][column.field];
    if (!all && !role->key) continue;
    if (selected.rename && role->rename && !fj_same_name(selected.rename, role->rename)) {
      return fj_refuse(layout->binder, "one column is renamed both %s and %s; keep one",
                       role->rename, selected.rename);
    }
    role->listed = true;
    if (selected.rename) role->rename = selected.rename;
  }
  return true;
}

static void layout_add_fields(Layout *layout) {
  const FjOptions *options = layout->options;
  const bool pairs = layout->returned[FJ_LEFT] && layout->returned[FJ_RIGHT];
  const bool listed = layout_is_filtered(layout, FJ_LEFT) || layout_is_filtered(layout, FJ_RIGHT);
  if (!layout_select_in_place(layout, !pairs)) return;
  if (!pairs || (!listed && !options->on_first)) {
    layout_add_group(layout, FJ_LEFT, GROUP_ALL);
    layout_add_group(layout, FJ_RIGHT, GROUP_ALL);
  } else if (options->select) {
    layout_add_group(layout, FJ_LEFT, GROUP_KEYS);
    layout_add_group(layout, FJ_RIGHT, GROUP_KEYS);
    layout_add_selected(layout, true, true);
  } else if (options->on_first) {
    layout_add_group(layout, FJ_LEFT, GROUP_KEYS);
    layout_add_group(layout, FJ_RIGHT, GROUP_KEYS);
    layout_add_others(layout, FJ_LEFT);
    layout_add_others(layout, FJ_RIGHT);
  } else {
    const bool untouched = options->lookup && !options->side_select[FJ_LEFT];
    layout_add_group(layout, FJ_LEFT, untouched ? GROUP_ALL : GROUP_KEYS);
    if (!untouched) layout_add_others(layout, FJ_LEFT);
    layout_add_group(layout, FJ_RIGHT, GROUP_KEYS);
    layout_add_others(layout, FJ_RIGHT);
  }
}

/* Nobody has asked for a hidden .rank, so it takes neither another column's name nor the room that
** a stored join needs. The function form has four more columns, for its arguments. */
static bool layout_hides_rank(const Layout *layout) {
  enum { ARGUMENT_COLUMNS = 4 };
  const FjBinder *binder = layout->binder;
  const int limit = sqlite3_limit(binder->call->db, SQLITE_LIMIT_COLUMN, -1);
  bool hides = binder->join->best && fj_returns_pairs(binder->join) &&
               layout->count + ARGUMENT_COLUMNS + binder->join->value_count < (uint32_t)limit;
  for (uint32_t o = 0; hides && o < layout->count; o++) {
    hides = !fj_same_name(layout->outputs[o].field.name, ".rank");
  }
  return hides;
}

bool fj_layout(FjBinder *binder, const FjOptions *options) {
  binder->subject = "options";
  FjBoundJoin *join = binder->join;
  Layout layout = {.binder = binder, .options = options};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    layout.returned[side] =
        fj_returns_pairs(join) || (join->rules.order == side && !options->group);
  }
  /* The lists come first, because they add columns to mock sources. */
  if (!layout_select(&layout, options->select, true, true) ||
      !layout_select(&layout, options->side_select[FJ_LEFT], true, false) ||
      !layout_select(&layout, options->side_select[FJ_RIGHT], false, true)) {
    return false;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    layout.roles[side] =
        fj_arena_alloc(&binder->arena, binder->columns[side].count, sizeof(FieldRole));
    if (!layout.roles[side]) return false;
  }
  for (uint32_t i = 0; i < join->condition_count; i++) {
    layout_mark_keys(&layout, &join->conditions[i]);
  }

  if (options->indicate) layout_add_own(&layout, FJ_OUTPUT_INDICATOR, ".join", false);
  layout_add_fields(&layout);
  if (options->distance) layout_add_own(&layout, FJ_OUTPUT_DISTANCE, ".distance", false);
  if (options->rank) layout_add_own(&layout, FJ_OUTPUT_RANK, ".rank", false);
  for (uint32_t i = 0; i < binder->listed_count; i++) layout_add(&layout, binder->listed[i]);
  if (layout.count == 0) {
    return fj_refuse(binder, "the result has no columns; select at least one");
  }
  if (!options->indicate && !join->aggregation)
    layout_add_own(&layout, FJ_OUTPUT_INDICATOR, ".join", true);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (join->aggregation && !layout.returned[side]) continue;
    layout_add_own(&layout, FJ_OUTPUT_ROWID, fj_rowid_output_name(side), true);
    if (!fj_binder_ok(binder)) return false;
    layout.outputs[layout.count - 1].from[side] = FJ_ROWID_FIELD;
  }
  if (!namer_name_outputs(binder, options, layout.outputs, layout.count)) return false;
  if (layout_hides_rank(&layout)) layout_add_own(&layout, FJ_OUTPUT_RANK, ".rank", true);
  join->outputs = layout.outputs;
  join->output_count = layout.count;
  return fj_binder_ok(binder);
}
