# Running a statistic of the C code on the neighbourhoods of some queries.

# The queries for `newdata`, as list(x, points, omitted, place, names). `place`
# gives each row of the result its query, or NA.
read_queries <- function(fit, newdata, loo = FALSE) {
  if (check_flag(loo, "loo") && !is.null(newdata)) {
    abort("`loo = TRUE` is for the training rows. Leave out `newdata`.")
  }
  if (is.null(newdata)) {
    n <- nrow(fit$x)
    queries <- if (loo) left_out_queries(fit) else new_queries(fit, fit$x)
    queries$place <- unname(stats::naresid(fit$na.action, seq_len(n)))
    queries$names <- shown_row_names(fit)
    return(queries)
  }
  newdata <- check_table(newdata, "newdata")
  variables <- new_variables(fit$recipe, newdata)
  new <- encode_new(fit$coding, variables, nrow(newdata))
  x <- if (all(new$complete)) new$x else new$x[new$complete, , drop = FALSE]
  queries <- new_queries(fit, x)
  queries$place <- places_among(new$complete)
  queries$names <- attr(newdata, "row.names")
  queries
}

# The names of the training rows, and of those that na.exclude puts back.
shown_row_names <- function(fit) {
  if (!inherits(fit$na.action, "exclude")) {
    return(fit$row_names)
  }
  rows <- stats::setNames(seq_len(nrow(fit$x)), fit$row_names)
  names(stats::naresid(fit$na.action, rows))
}

# Queries at coded covariates.
new_queries <- function(fit, x, shift = 0) {
  list(
    x = x,
    shift = shift,
    points = place_rows(fit$space, x, shift),
    place = seq_len(nrow(x))
  )
}

# Queries that each leave out one of the training `rows`, from the neighbours
# and from the trend. They are at those rows, unless they are moved to `x`.
left_out_queries <- function(fit, rows = seq_len(nrow(fit$x)), x = NULL) {
  if (max(fit[["k"]], 1) >= nrow(fit$x)) {
    abort(
      "`loo = TRUE` leaves ", nrow(fit$x) - 1, " rows, which is fewer than ",
      "k = ", max(fit[["k"]], 1), ". Use a smaller `k`."
    )
  }
  queries <- new_queries(
    fit,
    if (is.null(x)) fit$x[rows, , drop = FALSE] else x,
    left_out_shift(fit$space[["trend"]], rows)
  )
  c(queries, list(omitted = row_places(fit$index)[rows], moved = !is.null(x)))
}

take_rows <- function(queries, rows) {
  for (name in c("x", "shift", "points", "at")) {
    if (is.matrix(queries[[name]])) {
      queries[[name]] <- queries[[name]][rows, , drop = FALSE]
    }
  }
  queries$omitted <- queries$omitted[rows]
  queries$place <- seq_along(rows)
  queries$names <- NULL
  queries
}

# A plane's ridge is partly on each slope's own scale, so that a covariate with
# a large weight is shrunk too.
own_ridge_ratio <- 6

# The request to the C code. It reads the first field of each name, so `...`
# overrides the defaults.
new_request <- function(fit, statistic, ...) {
  tuning <- fit$tuning
  list(
    ...,
    threads = wanted_threads(),
    index = fit$index,
    statistic = statistic,
    k = tuning[["k"]],
    first_ties = identical(fit$ties, "first"),
    degree = tuning$degree,
    plane = fit$space$plane,
    carried = fit$space$carried,
    masses = fit[["masses"]],
    robust = FALSE,
    cause = 0,
    grid = 0,
    ridge = tuning$ridge,
    taper = sum(tuning$taper),
    own_ridge = own_ridge_ratio * tuning$ridge,
    errors = FALSE,
    at = double(),
    at_by_query = FALSE,
    critical = 0
  )
}

run_request <- function(queries, request) {
  own <- list(
    queries = queries$points,
    omitted = queries$omitted,
    moved = isTRUE(queries$moved)
  )
  if (!is.null(queries$at)) {
    own[c("at", "at_by_query")] <- list(as.double(t(queries$at)), TRUE)
  }
  .Call(C_knn_measure, c(own, request))
}

# For progress and for workers, queries are asked at most this many at a time,
# with at most this many neighbours in all. That is about a second's work.
chunk_sizes <- c(queries = 2^17, neighbours = 2^26)

