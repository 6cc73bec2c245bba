"""Nearest places with SciPy's k-d tree, under the names of their metrics or rows."""

from collections.abc import Callable
from functools import partial

# Like the other peers these are optional, so the linters' Python lacks them.
import numpy as np  # type: ignore[import-not-found]
import pyarrow as pa
from queries import EARTH_DIAMETER
from scipy.spatial import KDTree  # type: ignore[import-not-found, import-untyped, unused-ignore]

Tables = dict[str, pa.Table]
Work = Callable[[], pa.Table]

# Splitting at the midpoint builds sooner than splitting at the median, and suits clusters better.
BUILDS = [{"balanced_tree": True}, {"balanced_tree": False}]


def coordinates(table: pa.Table, *names: str) -> np.ndarray:
    return np.column_stack([table[name].to_numpy() for name in names])


def unit_vectors(degrees: np.ndarray) -> np.ndarray:
    """The chords between these are in the same order as the great circles."""
    latitude, longitude = np.radians(degrees).T
    radius = np.cos(latitude)
    return np.column_stack(
        [radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]
    )


def nearest_place(embed: Callable[[np.ndarray], np.ndarray], tables: Tables) -> list[Work]:
    x, y = tables["x"], tables["y"]
    left, right = coordinates(x, "a", "b"), coordinates(y, "c", "d")
    v, w = x["v"].to_numpy(), y["w"].to_numpy()

    def search(**build: bool) -> pa.Table:
        _, partners = KDTree(embed(right), **build).query(embed(left), workers=-1)
        return pa.table({"n": [len(partners)], "v": [v.sum()], "w": [w[partners].sum()]})

    return [partial(search, **build) for build in BUILDS]


def nearest_airports(tables: Tables) -> list[Work]:
    airports = tables["airports"]
    degrees = coordinates(airports, "lat", "lon")

    def search(**build: bool) -> pa.Table:
        places = unit_vectors(degrees)
        # The nearest of all is the airport itself.
        chords, partners = KDTree(places, **build).query(places, k=[2, 3, 4], workers=-1)
        return pa.table(
            {
                "faa": airports["faa"].take(np.arange(len(places)).repeat(3)),
                "name": airports["name"].take(partners.ravel()),
                "metres": EARTH_DIAMETER * np.arcsin(chords.ravel() / 2),
            }
        )

    return [partial(search, **build) for build in BUILDS]


# Each loads the tables into arrays, and returns the ways to answer from those.
QUESTIONS: dict[str, Callable[[Tables], list[Work]]] = {
    "point": partial(nearest_place, np.asarray),
    "geo": partial(nearest_place, unit_vectors),
    "flights/best/nearest-airports": nearest_airports,
}
