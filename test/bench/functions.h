/* The SQL functions and tables that the timer adds to its connection. */
#ifndef BENCH_FUNCTIONS_H
#define BENCH_FUNCTIONS_H

#include <sqlite3.h>

int random_register(sqlite3 *db);
int floor_register(sqlite3 *db);

#endif
