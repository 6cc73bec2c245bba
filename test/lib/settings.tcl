# What an application can change about a connection. A setting is a list: its kind, which one, and a
# value. A release of SQLite ignores those that it does not have.

set limit_numbers {
  LENGTH 0 SQL_LENGTH 1 COLUMN 2 EXPR_DEPTH 3 COMPOUND_SELECT 4 VDBE_OP 5 FUNCTION_ARG 6 ATTACHED 7
  LIKE_PATTERN_LENGTH 8 VARIABLE_NUMBER 9 TRIGGER_DEPTH 10 WORKER_THREADS 11 PARSER_DEPTH 12
}
set flag_numbers {
  ENABLE_FKEY 1002 ENABLE_TRIGGER 1003 ENABLE_FTS3_TOKENIZER 1004 ENABLE_LOAD_EXTENSION 1005
  NO_CKPT_ON_CLOSE 1006 ENABLE_QPSG 1007 TRIGGER_EQP 1008 DEFENSIVE 1010 WRITABLE_SCHEMA 1011
  LEGACY_ALTER_TABLE 1012 DQS_DML 1013 DQS_DDL 1014 ENABLE_VIEW 1015 LEGACY_FILE_FORMAT 1016
  TRUSTED_SCHEMA 1017 STMT_SCANSTATUS 1018 REVERSE_SCANORDER 1019 ENABLE_ATTACH_CREATE 1020
  ENABLE_ATTACH_WRITE 1021 ENABLE_COMMENTS 1022 FP_DIGITS 1023
}
# Turning one off makes SQLite choose plans that it otherwise might one day.
set optimization_bits {
  flattener 0x1 covering_index 0x20 order_of_joins 0x40 transitive 0x80 push_down 0x1000
  constant_propagation 0x8000 omit_order_by 0x40000 coroutines 0x2000000
}

proc apply_setting {db kind {which ""} {value ""}} {
  switch $kind {
    pragma {exact_query $db "PRAGMA $which = $value"}
    limit {db_limit $db [dict get $::limit_numbers $which] $value}
    flag {db_config $db [dict get $::flag_numbers $which] $value}
    without {db_test_control $db 15 [dict get $::optimization_bits $which]}
    other_habits {db_other_habits $db}
  }
}

proc apply_settings {db settings} {
  foreach setting $settings {apply_setting $db {*}$setting}
}

# The limits that SQLite's page on security recommends, and one on the parser's stack.
set strict_limits {
  {limit LENGTH 1000000} {limit SQL_LENGTH 100000} {limit COLUMN 100} {limit EXPR_DEPTH 10}
  {limit COMPOUND_SELECT 3} {limit VDBE_OP 25000} {limit FUNCTION_ARG 8} {limit ATTACHED 0}
  {limit LIKE_PATTERN_LENGTH 50} {limit VARIABLE_NUMBER 10} {limit TRIGGER_DEPTH 10}
  {limit PARSER_DEPTH 100}
}
# The rest of its advice, but for turning views off.
set strict_flags {
  {flag DEFENSIVE 1} {flag TRUSTED_SCHEMA 0} {flag ENABLE_TRIGGER 0} {flag ENABLE_LOAD_EXTENSION 0}
  {flag ENABLE_FTS3_TOKENIZER 0} {flag ENABLE_ATTACH_CREATE 0} {flag ENABLE_ATTACH_WRITE 0}
  {flag ENABLE_COMMENTS 0} {flag DQS_DML 0} {flag DQS_DDL 0} {pragma cell_size_check ON}
  {pragma mmap_size 0}
}
set long_names {{pragma full_column_names ON} {pragma short_column_names OFF}}
# Every other one that can bear on a query, away from its default.
set unusual_settings {
  {pragma reverse_unordered_selects ON} {flag REVERSE_SCANORDER 1} {pragma automatic_index OFF}
  {pragma temp_store MEMORY} {pragma threads 1} {pragma cache_size 0} {pragma cache_spill OFF}
  {pragma count_changes ON} {pragma empty_result_callbacks ON} {pragma foreign_keys ON}
  {pragma defer_foreign_keys ON} {pragma ignore_check_constraints ON} {pragma locking_mode EXCLUSIVE}
  {pragma read_uncommitted ON} {pragma recursive_triggers ON} {pragma secure_delete ON}
  {pragma journal_mode OFF} {pragma analysis_limit 1} {flag ENABLE_QPSG 1} {flag TRIGGER_EQP 1}
  {flag WRITABLE_SCHEMA 1} {flag LEGACY_ALTER_TABLE 1} {flag LEGACY_FILE_FORMAT 1}
  {flag NO_CKPT_ON_CLOSE 1} {flag STMT_SCANSTATUS 1} {flag FP_DIGITS 15} other_habits
}
