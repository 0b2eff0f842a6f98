# A panel as a fit stores it: the links of all times in one list, and a `panel`
# with the `name` and values of the `times`, each link's `time`, and for each
# end a matrix that says which nodes are `present` at which times.

is_panel <- function(network) !is.null(network[["panel"]])

# `network` has the shape, and the other arguments are those of keep_nodes().
keep_panel <- function(network, dyads, number, present) {
  panel <- dyads$panel
  if (is.null(present)) {
    present <- Map(
      function(x, number) x[!is.na(number), , drop = FALSE],
      panel$present,
      number
    )
  }
  links <- dyads[intersect(c("from", "to", "value", "weight"), names(dyads))]
  links <- c(Filter(Negate(is.null), links), panel["time"])
  links <- renumber_links(links, number)
  links <- take_links(
    links,
    present[[1]][cbind(links$from, links$time)] &
      present[[2]][cbind(links$to, links$time)]
  )
  if (is.null(dyads$absent)) {
    counts <- lapply(present, colSums)
    possible <- counts[[1]] * (counts[[2]] - !network$bipartite)
    check_absent(links, sum(possible) / (2 - network$directed))
  }
  network$absent_is_zero <- identical(dyads$absent, "zero")
  links <- needed_links(links, network$absent_is_zero)
  panel[c("time", "present")] <- list(links$time, present)
  network <- c(network, links[names(links) != "time"], list(panel = panel))
  layers <- panel_layers(network)
  seen <- seq_along(panel$times) %in% block_field(layers, "time")
  network$panel$present <- lapply(present, function(x) x & seen[col(x)])
  network$outcome <- pooled_outcome(network, lapply(layers, `[[`, "outcome"))
  network
}

# The network at each `time` that has an observed pair, among the `nodes` that
# are present then.
panel_layers <- function(network) {
  panel <- network$panel
  links <- network[intersect(
    c("from", "to", "value", "weight"),
    names(network)
  )]
  times <- seq_along(panel$times)
  layer <- function(at, time) {
    present <- lapply(panel$present, function(x) x[, time])
    shape <- network[c("size", "directed", "bipartite")]
    shape$size <- vapply(present, sum, 0L)
    own <- renumber_links(take_links(links, at), lapply(present, places_among))
    listed <- if (network$absent_is_zero) possible_pairs(shape) else length(at)
    if (listed > sum(is.na(link_values(own)))) {
      c(
        with_links(shape, own, network$absent_is_zero),
        list(time = time, nodes = lapply(present, which))
      )
    }
  }
  at <- split(seq_along(panel$time), factor(panel$time, times))
  Filter(length, Map(layer, unname(at), times))
}

pooled_outcome <- function(network, outcomes) {
  each <- function(name) block_field(outcomes, name)
  weighted <- !is.null(each("mass"))
  mass <- each(if (weighted) "mass" else "pairs")
  outcome <- outcome_summary(
    network,
    sum(each("pairs")),
    sum(mass * each("mean")),
    range(each("low"), each("high")),
    all(each("zero_one")),
    mean(each("mutual")),
    if (weighted) sum(mass)
  )
  replace(outcome, "complete", FALSE)
}

# As list_pairs(), with each pair's nodes also as `visits`.
panel_pairs <- function(network, orders, places) {
  size <- network$size
  layers <- lapply(panel_layers(network), function(layer) {
    visits <- Map(visit_number, layer$nodes, layer$time, size)
    own <- Map(
      function(sorted, nodes) match(intersect(sorted, nodes), nodes),
      rep_len(orders, 2),
      layer$nodes
    )
    pairs <- list_pairs(layer, own, lapply(places, Map, f = `[`, visits))
    list(
      from = layer$nodes[[1]][pairs$from],
      to = layer$nodes[[2]][pairs$to],
      y = pairs$y,
      weight = pairs$weight,
      time = rep(layer$time, length(pairs$y)),
      sampled = seq_along(pairs$y) > pairs$listed
    )
  })
  pairs <- do.call(Map, c(list(c), layers))
  pairs <- take_links(pairs, order(pairs$sampled))
  visits <- Map(visit_number, pairs[c("from", "to")], list(pairs$time), size)
  c(
    pairs[c("from", "to", "y", "weight")],
    list(
      listed = sum(!pairs$sampled),
      visits = c(visits, list(size = size * length(network$panel$times)))
    )
  )
}

# The rows of observed_ends() that make each of the `pairs`.
pair_visits <- function(pairs) {
  (if (is.null(pairs$visits)) pairs else pairs$visits)[c("from", "to")]
}

# The outcomes as an array, with the times last.
panel_outcomes <- function(network) {
  y <- array(NA_real_, c(network$size, length(network$panel$times)))
  for (layer in panel_layers(network)) {
    y[layer$nodes[[1]], layer$nodes[[2]], layer$time] <- as_dense(layer)
  }
  y
}
