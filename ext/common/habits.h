/* What fjoin relies on that SQLite does not promise. Each habit says what is assumed and what
** happens if it stops holding. test/sql/habits.test has tests under the name of each, which then
** fail.
**
** These habits are part of an algorithm and so are relied on elsewhere. Their tests are in
** habits.test too, under the file's name, unless another test is named.
**
**   bind/aggregation.c Only an aggregate compiles with a FILTER and a HAVING
**                      (aggregate_arguments.test).
**   bind/compiler.c    The parser's text can be read while it compiles (function/constants.test).
**   bind/trial.c       A compound takes its first arm's affinities, OFFSET stops flattening, and no
**                      schema is freed during an xBestIndex (function/other_connections.test).
**   bind/resolve.c     sqlite3_error_offset points at an unknown column's name.
**   bind/schema.c      Preparing a DROP VIEW makes SQLite forget the columns of that database's
**                      views (function/lifetime.test).
**   bind/sites.c       PRAGMA table_info(v) compiles the view, with the PRAGMA as its text.
**   common/call.c      sqlite3_declare_vtab reports an interrupt only in its message
**                      (fault/around_joins.test).
**   source/shelved_database.c
**                      A journal's size limit ends when its database is detached or deserialized
**                      (keep.test).
**   common/writer.c    A running statement has no row while it is being stepped (inner_loops.test).
**   exec/host_aggregates.c
**                      Groups come out in the order in which a virtual table gives them
**                      (aggregates.test). If they do not, the join fails.
**   plan/compile.c     Of an integer and the real that equals it, min() gives the later and max() the
**                      earlier.
**   plan/offer.c       SQLite reads no column that the text neither names nor covers with a star
**                      (wide_tables.test). If it does, the cursor fails.
**   plan/offer.c       An IN is offered to xBestIndex as an equality, a part of a row value as a
**                      plain comparison, and a LIKE prefix as two bounds (outer_terms.test).
**   plan/outer_order.c SQLite asks for no rowid of sorted rows unless the text names one or has a
**                      RIGHT or FULL JOIN (sorting.test). If it does, the cursor fails.
**   vtab/function/registry.c
**                      Registering a module again queues its table's xDisconnect, and the queue is
**                      run at the start of the next prepare (function/lifetime.test).
**   vtab/function/expiry.c
**                      A simple SELECT opens all its tables before its first row
**                      (function/lifetime.test).
**   vtab/function/shape.c
**                      SQLite does not substitute a constant for a column that has a collation
**                      other than BINARY (function/bound.test). */
#ifndef FJ_HABITS_H
#define FJ_HABITS_H

#include "ext/common/collation.h"

/* The wording of errors. SQLite gives all of these mistakes the same code. If a message is
** reworded, the mistake goes unrecognised and fails the statement, with SQLite's own message and no
** advice. A stored join then refuses a name that it cannot show to be harmless, and fst_attach
** leaves out a file whose name it cannot show to be free. */
typedef enum FjMistake {
  FJ_ANY_MISTAKE,
  FJ_NO_SUCH_TABLE,
  FJ_NO_SUCH_COLUMN,
  FJ_NO_SUCH_FUNCTION,
  FJ_NO_SUCH_COLLATION,
  FJ_WRONG_ARGUMENT_COUNT,
  FJ_MISUSED_AGGREGATE,
  FJ_NOT_A_FUNCTION,
  FJ_CIRCULAR_TABLE
} FjMistake;

/* NULL unless the connection's last error was this mistake. Otherwise the rest of the message from
** where it names the culprit, which lasts until the connection is next used. */
const char *fj_mistake(FjCall *call, FjMistake mistake);

/* Whether a table is certainly an ordinary one with a rowid, found without compiling a statement.
** sqlite3_blob_open refuses any other kind before it looks for the column. That is first tried on a
** table that is known to be virtual, and if it stops holding, no table is certain (function/binding_again.test). */
bool fj_table_is_plain(FjCall *call, const char *schema, const char *table);

/* Whether a column that the authorizer turns to NULL is headed by its text, like any expression, and
** not by its name. It is tried once, on a private connection. If it stops holding, a table form that
** is a source is read through SQLite, which applies the authorizer itself, and nothing is kept. */
bool fj_headings_mark_ignored(FjCall *call);

/* The wording of query plans. They tell what PRAGMAs and the schema table also would, but an
** authorizer may deny those. */
typedef struct FjScanSteps {
  bool is_virtual; /* the first step has "VIRTUAL TABLE" after the table's alias */
  bool sorts;      /* there is a second step */
} FjScanSteps;

/* How SQLite would scan one table, whose quoted name is `from`, with these two clauses. */
FjScanSteps fj_query_plan_of_scan(FjCall *call, const char *what, const char *from,
                                  const char *indexed_by, const char *order_by);
