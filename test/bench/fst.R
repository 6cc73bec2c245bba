# read_fst and data.table as a peer: Rscript fst.R RUNS X [Y] sums two columns of X, or joins it to Y.
suppressPackageStartupMessages({
  library(data.table)
  library(fst)
})
setDTthreads(0L)
arguments <- commandArgs(trailingOnly = TRUE)

read <- function(path, columns) read_fst(path, columns, as.data.table = TRUE)

work <- function(x, y = NULL) {
  if (is.null(y)) return(read(x, c("v", "p"))[, c(.N, sum(as.numeric(v)), sum(p))])
  pairs <- read(y, c("k", "w"))[read(x, c("k", "v")), .(v, w), on = "k", nomatch = NULL]
  pairs[, c(.N, sum(as.numeric(v)), sum(as.numeric(w)))]
}

seconds <- Inf
for (run in seq_len(max(1L, as.integer(arguments[1L])))) {
  seconds <- min(seconds, system.time(totals <- do.call(work, as.list(arguments[-1L])))[["elapsed"]])
}
cat(sprintf("seconds %g answer {1 %s} version {%s with data.table %s}\n", seconds,
            paste(sprintf("%.0f", totals), collapse = " "), packageVersion("fst"),
            packageVersion("data.table")))
