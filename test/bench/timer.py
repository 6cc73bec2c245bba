"""Times statements through Python's sqlite3 and prints what it found as a Tcl dictionary.

    timer.py DATABASE EXTENSION RUNS SETUP STATEMENT...

The answer is the number of rows and columns fetched, and the value if there was only one.
"""

import sqlite3
import sys

from stopwatch import best_of


def fetch(db: sqlite3.Connection, statements: list[str]) -> str:
    rows = 0
    last: tuple[object, ...] = ()
    for statement in statements:
        cursor = db.execute(statement)
        while batch := cursor.fetchmany(256):
            rows += len(batch)
            last = batch[-1]
    return f"{rows} {len(last)} {last[0] if rows == len(last) == 1 else ''}"


def main() -> None:
    database, extension, runs, setup, *statements = sys.argv[1:]
    db = sqlite3.connect(database, isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(extension)
    db.executescript(setup)
    seconds, answer = best_of(int(runs), lambda: fetch(db, statements))
    print(f"seconds {seconds} answer {{{answer}}}")


if __name__ == "__main__":
    main()
