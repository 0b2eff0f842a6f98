# A chunk lists at most this many neighbours, and calls `FUN` at most this many
# times. Each chunk has its own seed, so a change here changes the bootstrap.
apply_chunk_limits <- c(neighbours = 2^20, calls = 2^14)

#' @rdname knn_weights
#' @export
knn_apply <- function(fit, newdata = NULL, FUN, replicates = 0) {
  fit <- check_row_fit(fit)
  statistic <- check_function(if (!missing(FUN)) FUN, "FUN")
  replicates <- check_count(replicates, "replicates", 0, 1e6)
  queries <- read_queries(fit, newdata)
  each <- if (is.null(fit$bandwidth)) fit$k else nrow(fit$y)
  size <- max(1, min(apply_chunk_limits %/% c(each, replicates + 1)))
  chunks <- lapply(
    chunk_ranges(nrow(queries$points), size),
    take_rows,
    queries = queries
  )
  parts <- map_chunks(
    chunks,
    apply_chunk,
    fit,
    statistic,
    replicates,
    random = replicates > 0
  )
  collect <- function(name) {
    as_rows(do.call(c, lapply(parts, `[[`, name)), queries$place)
  }
  if (replicates == 0) {
    return(collect("fit"))
  }
  n_eff <- unlist(lapply(parts, `[[`, "n_eff"))
  with_errors(collect("fit"), collect("se"), n_eff[queries$place])
}

# Values of one length, or NULL, as the rows `place` of a matrix or vector.
as_rows <- function(values, place) {
  given <- lengths(values) > 0
  width <- unique(lengths(values)[given])
  if (length(width) > 1) {
    abort(
      "`FUN` must return the same number of values each time, not ",
      describe(width), "."
    )
  }
  rows <- matrix(as.double(unlist(values)), ncol = max(width, 1), byrow = TRUE)
  rows <- rows[places_among(given)[place], , drop = FALSE]
  if (ncol(rows) == 1) {
    rows[, 1]
  } else {
    `colnames<-`(rows, Find(length, lapply(values, names)))
  }
}

# The statistic of each query, and its bootstrap errors; NULL with no rows.
apply_chunk <- function(queries, fit, statistic, replicates) {
  entries <- neighbour_entries(fit, queries)
  response <- whole_response(fit)
  by_rows <- is.matrix(response)
  call_on <- function(rows, weight) {
    y <- if (by_rows) response[rows, , drop = FALSE] else response[rows]
    value <- statistic(y, weight)
    if (!(is.numeric(value) || is.logical(value)) || length(value) == 0) {
      abort("`FUN` must return numbers, not ", describe(value), ".")
    }
    c(value) + 0
  }
  fits <- errors <- vector("list", length(entries$n_eff))
  offset <- entries$offset
  evaluating("`FUN`", {
    for (i in which(offset[-1] > offset[-length(offset)])) {
      at <- (offset[i] + 1):offset[i + 1]
      rows <- entries$row[at]
      weight <- entries$weight[at]
      fits[[i]] <- call_on(rows, weight)
      if (replicates > 0) {
        errors[[i]] <- bootstrap(call_on, rows, weight, replicates, fits[[i]])
      }
    }
  })
  list(fit = fits, se = errors, n_eff = entries$n_eff)
}

bootstrap <- function(call_on, rows, weight, replicates, estimate) {
  draw <- function(replicate) {
    again <- sample.int(length(rows), replace = TRUE)
    call_on(rows[again], weight[again] / sum(weight[again]))
  }
  apply(rbind(vapply(seq_len(replicates), draw, estimate)), 1, stats::sd)
}
