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
  stray = 0.01,
  # Tests keep this many degrees of freedom, however few nodes there are.
  least_freedom = 2
)

# Returns the `fitted` trend with its `variables` and `pairs`, the degrees of
# `freedom` of its tests, and its `parts`. Among a handful of nodes an effect is
# not `testable`, and gets no error.
effects_model <- function(fit) {
  model <- remembered("effects", fit, fit_effects(fit))
  if (model$separated) {
    warn(
      "The trend separates the links from the other pairs, so its effects ",
      "have no finite estimate."
    )
  }
  model
}

fit_effects <- function(fit) {
  first <- training_pairs(fit)
  variables <- mark_rivals(first$variables, first$pairs)
  variables <- lapply(variables, c, reported = TRUE)
  pairs <- trend_pairs(first$pairs, variables)
  fitted <- finish_stage(fit_additive(pairs, variables), pairs)
  fitted$excess <- excess_between(fitted, pairs$layout)
  nodes <- sum(fit$network$size[seq_along(fit$sides)])
  # A directed network has two effects for each node to spend freedom on.
  spent <- fitted$state$between /
    (1 + (network_kind(fit$network) == "directed"))
  list(
    fitted = fitted,
    separated = is_separated(fitted, pairs),
    variables = variables,
    pairs = pairs,
    unit = link_unit(fit$family),
    testable = !too_few_nodes(fit$network),
    freedom = max(nodes - spent, effect_rules$least_freedom),
    parts = effect_parts(fitted$stage$blocks, variables, pairs)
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

# A part is one variable at one end, such as from(x). Each has a `label` and the
# numbers of its `blocks`, the line first. They come in the formula's order.
effect_parts <- function(blocks, variables, pairs) {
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

# A column for each value `at`, whose product with the trend's coefficients is
# the part's effect there.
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
