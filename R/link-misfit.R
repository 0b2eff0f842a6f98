# Does a smoother find anything that a trend has missed?
#
# Smoothing the residuals and multiplying by them again gives a sum of squared
# scores, one for each of the kernel's eigenfunctions, weighted by its
# eigenvalue. In that form the fitted terms and node effects can be taken out,
# and what is left is a weighted sum of chi-squares. The functions of one end
# rest on the nodes, and their products on the far more numerous pairs, so each
# kind has a test of its own. So has the curve of each straight term of the
# pair.

misfit_rules <- list(
  # The Gaussian kernel's bandwidth, for one covariate that runs from 0 to 1. It
  # can see a bump that is a fifth of the range wide.
  bandwidth = 0.2,
  # Its eigenfunctions are found on `anchors` nodes. The leading `functions` are
  # kept at each end, and about so many `products` of two. The rest weigh
  # little.
  anchors = 200,
  functions = 10,
  products = 36,
  # They are evaluated at this many nodes at a time, which bounds the memory.
  at_a_time = 1e4,
  # A test is left out if the trend leaves it less than this share of its
  # information.
  least_left = 1e-6
)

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
  first$variables <- mark_rivals(first$variables, first$pairs)
  parametric <- function(x) {
    x$source == "node" && x$form %in% c("linear", "offset")
  }
  first$smoothed <- Filter(function(x) x$form == "smooth", first$variables)
  first$variables <- Filter(
    function(x) x$form != "smooth" || !has_twin(x, first$variables, parametric),
    first$variables
  )
  first$pairs <- trend_pairs(first$pairs, first$variables)
  first$pairs$tested <- TRUE
  first$fitted <- fit_stages(first$pairs, first$variables)
  first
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
    blocks <- pair_blocks(replace(variable, "form", "curve"), pairs, FALSE)
    lapply(blocks[block_field(blocks, "kind") != "fixed"], function(block) {
      block[c("kind", "variance", "weight", "look")] <- list(
        "fixed",
        unshrunk_variance,
        rep(1, block$width),
        variable$label
      )
      block[c("values", "partners")] <- variable$values[1:2]
      block
    })
  })
  unlist(blocks, recursive = FALSE)
}

# The kernel's leading eigenfunctions at one `end`, as the rows of `x`, with
# their `weight`s. Numbers are on the mean of their rank and their range.
kernel_functions <- function(variables, end) {
  variables <- Filter(function(x) end %in% x$ends, variables)
  if (length(variables) == 0) {
    return(NULL)
  }
  unit <- function(x) ratio_or_zero(x - min(x), rep(diff(range(x)), length(x)))
  numeric <- vapply(variables, function(x) is.null(x$levels), NA)
  x <- do.call(cbind, lapply(variables, function(x) x$values[[end]]))
  for (k in which(numeric)) {
    x[, k] <- (unit(x[, k]) + unit(rank(x[, k]))) / 2
  }
  anchors <- spread_rows(x, misfit_rules$anchors)
  kernel <- function(x) {
    squares <- 0
    for (k in seq_along(numeric)) {
      apart <- outer(anchors[, k], x[, k], "-")
      squares <- squares +
        if (numeric[k]) (apart / misfit_rules$bandwidth)^2 / 2 else apart != 0
    }
    exp(-squares / length(numeric))
  }
  centred <- function(x) x - rowMeans(x)
  modes <- eigen(centred(t(centred(kernel(anchors)))), symmetric = TRUE)
  kept <- modes$values > negligible_size * nrow(anchors) &
    seq_along(modes$values) <= misfit_rules$functions
  values <- modes$values[kept]
  vectors <- t(modes$vectors[, kept, drop = FALSE]) *
    sqrt(nrow(anchors)) /
    values
  if (!any(kept)) {
    return(NULL)
  }
  functions <- lapply(
    chunk_ranges(nrow(x), misfit_rules$at_a_time),
    function(at) {
      vectors %*% kernel(x[at, , drop = FALSE])
    }
  )
  list(x = centred(do.call(cbind, functions)), weight = values)
}

