# Does a smoother find anything that a trend has missed?
#
# Smoothing the residuals and multiplying by them again gives a sum of squared
# scores, one for each of the kernel's eigenfunctions, weighted by its
# eigenvalue. In that form the fitted terms and node effects can be taken out,
# and what is left is a weighted sum of chi-squares. The functions of one end
# rest on the nodes, and their products on the far more numerous pairs, so each
# kind has a test of its own. So has the curve of each straight term of the
# pair.

# What training_pairs() gives, with the trend under test as `fitted`. That has
# no curve for a covariate which the formula also gives a line or an offset.
tested_stage <- function(fit) {
  check_varies(fit, "test")
  first <- training_pairs(fit)
  first$bends <- bend_blocks(first$variables, first$pairs)
  looks <- length(covariate_kinds(fit$sides)) + length(first$bends)
  if (looks == 0 || is.null(fit$trend)) {
    abort(
      "The test of a trend needs a fit with a trend, and plain covariates to ",
      "smooth over, as in `linear(x) + x`, or a linear() term of the pair."
    )
  }
  parametric <- function(x) {
    x$source == "node" && x$form %in% c("linear", "offset")
  }
  first$smoothed <- Filter(function(x) x$form == "smooth", first$variables)
  first$variables <- Filter(
    function(x) x$form != "smooth" || !has_twin(x, first$variables, parametric),
    first$variables
  )
  first$fitted <- fit_tested(first$pairs, first$variables, TRUE)
  first
}

fit_tested <- function(pairs, variables, surface) {
  fit_blocks(pairs, variables, surface, "details", constants$exact, TRUE)
}

# The curves that linear() denies to the terms of the pair, as blocks to test.
bend_blocks <- function(variables, pairs) {
  straight <- Filter(
    function(x) {
      x$form == "linear" && x$source %in% c("gap", "own") && is.null(x$levels)
    },
    variables
  )
  blocks <- lapply(straight, function(variable) {
    blocks <- pair_blocks(replace(variable, "form", "curve"), pairs)
    curves <- blocks[block_field(blocks, "kind") != "fixed"]
    curves <- lapply(curves, c, variable = 1, look = variable$label)
    bind_blocks(curves, list(variable), pairs)
  })
  unlist(blocks, recursive = FALSE)
}

# The blocks to test, which are those of a surface in the `variables`. Each has
# a `look`, which names the kind of misfit. Blocks with the same look make one
# test.
misfit_blocks <- function(variables, pairs) {
  surface <- find_surface(variables, rep(1, length(variables)), pairs, "tested")
  blocks <- surface_blocks(surface, pairs, length(variables) + 1)
  blocks <- lapply(blocks, function(block) {
    c(block, look = if (is.null(block$ends)) "both ends" else block$kind)
  })
  bind_blocks(blocks, with_surface(variables, surface), pairs)
}

# Returns c(statistic, df, p.value) for each look, as columns. The statistic is
# 1 on average if the trend is right. The `blocks` join the fit at zero, and
# what the fitted terms could mimic of their scores is taken out.
misfit_tests <- function(fitted, pairs, blocks) {
  blocks <- c(fitted$blocks, lapply(blocks, replace, "variance", 1))
  fit <- fit_model(
    pairs,
    blocks,
    fitted,
    "details",
    list(rounds = 0, tails = Inf)
  )
  scores <- model_totals(pairs, fit$model, fit$residual) / fit$dispersion
  look <- vapply(
    fit$blocks,
    function(block) c(block$look, NA_character_)[1],
    ""
  )
  look <- rep(look, block_widths(fit$blocks))
  tested <- which(!is.na(look))
  precision <- invert_steadily(fit$covariance[tested, tested, drop = FALSE])
  information <- with_ridge(precision, -1)
  pull <- fit$covariance[, tested, drop = FALSE] %*% precision
  vapply(
    split(seq_along(tested), look[tested]),
    function(at) {
      left <- information[at, at, drop = FALSE]
      whole <- diag(fit$own_noise)[tested[at]]
      if (sum(diag(left)) < negligible_size * sum(whole)) {
        return(rep(NA_real_, 3))
      }
      quadratic_test(
        sum(scores[tested[at]]^2),
        score_covariance(fit, pairs, pull[, at, drop = FALSE], left)
      )
    },
    c(statistic = 0, df = 0, p.value = 0)
  )
}

# The covariance of the scores, allowing for pairs that share a node, from the
# one that the `model` gives. The sums of the scores at each node give its
# shape. Its size (the trace) follows the rule of sandwich_variances().
score_covariance <- function(fit, pairs, pull, model) {
  part <- within_pulls(fit, pairs, pull)
  pull <- pull[fit$model$within, , drop = FALSE]
  by_node <- crossprod(part$by_node)
  trace <- sum(diag(by_node))
  model -
    crossprod(pull, fit$within %*% pull) +
    by_node * ratio_or_zero(max(trace - sum(part$own), sum(part$own)), trace)
}

# The upper tail of a `sum` of squared normals with some `covariance`, from the
# chi-square that has the same first three moments.
quadratic_test <- function(sum, covariance) {
  values <- pmax(
    eigen(covariance, symmetric = TRUE, only.values = TRUE)$values,
    0
  )
  ratio <- sum / sum(values)
  values <- values / sum(values)
  df <- sum(values^2)^3 / sum(values^3)^2
  standard <- (ratio - 1) / sqrt(sum(values^2))
  c(
    ratio,
    1 / sum(values^2),
    stats::pchisq(df + standard * sqrt(df), df, lower.tail = FALSE)
  )
}
