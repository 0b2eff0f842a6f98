# A node's flow to itself. Loops are kept apart from the network, as links with
# a `time`, and join its pairs only in the refit for effects.

# Adds those among the `links` of a table, which are numbered as visits.
with_listed_loops <- function(network, links, weight, rules) {
  own <- which(links$from == links$to)
  loops <- combine_repeats(
    as_visits(network, network[["panel"]]),
    take_links(links, own),
    rules$duplicates
  )
  if (length(own) > 0) {
    weight <- link_weights(c(links, list(weight = weight)))[own]
    network$loops <- list(
      from = (loops$from - 1L) %% network$size[1] + 1L,
      time = (loops$from - 1L) %/% network$size[1] + 1L,
      value = link_values(loops),
      weight = weight[match(loops$from, links$from[own])]
    )
    network$dropped["loop"] <- 0
  }
  network
}

# The observed `loops` of the nodes that have a `number` in the `network`.
kept_loops <- function(loops, number, network) {
  if (is.null(loops)) {
    return(NULL)
  }
  loops$from <- number[loops$from]
  loops <- take_links(loops, which(!is.na(loops$from + loops$value)))
  weighted_sums(loops$value, loops$weight)
  present <- TRUE
  if (is_panel(network)) {
    present <- network$panel$present[[1]][cbind(loops$from, loops$time)]
  }
  take_links(loops, which(present & loops$weight > 0))
}

is_loop <- function(pairs) !pairs$bipartite & pairs$from == pairs$to

# Puts a fit's loops before the pairs of `first`, from training_pairs().
with_loops <- function(first, fit) {
  loops <- fit[["loops"]]
  pairs <- first$pairs
  if (length(loops$from) == 0) {
    return(first)
  }
  y <- standardise(loops$value, fit$family)
  if (any(pairs$family$bounds & c(min(y) < 0, max(y) > 1))) {
    abort("Some loops are outside the ", fit$family$name, " family's range.")
  }
  own <- list(from = loops$from, to = loops$from, y = y, weight = loops$weight)
  pairs[names(own)] <- Map(c, own, pairs[names(own)])
  if (!is.null(pairs$visits)) {
    visit <- visit_number(loops$from, loops$time, pairs$size[1])
    pairs$visits[1:2] <- lapply(pairs$visits[1:2], function(x) c(visit, x))
  }
  pairs[c("listed", "count")] <- lapply(
    pairs[c("listed", "count")],
    `+`,
    length(y)
  )
  pairs$series <- pair_series(pairs, fit$network)
  pairs$mass <- sum(pairs$weight)
  pairs$mean <- weighted_mean(pairs$y, pairs)
  variables <- effect_variables(fit, observed_ends(fit), pair_visits(pairs))
  variables <- mark_moving(variables, pairs$size)
  list(pairs = with_offset(pairs, variables), variables = variables)
}

# The trend's variables at some `rows`, and those for the loops' level and its
# changes over time. That level stands in for any value that a loop lacks.
effect_variables <- function(fit, ends, rows) {
  variables <- trend_variables(fit, ends, rows)
  loop <- length(fit[["loops"]]$from) > 0 & rows[[1]] == rows[[2]]
  variables <- lapply(variables, function(variable) {
    if (variable$source == "own") {
      x <- variable$values[[1]]
      if (anyNA(x[!loop])) {
        abort(backtick(variable$label), " has no value for some pairs.")
      }
      lacking <- which(is.na(x))
      if (length(lacking) > 0) {
        variable$values[[1]][lacking] <- as.double(!is.null(variable$levels))
      }
    }
    variable
  })
  if (length(fit[["loops"]]$from) == 0) {
    return(variables)
  }
  level <- function(label, x, levels = NULL) {
    list(list(
      label = label,
      form = "linear",
      source = "own",
      values = list(x + 0),
      levels = levels
    ))
  }
  panel <- fit$network[["panel"]]
  later <- if (!is.null(panel)) {
    time <- ends[[1]]$time[rows[[1]]]
    time[!loop] <- min(fit$loops$time)
    level(paste0("loop:", panel$name), time, id_text(panel$times))
  }
  c(variables, level("loop", loop), later)
}
