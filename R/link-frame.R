#' The data and terms of a link fit
#'
#' `model.frame()` lays out what a link fit was fitted to, with a row for each
#' observed pair. Use it to check how the nodes were matched to the pairs, or to
#' give the same data to another model. `formula()` and `terms()` return the
#' fit's formula.
#'
#' A link fit is tuned by its held-out loss, and has no single likelihood or
#' design matrix. So `logLik()`, `AIC()`, `deviance()`, `df.residual()` and
#' `model.matrix()` are errors. Compare fits with [link_cv()] instead.
#'
#' @param formula,x,object A fit from [link_smooth()], or a fit on rows.
#' @param ... Must be empty.
#' @return `model.frame()` returns a data frame. Its first column is the
#'   `outcome`. Each covariate follows at both ends, as `from(x)` and `to(x)`,
#'   and then each term of the pair. Dates and ordered factors are numbers
#'   there. The last columns are the ids `(from)` and `(to)`, and any
#'   `(weights)`, which `weights()` returns alone. An undirected pair has one
#'   row.
#'
#'   For a fit on rows, the frame and the weights are as for [lm()], less any
#'   rows of weight 0.
#' @examples
#' net <- simulate_links(20)
#' fit <- link_smooth(net$y ~ x + gap(x), net$nodes)
#' head(model.frame(fit))
#' labels(terms(fit))
#' @importFrom stats model.frame terms weights
#' @export
model.frame.link_smooth <- function(formula, ...) {
  check_dots(...)
  fit <- check_fit(formula)
  network <- fit$network
  width <- 2 * (length(covariate_kinds(fit$sides)) + length(fit$terms) + 2)
  check_size(network$outcome$pairs * width, "The frame", "Fit fewer nodes.")
  links <- observed_links(network)
  rows <- Map(visit_number, links[c("from", "to")], links["time"], network$size)
  variables <- trend_variables(fit, observed_ends(fit), rows)
  rows$size <- network$size * max(length(network[["panel"]]$times), 1L)
  ids <- Map(
    `[`,
    lapply(training_ends(fit), end_labels),
    links[c("from", "to")]
  )
  columns <- c(
    list(outcome = links$value),
    do.call(c, lapply(variables, variable_columns, c(rows, apart = TRUE))),
    list(`(from)` = ids[[1]], `(to)` = ids[[2]], `(weights)` = links$weight)
  )
  structure(
    list2DF(Filter(length, columns)),
    terms = terms.link_smooth(formula)
  )
}

# Every observed pair, with its `time`, `value` and any `weight`.
observed_links <- function(network) {
  layers <- if (is_panel(network)) {
    panel_layers(network)
  } else {
    list(c(network, list(time = 1L, nodes = lapply(network$size, seq_len))))
  }
  links <- lapply(layers, function(layer) {
    links <- every_pair(layer)
    list(
      from = layer$nodes[[1]][links$from],
      to = layer$nodes[[2]][links$to],
      time = rep(layer$time, length(links$from)),
      value = link_values(links),
      weight = links[["weight"]]
    )
  })
  links <- do.call(Map, c(list(c), links))
  take_links(links, order(links$time, links$from, links$to))
}

# A variable's values at some `rows` of pairs, as named columns.
variable_columns <- function(variable, rows) {
  if (variable$source == "node") {
    columns <- Map(`[`, variable$values[variable$ends], rows[variable$ends])
    names(columns) <- if (length(columns) == 2) {
      vapply(1:2, end_label, "", variable = variable)
    } else {
      variable$label
    }
  } else {
    columns <- stats::setNames(
      list(pair_values(variable, rows)),
      variable$label
    )
  }
  levels <- variable$levels
  lapply(columns, function(x) {
    if (is.null(levels)) x else factor(levels[x], levels)
  })
}

#' @rdname model.frame.link_smooth
#' @export
terms.link_smooth <- function(x, ...) {
  check_dots(...)
  formula <- check_fit(x)$formula
  if (is_divided(formula[[3]])) {
    formula[[3]][[1]] <- as.name("+")
  }
  stats::terms(formula, allowDotAsName = TRUE)
}

#' @rdname model.frame.link_smooth
#' @export
weights.link_smooth <- function(object, ...) {
  check_dots(...)
  network <- check_fit(object)$network
  if (!is.null(network[["weight"]])) observed_links(network)$weight
}
