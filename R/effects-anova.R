#' Test a parametric model of links against the smoother
#'
#' `anova()` asks whether smoothing finds anything that the trend has missed.
#' Use it to check an equation, such as a gravity equation, before you report
#' its coefficients. To ask whether one term matters, use `summary()` or
#' [drop1()][drop1.link_smooth].
#'
#' Write the equation with `linear()` terms or offsets, and add as plain
#' covariates whatever the smoother should look along. A covariate that appears
#' in both ways gets no curve in the trend under test. So `net ~ linear(x) + x`
#' tests a straight line in `x` at each end against any smooth function of its
#' values at the two ends. A `linear()` term of the pair, such as a distance,
#' has a test of its own, against a curve. To see that curve, fit the term
#' without `linear()` and plot the terms.
#'
#' The test is a score test on the residuals, weighted by a kernel of fixed
#' width. It looks for a missing curve at either end, and for an interaction
#' between the ends, and the p-value allows for all these tests. It counts any
#' two pairs that share a node as dependent.
#'
#' A small p-value says that the equation is wrong, and `loss` says whether that
#' matters for prediction. `plot(fit, "misfit")` shows where it is wrong.
#'
#' @param object A fit from [link_smooth()].
#' @param ... Must be empty.
#' @return A data frame. It has the row `local step` if the fit has plain
#'   covariates, and then a row for each `linear()` term of the pair. `loss` is
#'   the fall in held-out loss that the local step gives, or 0 if tuning would
#'   not use that step; for a term, it is the fall when that term may bend in a
#'   trend with no interactions. The `statistic` is that of the row's strongest
#'   test, with about `df` degrees of freedom, and is near 1 if the equation is
#'   right. The last column is the `p.value`.
#' @examples
#' net <- simulate_links(50)
#' fit <- link_smooth(net$y ~ linear(x) + x, net$nodes)
#' anova(fit)
#' plot(fit, "misfit")
#' @export
anova.link_smooth <- function(object, ...) {
  if (any(vapply(list(...), inherits, NA, "linksmooth_fit"))) {
    abort("anova() tests one fit. Compare two with link_cv(), or use drop1().")
  }
  check_dots(...)
  watch_progress("anova")
  fit <- check_fit(object)
  first <- tested_stage(fit)
  if (too_few_nodes(fit$network)) {
    abort("The network has too few nodes to test its trend.")
  }
  first <- c(first, trend_means(first$fitted, first$pairs))
  rows <- c(local_row(fit, first), bend_rows(first))
  table <- as.data.frame(do.call(rbind, rows))
  structure(table, class = c("link_anova", class(table)))
}

# A data frame's own plot would be of its columns against each other.
#' @export
plot.link_anova <- function(x, ...) {
  abort('To see where the equation fails, use plot(fit, "misfit").')
}

# The table's first row, which tests for anything that smoothing would find.
local_row <- function(fit, first) {
  if (length(first$smoothed) == 0) {
    return(NULL)
  }
  blocks <- misfit_blocks(first$smoothed, first$pairs)
  tests <- misfit_tests(first$fitted, first$pairs, blocks)
  list(`local step` = c(loss = local_gain(fit, first), strongest_look(tests)))
}

# Bends are tested in the additive trend, as interactions could mimic them.
bend_rows <- function(first) {
  if (length(first$bends) == 0) {
    return(NULL)
  }
  pairs <- first$pairs
  additive <- fit_tested(pairs, first$variables, FALSE)
  tests <- misfit_tests(additive, pairs, first$bends)
  first$held_out <- trend_means(additive, pairs)$held_out
  lapply(
    stats::setNames(nm = block_field(first$bends, "look")),
    function(term) {
      c(loss = bend_gain(first, term), tests[, term])
    }
  )
}

# The strongest of some `tests`, with a p-value that allows for them all.
strongest_look <- function(tests) {
  p <- tests["p.value", ]
  best <- tests[, c(which.min(p), NA_integer_)[1]]
  replace(best, 3, -expm1(sum(!is.na(p)) * log1p(-best[3])))
}

# The fall in held-out loss from the trend under test to the means `after`.
held_out_gain <- function(first, after) {
  pairs <- first$pairs
  loss_unit(pairs$family) *
    (mean_loss(pairs, first$held_out) - mean_loss(pairs, after))
}

# That fall when the term with some `label` is a curve in the additive trend.
bend_gain <- function(first, label) {
  variables <- first$variables
  variables[[match(label, block_field(variables, "label"))]]$form <- "curve"
  held_out_gain(first, fit_trend(first$pairs, variables, TRUE, FALSE)$held_out)
}

# That fall when a tuned local step follows the trend.
local_gain <- function(fit, first) {
  pairs <- first$pairs
  shape <- smoother_shape(
    fit$sides,
    first$smoothed,
    rep(1, length(first$smoothed))
  )
  if (!any(shape > 0)) {
    return(0)
  }
  space <- search_space(fit, first, shape)
  settings <- list(
    kernel = fit$tuning$kernel,
    scale = "auto",
    degree = 0,
    pseudo_count = 1
  )
  summer <- cell_summer(pairs, space$bins)
  held_out_gain(first, tune_local(first, space, summer, settings)$mean)
}
