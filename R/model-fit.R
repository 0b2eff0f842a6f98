# The one call to the engine, whose method is in src/model/fit.h.
#
# `rows` are those of model-design.R, with their outcomes `y`, `weight`,
# `family` and `offset`, and perhaps their `least` dispersion. Besides the nodes
# of pairs, they may have `groups` of effects, each list(index, levels). The
# ends and then the groups are the model's sides.
#
# A block with `ends` is a function of the effects at those sides, and any other
# is read at the rows. Those come first, and each side's first block must be its
# constant. A block has a prior `variance`, which is learnt if it has a
# `centre`.

# How `blocks` make up a model of some `rows`: the `terms` at the rows and their
# `within` columns, the `sides`, and the `columns` of every block.
arrange_blocks <- function(blocks, rows) {
  columns <- block_columns(blocks)
  of_rows <- vapply(blocks, is_of_rows, NA)
  size <- side_sizes(rows)
  sides <- lapply(seq_along(size), function(side) {
    here <- !of_rows & vapply(blocks, function(x) side %in% x$ends, NA)
    list(
      rows = list(count = size[side]),
      terms = lapply(blocks[here], block_at_side, side),
      columns = as.integer(unlist(columns[here]))
    )
  })
  list(
    terms = lapply(blocks[of_rows], function(block) {
      if (is.null(block$term)) block else block$term
    }),
    within = unlist(columns[of_rows]),
    sides = sides,
    columns = columns,
    width = sum(lengths(columns))
  )
}

is_of_rows <- function(block) is.null(block$ends) || isTRUE(block$timed)

side_sizes <- function(rows) {
  c(rows$size[c(TRUE, rows$apart)], block_field(rows$groups, "levels"))
}

block_at_side <- function(block, side) {
  if (side == 2 && !is.null(block$partners)) {
    block$values <- block$partners
  }
  if (side == 2 && isTRUE(block$opposed)) {
    part <- if (is.null(block$table)) "values" else "table"
    block[[part]] <- -block[[part]]
  }
  block
}

# Fits the `blocks`, from their own `coefficients` and `variance`s and the node
# effects of the fit `start`. Without one, the effects start at 0 with the
# variances `spread`, which are Inf for fixed effects. Returns
#
#   "estimates"  coefficients, effects, their `spread`, `converged`, and the
#                `blocks` and their `model`
#   "errors"     also the `dispersion`, each column's `freedom`, the
#                `covariance`, and the predictor `eta` with no effects
#   "details"    also what model-errors.R reads
fit_model <- function(
  rows,
  blocks,
  start = NULL,
  wanted = "errors",
  control = NULL,
  held_out = FALSE,
  spread = rep(constants$first_variance, length(side_sizes(rows)))
) {
  note_progress("fitting the trend")
  blocks <- blocks[order(!vapply(blocks, is_of_rows, NA))]
  model <- arrange_blocks(blocks, rows)
  twins <- has_twins(rows)
  cold <- is.null(start)
  if (cold) {
    effects <- numeric(sum(side_sizes(rows)))
    start <- list(effects = effects, spread = c(spread, if (twins) 0))
  }
  request <- pass_over_outcomes(
    rows,
    coefficients = block_field(blocks, "coefficients"),
    variance = block_field(blocks, "variance"),
    block = rep.int(seq_along(blocks), lengths(model$columns)),
    twins = twins,
    cold = cold,
    observed = rows$count,
    certain = isTRUE(rows$certain),
    series = rows$series,
    least = c(rows$least, constants$least_dispersion)[1],
    control = replace(constants$engine, names(control), control),
    wanted = match(wanted, c("estimates", "errors", "details")) - 1,
    held_out = held_out
  )
  start <- c(start, list(used = 0, dispersion = Inf))
  start <- start[c("effects", "spread", "used", "dispersion")]
  fit <- .Call(C_model_fit, c(request, model, start, variance_prior(blocks)))
  fit$blocks <- lapply(seq_along(blocks), function(b) {
    at <- model$columns[[b]]
    own <- list(fit$coefficients[at], fit$variance[b], sum(fit$freedom[at]))
    replace(blocks[[b]], c("coefficients", "variance", "freedom"), own)
  })
  c(fit, list(model = model))
}

# In a directed network, a node's two effects are correlated.
has_twins <- function(rows) isTRUE(rows$apart) && isFALSE(rows$bipartite)

# The log variances are normal about their centres. Blocks of one `kind` share a
# part of their deviations, and so do those that read one `variable`.
variance_prior <- function(blocks) {
  learnt <- vapply(blocks, function(block) !is.null(block$centre), NA)
  centre <- replace(0 * learnt, learnt, block_field(blocks, "centre"))
  pooling <- diag(0, length(blocks))
  if (any(learnt)) {
    same <- function(name) {
      x <- block_field(blocks[learnt], name)
      outer(x, x, "==")
    }
    sd <- constants$pooling
    pooling[learnt, learnt] <- chol2inv(chol(with_ridge(
      sd[["kind"]]^2 * same("kind") + sd[["variable"]]^2 * same("variable"),
      sd[["own"]]^2
    )))
  }
  list(learnt = as.integer(learnt), centre = centre, pooling = pooling)
}

# What to add to `eta` so that the rows' fitted total is the observed one.
matching_shift <- function(rows, eta) {
  level <- rows$family$link(rows$mean)
  if (is.null(eta)) {
    return(level)
  }
  .Call(C_model_shift, pass_over_outcomes(rows, eta = eta, level = level))
}

# What the sides' columns add to each effect.
side_parts <- function(model, coefficients) {
  unlist(lapply(model$sides, function(side) {
    design_times(side$rows, side$terms, coefficients[side$columns])
  }))
}

model_predictor <- function(rows, model, coefficients, offset = NULL) {
  design_times(
    rows,
    model$terms,
    coefficients[model$within],
    effects = side_parts(model, coefficients),
    offset = offset
  )
}

# The transpose: the sum of each column over the pairs, with a `weight` for
# each.
model_totals <- function(rows, model, weight) {
  totals <- numeric(model$width)
  totals[model$within] <- design_totals(rows, model$terms, weight)
  by_end <- effects_by_end(effect_sums(rows, weight), rows$size)
  for (end in seq_along(model$sides)) {
    side <- model$sides[[end]]
    totals[side$columns] <- totals[side$columns] +
      design_totals(side$rows, side$terms, by_end[[end]])
  }
  totals
}

# The variance of the predictor at some rows, if the coefficients' covariance is
# bread %*% meat %*% bread + plus * bread. `meat` may have only the first rows.
predictor_variance <- function(rows, model, bread, meat, plus) {
  given <- list(bread = bread, meat = meat, first = NROW(meat), plus = plus)
  .Call(C_model_variances, c(pass_over(rows), model, given))
}
