#' Add a fit's predictions to a table
#'
#' `augment()` returns a table with the predictions beside the covariates or
#' pairs that they belong to, ready to be plotted or joined. It is a method for
#' the generic that the packages generics and broom export. For a bare vector or
#' matrix, `predict()` is quicker.
#'
#' With no table, a fit on rows returns its response and covariates as the
#' formula evaluated them. A fit stores every number as a double, so pass `data`
#' to get your own columns back exactly, with those that the formula left out.
#'
#' With no table of pairs, a link fit returns all pairs of different nodes, and
#' an undirected pair only once. A panel has them at each time. It refuses to go
#' through more than 25 million pairs, as 5,000 nodes have in the two
#' directions. List the `pairs` that you need, or use [link_top()].
#'
#' @param x A fit.
#' @param newdata New rows to predict. For a link fit, a table of new nodes.
#' @param pairs The pairs to predict, as in [predict.link_smooth()].
#' @param ... Passed to `predict()`, such as `type`, `interval` or `loo`.
#' @param data The table that the fit was made from, in the same order, less
#'   any rows that `subset` or a zero weight left out. For a link fit it is a
#'   table of pairs of the training nodes, laid out as `pairs` is.
#' @param se_fit Add standard errors?
#' @param conf.level The level of the interval, by default 0.95. Giving it asks
#'   for a confidence interval, unless `interval` names another kind.
#' @return The table, with its class and columns unchanged, and the further
#'   column `.fitted`. Errors add `.se.fit`, and an interval `.lower` and
#'   `.upper`. Where the prediction is a matrix, each of its columns gives a
#'   suffix, as in `.fitted_50%`. A mean also has `.resid`, on the training data
#'   or on new rows that hold the response, and a training pair has its outcome
#'   in `.observed`. Row names other than 1, 2, 3, ... are kept in `.rownames`.
#' @seealso [tidy()][tidiers] and [glance()][tidiers] describe the fit itself.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- knn_cdf(mpg ~ wt, mtcars)
#' head(generics::augment(fit, data = mtcars, conf.level = 0.9))
#' generics::augment(fit, data.frame(wt = 2:4), type = "quantile", probs = 0.9)
#' @name augment.knn_fit
NULL

# nolint start: object_name_linter.

#' @rdname augment.knn_fit
#' @exportS3Method generics::augment
augment.knn_fit <- function(
  x,
  newdata = NULL,
  ...,
  data = NULL,
  se_fit = FALSE,
  conf.level = NULL
) {
  fit <- check_fit(x)
  options <- prediction_options(list(...), se_fit, conf.level)
  shown <- stats::naresid(fit$na.action, seq_len(nrow(fit$x)))
  table <- if (!is.null(newdata)) {
    newdata
  } else if (!is.null(data)) {
    training_rows(fit, data)
  } else {
    rows <- training_table(fit)[shown, , drop = FALSE]
    structure(rows, row.names = shown_row_names(fit))
  }
  result <- do.call(predict, c(list(x, newdata), options))
  table <- add_predictions(table, result)
  means <- if (is.list(result)) result$fit else result
  if (ncol(fit$y) == 1 && is.null(fit$response$levels) && !is.matrix(means)) {
    y <- if (is.null(newdata)) fit$y[shown, 1] else new_response(fit, table)
    if (!is.null(y)) table$.resid <- y - table$.fitted
  }
  table
}

#' @rdname augment.knn_fit
#' @exportS3Method generics::augment
augment.link_smooth <- function(
  x,
  newdata = NULL,
  pairs = NULL,
  ...,
  data = NULL,
  se_fit = FALSE,
  conf.level = NULL
) {
  fit <- check_fit(x)
  options <- prediction_options(list(...), se_fit, conf.level)
  to <- if ("to" %in% names(options)) options["to"]
  training <- is.null(newdata) && is.null(to)
  if (training && is.null(pairs)) {
    pairs <- data
  }
  # predict() reads the same tables, and gives any warning about them.
  ends <- suppressWarnings(
    link_ends(fit, newdata, to, FALSE),
    "linksmooth_warning"
  )
  if (is.null(pairs)) {
    check_pair_count(ends, fit$network)
  }
  result <- do.call(predict, c(list(x, newdata, pairs = pairs), options))
  if (is.null(pairs)) {
    kind <- if (is.null(to)) network_kind(fit$network) else "bipartite"
    observed <- if (training) shown_outcomes(fit)
    return(grid_table(result, ends, kind, fit$network[["panel"]], observed))
  }
  table <- add_predictions(pairs, result)
  if (training) {
    add_outcomes(table, listed_outcomes(fit, ends, pairs))
  } else {
    table
  }
}

# nolint end

# predict()'s arguments, with those that broom spells differently.
prediction_options <- function(options, se_fit, level) {
  if (check_flag(se_fit, "se_fit")) {
    options$se.fit <- TRUE
  }
  if (!is.null(level)) {
    if ("level" %in% names(options)) {
      abort("Give `conf.level` or `level`, not both.")
    }
    options$level <- check_number(level, "conf.level", 0, 1, open = TRUE)
    options$interval <- c(options[["interval"]], "confidence")[1]
  }
  options
}

add_predictions <- function(table, result) {
  result <- if (is.list(result)) result else list(fit = result)
  names <- c(
    fit = ".fitted",
    se.fit = ".se.fit",
    lwr = ".lower",
    upr = ".upper"
  )
  table <- owned(if (is.data.frame(table)) table else as.data.frame(table))
  if (any(attr(table, "row.names") != seq_len(nrow(table)))) {
    table$.rownames <- rownames(table)
  }
  for (part in intersect(names(names), names(result))) {
    values <- result[[part]]
    if (!is.matrix(values)) {
      table[[names[[part]]]] <- unname(values)
      next
    }
    columns <- paste0(names[[part]], "_", colnames(values))
    for (k in seq_len(ncol(values))) {
      table[[columns[k]]] <- unname(values[, k])
    }
  }
  table
}

# The numeric response in a new `table`, or NULL if that lacks its columns.
new_response <- function(fit, table) {
  response <- fit$response
  if (length(response$columns) > 0 && all(response$columns %in% names(table))) {
    columns <- settle_columns(as.list(table), response$code)
    y <- evaluating(
      "the response in `newdata`",
      eval(response$code, columns, environment(fit$formula))
    )
    units <- column_units(fit$prototypes[[response$name]])
    read_numbers(in_units(y, units, response$name), response$name)
  }
}

# The rows of `data` that the fit's own predictions stand for. Its covariates
# are compared, since a table in another order would get the wrong ones.
training_rows <- function(fit, data) {
  table <- check_table(data, "data")
  data <- if (is.data.frame(data)) data else table
  used <- seq_len(nrow(table))
  if (nrow(table) > nrow(fit$x)) {
    used <- setdiff(used, fit$na.action)
  }
  variables <- new_variables(fit$recipe, table[used, , drop = FALSE], "data")
  same <- length(used) == nrow(fit$x) &&
    isTRUE(all.equal(
      c(encode_new(fit$coding, variables, length(used))$x),
      c(fit$x)
    ))
  if (!same) {
    abort(
      "`data` must hold the rows that the fit was made from, in the same ",
      "order, less any that `subset` or a zero weight left out. Give any ",
      "other table as `newdata`."
    )
  }
  if (inherits(fit$na.action, "exclude") && nrow(table) > length(used)) {
    return(data)
  }
  data[used[stats::naresid(fit$na.action, seq_along(used))], , drop = FALSE]
}
