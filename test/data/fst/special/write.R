# Writes the files of this folder: Rscript write.R
library(fst)
library(data.table)

# write_fst believes whatever key a table claims.
write_keyed <- function(table, key, name) {
  write_fst(setattr(table, "sorted", key), name, compress = 100)
}

i <- 0:6999
spellings <- c(NA, "", " 7", "!", "-1", "007", "1e1", "10", "2.5", "7", "7.0", "9", "A", "a", "a ",
               "B", "b", "\u00e9", "\uff21", "\U0001f600")
mixed <- data.table(
  int = ifelse(i < 2100, NA_integer_, i %/% 300L - 12L),
  real = c(NA, NaN, -Inf, -1, -0, 0, 2.5, 7, 2^53, 2^63, Inf)[i %/% 640 + 1],
  big = bit64::as.integer64(c(NA, "-9223372036854775807", "7", "9007199254740992",
                              "9007199254740993", "9223372036854775807"))[i %% 6 + 1],
  text = sort(spellings, na.last = FALSE, method = "radix")[i %/% 350 + 1],
  label = factor(c("b", "7", "A", "a", "10")[i %/% 1400 + 1], c("b", "7", "A", "a", "10")),
  day = as.Date("2019-12-20") + i %/% 300)
for (key in c("int", "real", "text", "label", "day")) {
  write_keyed(copy(mixed), key, paste0("key_", key, ".fst"))
}
write_keyed(mixed[(i * 3001L) %% 7000L %/% 50L * 50L + 1L], "int", "key_untrue.fst")

# These two have the same size.
write_fst(setattr(data.table(k = as.raw(i %/% 100)), "sorted", "k"), "rising.fst", compress = 0)
write_fst(setattr(data.table(k = as.raw(69 - i %/% 100)), "sorted", "k"), "falling.fst", compress = 0)

n <- 1:1050000
write_keyed(data.table(k = n, seven = n %% 7L, word = c("one", "two", "three")[n %/% 4000L %% 3L + 1L]),
            "k", "long.fst")

wide <- function(columns) as.data.frame(matrix(seq_len(2 * columns), 2))
write_fst(wide(70), "wide.fst", compress = 0)
write_fst(wide(2001), "too_wide.fst", compress = 0)

write_fst(data.frame(a = 1:2, b = c("x", "y"), c = c(0.5, 1.5)), "before.fst")
write_fst(data.frame(new = 7:9, c = c("p", "q", "r"), A = 4:6), "after.fst")

write_fst(setNames(data.frame(1L, 2L, 3L, 4L, 5L, 6L), c("a", "a", "a_2", NA, "v4", "x); --")),
          "clashing_names.fst")

days <- c(-Inf, -719529, -719528, 2932896, 2932897, 1e300, Inf, NaN)
seconds <- c(-Inf, -62167219201, 0.5, 0.00001, 59.9999996, 253402300800, Inf, NaN)
write_fst(data.frame(day = .Date(days), time = .POSIXct(seconds, "UTC")), "extreme_dates.fst")
write_fst(data.frame(day = as.IDate(-25567 + 0:74000)), "every_day.fst", compress = 100)

windows <- c("\x80 \x93q\x94", "a\x81b")
Encoding(windows) <- "latin1"
write_fst(data.frame(text = windows), "windows_1252.fst")
