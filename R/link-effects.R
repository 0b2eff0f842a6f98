# The effects of a link fit's terms, on the link scale and given the node
# effects.
#
# A trend that predicts well shrinks its terms, some of them to nothing, and
# that would bias their effects. These are read from the additive trend fitted
# again, with every line unshrunk and a curve for every number.

effect_rules <- list(
  # A curve's effect is from the first of these quantiles to the second.
  shown = c(0.1, 0.9),
  # The test of a curve takes its line and this many bends, whatever the data
  # made of them, so that choosing the curve does not bias the test.
  tested_bends = 2,
  # An effect that keeps this share of its prior variance is not identified.
  unidentified = 0.01,
  # Zeros are separated if they get less than this share of the fitted total.
  stray = 0.01
)

# Returns the fitted `stage` with its `variables`, its `pairs` and the `freedom`
# of its tests, and its `parts`: the blocks of each variable at each end. Among
# a handful of nodes an effect is not `testable`, and gets no error.
effects_model <- function(fit) {
  first <- training_pairs(fit)
  variables <- mark_rivals(first$variables, first$pairs)
  variables <- lapply(variables, c, reported = TRUE)
  pairs <- trend_pairs(first$pairs, variables)
  fitted <- finish_stage(fit_additive(pairs, variables), pairs)
  fitted$excess <- excess_between(fitted, pairs$layout)
  separated <- is_separated(fitted, pairs)
  if (separated) {
    warn(
      "The trend separates the links from the other pairs, so its effects ",
      "have no finite estimate."
    )
  }
  nodes <- sum(fit$network$size[seq_along(fit$sides)])
  list(
    fitted = fitted,
    separated = separated,
    variables = variables,
    pairs = pairs,
    unit = link_unit(fit$family),
    testable = !too_few_nodes(fit$network),
    freedom = max(
      nodes - fitted$state$between / (1 + is_one_mode_directed(fit)),
      2
    ),
    parts = effect_parts(fitted$stage$blocks, variables, pairs, fit)
  )
}

# Does the trend tell the zeros from the rest without fail? Counts that are not
# zero may still identify it, unless it has a parameter for each of them.
is_separated <- function(fitted, pairs) {
  residual <- fitted$score$residual
  if (pairs$family$name != "poisson") {
    return(pairs$certain && all(abs(residual) < pairs$weight / 2))
  }
  zero <- pairs$y == 0
  any(zero) &&
    sum(series_sums(pairs, !zero) > 0) <= length(fitted$state$effects) &&
    -sum(residual[zero]) < effect_rules$stray * pairs$mass * pairs$mean
}

is_one_mode_directed <- function(fit) network_kind(fit$network) == "directed"

# One for each variable and end, in the formula's order, with its `label` and
# the numbers of its `blocks`, the line first.
effect_parts <- function(blocks, variables, pairs, fit) {
  parts <- lapply(seq_along(variables), function(at) {
    variable <- variables[[at]]
    of_nodes <- variable$source == "node"
    ends <- if (of_nodes && pairs$apart) variable$ends else 1
    shown <- variable$form != "offset" && !is_repeated(variable, variables)
    lapply(ends[shown], function(end) {
      own <- vapply(
        blocks,
        function(block) {
          identical(block[["variable"]], at) &&
            if (of_nodes) end %in% block$ends else is.null(block$ends)
        },
        NA
      )
      label <- if (length(ends) == 2) {
        end_label(variable, end)
      } else {
        variable$label
      }
      list(
        variable = at,
        end = end,
        label = label,
        of_nodes = of_nodes,
        blocks = which(own)
      )
    })
  })
  unlist(parts, recursive = FALSE)
}

end_label <- function(variable, end) {
  inner <- paste0(c("from", "to")[end], "(", variable$key, ")")
  if (variable$form %in% term_forms) {
    paste0(variable$form, "(", inner, ")")
  } else {
    inner
  }
}

# A part's own values, and the weight that each has in the fit.
part_values <- function(model, part) {
  variable <- model$variables[[part$variable]]
  if (variable$source == "node") {
    return(list(value = variable$values[[part$end]]))
  }
  list(
    value = pair_values(variable, model$pairs),
    weight = model$fitted$score$variance
  )
}

weighted_quantiles <- function(x, weight, probs) {
  sorted <- order(x)
  share <- if (is.null(weight)) seq_along(x) else cumsum(weight[sorted])
  at <- findInterval(probs * max(share), share * (1 + 1e-9), left.open = TRUE)
  x[sorted][pmin(at + 1, length(x))]
}

# The coefficients' weights in a part's effect at some values, a column for
# each.
part_basis <- function(model, part, at) {
  stage <- model$fitted$stage
  basis <- matrix(0, length(stage$coefficients), length(at))
  basis[unlist(model$fitted$model$columns[part$blocks]), ] <- design_columns(
    list(count = length(at)),
    part_blocks(model, part, at)
  )
  basis * model$unit
}

