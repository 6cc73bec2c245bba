/* Rewrites a theta condition as an OR of clauses, each an AND of what an index can serve. Whatever it
** cannot rewrite it leaves out, so the clauses let through at least the pairs that the condition does. */
#ifndef FJ_CLAUSES_H
#define FJ_CLAUSES_H

#include "ext/plan/differences.h"

typedef enum FjAtomKind { FJ_ATOM_COMPARISON, FJ_ATOM_INEQUALITY, FJ_ATOM_FILTER } FjAtomKind;

typedef struct FjAtom {
  FjAtomKind kind;
  uint32_t condition;
  const FjNode *nodes[2]; /* by FjSide: the operands, or one side's filter */
  FjComparison comparison;
  FjConversion conversion;
  bool null_matches;
  const FjInequality *inequality;
} FjAtom;

enum { FJ_MOST_ATOMS = 16 };

typedef struct FjClause {
  const FjAtom *atoms[FJ_MOST_ATOMS];
  uint32_t count;
} FjClause;

/* With no clauses it says nothing, and lets every pair through. Otherwise none of them is empty. */
typedef struct FjClauses {
  const FjClause *items; /* up to FJ_MOST_ARMS, in the plan's arena */
  uint32_t count;
  bool exact; /* nothing has been left out or widened */
} FjClauses;

FjClauses fj_clauses_of(FjPlan *plan, uint32_t condition);

/* Multiplies them out. If that would give too many, it returns the first, as no longer exact. */
FjClauses fj_clauses_and(FjPlan *plan, FjClauses first, FjClauses second);

/* A node that was not written, over one or two that use the same side. NULL on failure. */
const FjNode *fj_implied_node(FjPlan *plan, FjNodeKind kind, const FjNode *first,
                              const FjNode *second);

#endif
