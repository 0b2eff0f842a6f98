# Fits within fixed effects, which no term can be confounded with.
#
# A `level` names some sets of effects among "node", "node:time", "pair" and
# "time". Its `rows` are the pairs with those sets for sides, and blocks still
# read their values at the `visits`.

check_fixed <- function(fixed, network) {
  if (is.null(fixed) || isFALSE(fixed)) {
    return(fixed)
  }
  fixed <- check_choices(fixed, "fixed", c("node", "node:time", "pair"))
  if (!is_panel(network) && any(fixed != "node")) {
    abort(
      "Effects for a pair, or for a node at a time, need a panel. Give ",
      'dyads() a `time`, or use `fixed = "node"`.'
    )
  }
  fixed
}

# The levels that `fixed` allows, the finest first. A sample of zeros does not
# follow a pair over time, and a few 0/1 outcomes say too little of one.
fixed_levels <- function(fixed, pairs) {
  if (isFALSE(fixed)) {
    return(NULL)
  }
  if (is.null(pairs$visits)) {
    return(list("node"))
  }
  allowed <- c(if (is.null(fixed)) c("node:time", "pair"), fixed)
  sampled <- pairs$listed < length(pairs$y)
  times <- visit_counts(pairs)[1] / pairs$size[1]
  short <- pairs$certain && times < constants$effects$least_times
  if ("pair" %in% allowed && (sampled || short)) {
    message(
      "This panel has ",
      if (sampled) "too many zeros" else "too few times",
      " for effects of pairs, so a term is compared across pairs too."
    )
    allowed <- setdiff(allowed, "pair")
  }
  Filter(
    function(level) all(level %in% c(allowed, "node", "time")),
    list(
      c("node:time", "pair"),
      "node:time",
      c("pair", "time"),
      c("node", "time")
    )
  )
}

fixed_rows <- function(pairs, level) {
  rows <- pairs
  rows$visits <- c(pair_visits(pairs), list(size = visit_counts(pairs)))
  groups <- lapply(intersect(level, c("pair", "time")), function(name) {
    key <- if (name == "time") {
      (rows$visits$from - 1L) %/% pairs$size[1]
    } else {
      ends <- if (pairs$apart) pairs else low_to_high(pairs[c("from", "to")])
      pair_key(ends$from, ends$to, pairs$size[1])
    }
    index <- match(key, unique(key))
    list(index = index, levels = max(index))
  })
  if ("node:time" %in% level) {
    rows[c("from", "to", "size")] <- rows$visits
  } else if (!"node" %in% level) {
    groups <- rep_len(groups, 2)
    rows[c("from", "to")] <- lapply(groups, `[[`, "index")
    rows[c("size", "apart")] <- list(block_field(groups, "levels"), TRUE)
    groups <- NULL
  }
  # A node's two fixed effects are unrelated, as if its ends were two nodes.
  replace(rows, c("groups", "bipartite"), list(groups, TRUE))
}

visit_counts <- function(pairs) {
  (if (is.null(pairs$visits)) pairs else pairs$visits)$size
}

# The sum of `x` at each effect, and the sum of those `effects` at each row.
level_sums <- function(rows, x) {
  groups <- lapply(rows$groups, function(g) sum_by(x, g$index, g$levels))
  c(effect_sums(rows, x), unlist(groups))
}

at_rows <- function(rows, effects) {
  design_times(rows, list(), NULL, effects = as.double(effects))
}

fit_fixed <- function(rows, blocks, effects, wanted, control) {
  sides <- seq_along(side_sizes(rows))
  levels <- lapply(sides, function(side) {
    level <- new_block("own", list(), "fixed", ends = side)[[1]]
    ones <- rep(1, side_sizes(rows)[side])
    c(level, list(values = ones, partners = ones))
  })
  start <- list(effects = effects, spread = Inf * sides, used = 0)
  fit_model(rows, c(blocks, levels), start, wanted, control)
}

# The cross products of what the effects leave of the columns of the `blocks`.
# Rows whose fit is `settled` tell nothing.
variation_left <- function(rows, blocks) {
  rows$weight <- rows$weight * (rows$settled == 0)
  rows[c("family", "listed")] <- list(families$gaussian, length(rows$y))
  rows[c("offset", "series", "certain")] <- NULL
  effects <- numeric(sum(side_sizes(rows)))
  fit <- fit_fixed(rows, blocks, effects, "errors", list(rounds = 0))
  fit$within * fit$dispersion
}

# The part of each column's variation in a `cross` product that no other column
# shares. One with less than the `least` has none.
own_variation <- function(cross, least) {
  varies <- diag(cross) > least
  own <- if (any(varies)) {
    1 / diag(invert_steadily(cross[varies, varies, drop = FALSE]))
  }
  replace(0 * varies, varies, own)
}

# A shrunk block that the `lines` span could only add its prior variance to
# theirs, so these are the `others` that they do not.
not_spanned <- function(rows, lines, others) {
  if (length(others) == 0) {
    return(others)
  }
  cross <- variation_left(rows, c(lines, others))
  at <- seq_len(sum(block_widths(lines)))
  shared <- cross[at, -at, drop = FALSE]
  spanned <- shared * solve_steadily(cross[at, at, drop = FALSE], shared)
  block <- rep(seq_along(others), block_widths(others))
  whole <- rowsum(diag(cross)[-at], block)
  left <- whole - rowsum(colSums(spanned), block)
  others[left > constants$effects$real_share * whole]
}

