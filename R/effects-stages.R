# The refit for effects, in stages. Each term is estimated at the finest level
# of fixed effects that leaves it some variation, and is then held as an offset.
# The last stage has random node effects, and estimates all that is left.
#
# A held block stays in later stages with almost no prior variance. Its
# covariance with the other columns then says how they follow it, and that
# carries its error on.

# Returns the last stage as `fitted`, but with the estimates of all; the
# `stages`; the predictor `eta` with its effects; and for each block, what it is
# estimated `within`, and whether it is `lost` to the times.
fit_stages <- function(pairs, variables, blocks, parts, fit) {
  of_rows <- vapply(blocks, is_of_rows, NA)
  timed <- block_field(variables, "label") == c(fit$network$panel$name, "")[1]
  open <- Filter(
    function(part) any(of_rows[part$blocks]) && !timed[part$variable],
    parts
  )
  lines <- function(parts) blocks[vapply(parts, function(x) x$blocks[1], 0)]
  cross <- if (length(open) > 0) {
    variation_left(fixed_rows(pairs, "time"), lines(open))
  }
  columns <- block_columns(lines(open))
  open <- Map(function(part, at) c(part, list(at = at)), open, columns)
  total <- lapply(columns, function(at) diag(cross)[at])
  least <- constants$effects$absorbed * pairs$mass
  # Effects that were asked for are used wherever they leave anything.
  asked <- !is.null(fit[["fixed"]])
  needed <- constants$effects[[if (asked) "absorbed" else "real_share"]]
  flat <- vapply(total, max, 0) < least
  lost <- seq_along(blocks) %in% block_field(open[flat], "blocks")
  open <- open[!flat]
  within <- rep("none", length(blocks))
  stages <- list()
  for (level in if (length(open) > 0) fixed_levels(fit[["fixed"]], pairs)) {
    if (length(open) == 0) {
      break
    }
    held <- within != "none"
    rows <- settle_levels(fixed_rows(with_held(pairs, blocks[held]), level))
    at <- block_field(open, "at")
    left <- variation_left(rows, lines(open))
    shares <- ratio_or_zero(
      own_variation(left, least),
      own_variation(cross[at, at, drop = FALSE], least)
    )
    part <- rep(seq_along(open), block_widths(lines(open)))
    counts <- diag(cross)[at] >= least
    here <- c(tapply(shares > needed | !counts, part, all))
    if (!any(here)) {
      next
    }
    varying <- c(tapply(diag(left) > least, part, any))
    used <- c(which(held), block_field(open[varying], "blocks"))
    others <- confounders(blocks, parts, variables, pairs, fit, level)
    others <- not_spanned(rows, lines(open[varying]), others)
    own <- fit_within(rows, c(hold(blocks, held)[used], others))
    stage <- new_stage(own, blocks, used, held)
    stages <- c(list(c(stage, list(rows = rows))), stages)
    found <- block_field(open[here], "blocks")
    blocks[found] <- estimated_blocks(own)[match(found, used)]
    within[found] <- paste(level, collapse = " + ")
    open <- open[!here]
  }
  held <- within != "none"
  last <- fit_model(
    with_held(pairs, blocks[held]),
    hold(blocks, held | lost),
    NULL,
    "details",
    constants$exact
  )
  # A logit's fixed effects are too noisy to give its means.
  eta <- if (length(stages) > 0 && !pairs$family$bounds[2]) {
    stages[[length(stages)]]$fit$eta
  } else {
    last$eta + at_rows(pairs, last$effects)
  }
  if (pairs$family$bounds[1] && !isFALSE(fit[["fixed"]])) {
    last <- with_laplace_step(last, pairs)
  }
  stages <- c(list(new_stage(last, blocks, seq_along(blocks), held)), stages)
  last$blocks[held] <- blocks[held]
  last$coefficients <- block_field(last$blocks, "coefficients")
  last$covariance <- staged_covariance(stages)
  last$posterior <- staged_posterior(stages)
  list(fitted = last, stages = stages, eta = eta, within = within, lost = lost)
}

# The mode takes each random effect as known, which flattens the coefficients
# where nodes have few links. This is one Newton step on Laplace's approximation
# to the likelihood with those effects integrated out.
with_laplace_step <- function(fit, pairs) {
  eta <- fit$eta + at_rows(pairs, fit$effects)
  skew <- effect_skew(fit, pairs, eta, level_field(fit, "posterior"))
  step <- -drop(fit$covariance %*% net_gradient(fit, pairs, skew))
  fit$coefficients <- fit$coefficients + step
  fit$eta <- model_predictor(pairs, fit$model, step, fit$eta)
  fit$blocks <- estimated_blocks(fit)
  fit
}

