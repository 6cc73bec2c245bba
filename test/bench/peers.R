# data.table as a peer. measure.tcl describes the requests and replies.
suppressPackageStartupMessages(library(data.table))
setDTthreads(0L)

best_of <- function(runs, work) {
  times <- numeric()
  repeat {
    started <- Sys.time()
    result <- work()
    times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
    if (length(times) >= runs || sum(times) >= runs) {
      return(list(seconds = min(times), result = result))
    }
  }
}

# Neighbouring requests often share their tables, so the last two stay in memory.
recent <- list()

read <- function(database, query, runs) {
  name <- paste(database, query)
  if (is.null(recent[[name]])) {
    db <- DBI::dbConnect(RSQLite::SQLite(), database, flags = RSQLite::SQLITE_RO)
    on.exit(DBI::dbDisconnect(db))
    recent <<- tail(recent, 1L)
    recent[[name]] <<- best_of(runs, function() setDT(DBI::dbGetQuery(db, query)))
  }
  recent[[name]]
}

equal_join <- function(x, y, kind, key) {
  # data.table matches NA to NA, and SQL does not.
  if (anyNA(y[[key]])) y <- set(copy(y), j = key, value = fcoalesce(y[[key]], -1L))
  switch(kind,
    inner = y[x, .(v, w), on = key, nomatch = NULL, allow.cartesian = TRUE],
    left = y[x, .(v, w), on = key, allow.cartesian = TRUE],
    right = x[y, .(v, w), on = key, allow.cartesian = TRUE],
    full = merge(x, y, by = key, all = TRUE, sort = FALSE, allow.cartesian = TRUE)
  )
}

join <- function(x, y, shape, kind, key) {
  pairs <- switch(shape,
    equal = equal_join(x, y, kind, key),
    asof = y[x, .(v, w), on = c("k", ts = "t"), roll = TRUE],
    range = x[y, .(v, w), on = c("t>=lo", "t<=hi"), nomatch = NULL, allow.cartesian = TRUE],
    overlap = foverlaps(x, setkey(copy(y), lo, hi), by.x = c("s", "e"), nomatch = NULL)
  )
  c(nrow(pairs), sum(as.numeric(pairs$v), na.rm = TRUE), sum(as.numeric(pairs$w), na.rm = TRUE))
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1L)) > 0L) {
  request <- as.list(strsplit(line, "\t", fixed = TRUE)[[1L]])
  names(request) <- c("peer", "database", "left", "right", "shape", "kind", "key", "runs")
  runs <- as.integer(request$runs)
  x <- read(request$database, request$left, runs)
  y <- read(request$database, request$right, runs)
  joined <- best_of(runs, function() {
    join(x$result, y$result, request$shape, request$kind, request$key)
  })
  cat(sprintf(
    "seconds %g from_file %g answer {1 %s} version %s\n",
    joined$seconds, x$seconds + y$seconds + joined$seconds,
    paste(sprintf("%.0f", joined$result), collapse = " "), packageVersion("data.table")
  ))
  flush(stdout())
}
