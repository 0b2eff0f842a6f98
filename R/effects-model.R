# The effects of a link fit's terms, on the link scale and given the node
# effects.
#
# A trend that predicts well shrinks its terms, some of them to nothing, and
# that would bias their effects. These are read from the additive trend fitted
# again, with every line unshrunk and a curve for every number: see
# effects-stages.R.

# Returns what fit_stages() does, with the `variables` and `pairs`, the degrees
# of `freedom` of its tests, and its `parts`. Among a handful of nodes an effect
# is not `testable`, and gets no error.
effects_model <- function(fit) {
  model <- remembered("effects", fit, fit_effects(fit))
  if (model$separated) {
    warn(
      "The trend separates the links from the other pairs, so its effects ",
      "have no finite estimate."
    )
  } else if (length(model$separating) > 0) {
    warn(
      backtick(model$separating), " separates some outcomes from the rest, ",
      "so that effect has no finite estimate. The other terms stand."
    )
  }
  model
}

fit_effects <- function(fit) {
  first <- with_loops(training_pairs(fit), fit)
  variables <- lapply(first$variables, c, reported = TRUE)
  pairs <- first$pairs
  blocks <- bind_blocks(additive_blocks(variables, pairs), variables, pairs)
  blocks <- blocks[order(!vapply(blocks, is_of_rows, NA))]
  parts <- effect_parts(blocks, variables, pairs)
  pairs$settled <- numeric(length(pairs$y))
  pairs$offset <- if (is.null(pairs$offset)) pairs$settled else pairs$offset
  separating <- NULL
  for (part in if (pairs$family$bounds[1]) parts) {
    settled <- separated_by(part, variables, pairs)
    separating <- c(separating, if (any(settled != 0)) part$label)
    pairs <- settle(pairs, settled)
  }
  model <- fit_stages(pairs, variables, blocks, parts, fit)
  fitted <- model$stages[[1]]$fit
  nodes <- sum(fit$network$size[seq_along(fit$sides)])
  # A directed network has two effects for each node to spend freedom on.
  between <- setdiff(seq_along(fitted$freedom), fitted$model$within)
  spent <- sum(fitted$freedom[between]) / (1 + has_twins(pairs))
  c(
    model,
    list(
      separated = is_separated(fitted, pairs),
      separating = separating,
      variables = variables,
      pairs = pairs,
      unit = link_unit(fit$family),
      testable = !too_few_nodes(fit$network),
      freedom = max(nodes - spent, constants$effects$least_freedom),
      parts = parts
    )
  )
}

# The pairs that one part drives to a bound, as settle() takes them: those of a
# level with no other outcome, or those beyond a value that parts the outcomes.
separated_by <- function(part, variables, pairs) {
  over <- list(variables = variables, rows = pairs)
  values <- lapply(values_at_pairs(part, over, pairs$apart), `[[`, "own")
  off <- off_bounds(pairs)
  if (!is.null(variables[[part$variable]]$levels)) {
    stuck <- lapply(off, function(off) {
      seen <- unlist(lapply(values, `[`, off))
      Reduce(`|`, lapply(values, function(x) !x %in% seen))
    })
    return((stuck[[2]] - stuck[[1]]) * (pairs$settled == 0))
  }
  for (x in lapply(c(1, -1), `*`, Reduce(`+`, values))) {
    low <- min(x[off[[1]]], Inf)
    high <- max(x[off[[2]]], -Inf)
    if (high <= low) {
      return(((x > high) - (x < low)) * (pairs$settled == 0))
    }
  }
  0
}

# Does the trend tell the zeros from the rest without fail? Counts that are not
# zero may still identify it, unless it has a parameter for each of them.
is_separated <- function(fitted, pairs) {
  residual <- fitted$residual
  if (pairs$family$name != "poisson") {
    return(pairs$certain && all(abs(residual) < pairs$weight / 2))
  }
  zero <- pairs$y == 0
  any(zero) &&
    sum(series_sums(pairs, !zero) > 0) <= length(fitted$effects) &&
    -sum(residual[zero]) < constants$effects$stray * pairs$mass * pairs$mean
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

# A part's own values, and how many pairs each stands for.
part_values <- function(model, part) {
  variable <- model$variables[[part$variable]]
  if (variable$source == "node") {
    return(list(value = variable$values[[part$end]]))
  }
  list(
    value = pair_values(variable, model$pairs),
    weight = pair_counts(model$pairs)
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
  basis <- matrix(0, model$fitted$model$width, length(at))
  basis[unlist(model$fitted$model$columns[part$blocks]), ] <- design_columns(
    list(count = length(at)),
    part_blocks(model, part, at)
  )
  basis * model$unit
}

# A part's blocks, as a design with a row for each value.
part_blocks <- function(model, part, at) {
  lapply(model$fitted$blocks[part$blocks], function(block) {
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
    model$fitted$blocks,
    function(block) {
      identical(block[["variable"]], part$variable) &&
        part$of_nodes &&
        is.null(block$ends)
    },
    NA
  ))
}

# The p-values, by label, of all those that the data clearly support.
added_terms <- function(model) {
  parts <- model$parts[!duplicated(block_field(model$parts, "variable"))]
  p <- unlist(lapply(parts, function(part) {
    part$blocks <- added_blocks(model, part)
    variable <- model$variables[[part$variable]]
    label <- paste0(tried_source(variable), "(", variable$label, ")")
    if (length(part$blocks) > 0) {
      stats::setNames(part_test(model, part)[2], label)
    }
  }))
  p[which(p * length(p) < constants$effects$added)]
}
