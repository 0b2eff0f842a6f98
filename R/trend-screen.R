# Which inactive blocks enter the trend. Each is judged by its score, beside the
# active blocks of its own sort, without being fitted.

screening <- list(
  # A block enters with more degrees of freedom than this times the square root
  # of its columns.
  enter = 0.06,
  # Candidates are measured together, about this many columns at a time.
  columns = 48,
  # Among more pairs than this, the information of a term of the pair is judged
  # on about so many, and as if node effects could mimic none of it. That only
  # understates the evidence.
  pairs = 2e5,
  # Each column of the pairs takes a number for each node. Optional ones may
  # take this many in all, and about this many columns enter at a time.
  cells = 4.5e6,
  most_entering = 48
)

# Screens the blocks `of_pairs`, or else those of the nodes, and if any enter,
# fits the trend again to within `distance`. Only those that are `open` may.
grow_trend <- function(fit, pairs, of_pairs, distance, open = TRUE) {
  sort <- vapply(fit$blocks, is_of_pairs, NA) == of_pairs
  present <- fit$blocks[sort & is_active(fit$blocks)]
  optional <- Filter(function(block) block$optional, present)
  room <- if (of_pairs) pair_room(pairs) - sum(block_widths(optional)) else Inf
  waiting <- which(
    open & sort & !is_active(fit$blocks) & block_widths(fit$blocks) <= room
  )
  if (length(waiting) == 0) {
    return(fit)
  }
  blocks <- with_excess(fit$blocks[waiting], fit, pairs, of_pairs)
  measure <- (if (of_pairs) pair_measure else node_measure)(fit, pairs)
  groups <- split(blocks, cumsum(block_widths(blocks)) %/% screening$columns)
  modes <- do.call(
    c,
    lapply(unname(groups), function(group) {
      candidate_modes(measure(c(present, group)), present, group)
    })
  )
  if (of_pairs) {
    blocks <- Map(less_explained, blocks, modes, residual_total(fit, pairs))
  }
  evidence <- Map(
    function(block, modes) block_evidence(modes$sizes, modes$scores, block),
    blocks,
    modes
  )
  blocks <- Map(
    replace,
    blocks,
    "likelihood",
    lapply(evidence, `[`, "likelihood")
  )
  fit$blocks[waiting] <- blocks
  blocks <- Map(
    weigh_block,
    blocks,
    evidence,
    list(learn_priors(fit$blocks, fit$shared))
  )
  enters <- block_field(blocks, "freedom") >
    screening$enter * sqrt(block_widths(blocks))
  if (of_pairs) {
    enters <- affordable(blocks, enters, block_field(evidence, "support"), room)
  }
  fit$blocks[waiting] <- Map(replace, blocks, "active", enters)
  if (!any(enters)) {
    return(fit)
  }
  fit[c("curvature", if (of_pairs) "split")] <- NULL
  settle(with_model(fit, pairs), pairs, distance, TRUE)
}

# The columns of the pairs that optional blocks may have.
pair_room <- function(pairs) screening$cells / sum(pairs$layout$size)

# Of the blocks that are `wanted`, those with the most `support` for each
# column, until they fill the `room` or enough have entered.
affordable <- function(blocks, wanted, support, room) {
  widths <- block_widths(blocks)
  strongest <- order(!wanted, -signif(support / sqrt(widths), 6))
  after <- cumsum(widths[strongest])[order(strongest)]
  wanted & after <= room & after - widths < screening$most_entering
}

# These two return a function of some blocks, which gives their `information`
# and their `score` at the present fit.
node_measure <- function(fit, pairs) {
  layout <- pairs$layout
  nodes <- node_pulls(fit, layout)
  function(blocks) {
    model <- arrange_blocks(blocks, layout)
    list(
      information = trend_information(model, NULL, nodes$weight, layout),
      score = node_totals(model, nodes$pull, layout)
    )
  }
}

# Each node's `weight` in a regression between nodes, and its `pull` on that.
node_pulls <- function(fit, layout) {
  state <- fit$state
  nodes <- node_matrices(
    state$spread,
    fit$score$information / state$dispersion,
    layout
  )
  evidence <- (fit$score$information * state$effects + fit$score$effects) /
    state$dispersion
  pull <- times_coupled(
    nodes$prior,
    times_coupled(nodes$posterior, evidence, layout),
    layout
  )
  list(weight = nodes$weight, pull = pull)
}

pair_measure <- function(fit, pairs) {
  dispersion <- fit$state$dispersion
  score <- fit$score
  information <- if (length(pairs$y) > screening$pairs) {
    thinned_information(pairs, score$variance / dispersion)
  } else {
    weight <- node_matrices(
      fit$state$spread,
      score$information / dispersion,
      pairs$layout
    )$weight$own
    function(blocks) {
      split <- split_terms(pairs, blocks, score)
      centred <- split$shares - drop(split$shares %*% weight) / sum(weight)
      between <- design_moments(
        list(count = length(weight)),
        columns_design(centred),
        weight
      )
      split$within / dispersion + between$cross
    }
  }
  mean <- sum(score$effects) / sum(score$information)
  residual <- (score$residual - mean * score$variance) / dispersion
  function(blocks) {
    blocks <- lapply(blocks, fitted_form)
    list(
      information = information(blocks),
      score = design_totals(pairs, blocks, residual)
    )
  }
}

# About `count` pairs are kept, with a chance in proportion to their `weight`.
thinned_information <- function(pairs, weight, count = screening$pairs) {
  least <- sum(weight) / count
  at <- which(pair_lots(pairs) * least < weight)
  rows <- list(
    from = pairs$from[at],
    to = pairs$to[at],
    size = pairs$size,
    apart = pairs$apart
  )
  if (!is.null(pairs$visits)) {
    rows$visits <- c(take_links(pair_visits(pairs), at), pairs$visits["size"])
  }
  weight <- pmax(weight[at], least)
  function(blocks) {
    blocks <- lapply(blocks, function(block) {
      own <- c(own = "values", tilt = "scale")[block_sources[block$source]]
      if (is.na(own)) block else replace(block, own, list(block[[own]][at]))
    })
    totals <- design_totals(rows, blocks, weight)
    cross <- design_moments(rows, blocks, weight, by_effect = FALSE)$cross
    with_ridge(
      cross - totals %o% totals / sum(weight),
      collinear_ridge * diag(cross)
    )
  }
}

# The `sizes` and `scores` of block_evidence() for each of the `waiting` blocks,
# were it alone to join those that are `present`. Both are `measured`, in that
# order.
candidate_modes <- function(measured, present, waiting) {
  own <- seq_len(sum(block_widths(present)))
  new <- length(own) + seq_len(sum(block_widths(waiting)))
  information <- measured$information[new, new, drop = FALSE]
  score <- measured$score[new]
  if (length(own) > 0) {
    precision <- block_precision(present)
    cross <- measured$information[own, new, drop = FALSE]
    taken <- solve_steadily(
      with_ridge(measured$information[own, own, drop = FALSE], precision),
      cross
    )
    left <- measured$score[own] -
      precision * block_field(present, "coefficients")
    information <- information - crossprod(cross, taken)
    score <- score - drop(left %*% taken)
  }
  lapply(block_columns(waiting), function(at) {
    modes <- symmetric_eigen(information[at, at])
    list(sizes = modes$values, scores = drop(score[at] %*% modes$vectors))
  })
}