# The gradient in the coefficients of a sum with some `slope` in each pair's
# predictor, when the node effects follow them.
net_gradient <- function(fit, pairs, slope) {
  moved <- times_levels(fit, "posterior", effect_sums(pairs, slope), pairs)
  model_totals(pairs, fit$model, slope) -
    drop(fit$shares %*% (fit$information * moved))
}

estimated_blocks <- function(fit) {
  Map(
    function(block, at) {
      replace(block, "coefficients", list(fit$coefficients[at]))
    },
    fit$blocks,
    fit$model$columns
  )
}

with_held <- function(pairs, blocks) {
  terms <- if (length(blocks) > 0) arrange_blocks(blocks, pairs)$terms
  coefficients <- block_field(blocks, "coefficients")
  offset <- design_times(
    pairs,
    as.list(terms),
    coefficients,
    offset = pairs$offset
  )
  replace(pairs, "offset", list(offset))
}

hold <- function(blocks, held) {
  blocks[held] <- lapply(blocks[held], function(block) {
    block$centre <- NULL
    block$coefficients[] <- 0
    replace(block, "variance", constants$effects$held_variance)
  })
  blocks
}

# The shrunk blocks that a term could be confounded with at a `level`: the gaps
# and matches that the trend adds, and the products of its surface. A
# covariate that a term of the pair reads gives its line no products, as they
# would only restate its gap.
confounders <- function(blocks, parts, variables, pairs, fit, level) {
  surface <- fit[["trend"]][["surface"]]
  added <- setdiff(seq_along(blocks), block_field(parts, "blocks"))
  added <- Filter(function(x) is.null(x$ends), blocks[added])
  if (length(block_field(surface, "at")) > 0) {
    terms <- Filter(function(x) x$source != "node", variables)
    surface <- lapply(surface, function(side) {
      keys <- block_field(variables[side$at[seq_along(side$shares)]], "key")
      side$shares[keys %in% block_field(terms, "reads")] <- 0
      if (length(side$at) > 0) side
    })
    variables <- with_surface(variables, surface)
    products <- Filter(
      function(x) is.null(x$ends),
      surface_blocks(surface, pairs, length(variables))
    )
    added <- c(added, bind_blocks(products, variables, pairs))
  }
  moves <- function(block) isTRUE(variables[[block$variable]]$moves)
  if ("pair" %in% level) Filter(moves, added) else added
}

# A stage's `fit` begins with the `used` ones among all the `blocks`. `place`
# takes contrasts of all the columns to the fit's own, and `follow` says how
# its estimates move with those that it holds.
new_stage <- function(fit, blocks, used, held) {
  columns <- unlist(block_columns(blocks)[used])
  held <- rep(held, block_widths(blocks))
  place <- matrix(0, fit$model$width, length(held))
  place[cbind(seq_along(columns), columns)] <- 1
  covariance <- crossprod(place, fit$covariance %*% place)
  follow <- covariance * held / constants$effects$held_variance
  list(
    fit = fit,
    place = place,
    held = held,
    covariance = covariance,
    follow = follow
  )
}

# The stages come last first, and their own errors are independent.
staged_covariance <- function(stages) {
  Reduce(
    function(stage, earlier) {
      stage$covariance + crossprod(stage$follow, earlier %*% stage$follow)
    },
    stages,
    0 * stages[[1]]$covariance,
    right = TRUE
  )
}

# Each column's covariance at its own stage, given the offsets there. Unlike the
# whole covariance, it is never above the prior's.
staged_posterior <- function(stages) {
  posterior <- stages[[1]]$covariance
  for (k in seq_along(stages)[-1]) {
    own <- stages[[k - 1]]$held & !stages[[k]]$held
    posterior[own, own] <- stages[[k]]$covariance[own, own]
  }
  posterior
}

# The variances of some `contrasts`, which are columns. An estimate may also
# rest on the fitted means, whose gradient is `level`.
effect_variances <- function(model, contrasts, level = 0) {
  last <- model$stages[[1]]
  variance <- sandwich_variances(last$fit, model$pairs, contrasts + level)
  for (stage in model$stages[-1]) {
    contrasts <- last$follow %*% contrasts
    variance <- variance +
      within_variances(
        stage$fit,
        stage$rows,
        model$pairs,
        stage$place %*% contrasts
      )
    last <- stage
  }
  variance
}
