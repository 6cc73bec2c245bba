/* The one file in which fjoin looks into SQLite's private structures. No interface shows a
** table-valued function its arguments before its columns are fixed, so it reads them from the text
** that is being compiled. Nothing of SQLite's is written. This file relies on these facts:
**
**   - A connection is one block from SQLite's allocator.
**   - It points to its parser (sqlite3.pParse) while it compiles, and holds NULL there otherwise.
**   - The first word of a parser is its connection.
**   - A parser points to the newest token (Parse.sLastToken) and, after that, to the start of the
**     text (Parse.zTail).
**
** The offsets differ between builds, so none is assumed. They are measured once for the process, by
** watching a private connection compile known statements. The parser is recognised by when the
** pointer to it is set, and not by lying on the stack, which AddressSanitizer moves it off. If the
** measuring fails, the function forms are an error, and so is test/sql/function/constants.test. */
#include "ext/bind/compiler.h"

#include "ext/common/lexeme.h"

/* No pointer is below SMALLEST_ADDRESS, and a parser is well under MOST_PARSER_WORDS words long. */
enum { SMALLEST_ADDRESS = 4096, MOST_PARSER_WORDS = 256 };

/* The two offsets, in pointer-sized words. The parser's is stored last, and is 0 until both are
** known. */
static atomic_size_t compiler_parser_offset, compiler_text_offset;

/* The measuring statements name a collation that is not yet defined, so that SQLite calls back in
** the middle of compiling them. The first notes which words of the connection are set only while it
** compiles. The second searches those for the parser, and the parser for the address of the text.
** The third confirms that the two offsets lead to another statement's text too. */
static const char *const compiler_statements[] = {
    "SELECT '' < '' COLLATE a;", "SELECT '' < '' COLLATE b;", "SELECT '' < '' COLLATE c;"};

typedef struct Measurement {
  enum { NOTING, SEARCHING, CONFIRMING } stage; /* the index of the statement being compiled */
  size_t words;                                 /* in the connection */
  bool *candidates; /* for each, whether it is set only while a statement is compiled */
  size_t parser, text;
  bool confirmed;
} Measurement;

/* A search may cross the guard zones that AddressSanitizer puts between variables. */
__attribute__((no_sanitize("address"))) static const void *compiler_word(const void *object,
                                                                         size_t offset) {
  return ((const void *const volatile *)object)[offset];
}

/* Counters, which may be two to a word, are also zero between statements. */
static bool compiler_may_be_address(const void *word) {
  const uintptr_t number = (uintptr_t)word;
  return number >= SMALLEST_ADDRESS && (uint32_t)number != 0 && number % sizeof word == 0;
}

/* The parser's early words may hold old values from the stack, among them the text's address. Those
** from the newest token on are cleared for each statement. */
static size_t compiler_find_text(const void *parser, const char *sql) {
  size_t offset = 0;
  while (offset < MOST_PARSER_WORDS && compiler_word(parser, offset) != strchr(sql, ';')) offset++;
  while (offset < MOST_PARSER_WORDS && compiler_word(parser, offset) != sql) offset++;
  return offset < MOST_PARSER_WORDS ? offset : 0;
}

static int compiler_collate(void *state, int a_size, const void *a, int b_size, const void *b) {
  (void)state, (void)a, (void)b;
  return a_size - b_size;
}

static void compiler_watch(void *state, sqlite3 *db, int encoding, const char *collation) {
  Measurement *found = state;
  const char *sql = compiler_statements[found->stage];
  for (size_t i = 0; i < found->words && found->text == 0; i++) {
    const void *word = compiler_word(db, i);
    if (found->stage == NOTING) {
      found->candidates[i] = word != NULL;
    } else if (found->candidates[i] && compiler_may_be_address(word) &&
               compiler_word(word, 0) == db) {
      found->parser = i;
      found->text = compiler_find_text(word, sql);
    }
  }
  if (found->stage == CONFIRMING && found->text > 0) {
    found->confirmed = compiler_word(compiler_word(db, found->parser), found->text) == sql;
  }
  sqlite3_create_collation(db, collation, encoding, NULL, compiler_collate);
}

static int compiler_measure(FjContext *context, sqlite3 *db, Measurement *found) {
  found->words = (size_t)sqlite3_msize(db) / sizeof(void *);
  found->candidates = fj_alloc_zeroed(context, found->words + 1, sizeof *found->candidates);
  if (!found->candidates) return SQLITE_NOMEM;
  /* A statement's first word is the connection too. Holding one keeps their list from being
  ** NULL. */
  sqlite3_stmt *held = NULL;
  int code = sqlite3_prepare_v2(db, "SELECT 1", -1, &held, NULL);
  sqlite3_collation_needed(db, found, compiler_watch);
  for (found->stage = NOTING; found->stage <= CONFIRMING && code == SQLITE_OK; found->stage++) {
    code = fj_compile(db, compiler_statements[found->stage]);
    for (size_t i = 0; i < found->words; i++) found->candidates[i] &= !compiler_word(db, i);
  }
  sqlite3_finalize(held);
  fj_free(context, found->candidates);
  return code;
}

bool fj_compiler_is_readable(FjCall *call) {
  if (compiler_parser_offset > 0) return true;
  Measurement found = {0};
  sqlite3 *db = NULL;
  int code = sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE, NULL);
  if (code == SQLITE_OK) code = compiler_measure(&call->context, db, &found);
  if (code == SQLITE_NOMEM || sqlite3_errcode(db) == SQLITE_NOMEM) fj_fail_memory(&call->context);
  sqlite3_close(db);
  if (code != SQLITE_OK || !found.confirmed) return false;
  compiler_text_offset = found.text;
  compiler_parser_offset = found.parser;
  return true;
}

bool fj_compiler_is_active(sqlite3 *db) {
  assert(compiler_parser_offset > 0);
  const void *parser = compiler_word(db, compiler_parser_offset);
  return parser && compiler_word(parser, 0) == db;
}

const char *fj_compiler_text(sqlite3 *db) {
  if (!fj_compiler_is_active(db)) return NULL;
  const char *text = compiler_word(compiler_word(db, compiler_parser_offset), compiler_text_offset);
  return text ? fj_skip_empty_statements(text) : NULL;
}
