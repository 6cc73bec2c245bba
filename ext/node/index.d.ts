/** A connection that can load extensions, such as better-sqlite3's or node:sqlite's. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** The path of the extension's shared library. */
export function getLoadablePath(): string;

/** Adds fjoin to the connection. */
export function load(db: Database): void;
