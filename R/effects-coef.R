#' Coefficients and node effects of a link fit
#'
#' `coef()`, `vcov()` and `confint()` describe the straight terms of the trend:
#' `linear()`, `same()`, products, and `pair()` of two values or of categories.
#' `ranef()` gives the effect of each node.
#' All are on the scale of the family's link, so under a log link
#' the coefficient of a logarithm is an elasticity. A panel also has a
#' coefficient for each time after its first. For the effects of curves, use
#' [summary()][summary.link_smooth].
#'
#' A trend that predicts well shrinks its terms, which would bias them. The
#' coefficients therefore come from the additive trend, fitted again with every
#' line unshrunk, as do those of `summary()`. Each is estimated within the
#' finest fixed effects that it can be, which `summary()` names. Their errors
#' count any two pairs that share a node as dependent, and one that the data do
#' not identify is `NA`. Among fewer than five nodes, so are all the errors.
#'
#' @param object A fit from [link_smooth()].
#' @param complete Keep the coefficients that are `NA`?
#' @param parm The names or numbers of the coefficients, by default all.
#' @param level The confidence level.
#' @param ... Must be empty.
#' @return `coef()`, `vcov()` and `confint()` return what they do for [lm()].
#'   `ranef()` returns a data frame with a row for each node, named by its id.
#'   It has the column `effect`, or for a directed network `from` and `to`. For
#'   a bipartite network there is a list of two such data frames.
#' @examples
#' routes <- dyads(flights, passengers, absent = "zero")
#' fit <- link_smooth(
#'   routes ~ linear(great_circle(lon, lat)), airports,
#'   subset = lon > -80
#' )
#' coef(fit)
#' confint(fit)
#' head(ranef(fit))
#' @export
coef.link_smooth <- function(object, complete = TRUE, ...) {
  estimates <- straight_terms(object, ...)$coefficients
  estimates[check_flag(complete, "complete") | !is.na(estimates)]
}

#' @rdname coef.link_smooth
#' @export
vcov.link_smooth <- function(object, complete = TRUE, ...) {
  terms <- straight_terms(object, ...)
  kept <- check_flag(complete, "complete") | !is.na(terms$coefficients)
  terms$covariance[kept, kept, drop = FALSE]
}

#' @rdname coef.link_smooth
#' @export
confint.link_smooth <- function(object, parm, level = 0.95, ...) {
  terms <- straight_terms(object, ...)
  level <- check_level(level)
  half <- critical_value(level, 0, terms$freedom) * sqrt(diag(terms$covariance))
  limits <- terms$coefficients + outer(half, c(-1, 1))
  colnames(limits) <- paste(signif(50 + c(-50, 50) * level, 4), "%")
  if (missing(parm)) {
    limits
  } else {
    evaluating("`parm`", limits[parm, , drop = FALSE])
  }
}

straight_terms <- function(object, ...) {
  check_dots(...)
  watch_progress("coef")
  fit <- check_fit(object)
  effects <- if (!is.null(fit$trend)) term_effects(effects_model(fit))
  if (length(effects$coefficients) == 0) {
    abort(
      "The fit has no straight term. Wrap a term in linear() to give it a ",
      "coefficient, or see summary() for the effects of curves."
    )
  }
  effects
}

#' @importFrom nlme ranef
#' @export
nlme::ranef

#' @rdname coef.link_smooth
#' @export
ranef.link_smooth <- function(object, ...) {
  check_dots(...)
  fit <- check_fit(object)
  check_varies(fit, "attribute to the nodes")
  trend <- if (is.null(fit$trend)) first_stage(fit)$trend else fit$trend
  ids <- lapply(training_ends(fit), end_labels)
  effects <- effects_by_end(link_unit(fit$family) * trend$effects, lengths(ids))
  table <- function(end, ...) data.frame(..., row.names = id_text(ids[[end]]))
  switch(
    network_kind(fit$network),
    undirected = table(1, effect = effects[[1]]),
    directed = table(1, from = effects[[1]], to = effects[[2]]),
    list(
      from = table(1, effect = effects[[1]]),
      to = table(2, effect = effects[[2]])
    )
  )
}
