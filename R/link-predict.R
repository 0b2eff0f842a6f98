#' Predict the outcomes of pairs of nodes
#'
#' `predict()` gives the expected outcome for all pairs of two tables of nodes,
#' or for listed pairs. By default it knows the nodes only by their covariates.
#' To find each node's best partners, [link_top()] needs far less memory.
#'
#' `link_variance()` splits the variance of those estimates as Okuno and Yano
#' do, which shows whether more nodes or more precise pairs would help. Its
#' `pair` is the variance from the pairs' own noise, which is all that a fixed
#' design has in their model. `node` is what comes from drawing the nodes, and
#' from any effects that nodes have of their own. Real networks have such
#' effects, so intervals use the `total` by default.
#'
#' Intervals keep to the range of the family, and a tuned fit's are widened to
#' allow for its bias. For 0/1 outcomes they are never narrower than Wilson's on
#' `n_eff` pairs. In a fit with no trend, the standard error is `NA` where a
#' window has fewer than three effective nodes or `lambda` carries most of the
#' weight, and a query with an empty window gets the overall mean (`NA` if
#' `lambda = 0`), with a warning.
#'
#' A level of a category that the fit has not seen gets the mean effect of the
#' known levels, with a warning, and a wider interval for not knowing its own.
#' In `same()` it agrees with itself alone.
#'
#' With `known = TRUE`, the prediction adds each training node's own effect and
#' latent factors, and in a directed network the residual of the mirror pair.
#' Use it to find missing links. These parts are fitted at the first such call.
#'
#' For a panel, `pairs` needs a further column of times, with the name that it
#' had in [dyads()]. Tables of nodes may have that column too. Without `pairs`,
#' the result is an array with a matrix for each time. Only the times that were
#' fitted can be predicted, and `known = TRUE` makes no use of mirror pairs.
#'
#' @param object,fit A fit from [link_smooth()].
#' @param newdata,to Tables of nodes for the two ends, by default the training
#'   nodes. For a bipartite fit, `to` defaults to the second kind of training
#'   node.
#' @param pairs A table with two columns that name a node of `newdata` and one
#'   of `to`: by id where those tables have ids, and otherwise by row number.
#'   They are the columns with the names that the ends had in [dyads()]. Failing
#'   that, they are `from` and `to`, or `source` and `target`, or else the first
#'   two besides a panel's time. Further columns supply `pair()` terms.
#' @param se.fit Return standard errors?
#' @param interval `"none"` or `"confidence"`.
#' @param level The confidence level.
#' @param variance Which variance the errors and intervals use.
#' @param loo Predict each pair of training nodes as if neither had been seen?
#' @param known Also use what the network has shown of each training node? A row
#'   of `newdata` or `to` is a training node if it has that node's id, and any
#'   other is treated as new.
#' @param type Only `"response"`: predictions are on the scale of the outcome.
#' @param ... Must be empty.
#' @return `predict()` returns a matrix, or with `pairs` a vector, that is `NA`
#'   where a covariate is. With errors or an interval it returns a list of such:
#'   `fit`, `se.fit`, `n_eff` (the effective number of pairs; the error also
#'   counts nodes, and can be far larger than this suggests), and `lwr` and
#'   `upr`. `link_variance()` returns a data frame with the columns `from`,
#'   `to`, `fit`, `pair`, `node` and `total`.
#' @examples
#' net <- simulate_links(300)
#' fit <- link_smooth(net$y ~ x, net$nodes, bandwidth = bw_schedule(3))
#' at <- data.frame(x = c(0.25, 0.5))
#' predict(fit, at, interval = "confidence")
#' link_variance(fit, at)
#' @export
predict.link_smooth <- function(
  object,
  newdata = NULL,
  to = newdata,
  pairs = NULL,
  se.fit = FALSE,
  interval = c("none", "confidence"),
  level = 0.95,
  variance = c("total", "pair"),
  loo = FALSE,
  ...,
  known = FALSE,
  type = "response"
) {
  check_dots(...)
  check_choice(type, "type", "response")
  interval <- check_choice(interval, "interval", c("none", "confidence"))
  chosen <- !missing(variance)
  variance <- check_choice(variance, "variance", c("total", "pair"))
  level <- check_level(level)
  errors <- check_flag(se.fit, "se.fit") || interval != "none"
  if (chosen && !errors) {
    abort("`variance` has no use without `se.fit` or `interval`.")
  }
  fit <- check_fit(object, "link_smooth", "link_smooth()")
  ends <- link_ends(fit, newdata, if (!missing(to)) list(to), loo)
  if (check_flag(known, "known")) {
    if (loo) {
      abort("`loo = TRUE` treats the nodes as new, so leave out `known`.")
    }
    ends <- with_known_nodes(fit, ends)
  }
  raw <- predict_links(fit, ends, read_pairs(fit, pairs, ends), errors)
  if (!errors) {
    return(raw$fit)
  }
  result <- list(
    fit = raw$fit,
    se.fit = sqrt(raw[[variance]]),
    n_eff = raw$n_eff
  )
  if (interval == "none") result else link_interval(fit, result, level)
}

