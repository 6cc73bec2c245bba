/* fjoin linked into a program. After `make install`:
**
**   cc embed.c $(pkg-config --cflags --libs fjoin) */
#include <fjoin.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused;
  for (int i = 0; i < count; i++) {
    printf("%s=%s%c", names[i], values[i] ? values[i] : "NULL", i + 1 < count ? ' ' : '\n');
  }
  return 0;
}

int main(void) {
  /* Every connection opened after this call has fjoin. */
  sqlite3_auto_extension((void (*)(void))sqlite3_fjoin_init);

  sqlite3 *db = NULL;
  int code = sqlite3_open(":memory:", &db);
  if (code == SQLITE_OK) {
    code = sqlite3_exec(db,
                        "CREATE TABLE trades(t, size); INSERT INTO trades VALUES (3, 10), (7, 20);"
                        "CREATE TABLE quotes(ts, bid); INSERT INTO quotes VALUES (1, 98), (5, 99);"
                        "SELECT * FROM fjoin('trades', 'quotes', 'closest(t >= ts)');",
                        print_row, NULL, NULL);
  }
  if (code != SQLITE_OK) (void)fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  sqlite3_close(db);
  return code;
}
