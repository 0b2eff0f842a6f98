# Lists of links: their direction, their repeats and their gaps.

pair_key <- function(from, to, rows) from + as.double(rows) * (to - 1)

# A value and its mirror may differ by this share, from rounding alone.
mirror_tolerance <- 1e-13

nearly_equal <- function(a, b) abs(a - b) <= mirror_tolerance * abs(a)

# Turns each link to run from its lower node to its higher.
low_to_high <- function(links) {
  ends <- links[c("from", "to")]
  replace(links, names(ends), list(do.call(pmin, ends), do.call(pmax, ends)))
}

# Where each link's mirror stands in the list.
find_mirrors <- function(links, n) {
  match(pair_key(links$to, links$from, n), pair_key(links$from, links$to, n))
}

# Flags are turned into positions once, and not again for each column.
take_links <- function(links, at) {
  if (is.logical(at) && length(at) > 1) {
    at <- seq_along(at)[at]
  }
  lapply(links, `[`, at)
}

without_loops <- function(links, bipartite) {
  apart <- if (!bipartite) links$from != links$to
  if (all(apart)) links else take_links(links, which(apart))
}

# Settles the direction and the repeats of a list of pairs.
reduce_links <- function(network, links, rules) {
  listed <- length(links$from)
  links <- without_loops(links, network$bipartite)
  apart <- length(links$from)
  directed <- network$bipartite ||
    if (is.null(rules$directed)) {
      infer_direction(network, links, rules)
    } else {
      rules$directed
    }
  if (!directed) {
    if (rules$duplicates == "error" && !is.null(links$value)) {
      links <- combine_repeats(network, links, "error")
      rules$duplicates <- "equal"
    }
    links <- low_to_high(links)
  }
  links <- combine_repeats(network, links, rules$duplicates)
  network$dropped <- c(
    loop = listed - apart,
    `repeat` = apart - length(links$from),
    network$dropped
  )
  c(network, links, list(directed = directed, absent = rules$absent))
}

infer_direction <- function(network, links, rules) {
  links <- combine_repeats(network, links, rules$duplicates)
  mirror <- find_mirrors(links, network$size[1])
  value <- if (is.null(links$value)) rep(1, length(mirror)) else links$value
  equal <- nearly_equal(value, value[mirror])
  if (!all(equal, na.rm = TRUE)) {
    return(TRUE)
  }
  if (length(value) > 1 && !any(links$from %in% links$to)) {
    ask_direction("No node is at both ends (is it `bipartite = TRUE`?)")
  }
  if (anyNA(equal[!is.na(value)])) {
    ask_direction("The table does not list every pair in both orders")
  }
  FALSE
}

combine_repeats <- function(network, links, rule) {
  if (is.null(links$value) && rule == "sum") {
    links$value <- rep(1, length(links$from))
  }
  sorted <- grouping(links$to, links$from)
  if (!isTRUE(attr(sorted, "maxgrpn") > 1)) {
    return(links)
  }
  ends <- attr(sorted, "ends")
  first <- c(0L, ends[-length(ends)]) + 1L
  if (is.null(links$value)) {
    return(take_links(links, sorted[first]))
  }
  # Within a pair, the largest value comes first and NA last.
  links <- take_links(
    links,
    order(links$to, links$from, -links$value, method = "radix")
  )
  pair <- rep.int(seq_along(first), ends - first + 1L)
  observed <- tabulate(pair[!is.na(links$value)], length(first))
  clash <- switch(
    rule,
    error = which(observed > 1)[1],
    equal = pair[which(!nearly_equal(links$value, links$value[first][pair]))[
      1
    ]],
    NA
  )
  combined <- take_links(links, first)
  if (!is.na(clash)) {
    abort_repeat(
      network,
      combined$from[clash],
      combined$to[clash],
      links$value[pair == clash]
    )
  }
  if (rule %in% c("sum", "mean")) {
    sums <- as.vector(rowsum(links$value, pair, reorder = FALSE, na.rm = TRUE))
    combined$value <- sums / if (rule == "mean") observed else observed > 0
  }
  combined
}

abort_repeat <- function(network, from, to, values) {
  panel <- network[["panel"]]
  size <- network$size / max(length(panel$times), 1)
  label <- function(end, visit) {
    node <- (visit - 1) %% size[end] + 1
    describe(
      if (is.null(network$ids[[end]])) node else network$ids[[end]][node]
    )
  }
  time <- describe(panel$times[ceiling(from / size[1])])
  abort(
    "The pair (", label(1, from), ", ", label(2, to), ") appears more than ",
    "once", if (!is.null(panel)) paste(" at", backtick(panel$name), time),
    ", with the values ", describe(values), ". Say how to combine them with ",
    "dyads(duplicates = ), or keep the two orders apart with `directed = ",
    "TRUE`.",
    if (is.null(panel)) " Rows at different times need dyads(time = )."
  )
}

# The number of pairs, counting an undirected one once.
possible_pairs <- function(network) {
  size <- as.double(network$size)
  size[1] * (size[2] - !network$bipartite) / (2 - network$directed)
}

check_absent <- function(network, possible = possible_pairs(network)) {
  unlisted <- possible - length(network$from)
  if (is.null(network$absent) && unlisted > 0) {
    abort(
      "The table leaves out ", count_of(unlisted, "pair"),
      ". Say what that means with dyads(absent = \"zero\") or dyads(absent = ",
      "\"missing\")."
    )
  }
}

# `links` with a `value` and a `row` must have one value for each pair.
check_one_value <- function(links, dyads, label) {
  size <- max(links$from, links$to, 0)
  key <- unordered_keys(links, list(directed = dyads$directed, size = size))
  first <- match(key, key)
  clash <- which(!nearly_equal(links$value, links$value[first]))[1]
  if (!is.na(clash)) {
    abort(
      backtick(label), " has different values in rows ",
      links$row[first[clash]], " and ", links$row[clash],
      " of the table, which are the same ", if (!dyads$directed) "undirected ",
      "pair. Give each pair one value."
    )
  }
}

# A number for each link, which an undirected one shares with its mirror.
unordered_keys <- function(links, network) {
  if (!network$directed) {
    links <- low_to_high(links)
  }
  pair_key(links$from, links$to, network$size[1])
}
