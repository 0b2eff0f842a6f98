# A tuned smoother's view of a network: the covariates that matter, and beyond
# a few hundred nodes, bins of nodes that are alike in those.
#
# The sums between bins are themselves a small network with a value and a weight
# for each pair, so the same engine smooths them.

search_bins <- function(nodes) {
  pmin(ceiling(constants$bins$searched * sqrt(nodes)), constants$bins$fitted)
}

# Bins of about equal size for one side. `reach` is how many bandwidths each
# scaled covariate spans, and `sorted` the canonical order. No bin mixes levels.
# Returns each node's `bin`, each bin's `group` of levels, and the bins as a
# `side`; or for `count` bins or fewer nodes, the side as it is.
bin_side <- function(side, reach, sorted, count) {
  n <- length(sorted)
  if (n <= count) {
    return(list(bin = seq_len(n), side = side))
  }
  numeric <- is_number(side$coding)
  group <- level_groups(side, !numeric & reach > 0)
  size <- tabulate(group)
  quota <- pmin(size, pmax(round(count * size / n), constants$bins$per_group))
  owner <- rep(seq_along(size), quota)
  sorted <- sorted[order(group[sorted], method = "radix")]
  # Each round halves every run of nodes that still has several bins.
  reach[!numeric] <- 0
  while (any(quota > 1)) {
    if (any(reach > 0)) {
      k <- steady_order(-signif(reach, 6), side$coding$names)[1]
      run <- rep.int(seq_along(size), size)
      sorted <- sorted[order(run, side$x[sorted, k], method = "radix")]
      reach[k] <- reach[k] / 2
    }
    halves <- rbind(quota %/% 2, quota - quota %/% 2)
    first <- round(size * halves[1, ] / quota)
    size <- rbind(first, size - first)[halves > 0]
    quota <- halves[halves > 0]
  }
  bin <- replace(group, sorted, rep.int(seq_along(size), size))
  centres <- side$x[sorted[cumsum(size)], , drop = FALSE]
  for (k in which(numeric)) {
    centres[, k] <- sum_by(side$x[, k], bin, length(size)) / size
  }
  list(bin = bin, group = owner, side = replace(side, "x", list(centres)))
}

# Numbers the combinations of levels of the categories that are `used`.
level_groups <- function(side, used) {
  group <- rep(1L, nrow(side$x))
  for (k in intersect(steady_order(side$coding$names), which(used))) {
    key <- pair_key(side$x[, k], group, max(side$x[, k]))
    group <- match(key, sort(unique(key)))
  }
  group
}

# The names of the categories that bins cannot keep apart. `strength` has a
# number for each of the side's covariates, and 0 for those that are not used.
excess_categories <- function(side, strength) {
  wanted <- used <- !is_number(side$coding) & strength > 0
  weakest <- steady_order(signif(strength, 6), side$coding$names)
  while (
    nrow(side$x) > constants$bins$fitted &&
      max(level_groups(side, used)) > constants$bins$groups
  ) {
    used[weakest[used[weakest]][1]] <- FALSE
  }
  side$coding$names[wanted & !used]
}

# The bins of every side. `reach` is named by covariate.
bin_sides <- function(sides, reach, orders, counts) {
  Map(
    function(side, sorted, count) {
      side <- side[intersect(c("x", "coding", "scale"), names(side))]
      bin_side(side, unname(reach[side$coding$names]), sorted, count)
    },
    sides,
    orders,
    counts
  )
}

is_binned <- function(bins) !is.null(block_field(bins, "group"))

# A function that sums a number for each of the `pairs` into a matrix over the
# bins, and has each pair's `cell` as an attribute.
cell_summer <- function(pairs, bins) {
  bins <- rep_len(bins, 2)
  size <- vapply(bins, function(end) nrow(end$side$x), 0L)
  cell <- bins[[1]]$bin[pairs$from] + size[1] * (bins[[2]]$bin[pairs$to] - 1L)
  summer <- function(x) {
    sums <- matrix(sum_by(x, cell, prod(size)), size[1])
    as_pairs_of_bins(if (pairs$apart) sums else sums + t(sums), pairs, bins)
  }
  structure(summer, cell = cell)
}

# A bin with itself is no pair, so the pairs within one are moved to those with
# the next bin of the same levels.
as_pairs_of_bins <- function(sums, pairs, bins) {
  group <- bins[[1]]$group
  if (pairs$bipartite || is.null(group)) {
    return(sums)
  }
  bin <- which(group %in% group[duplicated(group)])
  beside <- bin + ifelse(duplicated(group, fromLast = TRUE)[bin], 1L, -1L)
  moved <- 0 * sums
  moved[cbind(bin, beside)] <- diag(sums)[bin] / 2
  `diag<-`(sums + moved + t(moved), 0)
}

# The network whose values are `sums` over `weight`.
network_of_sums <- function(sums, weight, pairs) {
  shape <- list(
    size = dim(sums),
    directed = pairs$apart,
    bipartite = pairs$bipartite
  )
  with_matrix(shape, replace(sums / weight, !weight > 0, NA), weight)
}

# The mean outcomes between bins, within the whole network's range.
outcome_network <- function(
  network,
  pairs,
  bins,
  summer = cell_summer(pairs, bins)
) {
  if (!is_binned(bins) && !is_panel(network)) {
    return(network)
  }
  weight <- if (is.null(pairs$unobserved)) {
    summer(pairs$weight)
  } else {
    exact_weights(pairs, bins, summer)
  }
  y <- unstandardise(pairs$y, pairs$family)
  small <- network_of_sums(summer(pairs$weight * y), weight, pairs)
  kept <- c("low", "high")
  small$outcome[kept] <- network$outcome[kept]
  small
}

# Where the zeros are a sample, their number between two bins is still known.
exact_weights <- function(pairs, bins, summer) {
  counts <- lapply(rep_len(bins, 2), function(end) as.double(tabulate(end$bin)))
  all <- outer(counts[[1]], counts[[2]])
  if (!pairs$bipartite) {
    diag(all) <- diag(all) - counts[[1]]
  }
  unobserved <- c(pairs$unobserved, pairs[c("apart", "bipartite")])
  as_pairs_of_bins(all, pairs, bins) +
    summer(replace(
      pairs$weight - 1,
      seq.int(pairs$listed + 1, length(pairs$y)),
      0
    )) -
    cell_summer(unobserved, bins)(rep(1, length(unobserved$from)))
}

# What the trend leaves of the outcomes, in units in which the dispersion is 1.
residual_sums <- function(pairs, mean, dispersion, summer) {
  list(
    sums = summer(pairs$weight * (pairs$y - mean)) / dispersion,
    weight = summer(pairs$weight * pairs$family$variance(mean)) / dispersion
  )
}
