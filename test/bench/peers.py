"""DuckDB, Polars and SciPy as peers. measure.tcl describes the requests and replies."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from typing import NamedTuple, Union

import adbc_driver_sqlite.dbapi as adbc
import duckdb
import polars as pl
import pyarrow as pa
import queries

from stopwatch import best_of

Result = Union[pa.Table, pl.DataFrame]
# The seconds from Arrow's columns and from the peer's own, and the result.
Timing = tuple[float, float, Result]
Work = Callable[[], Result]

ROUNDING_ALLOWANCE = 2**-16
# A way to write a query is dropped if its first run takes this many times as long as another's.
OUT_OF_THE_RACE = 2.5


class Request(NamedTuple):
    runs: int
    name: str
    kind: str
    key: str
    sql: str


@lru_cache(maxsize=8)
def read(database: str, query: str, runs: int) -> tuple[float, pa.Table]:
    """ADBC fills Arrow columns in C, several times as fast as Python's sqlite3 makes tuples."""
    with adbc.connect(database) as db, db.cursor() as cursor:
        cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "131072"})

        def fetch() -> pa.Table:
            cursor.execute(query)
            return cursor.fetch_arrow_table()

        return best_of(runs, fetch)


def total(column: pl.Series) -> int:
    """Add a column up as timer.c does."""
    if column.dtype == pl.String:
        return int(column.str.len_bytes().sum())
    return int((column.cast(pl.Float64) + ROUNDING_ALLOWANCE).cast(pl.Int64).sum())


def answer(result: Result) -> str:
    return " ".join(map(str, [len(result), *map(total, pl.DataFrame(result))]))


def fastest(runs: int, ways: list[Work]) -> tuple[float, Result, Work]:
    """Return the seconds of the fastest way, its result and the way itself. All must agree."""
    if len(ways) > 1:
        trials = [best_of(0, way) for way in ways]
        answers = [answer(result) for _, result in trials]
        if len(set(answers)) > 1:
            raise ValueError(f"the ways to write the query disagree: {answers}")
        limit = OUT_OF_THE_RACE * min(seconds for seconds, _ in trials)
        ways = [way for way, (seconds, _) in zip(ways, trials, strict=True) if seconds <= limit]
    return min(((*best_of(runs, way), way) for way in ways), key=lambda timed: timed[0])


def duckdb_queries(request: Request) -> list[str]:
    if request.sql or request.name in queries.DUCKDB:
        return [*filter(None, [request.sql]), *queries.DUCKDB.get(request.name, [])]
    condition = {
        "equal": f"x.{request.key} = y.{request.key}",
        "asof": "x.k = y.k AND t >= ts",
        "range": "t BETWEEN lo AND hi",
        "overlap": "s <= hi AND e >= lo",
        "theta": "abs(p*(p + q) + q*q - 1) < 0.001",
    }[request.name]
    kind = f"ASOF {request.kind}" if request.name == "asof" else request.kind
    return [f"SELECT count(*), sum(v), sum(w) FROM x {kind} JOIN y ON {condition}"]


def time_duckdb(request: Request, tables: dict[str, pa.Table]) -> Timing:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        # DuckDB takes Arrow tables to be tiny, and would choose quadratic joins for them.
        for algorithm in ("asof_loop", "nested_loop", "merge"):
            db.execute(f"SET {algorithm}_join_threshold = 0")

        def join(query: str) -> pa.Table:
            return db.execute(query).to_arrow_table()

        def load() -> None:
            for name, table in tables.items():
                db.register("arrow_table", table)
                db.execute(f"CREATE OR REPLACE TABLE {name} AS FROM arrow_table")

        loading, _ = best_of(0, load)
        ways: list[Work] = [partial(join, query) for query in duckdb_queries(request)]
        loaded, result, way = fastest(request.runs, ways)
        for name, table in tables.items():
            db.execute(f"DROP TABLE {name}")
            db.register(name, table)
        in_place, _ = best_of(0, way)
    return min(in_place, loading + loaded), loaded, result


def polars_join(request: Request, x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    col = pl.col
    if request.name == "equal":
        return x.join(y, on=request.key, how=request.kind)
    if request.name == "asof":
        return x.sort("t").join_asof(
            y.sort("ts"), left_on="t", right_on="ts", by="k", check_sortedness=False
        )
    if request.name == "range":
        return x.join_where(y, col("t") >= col("lo"), col("t") <= col("hi"))
    if request.name == "overlap":
        return x.join_where(y, col("s") <= col("hi"), col("e") >= col("lo"))
    distance = (col("p") * (col("p") + col("q")) + col("q") * col("q") - 1).abs()
    return x.join(y, how="cross").filter(distance < 0.001)


def polars_ways(request: Request) -> list[queries.Way]:
    if request.sql or request.name in queries.POLARS:
        # The SQL of Polars has no as-of join.
        own = [request.sql] if request.sql and "ASOF" not in request.sql else []
        return [*own, *queries.POLARS.get(request.name, [])]
    return [lambda x, y: polars_join(request, x, y).select(pl.len(), pl.sum("v"), pl.sum("w"))]


def time_polars(request: Request, tables: dict[str, pa.Table]) -> Timing:
    """Use whichever of Polars' two engines is faster."""
    loading, frames = best_of(
        0, lambda: {name: pl.DataFrame(table).lazy() for name, table in tables.items()}
    )

    def collect(way: queries.Way, engine: str) -> pl.DataFrame:
        query = pl.SQLContext(frames).execute(way) if isinstance(way, str) else way(**frames)
        return query.collect(engine=engine)

    # The in-memory engine of Polars 1.44 loses a column of the filtered cross join.
    engines = ["streaming"] if request.name == "theta" else ["streaming", "in-memory"]
    ways: list[Work] = [
        partial(collect, way, engine) for way in polars_ways(request) for engine in engines
    ]
    loaded, frame, _ = fastest(request.runs, ways)
    return loading + loaded, loaded, frame


def time_scipy(request: Request, tables: dict[str, pa.Table]) -> Timing:
    # Not at the top, so that the other peers work where SciPy is not installed.
    import places

    loading, ways = best_of(0, partial(places.QUESTIONS[request.name], tables))
    loaded, result, _ = fastest(request.runs, ways)
    return loading + loaded, loaded, result


PEERS: dict[str, Callable[[Request, dict[str, pa.Table]], Timing]] = {
    "DuckDB": time_duckdb,
    "Polars": time_polars,
    "SciPy": time_scipy,
}


def reply(line: str) -> str:
    peer, database, runs, name, kind, key, sql, *reads = line.split("\t")
    request = Request(int(runs), name, kind, key, sql)
    version, time_peer = import_module(peer.lower()).__version__, PEERS[peer]
    readings, tables = zip(
        *(read(database, query, request.runs) for query in reads[1::2]), strict=True
    )
    from_arrow, loaded, result = time_peer(request, dict(zip(reads[::2], tables, strict=True)))
    from_file = sum(readings) + from_arrow
    return f"seconds {loaded} from_file {from_file} answer {{{answer(result)}}} version {version}"


if __name__ == "__main__":
    for request_line in sys.stdin:
        print(reply(request_line.rstrip("\n")), flush=True)
