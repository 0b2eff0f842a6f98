# The table of a link fit's effects: an estimate and an error for each contrast,
# and a test of each whole term. The `model` and its parts are those of
# effects-model.R.

# The estimates and covariance of the `contrasts`, which are columns. One that
# the data do not identify is NA.
contrast_estimates <- function(model, contrasts) {
  fitted <- model$fitted
  covariance <- crossprod(contrasts, fitted$covariance %*% contrasts)
  # Each contrast gets its own sandwich variance, and keeps the correlations.
  rescaled <- effect_variances(model, contrasts) / diag(covariance)
  covariance <- covariance * tcrossprod(sqrt(rescaled))
  lost <- is_unidentified(model, contrasts) | colSums(contrasts^2) == 0
  covariance[lost, ] <- covariance[, lost] <- NA
  covariance[!model$testable] <- NA
  estimate <- drop(fitted$coefficients %*% contrasts)
  list(estimate = replace(estimate, lost, NA), covariance = covariance)
}

# Do the data leave a contrast of unshrunk lines much as its prior had it?
is_unidentified <- function(model, contrasts) {
  fitted <- model$fitted
  lines <- contrasts *
    (block_precision(fitted$blocks) == 1 / constants$unshrunk_variance)
  left <- colSums(lines * fitted$covariance %*% lines)
  lost <- rep(model$lost, block_widths(fitted$blocks))
  model$separated |
    colSums(abs(contrasts) * lost) > negligible_size * colSums(abs(contrasts)) |
    left >
      constants$effects$unidentified *
        constants$unshrunk_variance *
        colSums(lines^2)
}

# A part's `contrasts`, with the `term`, `from` and `to` of each, and whether it
# is `straight`, so that a contrast is a coefficient.
part_contrasts <- function(model, part) {
  variable <- model$variables[[part$variable]]
  own <- part_values(model, part)
  if (!is.null(variable$levels)) {
    codes <- shown_values(own$value, variable)
    basis <- part_basis(model, part, codes)
    return(list(
      term = paste0(part$label, variable$levels[codes[-1]], recycle0 = TRUE),
      from = 0,
      to = 1,
      contrasts = basis[, -1, drop = FALSE] - basis[, 1],
      straight = variable$form == "linear" || variable$source == "own"
    ))
  }
  ends <- range(own$value)
  two_valued <- is_two_valued(own$value)
  straight <- variable$form == "linear" ||
    (two_valued && variable$source %in% c("same", "own"))
  shown <- if (straight || two_valued) {
    ends
  } else {
    weighted_quantiles(own$value, own$weight, constants$effects$shown)
  }
  shown <- if (shown[1] == shown[2]) ends else shown
  contrast <- part_basis(model, part, shown) %*% c(-1, 1)
  if (straight) {
    contrast <- contrast * ratio_or_zero(1, diff(shown))
    shown <- c(0, 1)
  }
  list(
    term = part$label,
    from = shown[1],
    to = shown[2],
    contrasts = contrast,
    straight = straight
  )
}

# Returns c(df, p.value) for the hypothesis that a part has no effect at all.
part_test <- function(model, part) {
  fitted <- model$fitted
  columns <- fitted$model$columns[part$blocks]
  at <- unlist(columns)
  if (all(model$lost[part$blocks]) || model$separated || !model$testable) {
    return(c(0, NA))
  }
  # Take the prior out of the posterior, to leave the data's own precision.
  precision <- posterior <- invert_steadily(fitted$posterior[
    at,
    at,
    drop = FALSE
  ])
  score <- precision %*% fitted$coefficients[at]
  diag(precision) <- diag(precision) - block_precision(fitted$blocks)[at]
  curved <- block_field(fitted$blocks[part$blocks], "kind") != "fixed"
  curved <- rep(curved, lengths(columns))
  tested <- diag(length(at))[, !curved, drop = FALSE]
  if (any(curved)) {
    bends <- eigen(precision[curved, curved], symmetric = TRUE)$vectors
    bends <- bends[,
      seq_len(min(constants$effects$tested_bends, sum(curved))),
      drop = FALSE
    ]
    tested <- cbind(tested, diag(length(at))[, curved] %*% bends)
  }
  modes <- eigen(crossprod(tested, precision %*% tested), symmetric = TRUE)
  known <- modes$values *
    constants$unshrunk_variance *
    constants$effects$unidentified >
    1
  tested <- tested %*% modes$vectors[, known, drop = FALSE]
  wald <- sum(crossprod(tested, score)^2 / modes$values[known])
  contrasts <- matrix(0, fitted$model$width, ncol(tested))
  contrasts[at, ] <- posterior %*% tested
  extra <- effect_variances(model, contrasts) -
    colSums(contrasts * fitted$posterior %*% contrasts)
  # How much the dependence between pairs inflates the statistic.
  inflation <- max(
    1 + extra / modes$values[known],
    constants$least_dependence * fitted$noise / fitted$dispersion
  )
  df <- sum(known)
  c(
    df,
    if (df > 0) {
      stats::pf(wald / inflation / df, df, model$freedom, lower.tail = FALSE)
    } else {
      NA
    }
  )
}

# Returns list(terms, coefficients, covariance): the table of all effects, and
# the straight ones among them.
term_effects <- function(model) {
  found <- lapply(model$parts, part_contrasts, model = model)
  counts <- vapply(found, function(part) length(part$term), 0)
  if (sum(counts) == 0) {
    return(NULL)
  }
  each <- function(name) rep(block_field(found, name), counts)
  effects <- contrast_estimates(
    model,
    do.call(cbind, lapply(found, `[[`, "contrasts"))
  )
  tests <- vapply(model$parts, part_test, c(0, 0), model = model)
  terms <- data.frame(
    term = block_field(found, "term"),
    from = each("from"),
    to = each("to"),
    estimate = effects$estimate,
    std.error = sqrt(diag(effects$covariance)),
    df = rep(tests[1, ], counts),
    p.value = rep(tests[2, ], counts),
    within = rep(
      model$within[vapply(model$parts, function(x) x$blocks[1], 0)],
      counts
    )
  )
  straight <- each("straight")
  names <- terms$term[straight]
  list(
    terms = terms,
    straight = straight,
    parts = rep(block_field(model$parts, "label"), counts),
    of_pairs = rep(!block_field(model$parts, "of_nodes"), counts),
    freedom = model$freedom,
    added = added_terms(model),
    coefficients = stats::setNames(terms$estimate[straight], names),
    covariance = matrix(
      effects$covariance[straight, straight],
      length(names),
      dimnames = list(names, names)
    )
  )
}

# The errors of the node effects' standard deviations `sd`. A node counts by the
# squared share of its apparent effect that is not noise.
spread_errors <- function(model, sd) {
  information <- effects_by_end(model$fitted$information, model$pairs$size)
  counts <- vapply(
    seq_along(sd),
    function(end) {
      signal <- information[[end]] * (sd[[end]] / model$unit)^2
      sum((signal / (1 + signal))^2)
    },
    0
  )
  sd / sqrt(2 * counts)
}