# The blocks to test. Each has a `weight` for every column, and a `look`,
# which names the kind of misfit. Blocks with the same look make one test.
misfit_blocks <- function(variables, pairs) {
  ends <- lapply(
    seq_len(1 + pairs$bipartite),
    kernel_functions,
    variables = variables
  )
  ends <- rep_len(ends, 2)
  moves <- any(block_field(variables, "moves"))
  # A directed network is tested for a curve at one end, and apart from that for
  # the same curve at both. If a node's two effects are nearly equal, the first
  # test sees only differences between the ends, and would miss the second kind.
  places <- c(if (pairs$apart) 1:2, if (!pairs$bipartite) list(1:2))
  single <- lapply(places, function(at) {
    own <- ends[[at[1]]]
    if (is.null(own)) {
      return(NULL)
    }
    x <- if (moves) own$x else own$x[, seq_len(pairs$size[at[1]]), drop = FALSE]
    block <- new_block(
      "columns",
      list(),
      "fixed",
      ends = at,
      weight = own$weight,
      look = c("one end", "either end")[length(at)]
    )[[1]]
    block[c("values", "partners", "width")] <- list(x, x, nrow(x))
    if (moves) with_pair_form(block, pairs$visits$size) else block
  })
  blocks <- Filter(length, single)
  if (all(lengths(ends) > 0)) {
    blocks <- c(blocks, misfit_products(ends, pairs$apart))
  }
  lapply(blocks, function(block) {
    replace(block, "coefficients", list(numeric(block$width)))
  })
}

misfit_products <- function(ends, apart) {
  weight <- signif(outer(ends[[1]]$weight, ends[[2]]$weight), 6)
  wanted <- rank(-weight, ties.method = "min") <= misfit_rules$products &
    (apart | row(weight) <= col(weight))
  # In an undirected network a function times itself comes out twice.
  twice <- !apart & row(weight) == col(weight)
  new_block(
    "products",
    list(
      first = row(weight)[wanted],
      second = col(weight)[wanted],
      symmetric = !apart
    ),
    "fixed",
    values = ends[[1]]$x,
    partners = ends[[2]]$x,
    weight = (weight / (1 + twice))[wanted],
    look = "both ends"
  )
}

# The `fit` with further `blocks` at zero, and their `contrasts`: the
# combinations of all the scores that its own coefficients do not affect.
with_untried <- function(fit, pairs, blocks) {
  own <- seq_len(fit$model$width)
  precision <- fit$state$precision
  fit$blocks <- c(fit$blocks, blocks)
  fit$score <- new.env()
  fit <- with_split(with_model(fit, pairs), pairs, trend_control$split_steps)
  layout <- pairs$layout
  fit$curvature <- trend_curvature(
    fit$model,
    fit$state,
    fit$score,
    fit$split,
    layout
  )
  fit$clustered <- if (length(fit$model$within) > 0) {
    clustered_scores(fit, pairs)
  }
  information <- fit$curvature$matrix
  information[own, own] <- with_ridge(
    information[own, own, drop = FALSE],
    precision
  )
  fit$information <- information
  fit$contrasts <- rbind(
    -solve_steadily(
      information[own, own, drop = FALSE],
      information[own, -own, drop = FALSE]
    ),
    diag(nrow(information) - length(own))
  )
  fit
}

# Returns c(statistic, df, p.value) for each look, as columns. The statistic is
# 1 on average if the trend is right.
misfit_tests <- function(fitted, pairs, blocks) {
  fit <- with_untried(fitted, pairs, blocks)
  # The contrasts take out the part that is due to the fitted coefficients.
  pull <- pull_at_zero(
    fit$model,
    fit$state,
    fit$score,
    fit$curvature,
    pairs$layout
  )
  weight <- block_field(blocks, "weight")
  look <- rep(block_field(blocks, "look"), block_widths(blocks))
  whole <- weight * utils::tail(diag(fit$information), length(weight))
  vapply(
    split(seq_along(weight), look),
    function(at) {
      contrasts <- fit$contrasts[, at, drop = FALSE] %*%
        diag(sqrt(weight[at]), length(at))
      left <- sum(contrasts * fit$information %*% contrasts)
      if (left < misfit_rules$least_left * sum(whole[at])) {
        return(rep(NA_real_, 3))
      }
      quadratic_test(
        sum((pull %*% contrasts)^2),
        score_covariance(fit, pairs, contrasts)
      )
    },
    c(statistic = 0, df = 0, p.value = 0)
  )
}

# The covariance of the scores, allowing for pairs that share a node. The sums
# of the scores at each node give its shape. Its size (the trace) follows the
# rule of sandwich_variances().
score_covariance <- function(fit, pairs, contrasts) {
  model <- crossprod(contrasts, fit$information %*% contrasts)
  if (is.null(fit$clustered)) {
    return(model)
  }
  pull <- contrasts[fit$model$within, , drop = FALSE]
  within <- crossprod(pull, fit$curvature$split$within %*% pull)
  own <- sum(diag(within) * relative_persistence(fit, pairs, pull))
  by_node <- crossprod(crossprod(fit$clustered$by_node, pull))
  trace <- sum(diag(by_node))
  model - within + by_node * ratio_or_zero(max(trace - own, own), trace)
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
