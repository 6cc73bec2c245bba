# The whole queries in data.table, under their rows' names. peers.R evaluates each among its tables,
# and where `either` lists several ways it times the fastest.

# Text then compares by its bytes, as in the other engines.
invisible(Sys.setlocale("LC_COLLATE", "C"))

# In `on`, a name is y's column and its value is x's. The result has the key under y's name.
inner <- function(x, y, on) y[x, on = on, nomatch = NULL]

# data.table rolls on numbers only. R parses times slowly, so each is parsed once.
with_times <- function(x) {
  texts <- unique(x$time_hour)
  copy(x)[, time_hour := as.POSIXct(texts, "UTC", format = "%F %T")[chmatch(time_hour, texts)]]
}

order_lines <- function(customer, orders, lineitem) {
  lines <- customer |> inner(orders, c(o_custkey = "c_custkey")) |>
    inner(lineitem, c(l_orderkey = "o_orderkey"))
  lines[, price := l_extendedprice * (1 - l_discount)]
}

sales_by <- function(column, sales, customers) {
  inner(sales, customers, "cust")[, .(.N, sum(amount)), by = column]
}

totals_first <- function(column, sales, customers) {
  totals <- sales[, .(n = .N, total = sum(amount)), by = cust]
  inner(totals, customers, "cust")[, .(sum(n), sum(total)), by = column]
}

# The widths in sections/aggregates.tcl.
narrow <- 2e4
usual <- 2e5
wide <- 2e7

# y's sorted values, and x with the places among them `before` each window and at its `end`.
windows <- function(x, y, width) {
  x <- setorder(copy(x), k, t)
  y <- setorder(y[!is.na(w)], k, ts)
  places <- y$k * 2^40 + y$ts
  x[, before := findInterval(k * 2^40 + t - width, places, left.open = TRUE)]
  x[, end := findInterval(k * 2^40 + t, places)]
  list(x = x, values = y$w)
}

# Subtracts the running totals at the window's two ends.
running_mean <- function(x, y, width) {
  found <- windows(x, y, width)
  totals <- c(0, cumsum(found$values))
  found$x[, .(t, (totals[end + 1L] - totals[before + 1L]) / (end - before))]
}

window_pairs <- function(x, y, width) {
  found <- windows(x, y, width)
  sizes <- found$x[, end - before]
  found$x[rep(seq_len(.N), sizes), !c("k", "before", "end")][
    , w := found$values[sequence(sizes, found$x$before + 1L)]]
}

# A rolling function has a result at each of y's rows, so this puts x's rows among them. That is
# several times as fast as a non-equi join with by = .EACHI.
rolling_extremes <- function(x, y, width) {
  both <- setorder(rbind(y, x[, .(k, ts = t, t)], fill = TRUE), k, ts)
  places <- both$k * 2^40 + both$ts
  ours <- which(!is.na(both$t))
  sizes <- integer(nrow(both))
  sizes[ours] <- ours - findInterval(places[ours] - width, places, left.open = TRUE)
  roll <- function(extreme) {
    found <- extreme(both$w, sizes, adaptive = TRUE, na.rm = TRUE)[ours]
    replace(found, is.infinite(found), NA)
  }
  data.table(both$t[ours], roll(frollmin), roll(frollmax))
}

pair_totals <- function(pairs) pairs[, .(.N, sum(as.numeric(v)), sum(as.numeric(w)))]

# Rolls to the last row as of each time, and steps back from it within the key.
last_3 <- function(x, y) {
  y <- setkey(copy(y), k, ts)
  last <- y[x, on = c("k", ts = "t"), roll = TRUE, which = TRUE]
  depth <- rowid(y$k)[last]
  rbindlist(lapply(0:2, function(back) {
    kept <- which(depth > back)
    list(v = x$v[kept], w = y$w[last[kept] - back])
  }))
}

# Each of these gives the rowids i and j of the intervals that overlap.
overlaps_by_join <- function(x, y) {
  y <- setkey(copy(y), lo, hi)
  foverlaps(x, y, by.x = c("s", "e"), nomatch = NULL, which = TRUE)[, .(i = xid, j = y$j[yid])]
}

