#include "ext/bind/resolve.h"

#include "ext/bind/fields.h"

FjToken *fj_skip_dotted_name(FjToken *first) {
  FjToken *end = first + 1;
  while (fj_token_is(end, ".") && fj_token_can_name(end + 1)) end += 2;
  return end;
}

/* Names from R, and those that a join has prefixed, contain dots. They work without quotes. */
static const char *resolve_join_parts(FjBinder *binder, const FjToken *first, const FjToken *end) {
  if (end == first + 1) return fj_token_name(binder, first);
  sqlite3_str *name = sqlite3_str_new(NULL);
  for (const FjToken *part = first; part < end; part++) {
    sqlite3_str_appendf(name, "%s", fj_token_name(binder, part));
  }
  return fj_arena_finish(&binder->arena, name);
}

static bool resolve_to_side(FjBinder *binder, FjNode *node, FjSide side) {
  node->column = (FjReference){side, fj_fields_find(binder, side, node->name)};
  node->uses[side] = true;
  node->undecided = 0;
  return node->column.field != FJ_NO_FIELD || fj_fields_refuse(binder, node->name, node->uses);
}

/* How many tokens at the start of a dotted name say which source it is in, and which that is. */
static uint32_t resolve_qualifier(FjBinder *binder, const FjToken *first, const FjToken *end,
                                  FjSide *side) {
  const FjBoundSource *sources = binder->join->sources;
  if (end - first < 3) return 0;
  const char *name = fj_token_name(binder, first);
  if (fj_same_name(name, "x") || fj_same_name(name, "y")) {
    *side = fj_same_name(name, "x") ? FJ_LEFT : FJ_RIGHT;
    const FjBoundSource *other = &sources[fj_other_side(*side)];
    if (fj_same_name(other->table, name) && !fj_same_name(sources[*side].table, name)) {
      fj_refuse(binder,
                "%s is unclear, because %s. means the %s source but the %s source has that name; "
                "use bare column names, swap the sources, or pass 'SELECT * FROM %s'",
                fj_tokens_excerpt(binder, first, end), name, fj_side_name(*side),
                fj_side_name(fj_other_side(*side)), name);
    }
    return 2;
  }
  const char *second = end - first > 3 ? fj_token_name(binder, first + 2) : NULL;
  uint32_t sizes[2] = {0, 0};
  for (FjSide each = FJ_LEFT; each <= FJ_RIGHT; each++) {
    if (fj_same_name(sources[each].table, name)) sizes[each] = 2;
    const bool in_schema = fj_same_name(sources[each].schema, name) ||
                           (binder->arguments->home && binder->arguments->reopened);
    if (in_schema && fj_same_name(sources[each].table, second)) {
      sizes[each] = 4;
    }
  }
  if (sizes[FJ_LEFT] > 0 && sizes[FJ_LEFT] == sizes[FJ_RIGHT]) {
    fj_refuse(binder,
              "%s is ambiguous, because both sources have that name; write x. for the "
              "left one and y. for the right",
              fj_tokens_excerpt(binder, first, end));
  }
  *side = sizes[FJ_LEFT] > sizes[FJ_RIGHT] ? FJ_LEFT : FJ_RIGHT;
  return sizes[*side];
}

static bool resolve_bare(FjBinder *binder, FjNode *node) {
  const bool mock = binder->join->sources[FJ_LEFT].kind == FJ_SOURCE_MOCK;
  bool found[2] = {false, false};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    found[side] = fj_names_have(&binder->columns[side].names, node->name);
  }
  const bool single = node->end == node->first + 1;
  if (!found[FJ_LEFT] && !found[FJ_RIGHT]) {
    if (single && fj_token_is(node->first, "TRUE FALSE")) {
      node->kind = FJ_NODE_LITERAL;
      return true;
    }
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !mock; side++) {
      found[side] = fj_fields_find(binder, side, node->name) != FJ_NO_FIELD;
    }
  }
  if (mock || (found[FJ_LEFT] && found[FJ_RIGHT])) {
    node->undecided = 1;
    return true;
  }
  if (found[FJ_LEFT] || found[FJ_RIGHT]) {
    return resolve_to_side(binder, node, found[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT);
  }
  if (single) return fj_fields_refuse(binder, node->name, (const bool[]){true, true});
  return fj_refuse(binder, "no such column: %s; write x. for the left source and y. for the right",
                   fj_tokens_excerpt(binder, node->first, node->end));
}

