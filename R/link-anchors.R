# A smoother on bins has a smooth surface. It is found at the bins' centres, the
# anchors, and between them by interpolation, so a prediction costs the same
# however wide the windows.

# For each query, the `index` of its nearest anchors and `weight`s that give any
# plane through those exactly.
anchor_weights <- function(space, x) {
  count <- constants$anchors$per_number * space$d + constants$anchors$besides
  count <- min(count, constants$anchors$most, nrow(space$x))
  if (ncol(x) == 0) {
    return(list(index = matrix(1L, nrow(x)), weight = matrix(1, nrow(x))))
  }
  penalty <- rep(constants$anchors$other_level, ncol(x) - space$d)
  found <- nearest_rows(space$x, x, count, list(d = space$d, penalty = penalty))
  squares <- found$distance^2
  reach <- squares[, min(2, count)] + .Machine$double.eps
  closeness <- 1 / (1 + squares / reach)^2
  closeness <- closeness / rowSums(closeness)
  average <- function(z) rowSums(closeness * z)
  weight <- 1
  done <- list()
  # The ridge makes the order matter, so it must not be the formula's.
  sizes <- colSums(space$x^2)[seq_len(space$d)]
  for (k in order(signif(sizes, 9))) {
    z <- matrix(space$x[found$index, k] - x[, k], nrow(x))
    centre <- average(z)
    z <- z - centre
    for (last in done) {
      overlap <- average(z * last$z) / last$size
      z <- z - overlap * last$z
      centre <- centre - overlap * last$centre
    }
    size <- average(z^2) + constants$anchors$ridge * pmin(reach, 1)
    weight <- weight - centre * z / size
    done <- c(done, list(list(z = z, centre = centre, size = size)))
  }
  list(index = found$index, weight = closeness * weight)
}

# As smooth_pairs(), for listed `pairs` of the placed queries `x` at each end.
# Variances are those of the nearest anchors.
interpolate_pairs <- function(engine, x, pairs, errors) {
  ends <- Map(anchors_for, engine[c("from_nodes", "to_nodes")], x, pairs)
  surface <- smooth_pairs(engine, ends[[1]], ends[[2]], errors = errors)
  nearest <- lapply(ends, function(end) end$index[1, end$rows])
  result <- map_outputs(surface, `[`, do.call(cbind, nearest))
  fit <- .Call(
    C_link_interpolate,
    list(
      threads = engine$threads,
      surface = surface$fit,
      from = ends[[1]],
      to = ends[[2]]
    )
  )
  # A plane must not lead beyond what the smoother itself may give.
  outcome <- engine$network$outcome
  room <- list(result$fit - outcome$low, outcome$high - result$fit)
  room <- Map(`*`, room, 1 - engine$keep_off)
  result$fit <- clamp(fit, result$fit - room[[1]], result$fit + room[[2]])
  result$empty <- 0
  result
}

# The anchors `x` that the queries in some `rows` need, with a column of `index`
# and `weight` for each query.
anchors_for <- function(space, x, rows) {
  used <- tabulate(rows, nrow(x)) > 0
  found <- anchor_weights(space, x[used, , drop = FALSE])
  anchors <- tabulate(found$index, nrow(space$x)) > 0
  list(
    x = space$x[anchors, , drop = FALSE],
    index = matrix(cumsum(anchors)[t(found$index)], ncol(found$index)),
    weight = t(found$weight),
    rows = cumsum(used)[rows]
  )
}
