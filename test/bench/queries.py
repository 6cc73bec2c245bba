"""Other ways to write the whole queries in DuckDB and Polars, under their rows' names.

peers.py tries these beside the row's own SQL, if it has any, and times the fastest.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Union

import polars as pl

# SQL, or a function of the tables.
Way = Union[str, Callable[..., pl.LazyFrame]]

# The widths in sections/aggregates.tcl, and three hours in seconds.
NARROW, USUAL, WIDE = 20_000, 200_000, 20_000_000
THREE_HOURS = 10_800
EARTH_DIAMETER = 12_742_017.6

col = pl.col


def totals_first(column: str) -> str:
    return f"""SELECT {column}, sum(n) AS n, sum(total) AS total
        FROM (SELECT cust, count(*) AS n, sum(amount) AS total FROM sales GROUP BY cust) AS totals
        JOIN customers USING (cust) GROUP BY {column}"""


# DuckDB tests a band on every pair with equal keys, so none of these is the plain join.


def duckdb_frame(*functions: str, width: int, x: str = "x", y: str = "y") -> str:
    """Put the two tables in one, and use window functions."""
    calls = ", ".join(f"{name}(w) OVER recent AS {name}" for name in functions)
    return f"""SELECT t, {calls} FROM (FROM {x} UNION ALL BY NAME FROM {y})
        WINDOW recent AS (PARTITION BY k ORDER BY coalesce(t, ts) RANGE {width} PRECEDING)
        QUALIFY t NOTNULL"""


def duckdb_running_mean(width: int, x: str = "x", y: str = "y") -> str:
    """Subtract the running totals at the window's two ends."""
    return f"""WITH totals AS (SELECT k, ts, count(w) OVER so_far AS n, sum(w) OVER so_far AS total
            FROM {y} WINDOW so_far AS (PARTITION BY k ORDER BY ts ROWS UNBOUNDED PRECEDING))
        SELECT t, (b.total - coalesce(a.total, 0)) / nullif(b.n - coalesce(a.n, 0), 0) AS mean
        FROM {x} AS x ASOF LEFT JOIN totals b ON x.k = b.k AND t >= b.ts
        ASOF LEFT JOIN totals a ON x.k = a.k AND t - {width} > a.ts"""


def duckdb_means(width: int, x: str = "x", y: str = "y") -> list[str]:
    return [duckdb_frame("avg", width=width, x=x, y=y), duckdb_running_mean(width, x, y)]


def duckdb_buckets(items: str, width: int) -> str:
    """Join on stretches of time as wide as the window, which touches two of them."""
    return f"""SELECT t, {items} FROM (SELECT *, t // {width} - unnest([0, 1]) AS bucket FROM x) x
        JOIN y ON x.k = y.k AND bucket = ts // {width} AND ts BETWEEN t - {width} AND t
        GROUP BY t"""


def duckdb_ranks(table: str, column: str) -> str:
    return f"""(SELECT {column} AS place, (sum(count(*)) OVER (ORDER BY {column}))::BIGINT AS n
        FROM {table} GROUP BY {column})"""


def polars_rolling(
    x: pl.LazyFrame, y: pl.LazyFrame, functions: list[str], width: int
) -> pl.LazyFrame:
    """Put the two tables in one, and use rolling functions."""
    both = pl.concat([x.with_columns(ts="t"), y], how="diagonal").sort("ts")
    rolled = {
        name: getattr(col("w"), f"rolling_{name}_by")("ts", f"{width}i", closed="both").over("k")
        for name in functions
    }
    return both.select("t", **rolled).drop_nulls("t")


def polars_windows(x: pl.LazyFrame, y: pl.LazyFrame, width: int) -> tuple[pl.DataFrame, pl.Series]:
    """Return x with each window's `start` and `end` among y's sorted values, and those values."""
    left, right = pl.collect_all(
        frame.with_columns(place=col("k") * 2**40 + col(time)).sort("place")
        for frame, time in ((x, "t"), (y.drop_nulls("w"), "ts"))
    )
    start = right["place"].search_sorted(left["place"] - width, side="left")
    end = right["place"].search_sorted(left["place"], side="right")
    return left.with_columns(start=start, end=end), right["w"]