FjNode *fj_resolve_name(FjBinder *binder, FjToken *first) {
  const FjToken *end = fj_skip_dotted_name(first);
  FjSide side = FJ_LEFT;
  const uint32_t qualifier = resolve_qualifier(binder, first, end, &side);
  const char *name = resolve_join_parts(binder, first + qualifier, end);
  FjNode *node = fj_node_new(binder, FJ_NODE_COLUMN);
  if (!node) return NULL;
  node->name = name;
  node->first = first;
  node->end = end;
  if (!(qualifier ? resolve_to_side(binder, node, side) : resolve_bare(binder, node))) {
    return NULL;
  }
  if (node->kind == FJ_NODE_COLUMN) first->column = node;
  return node;
}

FjNode *fj_resolve_implied(FjBinder *binder, FjSide side, const char *name) {
  FjNode *node = fj_node_new(binder, FJ_NODE_COLUMN);
  if (!node) return NULL;
  node->name = name;
  return resolve_to_side(binder, node, side) ? node : NULL;
}

static void resolve_undecided(FjBinder *binder, FjNode *node, FjSide side) {
  if (node->undecided == 0) return;
  if (node->kind == FJ_NODE_COLUMN) resolve_to_side(binder, node, side);
  for (uint32_t i = 0; i < node->child_count; i++) {
    resolve_undecided(binder, node->children[i], side);
  }
  node->undecided = 0;
  node->uses[side] = true;
}

/* Whether the children before `split` can use `side` alone, and the others the other side alone. */
static bool resolve_separates(const FjNode *node, uint32_t split, uint32_t count, FjSide side) {
  bool used[2] = {false, false};
  for (uint32_t i = 0; i < count; i++) {
    const FjNode *child = node->children[i];
    const FjSide own = i < split ? side : fj_other_side(side);
    if (child->uses[fj_other_side(own)]) return false;
    used[own] |= child->uses[own] || child->undecided > 0;
  }
  return used[FJ_LEFT] && used[FJ_RIGHT];
}

void fj_resolve_comparison(FjBinder *binder, FjNode *node, uint32_t split, uint32_t count) {
  if (!node || node->undecided == 0) return;
  FjSide sides[2] = {FJ_LEFT, FJ_RIGHT};
  if (!resolve_separates(node, split, count, FJ_LEFT)) {
    if (resolve_separates(node, split, count, FJ_RIGHT)) {
      sides[0] = FJ_RIGHT;
      sides[1] = FJ_LEFT;
    } else if (node->undecided == 1 && node->uses[FJ_LEFT] != node->uses[FJ_RIGHT]) {
      sides[0] = sides[1] = node->uses[FJ_LEFT] ? FJ_RIGHT : FJ_LEFT;
    } else {
      return;
    }
  }
  for (uint32_t i = 0; i < count; i++) {
    node->undecided -= node->children[i]->undecided;
    resolve_undecided(binder, node->children[i], sides[i >= split]);
  }
  node->uses[FJ_LEFT] = node->uses[FJ_RIGHT] = true;
}

bool fj_resolve_finish(FjBinder *binder, const FjNode *node) {
  if (node->undecided == 0) return fj_binder_ok(binder);
  for (uint32_t i = 0; i < node->child_count; i++) {
    if (!fj_resolve_finish(binder, node->children[i])) return false;
  }
  const char *name = fj_tokens_excerpt(binder, node->first, node->end);
  return fj_refuse(binder, "ambiguous column name: %s is in both sources; write x.%s or y.%s", name,
                   name, name);
}
