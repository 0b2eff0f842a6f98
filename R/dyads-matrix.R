# Networks given as dense matrices.

survey_matrix <- function(y, bipartite) {
  survey <- .Call(
    C_link_survey,
    list(threads = wanted_threads(), y = y, bipartite = bipartite)
  )
  list(
    observed = survey[1:2],
    nonzero = survey[3:4],
    mutual = survey[5],
    differing = survey[6],
    nonbinary = survey[7],
    sum = survey[8],
    low = survey[9],
    high = survey[10]
  )
}

# Puts the columns in the order of the rows, and finds the nodes' names.
align_matrix <- function(x, bipartite) {
  ids <- lapply(list(rownames(x), colnames(x)), function(names) {
    if (!is.null(names)) trim_text(names)
  })
  # read.csv() makes up a header for a file that has none.
  made_up <- identical(ids[[2]], sprintf("V%d", seq_len(ncol(x))))
  if (made_up && !bipartite && !all(ids[[2]] %in% ids[[1]])) {
    ids[2] <- list(NULL)
  }
  if (!bipartite) {
    if (nrow(x) != ncol(x)) {
      abort(
        "The network is a ", nrow(x), " by ", ncol(x), " matrix. Call ",
        "dyads(x, bipartite = TRUE) if its rows and columns are different ",
        "kinds of node, or dyads(as.data.frame(x)) if it lists pairs."
      )
    }
    if (is.null(ids[[1]])) {
      ids[1] <- ids[2]
    } else if (!is.null(ids[[2]]) && !identical(ids[[1]], ids[[2]])) {
      x <- x[, column_order(ids[[1]], ids[[2]]), drop = FALSE]
    }
    ids[2] <- ids[1]
  }
  diagonal <- if (isS4(x)) Matrix::diag else diag
  list(
    x = x,
    network = list(
      size = dim(x),
      ids = ids,
      closed = TRUE,
      bipartite = bipartite,
      dropped = c(loop = if (!bipartite) sum(diagonal(x) != 0, na.rm = TRUE))
    )
  )
}

column_order <- function(rows, columns) {
  check_unique_ids(rows, "the network's row names")
  order <- match(seq_along(rows), match_ids(columns, rows, header = TRUE))
  if (anyNA(order)) {
    abort(
      "The network has a row named ", describe(rows[is.na(order)][1]),
      " and no such column. Give its rows and columns the same names, or call ",
      "dyads(x, bipartite = TRUE) if they are different kinds of node."
    )
  }
  order
}

read_matrix <- function(x, rules) {
  if (!is.null(rules$absent)) {
    abort(
      "A dense matrix lists every pair, so leave out `absent`. NA is ",
      "unobserved: to make it 0, use `x[is.na(x)] <- 0`, and to make 0 ",
      "unobserved, `x[x == 0] <- NA`."
    )
  }
  aligned <- align_matrix(x, rules$bipartite)
  y <- aligned$x
  survey <- survey_matrix(y, rules$bipartite)
  if (max(survey$high, -survey$low) > largest_value) {
    at <- which(abs(y) > largest_value, arr.ind = TRUE)
    at <- at[rules$bipartite | at[, 1] != at[, 2], , drop = FALSE][1, ]
    abort(
      "The network is ", y[at[1], at[2]], " in row ", at[1], ", column ", at[2],
      ". Use NA for an unobserved pair."
    )
  }
  symmetric <- survey$differing == 0 && all(survey$observed == survey$mutual)
  directed <- rules$bipartite ||
    matrix_direction(rules$directed, symmetric, survey$observed, survey$nonzero)
  if (!directed && (!symmetric || rules$duplicates == "sum")) {
    y <- join_triangles(y, survey, rules, aligned$network)
    survey <- survey_matrix(y, FALSE)
  }
  c(aligned$network, list(directed = directed, y = y, survey = survey))
}

matrix_direction <- function(given, symmetric, observed, nonzero) {
  if (!is.null(given)) {
    return(given)
  }
  if (symmetric || any(observed == 0)) {
    return(FALSE)
  }
  if (sum(nonzero == 0) == 1) {
    ask_direction("One triangle of the matrix is all zeros")
  }
  TRUE
}

join_triangles <- function(y, survey, rules, network) {
  if (sum(survey$nonzero == 0) == 1 && all(survey$observed > 0)) {
    y[if (survey$nonzero[1] == 0) upper.tri(y) else lower.tri(y)] <- NA
  }
  diag(y) <- NA
  mirror <- t(y)
  if (rules$duplicates == "error") {
    at <- which(!nearly_equal(y, mirror), arr.ind = TRUE)
    if (nrow(at) > 0) {
      abort_repeat(network, at[1, 2], at[1, 1], c(mirror[at][1], y[at][1]))
    }
  }
  both <- switch(
    rules$duplicates,
    sum = as.double(y) + mirror,
    mean = y / 2 + mirror / 2,
    pmax(y, mirror)
  )
  ifelse(is.na(both), pmax(y, mirror, na.rm = TRUE), both)
}
