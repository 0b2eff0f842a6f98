# Running a statistic of the C code on the neighbourhoods of some queries.

# The queries for `newdata`, as list(points, omitted, place). `place` gives each
# row of the result its query, or NA.
read_queries <- function(fit, newdata, loo = FALSE) {
  if (check_flag(loo, "loo") && !is.null(newdata)) {
    abort("`loo = TRUE` is for the training rows. Leave out `newdata`.")
  }
  if (is.null(newdata)) {
    n <- nrow(fit$x)
    if (loo && max(fit[["k"]], 1) >= n) {
      abort(
        "`loo = TRUE` leaves ", n - 1, " rows, which is fewer than k = ",
        max(fit[["k"]], 1), ". Use a smaller `k`."
      )
    }
    return(list(
      points = place_rows(fit$space, fit$x),
      omitted = if (loo) row_places(fit$index),
      place = unname(stats::naresid(fit$na.action, seq_len(n)))
    ))
  }
  newdata <- check_table(newdata, "newdata")
  variables <- new_variables(fit$recipe, newdata)
  new <- encode_new(fit$coding, variables, nrow(newdata))
  x <- if (all(new$complete)) new$x else new$x[new$complete, , drop = FALSE]
  list(points = place_rows(fit$space, x), place = places_among(new$complete))
}

take_rows <- function(queries, rows) {
  queries$points <- queries$points[rows, , drop = FALSE]
  queries$omitted <- queries$omitted[rows]
  queries$place <- seq_along(rows)
  queries$at <- if (!is.null(queries$at)) queries$at[rows, , drop = FALSE]
  queries
}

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
    columns = fit$space$columns,
    carried = isTRUE(fit$space$carried),
    ridge = tuning$ridge,
    taper = sum(tuning$taper),
    own_ridge = 6 * tuning$ridge,
    errors = FALSE,
    at = double(),
    at_by_query = FALSE,
    critical = 0
  )
}

run_request <- function(queries, request) {
  own <- list(queries = queries$points, omitted = queries$omitted)
  if (!is.null(queries$at)) {
    own[c("at", "at_by_query")] <- list(as.double(t(queries$at)), TRUE)
  }
  .Call(C_knn_measure, c(own, request))
}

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
  size <- 2^17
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
  bias <- row_bias(fit)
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
