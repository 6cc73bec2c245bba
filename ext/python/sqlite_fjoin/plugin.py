"""The plugin for Datasette and sqlite-utils, which both bring pluggy and share this hook."""

from pluggy import HookimplMarker

from sqlite_fjoin import Connection, load


@HookimplMarker("datasette")
@HookimplMarker("sqlite_utils")
def prepare_connection(conn: Connection) -> None:
    load(conn)
