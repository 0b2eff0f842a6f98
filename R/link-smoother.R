# The smoother itself, for queries that are already coded.
#
# A query set is a list. `x` holds complete covariates, placed in the engine's
# space. The rest is optional: `self`, to leave nodes out, is the number of each
# query's training node; `place` gives each row of the result its query, or NA;
# and `copies` says how many rows each query stands for.

# What the C code needs of a fit. A plane is kept off the outcome's lower and
# upper `bounds`, if it has them, and the `dispersion` may be known.
link_engine <- function(
  network,
  sides,
  tuning,
  bounds = c(FALSE, FALSE),
  dispersion = NULL
) {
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
    keep_off = constants$kept_off_bounds * bounds,
    dispersion = dispersion,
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

# Smooths at all pairs of two query sets, as matrices, or at the `pairs` listed
# as two vectors of rows. Returns `fit` and the count of `empty` windows, and
# for `errors` the variances `pair` and `total`, and `n_eff`.
smooth_pairs <- function(engine, from, to, pairs = NULL, errors = FALSE) {
  place <- lapply(list(from, to), function(queries) {
    if (is.null(queries$place)) seq_len(nrow(queries$x)) else queries$place
  })
  size <- lengths(place)
  if (!is.null(pairs)) {
    pairs <- list(place[[1]][pairs[[1]]], place[[2]][pairs[[2]]])
    known <- !is.na(pairs[[1]]) & !is.na(pairs[[2]])
    pairs <- if (all(known)) pairs else take_links(pairs, known)
  }
  route <- plan_route(engine, c(nrow(from$x), nrow(to$x)), pairs, errors)
  if (!is.null(pairs)) {
    result <- run_listed(route, engine, from, to, pairs, errors)
    return(
      if (all(known)) result else map_outputs(result, `[`, places_among(known))
    )
  }
  if (!route$grid) {
    every <- list(c(.row(size)), c(.col(size)))
    result <- smooth_pairs(engine, from, to, every, errors)
    return(map_outputs(result, `dim<-`, size))
  }
  result <- run_grid(route, engine, from, to, errors)
  if (identical(place, lapply(dim(result$fit), seq_len))) {
    return(result)
  }
  map_outputs(result, `[`, place[[1]], place[[2]], drop = FALSE)
}

# All pairs, in chunks of from-queries.
run_grid <- function(route, engine, from, to, errors) {
  if (nrow(from$x) <= route$chunk) {
    return(call_engine(from, to, engine, errors))
  }
  chunks <- lapply(
    chunk_ranges(nrow(from$x), route$chunk),
    take_queries,
    queries = from
  )
  join_outputs(map_chunks(chunks, call_engine, to, engine, errors), rbind)
}

# Listed pairs, in chunks that share their from-queries.
run_listed <- function(route, engine, from, to, pairs, errors) {
  if (length(pairs[[1]]) <= route$chunk) {
    return(pairs_chunk(pairs, engine, from, to, errors, route$grid))
  }
  sorted <- order(pairs[[1]], method = "radix")
  chunks <- lapply(chunk_ranges(length(sorted), route$chunk), function(at) {
    take_links(pairs, sorted[at])
  })
  parts <- map_chunks(chunks, pairs_chunk, engine, from, to, errors, route$grid)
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
  call_engine(queries[[1]], queries[[2]], engine, errors, pairs, grid)
}

call_engine <- function(from, to, engine, errors, pairs = NULL, grid = TRUE) {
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

# The planner. Its constants change the time and the memory, never the result.

route_limits <- list(
  # A grid holds several columns as long as the network for each query.
  column_cells = 3e6,
  error_columns = 6,
  # The cells of a grid taken whole, and of each chunk of a larger one.
  whole_grid = 2^26,
  grid_chunk = 2^25,
  # The listed pairs in a chunk, read off a grid or taken one at a time.
  pairs_on_grid = 2^21,
  single_pairs = 2^18
)

# Rough costs in nanoseconds, for each of the things named.
route_costs <- list(
  grid_cell = 0.1,
  estimated_cell = 4,
  multiply_add = 0.05,
  matrix_cell = 1,
  product_row = 2,
  pushed_link = 4,
  single_pair = 500,
  window_node = 2,
  walked_link = 8,
  walked_cell = 4,
  # A plane or an error needs about this many grids, but one walk for each pair.
  plane_grids = 3
)

# As in the C code: a window is made of whole leaves, and a grid of blocks.
leaf_nodes <- 32
block_cells <- 192

# Chooses between matrix products (`grid`) and one pair at a time, for query
# sets of some `size`. A `chunk` counts from-queries, or `pairs` if listed.
plan_route <- function(engine, size, pairs, errors) {
  limits <- route_limits
  slopes <- if (errors || engine$degree == 1) engine$from_nodes$d else 0
  columns <- 1 + slopes + choose(slopes + 2, 2) + limits$error_columns * errors
  grid <- max(engine$network$size) * columns <= limits$column_cells
  if (is.null(pairs)) {
    whole <- prod(size) <= limits$whole_grid
    chunk <- if (whole) size[1] else ceiling(limits$grid_chunk / size[2])
  } else {
    grid <- grid && grid_is_quicker(engine, pairs, errors)
    chunk <- if (grid) limits$pairs_on_grid else limits$single_pairs
  }
  list(grid = grid, chunk = chunk)
}

grid_is_quicker <- function(engine, pairs, errors) {
  cost <- route_costs
  size <- as.double(engine$network$size)
  distinct <- vapply(pairs, function(rows) sum(tabulate(rows) > 0), 0)
  count <- min(length(pairs[[1]]), prod(distinct))
  estimated <- min(prod(distinct), block_cells * count)
  grids <- if (errors || engine$degree == 1) cost$plane_grids else 1
  quicker <- function(share) {
    window <- leaf_nodes + share * size
    second_product <- prod(distinct) *
      cost$grid_cell +
      estimated * (cost$estimated_cell + cost$multiply_add * window[2])
    if (is.null(engine$network[["y"]])) {
      links <- 2 * length(engine$network$from)
      walk <- cost$window_node *
        sum(window) +
        cost$walked_link * links * prod(share)
      first_product <- distinct[1] *
        (cost$product_row * size[2] + cost$pushed_link * links * share[1])
    } else {
      walk <- cost$walked_cell * prod(window)
      first_product <- cost$matrix_cell *
        prod(size) +
        cost$multiply_add * size[2] * distinct[1] * window[1]
    }
    grids * (first_product + second_product) < count * (cost$single_pair + walk)
  }
  # Wider windows only favour the grid, so they are often not worth measuring.
  quicker(c(0, 0)) ||
    quicker(c(window_share(engine$from_nodes), window_share(engine$to_nodes)))
}

# A route is chosen on this many nodes, whose distances cost next to nothing.
planned_on <- 150

# The share of the nodes that a typical window holds.
window_share <- function(space) {
  n <- nrow(space$x)
  bounded <- c(
    rep(kernel_names[space$shape] != "gaussian", space$d),
    space$mismatch == 0
  )
  if (!any(bounded) || n < 2) {
    return(1)
  }
  rows <- round(seq.int(1, n, length.out = min(n, planned_on)))
  # Doubled, the codes of different levels are beyond any window.
  stretch <- rep(1 + (seq_along(bounded) > space$d), each = length(rows))
  apart <- stats::dist((space$x[rows, , drop = FALSE] * stretch)[, bounded])
  mean(apart <= 1)
}