# In the order of their starts, no interval overlaps until one has reached far enough.
overlaps_by_search <- function(x, y) {
  x <- setorder(copy(x), s)
  y <- setorder(copy(y), lo)
  before <- findInterval(x$s, cummax(y$hi), left.open = TRUE)
  sizes <- pmax(findInterval(x$e, y$lo) - before, 0L)
  left <- rep.int(seq_along(sizes), sizes)
  right <- sequence(sizes, before + 1L)
  met <- which(y$hi[right] >= x$s[left])
  setDT(list(i = x$i[left[met]], j = y$j[right[met]]))
}

nearest_interval <- function(x, y, overlaps) {
  met <- overlaps(x, y)[, .(j = min(j)), by = i]
  apart <- setorder(x[!met$i], s)
  ends <- y[, .(j = min(j)), keyby = hi]
  starts <- y[, .(j = min(j)), keyby = lo]
  before <- findInterval(apart$s, ends$hi) + 1L
  after <- findInterval(apart$e, starts$lo) + 1L
  # A gap and a rowid share one number, so that the least is the nearest row and then the earliest.
  size <- nrow(y) + 1
  score <- pmin((apart$s - c(-Inf, ends$hi)[before]) * size + c(0L, ends$j)[before],
    (c(starts$lo, Inf)[after] - apart$e) * size + c(starts$j, 0L)[after])
  pair_totals(setDT(list(v = c(x$v[met$i], apart$v), w = y$w[c(met$j, score %% size)])))
}

largest_overlap <- function(x, y, overlaps) {
  size <- nrow(y) + 1
  pairs <- overlaps(x, y)[, score := (pmax(x$s[i], y$lo[j]) - pmin(x$e[i], y$hi[j])) * size + j]
  pair_totals(pairs[, .(score = min(score)), by = i][, .(v = x$v[i], w = y$w[score %% size])])
}

# Tries every pair, by the product of their unit vectors.
nearest_airports <- function(airports) {
  places <- with(airports, cbind(
    cospi(lat / 180) * cospi(lon / 180), cospi(lat / 180) * sinpi(lon / 180), sinpi(lat / 180)))
  closeness <- tcrossprod(places)
  rows <- seq_len(nrow(places))
  found <- list(rows)
  for (rank in 1:3) {
    closeness[cbind(rows, found[[rank]])] <- -Inf
    found[[rank + 1L]] <- max.col(closeness, "first")
  }
  data.table(i = rep(rows, 3L), j = unlist(found[-1L]))[, .(airports$faa[i], airports$name[j],
    12742017.6 * asin(sqrt(rowSums((places[i, ] - places[j, ])^2)) / 2))]
}