def polars_running_mean(x: pl.LazyFrame, y: pl.LazyFrame, width: int) -> pl.LazyFrame:
    windows, values = polars_windows(x, y, width)
    totals = pl.lit(pl.concat([pl.Series([0.0]), values.cum_sum()]))
    mean = (totals.gather("end") - totals.gather("start")) / (col("end") - col("start"))
    return windows.select("t", mean=mean.fill_nan(None)).lazy()


def polars_means(width: int) -> list[Callable[..., pl.LazyFrame]]:
    return [
        partial(polars_rolling, functions=["mean"], width=width),
        partial(polars_running_mean, width=width),
    ]


def polars_mean_gap(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    windows, values = polars_windows(x, y, NARROW)
    pairs = (
        windows.filter(col("start") < col("end"))
        .select("t", "v", partner=pl.int_ranges("start", "end"))
        .explode("partner")
    )
    gaps = pairs.select("t", gap=(pl.lit(values).gather("partner") - col("v")).abs())
    return gaps.lazy().group_by("t").agg(pl.mean("gap"))


def polars_count_overlaps(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    left, right = pl.collect_all([x.sort("s"), y.select(pl.all().sort())])
    begun = right["lo"].search_sorted(left["e"], side="right")
    ended = right["hi"].search_sorted(left["s"], side="left")
    return left.select("s", n=begun - ended).lazy()


def polars_airborne(departures: pl.LazyFrame) -> pl.LazyFrame:
    begun, ended = (
        col(name).search_sorted(col("departs"), side="right") for name in ("departs", "lands")
    )
    return departures.select(pl.all().sort()).select("departs", n=begun - ended)


def polars_wind_before(
    mean: Callable[..., pl.LazyFrame], departures: pl.LazyFrame, weather: pl.LazyFrame
) -> pl.LazyFrame:
    key = col("origin").cast(pl.Categorical).to_physical().cast(pl.Int64)
    reported = col("time_hour").str.to_datetime().dt.epoch("s")
    return mean(
        departures.select(k=key, t="departs"), weather.select(k=key, ts=reported, w="wind_speed")
    )


def polars_carrier_and_maker(
    flights: pl.LazyFrame, weather: pl.LazyFrame, planes: pl.LazyFrame, airlines: pl.LazyFrame
) -> pl.LazyFrame:
    """The as-of join of Polars takes no text."""
    flights, weather = (
        frame.with_columns(pl.col("time_hour").str.to_datetime()).sort("time_hour")
        for frame in (flights, weather)
    )
    return (
        flights.join_asof(weather, on="time_hour", by="origin", check_sortedness=False)
        .join(planes, on="tailnum")
        .join(airlines, on="carrier")
        .group_by("name", "manufacturer")
        .agg(pl.len(), pl.mean("dep_delay"), pl.mean("wind_speed"))
    )


# The best partners. A score and a rowid share one integer, so that the least is the best row and
# then the earliest. That is quicker than sorting the pairs.
ROWID = 2**32

TOTALS = "SELECT count(*), sum(v), sum(w)"
LONGEST = "(SELECT max(hi - lo) + 1 FROM y)"
# An interval's stretches are as long as the longest right one, and reach one further back.
DUCKDB_OVERLAPS = [
    "x JOIN y ON s <= hi AND e >= lo",
    f"""(SELECT *, unnest(range(s // {LONGEST} - 1, e // {LONGEST} + 1)) AS stretch FROM x)
        JOIN (SELECT *, lo // {LONGEST} AS stretch FROM y) USING (stretch)
        WHERE s <= hi AND e >= lo""",
]


def duckdb_last_3(x: str = "x", y: str = "y") -> list[str]:
    """Find the last row as of each time, and then its two forerunners by number or as columns."""
    by_key = "OVER (PARTITION BY k ORDER BY ts)"
    return [
        f"""(WITH numbered AS (SELECT *, row_number() {by_key} AS n FROM {y})
        SELECT v, w FROM (SELECT k, v, n - unnest([0, 1, 2]) AS n
            FROM {x} ASOF JOIN (SELECT k, ts AS t, n FROM numbered) USING (k, t))
        JOIN numbered USING (k, n))""",
        f"""(SELECT v, unnest([w, w1, w2][:n]) AS w FROM {x} ASOF JOIN
            (SELECT k, ts AS t, w, lag(w) {by_key} AS w1, lag(w, 2) {by_key} AS w2,
                row_number() {by_key} AS n FROM {y}) USING (k, t))""",
    ]


def duckdb_nearest_interval(overlaps: str) -> str:
    return f"""{TOTALS} FROM (
        SELECT v, least(met, (s - hi) * {ROWID} + before, (lo - e) * {ROWID} + after) % {ROWID} AS j
        FROM x LEFT JOIN (SELECT i, min(j) AS met FROM {overlaps} GROUP BY i) USING (i)
        ASOF LEFT JOIN (SELECT hi, min(j) AS before FROM y GROUP BY hi) ON s > hi
        ASOF LEFT JOIN (SELECT lo, min(j) AS after FROM y GROUP BY lo) ON e < lo
        ) JOIN y USING (j)"""


def duckdb_largest_overlap(overlaps: str) -> str:
    score = f"(greatest(s, lo) - least(e, hi)) * {ROWID} + j"
    return f"""{TOTALS} FROM
        (SELECT any_value(v) AS v, min_by(w, {score}) AS w FROM {overlaps} GROUP BY i)"""


def polars_totals(pairs: pl.LazyFrame) -> pl.LazyFrame:
    return pairs.select(pl.len(), pl.sum("v"), pl.sum("w"))


def polars_last_3_by_search(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    left, right = pl.collect_all(
        frame.select("k", value, place=col("k") * 2**40 + col(time)).sort("place")
        for frame, time, value in ((x, "t", "v"), (y, "ts", "w"))
    )
    end = right["place"].search_sorted(left["place"], side="right")
    found = left.with_columns(end=end).lazy()
    return pl.concat(
        found.filter(col("end") >= back)
        .filter(pl.lit(right["k"]).gather(col("end") - back) == col("k"))
        .select("v", w=pl.lit(right["w"]).gather(col("end") - back))
        for back in (1, 2, 3)
    )


def polars_last_3_by_shift(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    shifted = y.sort("k", "ts").with_columns(
        *(col("w").shift(back).alias(f"w{back}") for back in range(3)),
        *((col("k").shift(back) == col("k")).alias(f"has{back}") for back in range(3)),
    )
    found = x.sort("t").join_asof(
        shifted, left_on="t", right_on="ts", by="k", check_sortedness=False
    )
    found = found.collect().lazy()
    return pl.concat(found.filter(f"has{back}").select("v", w=f"w{back}") for back in range(3))


POLARS_LAST_3 = [polars_last_3_by_search, polars_last_3_by_shift]


def polars_last_3_totals(
    last_3: Callable[..., pl.LazyFrame], x: pl.LazyFrame, y: pl.LazyFrame
) -> pl.LazyFrame:
    return polars_totals(last_3(x, y))


def polars_last_3_reports(
    last_3: Callable[..., pl.LazyFrame], flights: pl.LazyFrame, weather: pl.LazyFrame
) -> pl.LazyFrame:
    key = col("origin").cast(pl.Categorical).to_physical().cast(pl.Int64)
    time = col("time_hour").str.to_datetime().dt.epoch("s")
    return last_3(
        flights.select(k=key, t=time, v="flight"), weather.select(k=key, ts=time, w="temp")
    )


def polars_overlaps_by_join(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    return x.join_where(y, col("s") <= col("hi"), col("e") >= col("lo"))


def polars_overlaps_by_search(x: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    """In the order of their starts, no interval overlaps until one has reached far enough."""
    left, right = pl.collect_all([x.sort("s"), y.sort("lo")])
    start = right["hi"].cum_max().search_sorted(left["s"], side="left")
    end = right["lo"].search_sorted(left["e"], side="right")
    return (
        left.with_columns(start=start, end=end)
        .lazy()
        .filter(col("start") < col("end"))
        .with_columns(partner=pl.int_ranges("start", "end", dtype=pl.UInt32))
        .explode("partner")
        .with_columns(pl.lit(column).gather("partner") for column in right)
        .filter(col("s") <= col("hi"))
    )


POLARS_OVERLAPS = [polars_overlaps_by_join, polars_overlaps_by_search]


def polars_chosen_totals(chosen: pl.LazyFrame, y: pl.LazyFrame) -> pl.LazyFrame:
    values = pl.lit(y.select("w").collect()["w"])
    return polars_totals(chosen.select("v", w=values.gather(col("score") % ROWID - 1)))


def polars_nearest_interval(
    overlaps: Callable[..., pl.LazyFrame], x: pl.LazyFrame, y: pl.LazyFrame
) -> pl.LazyFrame:
    x = x.sort("s").collect().lazy()
    met = overlaps(x, y).group_by("i").agg(met=pl.min("j"))
    ends = y.group_by("hi").agg(before=pl.min("j")).sort("hi")
    starts = y.group_by("lo").agg(after=pl.min("j")).sort("lo")
    # A row that overlaps nothing has no right start between its own start and end.
    sides = (
        x.join_asof(ends, left_on="s", right_on="hi", allow_exact_matches=False)
        .join_asof(starts, left_on="s", right_on="lo", strategy="forward")
        .join(met, on="i", how="left")
    )
    beside = pl.min_horizontal(
        (col("s") - col("hi")) * ROWID + col("before"),
        (col("lo") - col("e")) * ROWID + col("after"),
    )
    return polars_chosen_totals(sides.select("v", score=pl.coalesce("met", beside)), y)


def polars_largest_overlap(
    overlaps: Callable[..., pl.LazyFrame], x: pl.LazyFrame, y: pl.LazyFrame
) -> pl.LazyFrame:
    score = (pl.max_horizontal("s", "lo") - pl.min_horizontal("e", "hi")) * ROWID + col("j")
    pairs = overlaps(x, y).select("i", "v", score=score)
    return polars_chosen_totals(pairs.group_by("i").agg(pl.first("v"), pl.min("score")), y)


def polars_nearest_airports(airports: pl.LazyFrame) -> pl.LazyFrame:
    lat, lon = col("lat").radians(), col("lon").radians()
    places = airports.with_row_index("i").select(
        "i", a=lat.cos() * lon.cos(), b=lat.cos() * lon.sin(), c=lat.sin()
    )
    square = sum((col(axis) - col(f"{axis}_right")) ** 2 for axis in "abc")
    names = airports.collect()
    return (
        places.join(places, how="cross")
        .filter(col("i") != col("i_right"))
        .select("i", "i_right", square=square)
        .group_by("i")
        .agg(col("i_right", "square").bottom_k_by("square", 3))
        .explode("i_right", "square")
        .select(
            pl.lit(names["faa"]).gather("i"),
            pl.lit(names["name"]).gather("i_right"),
            EARTH_DIAMETER * (col("square").sqrt() / 2).arcsin(),
        )
    )


GROUPED = {
    "aggregates/group-25": [totals_first("country")],
    "aggregates/group-100K": [totals_first("name")],
    "aggregates/group-large-right": [totals_first("country")],
}

DUCKDB: dict[str, list[str]] = {
    **GROUPED,
    "aggregates/window-mean": duckdb_means(USUAL),
    "aggregates/window-mean-wide": duckdb_means(WIDE),
    "aggregates/window-min-max": [duckdb_frame("min", "max", width=USUAL)],
    "aggregates/window-both-sides": [duckdb_buckets("avg(abs(w - v)) AS gap", NARROW)],
    "aggregates/count-overlaps": [
        f"""SELECT s, coalesce(begun.n, 0) - coalesce(ended.n, 0) AS n FROM x
        ASOF LEFT JOIN {duckdb_ranks("y", "lo")} begun ON e >= begun.place
        ASOF LEFT JOIN {duckdb_ranks("y", "hi")} ended ON s > ended.place"""
    ],
    "flights/airborne": [
        """SELECT departs, (sum(change) OVER (ORDER BY place))::BIGINT AS n
        FROM (SELECT departs, departs AS place, 1 AS change FROM departures
            UNION ALL SELECT NULL, lands, -1 FROM departures) QUALIFY departs NOTNULL"""
    ],
    "flights/wind-before": duckdb_means(
        THREE_HOURS,
        x="(SELECT origin AS k, departs AS t FROM departures)",
        y="""(SELECT origin AS k, epoch(time_hour::TIMESTAMP)::BIGINT AS ts, wind_speed AS w
            FROM weather)""",
    ),
    "best/last-3": [f"{TOTALS} FROM {pairs}" for pairs in duckdb_last_3()],
    "best/nearest-interval": [duckdb_nearest_interval(way) for way in DUCKDB_OVERLAPS],
    "best/largest-overlap": [duckdb_largest_overlap(way) for way in DUCKDB_OVERLAPS],
    "flights/best/last-3-reports": duckdb_last_3(
        x="(SELECT origin AS k, time_hour::TIMESTAMP AS t, flight AS v FROM flights)",
        y="(SELECT origin AS k, time_hour::TIMESTAMP AS ts, temp AS w FROM weather)",
    ),
    "flights/best/nearest-airports": [
        f"""WITH places AS MATERIALIZED (SELECT faa, name, row_number() OVER () AS i,
            cos(radians(lat)) * cos(radians(lon)) AS a, cos(radians(lat)) * sin(radians(lon)) AS b,
            sin(radians(lat)) AS c FROM airports),
        chosen AS (SELECT x.i, unnest(max_by(y.i, x.a * y.a + x.b * y.b + x.c * y.c, 3)) AS j
            FROM places x, places y WHERE x.i <> y.i GROUP BY x.i)
        SELECT x.faa, y.name, {EARTH_DIAMETER}
            * asin(sqrt((x.a - y.a) ** 2 + (x.b - y.b) ** 2 + (x.c - y.c) ** 2) / 2) AS metres
        FROM chosen JOIN places x USING (i) JOIN places y ON y.i = j"""
    ],
}

POLARS: dict[str, Sequence[Way]] = {
    **GROUPED,
    "aggregates/window-mean": polars_means(USUAL),
    "aggregates/window-mean-wide": polars_means(WIDE),
    "aggregates/window-min-max": [partial(polars_rolling, functions=["min", "max"], width=USUAL)],
    "aggregates/window-both-sides": [polars_mean_gap],
    "aggregates/count-overlaps": [polars_count_overlaps],
    "flights/airborne": [polars_airborne],
    "flights/wind-before": [partial(polars_wind_before, way) for way in polars_means(THREE_HOURS)],
    "flights/carrier-and-maker": [polars_carrier_and_maker],
    "best/last-3": [partial(polars_last_3_totals, way) for way in POLARS_LAST_3],
    "best/nearest-interval": [partial(polars_nearest_interval, way) for way in POLARS_OVERLAPS],
    "best/largest-overlap": [partial(polars_largest_overlap, way) for way in POLARS_OVERLAPS],
    "flights/best/last-3-reports": [partial(polars_last_3_reports, way) for way in POLARS_LAST_3],
    "flights/best/nearest-airports": [polars_nearest_airports],
}
