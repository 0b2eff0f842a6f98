#' How much each term helps a link fit to predict
#'
#' `drop1()` says how much worse the fit would predict the pairs of new nodes
#' without each of its terms. Use it to rank the terms, or to choose those that
#' are worth collecting.
#'
#' The trend is fitted again without the term, the smoothers keep their
#' settings, and the two losses are compared with both nodes of each pair held
#' out. A `loss` near or below zero means that the other terms can stand in for
#' this one. The errors count any two pairs that share a node as dependent.
#'
#' The test is one-sided, and cautious: a real effect may be too small to
#' improve predictions clearly. To test that a term has no effect at all, use
#' [summary()][summary.link_smooth], which has more power. To test the form of
#' the whole trend, use [anova()][anova.link_smooth].
#'
#' @param object A fit from [link_smooth()].
#' @param scope The terms to drop, as labels or a formula. The default is all
#'   but offsets.
#' @param ... Must be empty.
#' @return A data frame with a row for each term. It has the rise in held-out
#'   `loss` without that term, its `std.error` and a `p.value`.
#' @examples
#' net <- simulate_links(50)
#' nodes <- cbind(net$nodes, idle = runif(50))
#' drop1(link_smooth(net$y ~ x + idle, nodes))
#' @export
drop1.link_smooth <- function(object, scope, ...) {
  check_dots(...)
  watch_progress("drop1")
  fit <- check_fit(object)
  check_varies(fit, "test")
  first <- training_pairs(fit)
  pairs <- first$pairs
  labels <- as.character(block_field(first$variables, "label"))
  droppable <- labels[block_field(first$variables, "form") != "offset"]
  scope <- read_scope(scope, droppable)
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
  # A node affects the loss twice: when it is held out, and when it helps to
  # predict others. The error above counts only the first. For a term with no
  # effect the two are equally large, so the true variance is double.
  drop_table(scope, rises[1, ], sqrt(2) * rises[2, ])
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
