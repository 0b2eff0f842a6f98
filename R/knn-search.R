#' Exact nearest neighbours
#'
#' Finds each query's `k` nearest rows of `x` by Euclidean distance, without
#' scaling. Squared distances within a relative 1.5e-8 are tied, and tied rows
#' come in their own order.
#'
#' @param x A numeric matrix, data frame or vector, with a row for each point.
#' @param query The points to search for. Columns are matched by name if both
#'   have names, and converted to the units of `x`. Without it, each row's
#'   neighbours are found among the others.
#' @param k The number of neighbours.
#' @return A list of two matrices with a row for each query, nearest first:
#'   `index` and `distance`. A query with an `NA` gets a row of `NA`.
#' @examples
#' knn_search(quakes[c("lat", "long")], data.frame(lat = -20, long = 182), 3)
#' @export
knn_search <- function(x, query = NULL, k) {
  kinds <- point_kinds(x, "x")
  x <- point_matrix(x, kinds, "x")
  if (anyNA(x) || nrow(x) == 0) {
    abort(
      "`x` must have rows, and no missing values",
      if (anyNA(x)) paste(", but row", which(is.na(rowSums(x)))[1], "has one"),
      "."
    )
  }
  if (missing(k)) {
    abort("`k` is missing. Say how many neighbours to find.")
  }
  k <- as.integer(check_count(k, "k", 1, nrow(x) - is.null(query)))
  points <- if (is.null(query)) x else match_columns(query, x, kinds)
  check_size(2 * nrow(points) * k, "The result", "Search in batches.")
  space <- list(d = ncol(x), penalty = numeric())
  if (is.null(query) || !anyNA(points)) {
    return(nearest_rows(x, if (!is.null(query)) points, k, space))
  }
  complete <- !is.na(rowSums(points))
  found <- nearest_rows(x, points[complete, , drop = FALSE], k, space)
  lapply(found, function(x) x[places_among(complete), , drop = FALSE])
}

# Returns list(index, distance) for complete `points`, or if there are none for
# each row of `x` among the others. `space` has the metric's `d` and `penalty`.
nearest_rows <- function(x, points, k, space) {
  fit <- list(
    index = build_index(space, x, matrix(0, nrow(x))),
    space = list(plane = integer(), carried = 0),
    ties = "first",
    tuning = list(k = as.integer(k), degree = 0, ridge = 0)
  )
  queries <- list(points = points)
  if (is.null(points)) {
    queries <- list(points = x, omitted = row_places(fit$index))
  }
  found <- run_request(queries, new_request(fit, "neighbours"))
  list(index = found$row, distance = found$value)
}

# The kind of each column of some points.
point_kinds <- function(x, name) {
  if (
    !(is.data.frame(x) || column_type(x) %in% c("number", "difftime")) ||
      length(dim(x)) > 2 ||
      !NCOL(x) %in% seq_len(most_covariates)
  ) {
    abort(
      "`", name, "` must be numbers in 1 to ", most_covariates,
      " columns, not ", describe(x), "."
    )
  }
  if (is.data.frame(x)) {
    return(Map(number_kind, x, paste0(name, "$", names(x))))
  }
  rep(
    list(list(type = column_type(x), width = 1, units = column_units(x))),
    NCOL(x)
  )
}

point_matrix <- function(x, kinds, name) {
  plain <- !is.object(x) && !any(lengths(lapply(kinds, `[[`, "units")))
  if (plain && is.matrix(x) && is.double(x)) {
    check_finite(x, name)
    return(x)
  }
  columns <- lapply(seq_along(kinds), function(k) {
    column <- if (is.data.frame(x)) {
      x[[k]]
    } else if (is.matrix(x)) {
      x[, k]
    } else {
      x
    }
    column_values(
      column,
      kinds[[k]],
      paste(c(name, colnames(x)[k]), collapse = "$")
    )
  })
  structure(do.call(cbind, columns), dimnames = list(NULL, colnames(x)))
}

match_columns <- function(query, x, kinds) {
  names <- colnames(x)
  if (is.numeric(query) && is.null(dim(query)) && ncol(x) > 1) {
    query <- t(query)
  }
  if (
    !is.null(names) &&
      !is.null(colnames(query)) &&
      !identical(names, colnames(query))
  ) {
    if (!all(names %in% colnames(query)) || anyDuplicated(names)) {
      abort("`query` must have the columns of `x`: ", backtick(names), ".")
    }
    query <- (if (is.data.frame(query)) as.data.frame(query) else query)[,
      names,
      drop = FALSE
    ]
  }
  if (length(point_kinds(query, "query")) != ncol(x)) {
    abort(
      "`query` has ", count_of(NCOL(query), "column"), " and `x` has ", ncol(x),
      "."
    )
  }
  point_matrix(query, kinds, "query")
}
