# Effects that the trend of a fit on rows cannot follow.
#
# A trend moves the centre of a response, or all of a hazard by one factor. A
# covariate may instead change the spread, the shape, a far tail, or the early
# hazard against the late. Each of those leaves a sign in the residuals: a
# number for each row, whose mean then depends on the covariate.

# How much each of `count` covariates does to the `signs`, or 0 if it does not
# evidently do anything.
missed_effects <- function(signs, trend, z, weight, count) {
  layout <- additive_layout(trend$bases)
  signs <- apply(signs, 2, standardised)
  sketch <- sketch_additive_means(z, layout, signs, weight)
  by_covariate(sketch$chances > screen_control$evident, layout, count) *
    trend_importance(c(trend["bases"], sketch), count)
}

# Cosines of the residuals' ranks with these many half waves show skewness and
# the weight of the tails.
shape_waves <- 3:4

# The signs in some `rows` of a numeric response `y`, given its trend's `fit`.
shape_signs <- function(y, rows, fit, z, estimator) {
  centre <- drop(z %*% fit$coefficients)
  miss <- signif(
    tame_response(y[, 1])[rows] - centre - fit$shift,
    constants$tied_digits
  )
  found <- cbind(1, centre * any(fit$chances > screen_control$evident))
  plain <- is_plain(y[, 1])
  whole <- estimator == "knn_cdf"
  cbind(
    # The spread of a response that had to be tamed moves its mean.
    if (whole || !plain) uniform_scores(abs(miss)),
    if (whole) cos(outer(pi * uniform_scores(miss), shape_waves)),
    if (!plain) stats::.lm.fit(found, y[rows])$residuals
  )
}

# For each cause, each row's events less those expected, counted up when they
# are early and down when they are late.
timing_signs <- function(y, causes, fits, z, weight) {
  signs <- Map(causes, fits, f = function(cause, fit) {
    event <- has_cause(y, cause)
    sets <- risk_sets(y, event, weight)
    risk <- exp(drop(z %*% fit$coefficients))
    passed <- (cumsum(sets$deaths) - sets$deaths / 2) / sum(sets$deaths)
    early <- 1 / 2 - passed
    hazard <- sets$deaths / sets$at_risk(weight * risk)
    event * c(0, early)[sets$last] - risk * sets$while_at_risk(early * hazard)
  })
  do.call(cbind, signs)
}