#' @rdname predict.link_smooth
#' @export
link_variance <- function(fit, newdata = NULL, to = newdata, pairs = NULL) {
  fit <- check_fit(fit, "link_smooth", "link_smooth()")
  ends <- link_ends(fit, newdata, if (!missing(to)) list(to), FALSE)
  pairs <- read_pairs(fit, pairs, ends)
  raw <- predict_links(fit, ends, pairs, TRUE)
  time <- fit$network[["panel"]]$name
  if (is.null(pairs)) {
    cells <- Map(
      function(end, n) if (is.null(end$labels)) seq_len(n) else end$labels,
      stats::setNames(ends, c("from", "to")),
      dim(raw$fit)[1:2]
    )
    cells[time] <- dimnames(raw$fit)[3]
    table <- expand.grid(cells, stringsAsFactors = FALSE)
  } else {
    table <- cbind(
      stats::setNames(pairs$ids, c("from", "to")),
      pairs$columns[intersect(time, names(pairs$columns))]
    )
  }
  data.frame(
    owned(table),
    fit = c(raw$fit),
    pair = c(raw$pair),
    node = c(raw$total - raw$pair),
    total = c(raw$total),
    row.names = NULL,
    check.names = FALSE
  )
}

link_interval <- function(fit, result, level) {
  family <- with_functions(fit$family)
  critical <- critical_value(level, constants$bias * fit$tuning$tuned)
  if (family$name != "binomial") {
    return(family$interval(result, critical))
  }
  standard <- result
  standard$fit <- standardise(result$fit, family)
  standard$se.fit <- result$se.fit / family$scale
  limits <- family$interval(standard, critical)[c("lwr", "upr")]
  c(result, lapply(limits, unstandardise, family))
}

# The estimates, and for `errors` their variances, in the shape asked for.
predict_links <- function(fit, ends, pairs, errors) {
  if (is_panel(fit$network)) {
    return(predict_panel(fit, ends, pairs, errors))
  }
  size <- c(nrow(ends[[1]]$x), nrow(ends[[2]]$x))
  if (is.null(pairs)) {
    check_size(
      prod(size) * (1 + 3 * errors),
      "The result for all these pairs",
      "List the ones you need in `pairs`."
    )
  }
  if (is_exact(fit) && is.null(ends[[1]][["known"]])) {
    result <- smooth_plain(fit, ends, pairs$rows, errors)
    gets_mean <- sum(fit$tuning$lambda, fit$tuning$pseudo_count) > 0
    warn_empty(result$empty, length(result$fit), gets_mean)
  } else {
    result <- predict_parts(fit, ends, pairs, errors)
  }
  if (is.null(pairs) && !is.null(c(ends[[1]]$labels, ends[[2]]$labels))) {
    labels <- lapply(ends, function(end) {
      if (!is.null(end$labels)) id_text(end$labels)
    })
    for (name in link_outputs[seq_len(1 + 3 * errors)]) {
      dimnames(result[[name]]) <- labels
    }
  }
  result
}

# Is a fit the smoother alone, on the network itself?
is_exact <- function(fit) is.null(fit$trend) && is.null(fit$bins)

# The pairs that are estimated at a time, which bounds the memory in use.
pairs_at_a_time <- 2^21

