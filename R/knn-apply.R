#' @rdname knn_weights
#' @export
knn_apply <- function(fit, newdata = NULL, FUN, replicates = 0) {
  fit <- check_row_fit(fit)
  statistic <- check_function(if (!missing(FUN)) FUN, "FUN")
  replicates <- check_count(replicates, "replicates", 0, 1e6)
  queries <- read_queries(fit, newdata)
  each <- if (is.null(fit$bandwidth)) fit$k else nrow(fit$y)
  size <- max(1, min(2^20 %/% each, 2^14 %/% (replicates + 1)))
  chunks <- lapply(
    chunk_ranges(nrow(queries$points), size),
    take_rows,
    queries = queries
  )
  rows <- unlist(
    map_chunks(
      chunks,
      apply_chunk,
      fit,
      statistic,
      replicates,
      random = replicates > 0
    ),
    recursive = FALSE
  )
  width <- unique(lengths(lapply(rows, `[[`, "fit")))
  width <- if (any(width > 0)) width[width > 0] else 1
  if (length(width) > 1) {
    abort(
      "`FUN` must return the same number of values each time, not ",
      describe(width), "."
    )
  }
  collect <- function(name) {
    values <- lapply(rows, function(row) {
      if (is.null(row$fit)) rep(NA_real_, width) else row[[name]]
    })
    values <- rbind(matrix(0, 0, width), do.call(rbind, values))[
      queries$place,
      ,
      drop = FALSE
    ]
    if (width == 1) unname(values[, 1]) else values
  }
  if (replicates == 0) {
    return(collect("fit"))
  }
  with_errors(
    collect("fit"),
    collect("se"),
    vapply(rows, `[[`, 0, "n_eff")[queries$place]
  )
}

apply_chunk <- function(queries, fit, statistic, replicates) {
  entries <- neighbour_entries(fit, queries)
  response <- whole_response(fit)
  call_on <- function(rows, weight) {
    value <- statistic(
      if (is.matrix(response)) {
        response[rows, , drop = FALSE]
      } else {
        response[rows]
      },
      weight
    )
    if (!(is.numeric(value) || is.logical(value)) || length(value) == 0) {
      abort("`FUN` must return numbers, not ", describe(value), ".")
    }
    c(value) + 0
  }
  evaluating(
    "`FUN`",
    lapply(seq_along(entries$n_eff), function(i) {
      at <- entries$offset[i] +
        seq_len(entries$offset[i + 1] - entries$offset[i])
      rows <- entries$row[at]
      weight <- entries$weight[at]
      result <- list(n_eff = entries$n_eff[i])
      result$fit <- if (length(at) > 0) call_on(rows, weight)
      if (replicates > 0 && length(at) > 0) {
        drawn <- vapply(
          seq_len(replicates),
          function(replicate) {
            again <- sample.int(length(rows), replace = TRUE)
            call_on(rows[again], weight[again] / sum(weight[again]))
          },
          result$fit
        )
        result$se <- apply(rbind(drawn), 1, stats::sd)
      }
      result
    })
  )
}
