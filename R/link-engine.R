# The smoother itself, for queries that are already coded.
#
# A query set is list(x, self, copies): complete covariates; to leave nodes out,
# the number of each one's training node; and how many nodes each stands for.

# A plane can overshoot to a probability of 0 or 1, which has an infinite loss.
# It keeps this share of the local constant's distance from each.
kept_off_certainty <- 1 / 8

# What the C code needs of a fit. A caller may change `keep_off`, the shares for
# the outcome's lower and upper bound, or add a known `dispersion`.
link_engine <- function(network, sides, tuning) {
  tuning <- unclass(tuning)
  place_side <- function(side) {
    space <- kernel_space(tuning, side$coding)
    space$scale <- side$scale
    space$x <- place_in(space, side$x)
    space
  }
  from <- place_side(sides[[1]])
  to <- if (length(sides) > 1) place_side(sides[[2]]) else from
  list(
    threads = wanted_threads(),
    network = network,
    from_nodes = from,
    to_nodes = to,
    degree = tuning$degree,
    ridge = tuning$ridge,
    keep_off = rep(if (network$outcome$binary) kept_off_certainty else 0, 2),
    pseudo_count = tuning$pseudo_count,
    lambda = relative_lambda(tuning, from$height * to$height)
  )
}

# The training nodes at each end, as queries that leave themselves out.
own_queries <- function(engine) {
  lapply(engine[c("from_nodes", "to_nodes")], function(space) {
    list(x = space$x, self = seq_len(nrow(space$x)))
  })
}

take_queries <- function(queries, rows) {
  list(
    x = queries$x[rows, , drop = FALSE],
    self = queries$self[rows],
    copies = queries$copies[rows]
  )
}

# The distinct rows of `x` as a query set, with each row's `place` in it.
distinct_queries <- function(x) {
  leader <- .Call(C_first_equal_rows, list(threads = 1, x = x))
  first <- leader == seq_along(leader)
  list(
    x = x[first, , drop = FALSE],
    copies = tabulate(leader, length(leader))[first],
    place = cumsum(first)[leader]
  )
}

# All pairs of two query sets by matrix products, or only the `pairs` listed by
# row, which may instead be taken one at a time.
run_engine <- function(engine, from, to, errors, pairs = NULL, grid = TRUE) {
  request <- list(
    from = from,
    to = to,
    from_rows = pairs[[1]],
    to_rows = pairs[[2]],
    errors = errors,
    grid = grid,
    same = is.null(pairs) && identical(from, to)
  )
  .Call(C_link_predict, c(request, engine))
}

# All pairs of two placed query sets, as a list of matrices and `empty`.
smooth_grid <- function(engine, from, to, errors) {
  size <- c(nrow(from$x), nrow(to$x))
  if (prod(size) <= 2^26) {
    return(run_engine(engine, from, to, errors))
  }
  chunks <- lapply(
    chunk_ranges(size[1], ceiling(2^25 / size[2])),
    take_queries,
    queries = from
  )
  parts <- map_chunks(
    chunks,
    run_engine,
    engine = engine,
    to = to,
    errors = errors
  )
  join_outputs(parts, rbind)
}

# A grid holds several columns of the whole network for each strip of queries.
can_use_grid <- function(engine, errors) {
  slopes <- if (errors || engine$degree == 1) engine$from_nodes$d else 0
  columns <- 1 + slopes + choose(slopes + 2, 2) + 6 * errors
  max(engine$network$size) * columns <= 3e6
}

link_outputs <- c("fit", "pair", "total", "n_eff")

map_outputs <- function(result, fun, ...) {
  present <- if (is.null(result$total)) "fit" else link_outputs
  result[present] <- lapply(result[present], fun, ...)
  result
}

join_outputs <- function(parts, join) {
  joined <- lapply(stats::setNames(nm = link_outputs), function(name) {
    do.call(join, lapply(parts, `[[`, name))
  })
  c(joined, empty = sum(vapply(parts, `[[`, 0, "empty")))
}

# The pairs (from[pairs[[1]]], to[pairs[[2]]]), as a list of vectors. They are
# taken one at a time or read off grids, whichever is quicker.
smooth_pairs <- function(engine, from, to, pairs, errors) {
  grid <- can_use_grid(engine, errors) && grid_is_quicker(engine, pairs, errors)
  size <- if (grid) 2^21 else 2^18
  if (length(pairs[[1]]) <= size) {
    return(pairs_chunk(pairs, engine, from, to, errors, grid))
  }
  sorted <- order(pairs[[1]], method = "radix")
  chunks <- lapply(chunk_ranges(length(sorted), size), function(at) {
    take_links(pairs, sorted[at])
  })
  parts <- map_chunks(chunks, pairs_chunk, engine, from, to, errors, grid)
  map_outputs(join_outputs(parts, c), function(x) replace(x, sorted, x))
}

# Only the queries that some pair uses are passed on.
pairs_chunk <- function(pairs, engine, from, to, errors, grid) {
  queries <- list(from, to)
  for (end in 1:2) {
    used <- tabulate(pairs[[end]], nrow(queries[[end]]$x)) > 0
    if (!all(used)) {
      queries[[end]] <- take_queries(queries[[end]], used)
      pairs[[end]] <- cumsum(used)[pairs[[end]]]
    }
  }
  run_engine(engine, queries[[1]], queries[[2]], errors, pairs, grid)
}

# The share of the nodes that a typical window holds, for each of some multiples
# of its width. It is judged on `most` of them.
window_share <- function(space, widths = 1, most = 150) {
  n <- nrow(space$x)
  bounded <- c(
    rep(kernel_names[space$shape] != "gaussian", space$d),
    space$mismatch == 0
  )
  if (!any(bounded) || n < 2) {
    return(rep(1, length(widths)))
  }
  rows <- round(seq.int(1, n, length.out = min(n, most)))
  # Doubled, the codes of different levels are beyond any window.
  stretch <- rep(1 + (seq_along(bounded) > space$d), each = length(rows))
  apart <- stats::dist((space$x[rows, , drop = FALSE] * stretch)[, bounded])
  vapply(widths, function(width) sum(apart <= width), 0) / length(apart)
}

# Compares rough costs, in nanoseconds.
grid_is_quicker <- function(engine, pairs, errors) {
  size <- as.double(engine$network$size)
  distinct <- vapply(pairs, function(rows) sum(tabulate(rows) > 0), 0)
  count <- min(length(pairs[[1]]), prod(distinct))
  quicker <- function(share) {
    window <- 32 + share * size
    grid <- prod(distinct) *
      0.1 +
      min(prod(distinct), 192 * count) * (4 + 0.05 * window[2])
    if (is.null(engine$network[["y"]])) {
      links <- 2 * length(engine$network$from)
      each <- 500 + 2 * sum(window) + 8 * links * prod(share)
      grid <- grid + distinct[1] * (2 * size[2] + 4 * links * share[1])
    } else {
      each <- 500 + 4 * prod(window)
      grid <- grid + size[2] * (size[1] + distinct[1] * 0.05 * window[1])
    }
    # A plane or an error needs several grids, but only one walk for each pair.
    grid * (if (errors || engine$degree == 1) 3 else 1) < count * each
  }
  # Wider windows only favour the grid, so they are often not worth measuring.
  quicker(c(0, 0)) ||
    quicker(c(window_share(engine$from_nodes), window_share(engine$to_nodes)))
}
