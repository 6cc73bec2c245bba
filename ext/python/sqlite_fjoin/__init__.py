"""Fast joins for SQLite."""

from pathlib import Path
from typing import Protocol

__all__ = ["Connection", "load", "loadable_path"]


class Connection(Protocol):
    """A connection that can load extensions, such as sqlite3's or APSW's."""

    def enable_load_extension(self, enable: bool, /) -> None: ...

    def load_extension(self, path: str, /) -> None: ...


def loadable_path() -> str:
    """Return the path of the extension's shared library."""
    return str(Path(__file__).resolve().with_name("fjoin.so"))


def load(db: Connection) -> None:
    """Add fjoin to the connection, and leave the loading of extensions on or off as it was."""
    if not hasattr(db, "load_extension"):
        raise TypeError(
            f"fjoin: this {type(db).__name__} cannot load extensions; pass a sqlite3 connection"
            " from a Python built with --enable-loadable-sqlite-extensions, such as Debian's,"
            " Homebrew's or conda-forge's"
        )
    try:
        db.load_extension(loadable_path())
    except Exception as error:
        # Each binding has its own exception, but the words are SQLite's.
        if "not authorized" not in str(error):
            raise
    else:
        return
    db.enable_load_extension(True)
    try:
        db.load_extension(loadable_path())
    finally:
        db.enable_load_extension(False)
