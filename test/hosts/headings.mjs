// Prints a query's headings and rows. The arguments are the library, the set-up and the query.
import { argv, stdout } from "node:process";
import { DatabaseSync } from "node:sqlite";

const [library, setup, query] = argv.slice(2);
const db = new DatabaseSync(":memory:", { allowExtension: true });
db.loadExtension(library);
db.exec(setup);
const rows = db.prepare(query).all();
for (const line of [Object.keys(rows[0]), ...rows.map(Object.values)]) {
  stdout.write(`${line.join("|")}\n`);
}
