#' Regression of a pair's outcome on its nodes' covariates
#'
#' `link_smooth()` learns how the outcome of a pair of nodes, such as a
#' friendship or a flow of trade, depends on what the two nodes are like. Use it
#' to predict the pairs of new nodes, to find missing links, or to estimate
#' effects without assuming their shape. [summary()][summary.link_smooth]
#' explains what it prints. For one outcome in each row of a table, use
#' [knn_cdf()].
#'
#' It estimates \eqn{f(x, x') = E(Y_{ij} \mid X_i = x, X_j = x')}. Name the
#' `bandwidth` and you get Okuno and Yano's smoother, their equation (1). Leave
#' it out and you get a smooth trend with an effect for each node, corrected by
#' their smoother and blended with it, all tuned on held-out nodes.
#'
#' With \eqn{a_i = K_h(x - X_i)} and \eqn{b_j = K_h(x' - X_j)}, and sums over
#' the \eqn{N} observed ordered pairs of different nodes, their estimate is
#' \deqn{\frac{\sum a_i b_j Y_{ij} + \lambda \sum Y_{ij}}
#'   {\sum a_i b_j + \lambda N}.}
#'
#' `vignette("methods", package = "linksmooth")` states the default fit in full,
#' with a paragraph that a paper can quote.
#'
#' # Which row is which node
#' 1. A graph's own attributes belong to its vertices, whatever their names.
#' 2. `id` names the column of ids, and `id = FALSE` says that the rows are in
#'    the network's order. A column called `id`, in any letter case, is the
#'    default if it holds the ids.
#' 3. Vectors outside `data` are matched by position. So is a network without
#'    ids, unless `id` names a column that holds the nodes' numbers, 1 to n.
#' 4. Ids that are text match text row names, or else the one column outside the
#'    formula that holds them all. Failing that, a matrix or graph is matched by
#'    position if `data` is in its original order and has no row names, no `id`,
#'    and no column that holds any of the ids or is all-distinct text.
#' 5. Ids that are numbers match the one column outside the formula that holds
#'    them all, unless they could also be row numbers. They are row numbers if
#'    `data` is in its original order and no column holds them in another.
#'
#' Anything else is an error that asks for `id`, as are two readings that
#' differ. Ids are compared without the spaces around them, as numbers if both
#' sides are numbers, and through [make.names()] for a header that [read.csv()]
#' has changed. Empty rows are ignored. `print()` says how the nodes were
#' matched, and what was dropped.
#'
#' A matrix or graph defines the set of nodes, and its order is kept. With a
#' table of pairs, every row of `data` is a node, linked or not.
#'
#' # Terms
#' A plain covariate is smoothed over, and has a curve in the trend at each end.
#' The trend also tries its `gap()` or `same()`, and shrinks away what is idle.
#' These further terms are in the trend alone:
#'
#' * `gap(x)` is the absolute difference between the two nodes.
#' * `same(x)` says whether they agree.
#' * `great_circle(lon, lat)` is their distance in km, from degrees.
#' * `pair(z)` is a column of the table of pairs, with numbers or categories, or
#'   a matrix or `dist`. For new nodes, give it in further columns of `pairs`.
#' * `from(x)` and `to(x)` act at one end of a directed network.
#' * `linear(term)` has one unshrunk coefficient, such as an elasticity. On a
#'   directed network, `linear(x)` has one at each end.
#' * `offset(pair(z))`, `offset(from(x))` and `offset(to(x))` have the
#'   coefficient 1, on the scale of the link.
#' * A function of these terms is a term, as in
#'   `linear(log(great_circle(lon, lat)))`. It may use numbers, arithmetic,
#'   comparisons, `abs()`, `sqrt()`, `exp()`, logarithms, `pmin()` and `pmax()`.
#' * `a:b` is the product of two of these terms, as in `pair(treaty):same(g)`.
#'   It is straight, with a coefficient for each level of a category, and
#'   `a * b` adds the terms themselves.
#'
#' On a bipartite network, a term that compares two nodes needs its columns in
#' both tables.
#'
#' # Panels
#' `dyads(pairs, value, time = year)` holds networks at several times on one set
#' of nodes. `data` has a row for each node, or for each node and time, with the
#' times in a column of the same name. A node with no row at some time, or with
#' a missing covariate then, has no pairs at that time.
#'
#' The trend gets an effect for each time, and in predictions a node keeps its
#' own effect at all times. Coefficients allow for more: see `fixed`. Errors
#' count any two observations that share a node as dependent, and a node is held
#' out at all times together. The local step pools the times, and places each
#' node at the mean of its numbers and the last of its categories. There is no
#' blend with the plain smoother.
#'
#' @param formula The network (see [dyads()]) on the left, and covariates of the
#'   nodes on the right. Factors, text and logicals are categories; ordered
#'   factors and dates are numbers. For a bipartite network, `|` separates the
#'   covariates of its two kinds of node.
#' @param data The table of nodes, or for a bipartite network a list of two. The
#'   default is a graph's vertex attributes, or the formula's environment. A
#'   table of pairs needs none if the formula has only `pair()` terms.
#' @param bandwidth One number, a vector named by covariate, or a
#'   [bw_schedule()]. For a category it is the weight in \[0, 1\] of another
#'   level, 0 unless named. `Inf` leaves a number out.
#' @param kernel `"epanechnikov"`, `"boxcar"`, `"biweight"` or `"gaussian"`: a
#'   radial density.
#' @param degree 0 for a local constant and 1 for a local plane. The default is
#'   0 with a given `bandwidth` or `k`, and is otherwise tuned.
#' @param lambda The weight that every observation gets besides its kernel
#'   weight. The default has the effect of one more observation at the query,
#'   with the mean outcome; in a tuned fit their number is tuned.
#' @param scale How numbers are scaled first: `"none"`, `"sd"`, `"range"` or
#'   `"rank"`. `"auto"` is `"none"` for a given bandwidth, `"range"` for a
#'   bandwidth schedule, `"sd"` for a given `k`, and otherwise `"sd"` or
#'   `"rank"` as tuning decides.
#' @param id The name of the column of `data` that holds the nodes' ids, or
#'   `FALSE` if the rows are in the network's order (for a table of pairs, if
#'   its ids are row numbers). For a bipartite network, one value or two.
#' @param tuning The `$tuning` of another fit, to use without a search. A
#'   setting given beside it must agree with it.
#' @param subset,na.action As in [lm()]. A dropped node takes its pairs along.
#'   A listed pair whose `pair()` term is missing becomes unobserved.
#' @param family `gaussian`, `binomial` or `poisson`, as a name, a function or
#'   an object. The dispersion is estimated, so flows need not be whole, and
#'   proportions are welcome. The default is binomial for an outcome with two
#'   values, and poisson for counts. Other amounts that are never negative are
#'   poisson if an offset is a logarithm or their skewness is above 3, and a
#'   message says what was chosen. Anything else is gaussian.
#' @param trend Fit a trend? By default there is one if the fit is tuned, or the
#'   formula has terms that need it. `FALSE` gives the plain smoother.
#' @param fixed The finest fixed effects that effects may be estimated within:
#'   any of `"node"`, and in a panel `"node:time"` and `"pair"`. The default is
#'   all that apply, and `FALSE` gives random node effects alone. It does not
#'   change predictions. See [summary()][summary.link_smooth].
#' @return A fit with methods for [predict()][predict.link_smooth], `fitted()`,
#'   `residuals()`, [summary()][summary.link_smooth], `nobs()`, `update()`,
#'   [model.frame()][model.frame.link_smooth], [anova()][anova.link_smooth],
#'   `family()`, [coef()][coef.link_smooth], [drop1()][drop1.link_smooth],
#'   [simulate()][simulate.link_smooth] and [plot()][plot.linksmooth_fit].
#'   `$tuning` holds its settings. `$bandwidth` and `$degree` are those of the
#'   plain smoother, and `$cv` is the path of their search.
#' @seealso [average_effects()], [link_top()], [link_cv()] and [link_change()].
#' @references Okuno, A. and Yano, K. Dependence of variance on covariate design
#'   in nonparametric link regression. *Statistics and Probability Letters*.
#'   arXiv:2012.13106.
#' @examples
#' # The paper's estimator
#' net <- simulate_links(200)
#' link_smooth(net$y ~ x, net$nodes, bandwidth = 0.25, kernel = "boxcar")
#'
#' # A tuned fit
#' routes <- dyads(flights, 1, directed = FALSE)
#' fit <- link_smooth(
#'   routes ~ lon + lat + great_circle(lon, lat), airports,
#'   subset = lon > -90
#' )
#' summary(fit)
#' predict(fit, pairs = data.frame(from = "BOS", to = c("JFK", "MIA")))
#' @export
link_smooth <- function(
  formula,
  data = NULL,
  bandwidth = NULL,
  kernel = "epanechnikov",
  degree = NULL,
  lambda = NULL,
  scale = "auto",
  id = NULL,
  tuning = NULL,
  subset,
  na.action,
  family = NULL,
  trend = NULL,
  fixed = NULL
) {
  call <- match.call()
  watch_progress("link_smooth")
  formula <- check_formula(formula)
  fit <- link_model(formula, data, id, caller_arguments(call, environment()))
  fit[c("call", "memory")] <- list(call, new_memory())
  fit$fixed <- check_fixed(fixed, fit$network)
  fit$family <- choose_family(
    family,
    fit$network,
    fit$terms,
    is.null(c(bandwidth, tuning)) || length(fit$terms) > 0
  )
  new_fit(fit_links(fit, kernel_arguments(environment()), trend), "link_smooth")
}

