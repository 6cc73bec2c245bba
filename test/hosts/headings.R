# Prints a query's headings and rows.
# The arguments are the library, the set-up and the query.
given <- commandArgs(trailingOnly = TRUE)
db <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
invisible(DBI::dbGetQuery(db, "SELECT load_extension(?)", list(given[1])))
for (statement in strsplit(trimws(given[2]), ";")[[1]]) {
  DBI::dbExecute(db, statement)
}
rows <- DBI::dbGetQuery(db, given[3])
write.table(rows, sep = "|", quote = FALSE, row.names = FALSE)
DBI::dbDisconnect(db)