# `settled` is -1 or 1 where the likelihood drives a mean to its lower or upper
# bound. An offset takes it there at once, and leaves the row no information.
settle <- function(rows, settled) {
  rows$offset <- rows$offset + constants$effects$settled * settled
  replace(rows, "settled", list(rows$settled + settled))
}

# Which open rows are off the lower bound of their family, and off the upper.
off_bounds <- function(rows) {
  bounds <- rows$family$bounds
  open <- rows$settled == 0
  list(open & (!bounds[1] | rows$y > 0), open & (!bounds[2] | rows$y < 1))
}

# Settles the rows of each level whose outcomes are all at one bound.
settle_levels <- function(rows) {
  while (rows$family$bounds[1]) {
    stuck <- lapply(off_bounds(rows), function(off) {
      at_rows(rows, level_sums(rows, off) == 0) > 0
    })
    settled <- (stuck[[2]] - stuck[[1]]) * (rows$settled == 0)
    if (all(settled == 0)) {
      break
    }
    rows <- settle(rows, settled)
  }
  rows
}

# Effects to start from: each side in turn matches its levels' means.
matched_effects <- function(rows) {
  side <- rep(seq_along(side_sizes(rows)), side_sizes(rows))
  weight <- rows$weight * (rows$settled == 0)
  mass <- level_sums(rows, weight)
  linked <- function(x) rows$family$link(level_sums(rows, weight * x) / mass)
  observed <- linked(rows$y)
  effects <- numeric(length(side))
  for (turn in rep(unique(side), 2)) {
    fitted <- rows$family$inverse(rows$offset + at_rows(rows, effects))
    step <- (observed - linked(fitted)) / (1 + (turn == 1 && !rows$apart))
    effects <- effects + replace(step, side != turn | !is.finite(step), 0)
  }
  effects
}

fit_within <- function(rows, blocks) {
  control <- c(constants$exact, drift = constants$effects$drift)
  fit <- fit_fixed(rows, blocks, matched_effects(rows), "details", control)
  fit$eta <- fit$eta + at_rows(rows, fit$effects)
  if (rows$family$bounds[2]) {
    fit$coefficients <- fit$coefficients - incidental_bias(fit, rows)
  }
  fit
}

# Noise in fixed effects inflates a logit's coefficients. To first order the
# score is short by R'h(1/2 - mu), where h is a row's leverage on its effects.
incidental_bias <- function(fit, rows) {
  doubt <- 1 / (fit$information + constants$effects$least_information)
  short <- effect_skew(fit, rows, fit$eta, doubt)
  at <- fit$model$within
  score <- design_totals(rows, fit$model$terms, short) -
    fit$shares[at, , drop = FALSE] %*% level_sums(rows, short)
  -drop(fit$covariance[, at, drop = FALSE] %*% score) *
    (fit$noise / fit$dispersion)
}

# Half the slope of each row's information in its predictor `eta`, times the
# `variance` of its effects.
effect_skew <- function(fit, rows, eta, variance) {
  slope <- 0.5 - rows$family$bounds[2] * rows$family$inverse(eta)
  slope * at_rows(rows, variance) * fit$weight / fit$dispersion
}

# As sandwich_variances(), for a `fit` within the effects of some `rows`. The
# pairs' own part is the larger of the model's and what their series show.
within_variances <- function(fit, rows, pairs, contrasts) {
  at <- fit$model$within
  pull <- fit$covariance %*% contrasts
  own <- pull[at, , drop = FALSE]
  within <- colSums(own * fit$within %*% own)
  # Many contrasts, such as the points of a curve, span only a few directions.
  span <- qr(cbind(own, 0))
  basis <- qr.Q(span)[, seq_len(max(span$rank, 1)), drop = FALSE]
  scores <- lapply(asplit(basis, 2), function(pull) {
    mimicked <- drop(c(pull) %*% fit$shares[at, , drop = FALSE])
    design_times(rows, fit$model$terms, pull, effects = -mimicked) *
      (fit$residual / fit$dispersion)
  })
  along <- crossprod(basis, own)
  squares <- function(sums, pairs) {
    meat <- crossprod(do.call(cbind, lapply(scores, sums, pairs = pairs)))
    colSums(along * meat %*% along)
  }
  by_node <- squares(
    # A loop is at both ends of one node, but its square must count only twice.
    function(x, pairs) effect_sums(pairs, x / sqrt(1 + is_loop(pairs))),
    replace(pairs, "apart", pairs$bipartite)
  )
  own <- pmax(squares(series_sums, pairs), within * fit$noise / fit$dispersion)
  nodes <- max(min(pairs$size), constants$fewest_nodes)
  pmax(colSums(contrasts * pull) - within, 0) +
    own +
    pmax(by_node - 2 * own, 0) / (1 - 2 / nodes)^2
}
