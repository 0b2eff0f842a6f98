#' Average effects on the scale of the outcome
#'
#' `average_effects()` says by how much the mean outcome moves with each
#' covariate, on average over the data. Use it for a table of results in the
#' outcome's own units, such as a chance or a number of passengers.
#'
#' A number gets its mean slope. A category gets a row for each level but the
#' first: the mean change in the outcome if everyone moved from the first level
#' to that one. The other covariates stay as they are. These are causal effects
#' only if nothing that the fit leaves out drives both covariate and outcome.
#'
#' # Links
#' The average is over the observed pairs, and each node keeps its own effect.
#' It comes from the unshrunk additive trend that
#' [summary()][summary.link_smooth] describes, which gives the same effects on
#' the scale of the link. The errors count any two pairs that share a node as
#' dependent. They are for the average among these nodes, not in a population of
#' others.
#'
#' Each term moves alone. So the slope of `x` holds the term `gap(x)` as it is,
#' and that of `linear(log(gdp))` is for a unit of `log(gdp)`. A gap or match
#' that the trend has added moves with its covariate. In a directed network a
#' covariate has a row for each end. In an undirected one it moves at one end of
#' the pair, and a change at both ends has about twice the effect. To change a
#' column in every term that reads it, use [link_change()].
#'
#' @param fit A fit from this package.
#' @param terms The labels of the terms, by default all.
#' @param newdata The rows to average over, by default those that were fitted.
#'   For links it is a table of nodes, or for a bipartite network a list of two,
#'   and the average is over all their pairs, taken as new.
#' @param level The confidence level.
#' @param ... Must be empty.
#' @return A data frame with the columns `term`, `contrast` (`"slope"`, or
#'   `"b - a"` for the level `b` against `a`), `estimate`, `std.error`,
#'   `p.value`, `conf.low` and `conf.high`. An effect that the data do not
#'   identify is `NA`. A link fit also has `term.p.value`, the test of the whole
#'   term in `summary()`. Use it to ask whether a term matters, since a curve
#'   that rises and falls can have a mean slope of zero.
#' @examples
#' net <- simulate_links(100)
#' average_effects(link_smooth(net$y ~ x, net$nodes))
#' @export
average_effects <- function(fit, terms = NULL, newdata = NULL, ...) {
  UseMethod("average_effects")
}

#' @export
average_effects.default <- function(fit, terms = NULL, newdata = NULL, ...) {
  abort("`fit` must be a fit made by this package, not ", describe(fit), ".")
}

# What every method returns. The errors have so many degrees of `freedom`.
effects_table <- function(
  term,
  contrast,
  estimate,
  std_error,
  level,
  freedom = Inf
) {
  half <- critical_value(level, 0, freedom) * std_error
  data.frame(
    term = term,
    contrast = contrast,
    estimate = estimate,
    std.error = std_error,
    p.value = 2 * stats::pt(-abs(estimate / std_error), freedom),
    conf.low = estimate - half,
    conf.high = estimate + half,
    row.names = NULL
  )
}
