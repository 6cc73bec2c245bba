"""DuckDB and Polars as peers. measure.tcl describes the requests and replies."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import adbc_driver_sqlite.dbapi as adbc
import duckdb
import polars as pl
import pyarrow as pa

from stopwatch import best_of

Answer = tuple[int, ...]


class Request(NamedTuple):
    peer: str
    database: str
    left: str
    right: str
    shape: str
    kind: str
    key: str
    runs: str


@lru_cache(maxsize=2)
def read(database: str, query: str, runs: int) -> tuple[float, pa.Table]:
    """ADBC fills Arrow columns in C, several times as fast as Python's sqlite3 makes tuples."""
    with adbc.connect(database) as db, db.cursor() as cursor:
        cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "131072"})

        def fetch() -> pa.Table:
            cursor.execute(query)
            return cursor.fetch_arrow_table()

        return best_of(runs, fetch)


def time_duckdb(request: Request, x: pa.Table, y: pa.Table) -> tuple[float, float, Answer]:
    """Return the seconds from Arrow's columns and from the peer's own, and the answer."""
    condition = {
        "equal": f"x.{request.key} = y.{request.key}",
        "asof": "x.k = y.k AND t >= ts",
        "range": "t BETWEEN lo AND hi",
        "overlap": "s <= hi AND e >= lo",
        "theta": "abs(p*p + q*q - 1) < 0.001",
    }[request.shape]
    kind = f"ASOF {request.kind}" if request.shape == "asof" else request.kind
    query = f"SELECT count(*), sum(v), sum(w) FROM x {kind} JOIN y ON {condition}"
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        # DuckDB takes Arrow tables to be tiny, and would choose quadratic joins for them.
        for algorithm in ("asof_loop", "nested_loop", "merge"):
            db.execute(f"SET {algorithm}_join_threshold = 0")

        def join() -> Answer:
            return tuple(db.execute(query).fetchall()[0])

        def load() -> None:
            for name, table in (("x", x), ("y", y)):
                db.register("arrow_table", table)
                db.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrow_table")

        loading, _ = best_of(0, load)
        loaded, answer = best_of(int(request.runs), join)
        db.execute("DROP TABLE x; DROP TABLE y")
        db.register("x", x)
        db.register("y", y)
        in_place, _ = best_of(0, join)
    return min(in_place, loading + loaded), loaded, answer


def polars_join(request: Request, x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    col = pl.col
    if request.shape == "equal":
        return x.join(y, on=request.key, how=request.kind)
    if request.shape == "asof":
        return x.sort("t").join_asof(
            y.sort("ts"), left_on="t", right_on="ts", by="k", check_sortedness=False
        )
    if request.shape == "range":
        return x.join_where(y, col("t") >= col("lo"), col("t") <= col("hi"))
    if request.shape == "overlap":
        return x.join_where(y, col("s") <= col("hi"), col("e") >= col("lo"))
    distance = (col("p") * col("p") + col("q") * col("q") - 1).abs()
    return x.join(y, how="cross").filter(distance < 0.001)


def time_polars(request: Request, x: pa.Table, y: pa.Table) -> tuple[float, float, Answer]:
    """As time_duckdb, with whichever of Polars' two engines is faster."""
    loading, frames = best_of(0, lambda: [pl.DataFrame(table).lazy() for table in (x, y)])
    query = polars_join(request, *frames).select(pl.len(), pl.sum("v"), pl.sum("w"))
    # The in-memory engine of Polars 1.44 loses a column of the filtered cross join.
    engines = ["streaming"] if request.shape == "theta" else ["streaming", "in-memory"]
    timed = [best_of(int(request.runs), partial(query.collect, engine=name)) for name in engines]
    loaded, frame = min(timed, key=lambda result: result[0])
    return loading + loaded, loaded, frame.row(0)


PEERS: dict[str, tuple[str, Callable[..., tuple[float, float, Answer]]]] = {
    "DuckDB": (duckdb.__version__, time_duckdb),
    "Polars": (pl.__version__, time_polars),
}


def reply(request: Request) -> str:
    version, time_peer = PEERS[request.peer]
    reading_x, x = read(request.database, request.left, int(request.runs))
    reading_y, y = read(request.database, request.right, int(request.runs))
    from_arrow, loaded, answer = time_peer(request, x, y)
    totals = " ".join(str(total or 0) for total in answer)
    from_file = reading_x + reading_y + from_arrow
    return f"seconds {loaded} from_file {from_file} answer {{1 {totals}}} version {version}"


if __name__ == "__main__":
    for line in sys.stdin:
        print(reply(Request(*line.rstrip("\n").split("\t"))), flush=True)