# Returns list(value, n_eff, mass): a matrix and two vectors, with a row for
# each row of the result. `width` is the number of columns expected.
measure <- function(fit, queries, statistic, ..., width = 1) {
  count <- nrow(queries$points)
  check_size(
    length(queries$place) * as.double(width),
    "The result",
    "Predict fewer rows or values at a time."
  )
  request <- new_request(fit, statistic, ...)
  size <- min(
    chunk_sizes[["queries"]],
    ceiling(chunk_sizes[["neighbours"]] / max(request[["k"]], 1))
  )
  if (count <= size || !(has_future_plan() || shows_progress())) {
    result <- run_request(queries, request)
  } else {
    chunks <- lapply(chunk_ranges(count, size), take_rows, queries = queries)
    parts <- map_chunks(chunks, run_request, request)
    result <- lapply(c(value = 1, n_eff = 2, mass = 3), function(at) {
      do.call(rbind, lapply(parts, `[[`, at))
    })
  }
  dim(result$n_eff) <- NULL
  result$mass <- as.vector(result$mass)
  if (length(queries$place) > count) {
    result$value <- result$value[queries$place, , drop = FALSE]
    result$n_eff <- result$n_eff[queries$place]
    result$mass <- result$mass[queries$place]
  }
  result
}

# The share of a trend's variance that adds to the neighbours' own, as set by
# simulation. They correct part of its error, and a probability moves less with
# the level than a mean does.
trend_variance_shares <- c(level = 0.4, chance = 0.15)

# What a trend's uncertainty, and its distance beyond the data, add to each
# query's variance, in units of one row's. NULL if there is nothing to add.
added_variance <- function(fit, queries, kind = "level") {
  if (!fit$tuning$tuned || nrow(queries$x) == 0) {
    return(NULL)
  }
  added <- variance_beyond(fit, queries)
  if (any(fit$tuning$trend > 0)) {
    trend <- fit$space[["trend"]]
    leverage <- score_variances(trend, queries$x) %*% trend$information
    added <- added +
      trend_variance_shares[[kind]] * c(leverage) / ncol(trend$coefficients)
  }
  added
}

# The factor by which that raises the variance of `n_eff` neighbours.
variance_inflation <- function(fit, queries, n_eff, kind = "level") {
  added <- added_variance(fit, queries, kind)
  if (is.null(added)) 1 else 1 + n_eff * added[queries$place]
}

# Block `which` of `width` columns, named, or for no names a vector.
value_block <- function(value, which, names = NULL, order = seq_along(names)) {
  if (is.null(names)) {
    return(value[, which])
  }
  block <- value[, (which - 1) * max(order) + order, drop = FALSE]
  colnames(block) <- names
  block
}

# A result with errors. `n_eff` takes the shape of the estimates.
with_errors <- function(fit, se, n_eff) {
  se[is.na(se)] <- NA
  shaped <- fit
  shaped[] <- n_eff
  list(fit = fit, se.fit = se, n_eff = shaped)
}

# Gives a result, or each of its parts, the names of its rows.
named_rows <- function(result, names) {
  if (is.list(result)) {
    result <- lapply(result, named_rows, names)
    return(structure(result, class = c("knn_prediction", "list")))
  }
  if (is.matrix(result)) {
    `rownames<-`(result, names)
  } else {
    `names<-`(result, names)
  }
}

# The options that every predict method for rows takes.
read_options <- function(
  fit,
  se_fit,
  interval,
  level,
  intervals = "confidence"
) {
  interval <- check_choice(interval, "interval", c("none", intervals))
  level <- check_level(level)
  if (!check_flag(se_fit, "se.fit") && interval == "none") {
    return(list(errors = FALSE, interval = interval))
  }
  bias <- sum(fit$tuning$bias)
  list(
    errors = TRUE,
    interval = interval,
    level = level,
    bias = bias,
    critical = critical_value(level, bias)
  )
}

# An argument that only some types take must not be silently ignored.
check_unused <- function(type, ...) {
  if (!is.null(c(...))) {
    given <- names(Filter(Negate(is.null), list(...)))
    abort(
      "`", given[1], "` has no use with `type = \"", type, "\"`. Change `type`."
    )
  }
}

check_probs <- function(probs) {
  check_numbers(
    if (is.null(probs)) c(0.05, 0.25, 0.5, 0.75, 0.95) else probs,
    "probs",
    0,
    1
  )
}

percent_names <- function(probs) paste0(signif(100 * probs, 7), "%")

number_names <- function(values) as.character(signif(values, 7))
