"""Prints a query's headings and rows. The arguments are the library, the set-up and the query."""

import sqlite3
import sys

db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension(sys.argv[1])
db.executescript(sys.argv[2])
rows = db.execute(sys.argv[3])
print(*[column[0] for column in rows.description], sep="|")
for row in rows:
    print(*row, sep="|")
db.close()