# Tunes and fits a model with the settings that are `given`.
fit_links <- function(fit, given, trend) {
  trend <- wants_trend(trend, fit, given)
  if (is_panel(fit$network)) {
    check_varies(fit, "fit over time")
  }
  search <- kernel_tuning(
    given,
    "link_smooth",
    lapply(fit$sides, `[[`, "coding"),
    max(fit$network$size),
    function(settings) tune_links(fit, settings, trend)
  )
  tuning <- with_local_step(search$tuning, trend, fit)
  fit[c("tuning", "bandwidth", "degree", "cv", "loss")] <- list(
    tuning,
    tuning$bandwidth,
    tuning$degree,
    search$path,
    search$loss
  )
  fit <- with_estimates(fit, search$first)
  if (isFALSE(fit$trend$converged)) {
    warn("The trend did not converge. It may have too many terms for the data.")
  }
  fit
}

wants_trend <- function(trend, fit, given) {
  needed <- length(fit$terms) > 0
  if (is.null(trend)) {
    reused <- is.list(given$tuning) && !is.null(given$tuning[["local"]])
    return(needed || reused || is.null(c(given$bandwidth, given$tuning)))
  }
  if (!check_flag(trend, "trend") && needed) {
    abort(
      backtick(names(fit$terms)), " can only be in a trend. Leave out ",
      "`trend = FALSE`, or that term."
    )
  }
  trend
}

# A trend whose local step was not tuned is corrected at the smoother's own
# settings, in full, and is not blended.
with_local_step <- function(tuning, trend, fit) {
  if (!trend) {
    tuning[c("local", "blend")] <- NULL
  } else if (is.null(tuning$local)) {
    smoothed <- length(covariate_kinds(fit$sides)) > 0
    tuning[c("local", "blend")] <- list(list(share = as.double(smoothed)), 0)
  }
  # The plain smoother knows nothing of times.
  if (is_panel(fit$network)) {
    tuning$blend <- 0
  }
  if (trend) {
    check_number(tuning$blend, "tuning$blend", 0, 1)
    check_number(tuning$local$share, "tuning$local$share", 0, 1)
  }
  tuning
}