# A part's blocks, as a design with a row for each value.
part_blocks <- function(model, part, at) {
  lapply(model$fitted$stage$blocks[part$blocks], function(block) {
    block <- allow_new_levels(block, model$variables)
    replace(block, c("source", "values"), list(1, as.double(at)))
  })
}

# The names of a part's distinct values in order, or NULL if it is a number with
# more than two.
part_levels <- function(model, part) {
  variable <- model$variables[[part$variable]]
  own <- part_values(model, part)$value
  if (is.null(variable$levels) && !is_two_valued(own)) {
    return(NULL)
  }
  values <- shown_values(own, variable)
  if (!is.null(variable$levels)) {
    variable$levels[values]
  } else if (variable$source == "same") {
    c("different", "same")[values + 1]
  } else {
    make.unique(vapply(values, format, "", digits = 7))
  }
}

is_two_valued <- function(x) all(x == min(x) | x == max(x))

# The estimates and covariance of the `contrasts`, which are columns. One that
# the data do not identify is NA.
contrast_estimates <- function(model, contrasts) {
  stage <- model$fitted$stage
  covariance <- crossprod(contrasts, stage$covariance$total %*% contrasts)
  # A block's design effect is an average, and may not suit one contrast.
  rescaled <- sandwich_variances(model$fitted, model$pairs, contrasts) /
    diag(covariance)
  covariance <- covariance * tcrossprod(sqrt(rescaled))
  lost <- is_unidentified(model, contrasts) | colSums(contrasts^2) == 0
  covariance[lost, ] <- covariance[, lost] <- NA
  covariance[!model$testable] <- NA
  estimate <- drop(stage$coefficients %*% contrasts)
  list(estimate = replace(estimate, lost, NA), covariance = covariance)
}

is_unidentified <- function(model, contrasts) {
  stage <- model$fitted$stage
  lines <- contrasts * (block_precision(stage$blocks) == 1 / unshrunk_variance)
  left <- colSums(lines * stage$covariance$total %*% lines)
  model$separated |
    left > effect_rules$unidentified * unshrunk_variance * colSums(lines^2)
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
      straight = variable$form == "linear"
    ))
  }
  ends <- range(own$value)
  two_valued <- is_two_valued(own$value)
  straight <- variable$form == "linear" ||
    (two_valued && variable$source %in% c("same", "own"))
  shown <- if (straight || two_valued) {
    ends
  } else {
    weighted_quantiles(own$value, own$weight, effect_rules$shown)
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
  if (length(at) == 0 || model$separated || !model$testable) {
    return(c(0, NA))
  }
  # What the data alone say of these coefficients.
  precision <- posterior <- invert_steadily(fitted$curvature$covariance[
    at,
    at,
    drop = FALSE
  ])
  score <- precision %*% fitted$state$coefficients[at]
  diag(precision) <- diag(precision) - fitted$state$precision[at]
  curved <- block_field(fitted$stage$blocks[part$blocks], "kind") != "fixed"
  curved <- rep(curved, lengths(columns))
  tested <- diag(length(at))[, !curved, drop = FALSE]
  if (any(curved)) {
    bends <- eigen(precision[curved, curved], symmetric = TRUE)$vectors
    bends <- bends[,
      seq_len(min(effect_rules$tested_bends, sum(curved))),
      drop = FALSE
    ]
    tested <- cbind(tested, diag(length(at))[, curved] %*% bends)
  }
  modes <- eigen(crossprod(tested, precision %*% tested), symmetric = TRUE)
  known <- modes$values * unshrunk_variance * effect_rules$unidentified > 1
  tested <- tested %*% modes$vectors[, known, drop = FALSE]
  wald <- sum(crossprod(tested, score)^2 / modes$values[known])
  contrasts <- matrix(0, fitted$model$width, ncol(tested))
  contrasts[at, ] <- posterior %*% tested
  extra <- sandwich_variances(fitted, model$pairs, contrasts) -
    colSums(contrasts * fitted$curvature$covariance %*% contrasts)
  effect <- max(
    1 + extra / modes$values[known],
    least_persistence / fitted$state$persistence
  )
  df <- sum(known)
  c(
    df,
    if (df > 0) {
      stats::pf(wald / effect / df, df, model$freedom, lower.tail = FALSE)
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
    p.value = rep(tests[2, ], counts)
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

# The numbers of the blocks that hold the gap or match which the trend has
# added for a part's covariate.
added_blocks <- function(model, part) {
  which(vapply(
    model$fitted$stage$blocks,
    function(block) {
      identical(block[["variable"]], part$variable) &&
        part$of_nodes &&
        is.null(block$ends)
    },
    NA
  ))
}

# The labels of all those that the data clearly support.
added_terms <- function(model) {
  unique(unlist(lapply(model$parts, function(part) {
    blocks <- model$fitted$stage$blocks[added_blocks(model, part)]
    variable <- model$variables[[part$variable]]
    if (sum(block_field(blocks, "freedom")) >= supported_freedom) {
      paste0(tried_source(variable), "(", variable$label, ")")
    }
  })))
}
