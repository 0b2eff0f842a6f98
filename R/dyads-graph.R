# Networks given as igraph or network objects.

read_graph <- function(x, rules) {
  package <- intersect(class(x), c("igraph", "network"))[1]
  graph <- evaluating(
    paste("the", package, "object"),
    if (package == "igraph") igraph_parts(x) else network_parts(x, rules)
  )
  if (is.null(rules$value) && package == "igraph") {
    names <- c(intersect("weight", names(graph$edges)), names(graph$edges))
    names <- setdiff(names, all.vars(rules$weights))
    weight <- grep("^weight$", names, ignore.case = TRUE, value = TRUE)
    rules$value <- if (length(weight) > 0) as.name(weight[1])
  }
  links <- list(
    from = as.integer(graph$ends[, 1]),
    to = as.integer(graph$ends[, 2]),
    value = evaluate_value(rules, graph$edges, nrow(graph$ends))
  )
  links$weight <- evaluate_weights(rules, graph$edges, nrow(graph$ends))
  if (any(graph$unobserved)) {
    if (is.null(links$value) && rules$duplicates == "error") {
      rules$duplicates <- "max" # Repeats of a presence collapse.
    }
    value <- if (is.null(links$value)) 1 else links$value
    links$value <- ifelse(graph$unobserved, NA_real_, value)
  }
  rules$absent <- if (is.null(rules$absent)) "zero" else rules$absent
  rules$directed <- if (is.null(rules$directed)) {
    graph$directed
  } else {
    rules$directed
  }
  members <- rep(list(seq_len(graph$n)), 2)
  bipartite <- if (rules$given[["bipartite"]]) {
    rules$bipartite
  } else {
    graph$bipartite
  }
  if (bipartite) {
    links <- split_modes(links, graph$second)
    members <- list(which(!graph$second), which(graph$second))
  } else if (!graph$directed) {
    links <- undirected_edges(links, rules$directed)
  }
  nodes <- list2DF(graph$nodes, graph$n)
  ids <- if (!is.null(graph$ids)) column_ids(graph$ids)
  network <- reduce_links(
    list(
      size = lengths(members),
      closed = TRUE,
      bipartite = bipartite,
      ids = lapply(members, function(rows) ids[rows]),
      nodes = lapply(members, function(rows) nodes[rows, , drop = FALSE])
    ),
    links[names(links) != "weight"],
    rules
  )
  with_listed_weights(network, links, links$weight, rules)
}

undirected_edges <- function(links, both_orders) {
  if (both_orders) {
    mirrors <- without_loops(links, FALSE)
    mirrors[1:2] <- mirrors[2:1]
    return(Map(c, links, mirrors))
  }
  low_to_high(links)
}

igraph_parts <- function(x) {
  nodes <- igraph::vertex_attr(x)
  ends <- igraph::as_edgelist(x, names = FALSE)
  # A file may hold a logical as a number or as text.
  type <- match(nodes[["type"]], c("FALSE", "TRUE", 0, 1)) %% 2 == 0
  list(
    n = igraph::vcount(x),
    directed = igraph::is_directed(x),
    ends = ends,
    edges = igraph::edge_attr(x),
    ids = nodes[["name"]],
    bipartite = is_two_mode(type, ends[, 1], ends[, 2]) &&
      any(type) &&
      !all(type),
    second = type,
    nodes = nodes
  )
}

network_parts <- function(x, rules) {
  n <- network::network.size(x)
  each <- function(names, get, ...) {
    lapply(stats::setNames(nm = names), function(name) {
      values <- get(x, name, unlist = FALSE, ...)
      if (all(lengths(values) == 1)) unlist(values) else values
    })
  }
  edges <- each(
    if (is.null(c(rules$value, rules$weights))) {
      "na"
    } else {
      network::list.edge.attributes(x)
    },
    network::get.edge.attribute,
    null.na = TRUE,
    deleted.edges.omit = TRUE
  )
  list(
    n = n,
    directed = network::is.directed(x),
    edges = edges,
    ends = network::as.matrix.network.edgelist(x, na.rm = FALSE),
    unobserved = edges[["na"]],
    ids = network::network.vertex.names(x),
    bipartite = network::is.bipartite(x),
    second = if (network::is.bipartite(x)) {
      seq_len(n) > network::get.network.attribute(x, "bipartite")
    },
    nodes = each(
      setdiff(network::list.vertex.attributes(x), "na"),
      network::get.vertex.attribute
    )
  )
}

is_two_mode <- function(second, from, to) {
  length(second) > 0 && !anyNA(second) && all(second[from] != second[to])
}

# Turns each edge to run from the first kind of node to the second.
split_modes <- function(links, second) {
  if (!is_two_mode(second, links$from, links$to)) {
    abort(
      "A bipartite graph must mark its two kinds of node (in igraph, by a ",
      "logical or 0/1 `type`), and every edge must join one of each."
    )
  }
  number <- ifelse(second, cumsum(second), cumsum(!second))
  turned <- second[links$from]
  links[1:2] <- list(
    number[ifelse(turned, links$to, links$from)],
    number[ifelse(turned, links$from, links$to)]
  )
  links
}