whole_queries <- alist(
  "queries/group-by-25" = inner(sales, customers, "cust")[, .(.N, sum(amount)), keyby = country],
  "queries/group-by-100K" = inner(sales, customers, "cust")[, .(.N, sum(amount)), keyby = name],
  "queries/distinct" = unique(customers[sales, .(country, store), on = "cust", nomatch = NULL]),
  "queries/order-by" = setorder(
    customers[sales, .(amount, name), on = "cust", nomatch = NULL], amount),
  "queries/star-group-by" = sales |> inner(customers, "cust") |> inner(products, "prod") |>
    inner(stores, "store") |> _[, .(.N, sum(amount)), keyby = .(country, category, region)],
  "queries/star-where" = sales |> inner(customers[country == "France"], "cust") |>
    inner(products[category == "garden"], "prod") |> inner(stores, "store") |>
    _[, .(.N, sum(amount)), keyby = region],

  "aggregates/group-25" = either(
    sales_by("country", sales, customers), totals_first("country", sales, customers)),
  "aggregates/group-100K" = either(
    sales_by("name", sales, customers), totals_first("name", sales, customers)),
  "aggregates/window-mean" = running_mean(x, y, usual),
  "aggregates/window-mean-wide" = running_mean(x, y, wide),
  "aggregates/window-min-max" = rolling_extremes(x, y, usual),
  "aggregates/window-both-sides" = window_pairs(x, y, narrow)[, gap := abs(w - v)][
    , mean(gap), by = t],
  "aggregates/count-overlaps" = x[order(s),
    .(s, findInterval(e, sort(y$lo)) - findInterval(s, sort(y$hi), left.open = TRUE))],

  "flights/airborne" = departures[order(departs),
    .(departs, findInterval(departs, departs) - findInterval(departs, sort(lands)))],
  "flights/wind-before" = running_mean(
    departures[, .(k = chmatch(origin, unique(weather$origin)), t = departs)],
    with_times(weather)[
      , .(k = chmatch(origin, unique(origin)), ts = as.numeric(time_hour), w = wind_speed)],
    3 * 3600),
  "flights/carrier-and-maker" = with_times(weather)[
    with_times(flights), on = c("origin", "time_hour"), roll = TRUE, nomatch = NULL] |>
    inner(planes, "tailnum") |> inner(airlines, "carrier") |>
    _[, .(.N, mean(dep_delay, na.rm = TRUE), mean(wind_speed, na.rm = TRUE)),
      keyby = .(name, manufacturer)],
  "flights/delay-by-visibility" = inner(flights, weather, c("origin", "time_hour"))[
    , .(.N, mean(dep_delay, na.rm = TRUE)), keyby = visib],
  "flights/busiest-routes" = inner(flights, airports, c(faa = "dest"))[
    , .(.N, mean(arr_delay, na.rm = TRUE)), by = .(origin, name)][order(-N)] |> head(20L),
  "flights/late-arrivals" = planes[inner(flights[arr_delay > 60], airlines, "carrier"),
    .(arr_delay, name, flight, model), on = "tailnum"][order(-arr_delay)],
  "flights/unknown-planes" = flights[!planes, on = "tailnum"][, .N, keyby = carrier],
  "flights/best/nearest-airports" = nearest_airports(airports),
  "flights/best/last-3-reports" = last_3(
    with_times(flights)[, .(k = origin, t = time_hour, v = flight)],
    with_times(weather)[, .(k = origin, ts = time_hour, w = temp)]),
  "flights/conditions/either-airport" = rbind(
    flights[, .(faa = origin, arr_delay)], flights[dest != origin, .(faa = dest, arr_delay)]) |>
    inner(airports, "faa") |> _[, .(.N, mean(arr_delay, na.rm = TRUE)), keyby = name],

  "best/last-3" = pair_totals(last_3(x, y)),
  "best/nearest-interval" = either(
    nearest_interval(x, y, overlaps_by_join), nearest_interval(x, y, overlaps_by_search)),
  "best/largest-overlap" = either(
    largest_overlap(x, y, overlaps_by_join), largest_overlap(x, y, overlaps_by_search)),

  "tpch/q3" = order_lines(customer[c_mktsegment == "BUILDING"], orders[o_orderdate < "1995-03-15"],
    lineitem[l_shipdate > "1995-03-15"]) |>
    _[, .(revenue = sum(price)), by = .(l_orderkey, o_orderdate, o_shippriority)] |>
    setorder(-revenue, o_orderdate) |> head(10L),
  "tpch/q5" = region[r_name == "ASIA"] |> inner(nation, c(n_regionkey = "r_regionkey")) |>
    inner(customer, c(c_nationkey = "n_nationkey")) |>
    order_lines(orders[o_orderdate >= "1994-01-01" & o_orderdate < "1995-01-01"], lineitem) |>
    inner(supplier, c(s_suppkey = "l_suppkey", s_nationkey = "c_nationkey")) |>
    _[, .(revenue = sum(price)), by = n_name] |> setorder(-revenue),
  "tpch/q10" = inner(customer, nation, c(n_nationkey = "c_nationkey")) |>
    order_lines(orders[o_orderdate >= "1993-10-01" & o_orderdate < "1994-01-01"],
      lineitem[l_returnflag == "R"]) |>
    _[, .(revenue = sum(price)),
      by = .(o_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment)] |>
    setorder(-revenue) |> head(20L)
)
whole_queries["aggregates/group-large-right"] <- whole_queries["aggregates/group-25"]
whole_queries["aggregates/group-star"] <- whole_queries["queries/star-group-by"]
