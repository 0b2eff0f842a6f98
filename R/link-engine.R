# The smoother itself, for queries that are already coded.
#
# A query set is list(x, self): complete covariates and, to leave nodes out,
# the number of each one's training node.

# What the C code needs of a fit.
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
  list(x = queries$x[rows, , drop = FALSE], self = queries$self[rows])
}

run_engine <- function(engine, from, to, errors, grid) {
  .Call(
    C_link_predict,
    c(
      engine,
      list(
        from = from,
        to = to,
        errors = errors,
        grid = grid,
        same = grid && identical(from, to)
      )
    )
  )
}

# All pairs of two placed query sets, as a list of matrices and `empty`.
smooth_grid <- function(engine, from, to, errors) {
  size <- c(nrow(from$x), nrow(to$x))
  if (!can_use_grid(engine, errors)) {
    pairs <- list(
      rep.int(seq_len(size[1]), size[2]),
      rep(seq_len(size[2]), each = size[1])
    )
    result <- smooth_pairs(engine, from, to, pairs, errors)
    return(map_outputs(result, matrix, size[1], size[2]))
  }
  if (prod(size) <= 2^26) {
    return(run_engine(engine, from, to, errors, TRUE))
  }
  chunks <- lapply(
    chunk_ranges(size[1], ceiling(2^25 / size[2])),
    take_queries,
    queries = from
  )
  join_outputs(map_chunks(chunks, grid_chunk, engine, to, errors), rbind)
}

grid_chunk <- function(from, engine, to, errors) {
  run_engine(engine, from, to, errors, TRUE)
}

# A grid holds several columns of the whole network for each strip of queries.
can_use_grid <- function(engine, errors) {
  slopes <- if (errors || engine$degree == 1) engine$from_nodes$d else 0
  columns <- 1 + slopes + choose(slopes + 2, 2) + 6 * errors
  max(engine$network$size) * columns <= 3e6
}

link_outputs <- c("fit", "pair", "total", "n_eff")

map_outputs <- function(result, fun, ...) {
  present <- link_outputs[!vapply(result[link_outputs], is.null, NA)]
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
  by_grid <- can_use_grid(engine, errors) && grid_is_quicker(engine, pairs)
  sorted <- order(pairs[[1]], method = "radix")
  chunks <- if (by_grid) {
    node <- cumsum(!duplicated(pairs[[1]][sorted]))
    nodes <- max(24, 2^24 %/% length(unique(pairs[[2]])))
    if (max(node) <= nodes) {
      list(sorted)
    } else {
      unname(split(sorted, as.integer((node - 1) %/% nodes)))
    }
  } else {
    lapply(chunk_ranges(length(sorted), 2^18), function(at) sorted[at])
  }
  chunks <- lapply(chunks, function(at) take_links(pairs, at))
  parts <- map_chunks(chunks, pairs_chunk, engine, from, to, errors, by_grid)
  map_outputs(join_outputs(parts, c), function(x) replace(x, sorted, x))
}

pairs_chunk <- function(pairs, engine, from, to, errors, by_grid) {
  rows <- if (by_grid) lapply(pairs, unique) else pairs
  from <- take_queries(from, rows[[1]])
  to <- take_queries(to, rows[[2]])
  result <- run_engine(engine, from, to, errors, by_grid)
  if (!by_grid) {
    return(result)
  }
  at <- pair_key(
    match(pairs[[1]], rows[[1]]),
    match(pairs[[2]], rows[[2]]),
    length(rows[[1]])
  )
  result <- map_outputs(result, `[`, at)
  if (result$empty > 0) {
    # Not all the grid's empty windows were asked for. With no prior, the ones
    # that were come out as NA.
    engine[c("lambda", "pseudo_count", "degree")] <- list(0, 0, 0)
    bare <- run_engine(engine, from, to, FALSE, TRUE)
    result$empty <- sum(is.na(bare$fit[at]))
  }
  result
}

# The share of the nodes that a typical window holds.
window_share <- function(space) {
  n <- nrow(space$x)
  rows <- unique(round(seq(1, n, length.out = 150)))
  if (
    space$d == 0 || length(rows) < 2 || kernel_names[space$shape] == "gaussian"
  ) {
    return(1)
  }
  max(mean(stats::dist(space$x[rows, seq_len(space$d)]) <= 1), 1e-4)
}

# Compares rough costs, in nanoseconds.
grid_is_quicker <- function(engine, pairs) {
  count <- length(pairs[[1]])
  if (count == 0) {
    return(FALSE)
  }
  size <- as.double(engine$network$size)
  share <- c(window_share(engine$from_nodes), window_share(engine$to_nodes))
  window <- 32 + share * size
  distinct <- as.double(lengths(lapply(pairs, unique)))
  cells <- distinct[1] *
    min(distinct[2], 2^24 / distinct[2] * count / distinct[1])
  grid <- cells * (4 + 0.05 * window[2])
  if (is.null(engine$network[["y"]])) {
    links <- 2 * length(engine$network$from)
    each <- 500 + 2 * sum(window) + 8 * links * prod(share)
    grid <- grid + distinct[1] * (2 * size[2] + 4 * links * share[1])
  } else {
    each <- 500 + 4 * prod(window)
    grid <- grid + size[2] * (size[1] + distinct[1] * 0.05 * window[1])
  }
  grid < count * each
}