/* Whether `is_virtual` can be believed, as shown by a table that is known to be virtual. If not,
** the caller must refuse the join. */
bool fj_query_plan_marks_virtual(FjCall *call, const char *what);
/* Whether an EXPLAIN QUERY PLAN, which this steps and finalizes, finds rows by an existing index.
** Such a step starts with SEARCH and lacks AUTOMATIC. Only speed depends on the answer.
** exec/as_of_lookup.c also counts the terms that such a step lists, as in (sym=? AND ts<?), and takes
** a second step to be a sort. There too only speed is at stake (index_lookups.test). */
bool fj_query_plan_seeks(FjCall *call, const char *what, sqlite3_stmt *explain_query_plan);

/* Text that differs between two connections, or two moments, if a statement with this SQL would
** compute its values in another way. It has the statement's opcodes, where a column or a function
** that the authorizer ignores is missing, and shows how a real is turned into text. Free it with
** sqlite3_free. It is NULL if the call fails, or if no opcode is listed that reads a table, and the
** caller's connection then runs the statement itself, every time. */
char *fj_program_signature(FjCall *call, const char *sql);

/* Before 3.46, SQLite offers a virtual table an OFFSET in queries where skipping rows is wrong. */
static inline bool fj_offset_may_be_misoffered(void) {
  return sqlite3_libversion_number() < 3046000;
}
/* Whether that has not happened in this statement to any scan whose idxStr matches the GLOB
** pattern. In the bytecode, each such VFilter must be followed by the only IfPos on its counter.
** Only those old releases are asked, and their bytecode will not change. */
bool fj_offset_is_sound(FjCall *call, const char *sql, const char *strategy_pattern);

/* SQLite numbers a subquery's repeated column names as a:1 up to this, and then at random. If that
** changes, such columns get other names, but they stay distinct. */
enum { FJ_LAST_STEADY_SUFFIX = 4 };
/* Whether this is what PRAGMA full_column_names calls a subquery with no alias. If that changes,
** the names of its columns keep the prefix, and a condition that uses the short ones fails. */
bool fj_names_anonymous_subquery(const char *qualifier);

/* The constraint that passes a table-valued function's argument for this column, or -1. SQLite puts
** the call's own arguments after the WHERE clause's terms, so it is the last usable equality, or
** else any equality. If the order changes, a WHERE term on the hidden column is taken for the
** argument, and fj_function_bind refuses it for differing from the text of the call. */
int fj_argument_constraint(const sqlite3_index_info *info, int column);
/* SQLite honours `omit` only for this many constraints, and tests the later ones again on each row.
** NULL = NULL is not true, so a NULL argument among the later ones is refused. This habit does not
** fail closed. If SQLite lowered the limit, a call with a NULL argument between the new limit and
** this one would give no rows and no error. The test of this name passes NULL as the last omittable
** constraint, and would then count no rows. */
enum { FJ_OMITTABLE_CONSTRAINTS = 16 };

/* A collation that orders text as BINARY does, though SQLite cannot know that. */
#define FJ_OPAQUE_COLLATION "fjoin_"
/* Whether a hidden column can have this collation. SQLite cuts the word "hidden" out of the type in
** place, and then takes the six bytes left over at the end of the type for the collation's name. So
** that name must have six letters, and be the type's last word. A SQLite that does not do so finds
** the same collation in the COLLATE clause. */
bool fj_collation_can_hide(const char *collation);
/* Appends the type and the collation of a column, hidden or not, for sqlite3_declare_vtab. */
void fj_write_column_type(sqlite3_str *sql, const char *type, const char *collation, bool hidden);

/* How many statements are being compiled, one inside another. sqlite3_next_stmt lists a statement
** from when its code begins to be written, and it gets its text only at the end. If that changes,
** a function form's table is forgotten too early, and xBestIndex refuses the statement. */
uint32_t fj_compiling_depth(sqlite3 *db);
/* Whether the caller is in xCreate rather than xConnect: SQLite calls the first while it runs a
** CREATE VIRTUAL TABLE, and the second while it compiles. Taking xCreate for xConnect would only
** put off a join's errors until its table is used. */
bool fj_is_creating_virtual_table(sqlite3 *db);
/* Whether this is the statement that PRAGMA table_list compiles for each view and never runs. It is
** otherwise taken to run, which can cost the next statement a second try. */
bool fj_is_view_listing(sqlite3 *db, const char *sql);

/* Before 3.45.1, disconnecting any virtual table expires every statement. */
static inline bool fj_disconnecting_expires(void) {
  return sqlite3_libversion_number() < 3045001;
}
/* Has SQLite compile each statement again before its next run, as it does after any of the
** connection's flags has changed. If it stops, an outdated statement goes on being refused. Only releases before 3.45.1, which will not change, need it for more than that. */
void fj_expire_statements(sqlite3 *db);

#endif