# The same for any other fit, which takes its pairs as a list.
predict_parts <- function(fit, ends, pairs, errors) {
  size <- c(nrow(ends[[1]]$x), nrow(ends[[2]]$x))
  complete <- Map(complete_nodes, list(fit), ends, 1:2)
  loo <- !is.null(ends[[1]]$self)
  estimator <- if (is.null(ends[[1]][["known"]])) {
    estimate_pairs
  } else {
    estimate_known
  }
  ends <- lapply(ends, function(end) end[!names(end) %in% c("self", "find")])
  count <- if (is.null(pairs)) prod(size) else length(pairs$rows[[1]])
  chunks <- chunk_ranges(count, if (loo) max(count, 1) else pairs_at_a_time)
  parts <- map_chunks(chunks, function(at) {
    rows <- if (is.null(pairs)) {
      grid_rows(at, size)
    } else {
      take_links(pairs$rows, at)
    }
    known <- complete[[1]][rows[[1]]] & complete[[2]][rows[[2]]]
    known <- known & !is.na(known)
    rows <- take_links(rows, known)
    columns <- if (!is.null(pairs$columns)) {
      lapply(pairs$columns, take_cells, at[known])
    }
    estimate <- function(fit, at = TRUE) {
      further <- if (!is.null(columns)) list2DF(lapply(columns, take_cells, at))
      estimator(fit, ends, take_links(rows, at), further, errors)
    }
    result <- if (!any(known)) {
      sapply(
        link_outputs[seq_len(1 + 3 * errors)],
        function(name) double(),
        simplify = FALSE
      )
    } else if (loo) {
      predict_held_out(
        fit,
        Map(function(end, rows) end$node[rows], ends, rows),
        estimate
      )
    } else {
      estimate(fit)
    }
    result$empty <- 0
    if (anyNA(result$fit)) {
      warn_unknown_pairs(fit, ends, rows, is.na(result$fit))
    }
    map_outputs(result, function(x) {
      replace(x, is.na(x), NA)[places_among(known)]
    })
  })
  result <- join_outputs(parts, c)
  if (is.null(pairs)) map_outputs(result, `dim<-`, size) else result
}

# A pair that is not listed has no value for pair(). Nor has a node with itself,
# which is no pair.
warn_unknown_pairs <- function(fit, ends, rows, unknown) {
  terms <- Filter(function(term) term$type == "pair", fit$terms)
  nodes <- Map(function(end, rows) end$node[rows[unknown]], ends, rows)
  loops <- if (!fit$network$bipartite) sum(nodes[[1]] == nodes[[2]]) else 0
  if (length(terms) > 0 && sum(unknown) > loops) {
    columns <- unique(unlist(lapply(terms, function(term) term$recipe$columns)))
    warning(warningCondition(
      paste0(
        count_of(sum(unknown) - loops, "pair"),
        " had no value for ",
        backtick(names(terms)),
        ", and got NA. List them in `pairs`, with the ",
        "further column ",
        backtick(columns),
        "."
      ),
      class = c("linksmooth_unknown_pair", "linksmooth_warning")
    ))
  }
}

take_cells <- function(x, at) {
  if (is.null(dim(x))) x[at] else x[at, , drop = FALSE]
}

# The rows and columns of some cells of a matrix.
grid_rows <- function(at, size) {
  at <- as.integer(at) - 1L
  list(at %% size[1] + 1L, at %/% size[1] + 1L)
}

# Above this share of distinct nodes, spreading the results back over the nodes
# costs more than asking for each once saves.
most_distinct <- 0.6

# An end's complete nodes as queries, and the `place` of each node among them.
# Where many nodes are alike, each distinct one is asked for once.
end_queries <- function(end, space) {
  nodes <- if (all(end$complete)) end else take_queries(end, end$complete)
  x <- place_in(space, nodes$x)
  queries <- if (is.null(nodes$self)) distinct_queries(x)
  if (is.null(queries) || nrow(queries$x) > most_distinct * nrow(x)) {
    queries <- list(x = x, self = nodes$self, place = seq_len(nrow(x)))
  }
  queries$place <- queries$place[places_among(end$complete)]
  queries
}
