#' Test the terms of a link fit
#'
#' `drop1()` asks how much each term helps to predict the pairs of new nodes.
#' `anova()` asks whether Okuno and Yano's smoother finds anything that the
#' trend has missed, which tests a parametric model such as a gravity equation.
#'
#' `drop1()` fits the trend again without each term, keeps the settings of the
#' smoothers, and compares the losses with both nodes of each pair held out. Its
#' test is one-sided and cautious. For the test that a term has no effect at
#' all, see `summary()`.
#'
#' `anova()` smooths the trend's residuals over the formula's plain covariates.
#' A covariate that is also in a `linear()` term or an offset is left out of the
#' trend under test. So `net ~ linear(x) + x` tests the straight line in `x`
#' against any smooth function of its values at the two ends. The p-value allows
#' for the search over bandwidths.
#'
#' Both count any two pairs that share a node as dependent.
#'
#' @param object A fit from [link_smooth()].
#' @param scope The labels of the terms to drop, by default all but offsets.
#' @param ... Must be empty.
#' @return A data frame. For `drop1()` it has a row for each term, with the rise
#'   in held-out `loss` without it, its `std.error` and a `p.value`. For
#'   `anova()` it has one row, with the fall in held-out `loss` that the local
#'   step gives, a z `statistic` and a `p.value`.
#' @examples
#' net <- simulate_links(100)
#' nodes <- cbind(net$nodes, idle = runif(100))
#' drop1(link_smooth(net$y ~ x + idle, nodes))
#' anova(link_smooth(net$y ~ linear(x) + x, nodes))
#' @export
drop1.link_smooth <- function(object, scope, ...) {
  check_dots(...)
  fit <- check_fit(object)
  check_varies(fit, "test")
  first <- training_pairs(fit)
  pairs <- first$pairs
  labels <- as.character(block_field(first$variables, "label"))
  droppable <- labels[block_field(first$variables, "form") != "offset"]
  scope <- if (missing(scope)) {
    droppable
  } else {
    vapply(scope, check_choice, "", "scope", droppable)
  }
  losses <- function(dropped) {
    first$variables <- first$variables[!labels %in% dropped]
    fit <- without_covariate(fit, dropped)
    mean <- held_out_means(fit, held_out_stage(fit, first))
    loss_unit(pairs$family) * pairs$family$loss(pairs$y, mean)
  }
  whole <- losses(NULL)
  rises <- vapply(
    scope,
    function(term) mean_with_error(losses(term) - whole, pairs),
    c(0, 0)
  )
  drop_table(scope, rises[1, ], rises[2, ])
}

# What drop1() returns, for links and for rows: each term's rise in held-out
# `loss`, and a one-sided test of it. A loss that is unchanged is no evidence.
drop_table <- function(terms, loss, std_error) {
  data.frame(
    loss = loss,
    std.error = std_error,
    p.value = ifelse(loss == 0, 1, stats::pnorm(-loss / std_error)),
    row.names = terms
  )
}

# A fit whose smoothers ignore a covariate, if it has one of that name.
without_covariate <- function(fit, name) {
  numeric <- covariate_kinds(fit$sides)
  widen <- function(bandwidth) {
    each <- unlist(lapply(fit$sides, function(side) {
      column_bandwidths(bandwidth, side$coding)
    }))
    replace(
      stats::setNames(each, names(numeric)),
      name,
      if (numeric[[name]]) Inf else 1
    )
  }
  if (isTRUE(name %in% names(numeric))) {
    fit$tuning$bandwidth <- widen(fit$tuning$bandwidth)
    if (!is.null(fit$tuning$local$bandwidth)) {
      fit$tuning$local$bandwidth <- widen(fit$tuning$local$bandwidth)
    }
  }
  fit
}

# The search's settings are alike enough to count as this many separate tests.
searched_tests <- 3

#' @rdname drop1.link_smooth
#' @export
anova.link_smooth <- function(object, ...) {
  check_dots(...)
  fit <- check_fit(object)
  check_varies(fit, "test")
  numeric <- covariate_kinds(fit$sides)
  if (length(numeric) == 0 || is.null(fit$trend)) {
    abort(
      "anova() needs a fit with a trend, and plain covariates to smooth over, ",
      "as in `linear(x) + x`."
    )
  }
  first <- training_pairs(fit)
  shape <- smoother_shape(
    fit$sides,
    first$variables,
    rep(1, length(first$variables))
  )
  parametric <- function(x) {
    x$source == "node" && x$form %in% c("linear", "offset")
  }
  first$variables <- Filter(
    function(x) x$form != "smooth" || !has_twin(x, first$variables, parametric),
    first$variables
  )
  first <- first_stage(fit, TRUE, first)
  space <- search_space(
    fit,
    first,
    shape,
    search_bins(fit$network$size[seq_along(fit$sides)])
  )
  settings <- list(
    kernel = fit$tuning$kernel,
    scale = "auto",
    degree = 0,
    pseudo_count = 1
  )
  summer <- cell_summer(first$pairs, space$bins)
  local <- tune_local(first, space, summer, first_settings(settings, space))
  family <- first$pairs$family
  corrected <- family$correct(
    first$held_out,
    local$change[attr(summer, "cell")]
  )
  data.frame(
    loss = loss_unit(family) *
      (mean_loss(first$pairs, first$held_out) -
        mean_loss(first$pairs, corrected)),
    statistic = local$evidence,
    p.value = min(searched_tests * stats::pnorm(-local$evidence), 1),
    row.names = "local step"
  )
}
