# Networks given as igraph or network objects.

read_graph <- function(x, rules) {
  package <- intersect(class(x), c("igraph", "network"))[1]
  graph <- evaluating(
    paste("the", package, "object"),
    if (package == "igraph") igraph_parts(x) else network_parts(x, rules)
  )
  if (is.null(rules$value) && package == "igraph") {
    rules$value <- if ("weight" %in% names(graph$edges)) quote(weight)
  }
  links <- list(
    from = as.integer(graph$ends[, 1]),
    to = as.integer(graph$ends[, 2]),
    value = evaluate_value(rules, graph$edges, nrow(graph$ends))
  )
  if (any(graph$unobserved)) {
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
  bipartite <- rules$bipartite || isTRUE(graph$bipartite)
  if (bipartite) {
    links <- split_modes(links, graph$second)
    members <- list(which(!graph$second), which(graph$second))
  } else if (!graph$directed) {
    links <- undirected_edges(links, rules$directed)
  }
  nodes <- list2DF(graph$nodes, graph$n)
  reduce_links(
    list(
      size = lengths(members),
      closed = TRUE,
      bipartite = bipartite,
      ids = lapply(members, function(rows) graph$ids[rows]),
      nodes = lapply(members, function(rows) nodes[rows, , drop = FALSE])
    ),
    links,
    rules
  )
}

undirected_edges <- function(links, both_orders) {
  if (both_orders) {
    return(Map(c, links, links[c("to", "from", "value")]))
  }
  links[1:2] <- list(pmin(links$from, links$to), pmax(links$from, links$to))
  links
}

igraph_parts <- function(x) {
  nodes <- igraph::vertex_attr(x)
  list(
    n = igraph::vcount(x),
    directed = igraph::is_directed(x),
    ends = igraph::as_edgelist(x, names = FALSE),
    edges = igraph::edge_attr(x),
    ids = nodes[["name"]],
    second = nodes[["type"]],
    nodes = nodes[names(nodes) != "name"]
  )
}

network_parts <- function(x, rules) {
  n <- network::network.size(x)
  each <- function(names, get, ...) {
    lapply(stats::setNames(nm = names), function(name) get(x, name, ...))
  }
  edges <- each(
    if (is.null(rules$value)) "na" else network::list.edge.attributes(x),
    network::get.edge.attribute,
    null.na = TRUE,
    deleted.edges.omit = TRUE
  )
  ids <- network::network.vertex.names(x)
  list(
    n = n,
    directed = network::is.directed(x),
    edges = edges,
    ends = network::as.matrix.network.edgelist(x, na.rm = FALSE),
    unobserved = edges[["na"]],
    ids = if (!isTRUE(all(ids == seq_len(n)))) ids,
    bipartite = network::is.bipartite(x),
    second = if (network::is.bipartite(x)) {
      seq_len(n) > network::get.network.attribute(x, "bipartite")
    },
    nodes = each(
      setdiff(network::list.vertex.attributes(x), c("na", "vertex.names")),
      network::get.vertex.attribute
    )
  )
}

# Turns each edge to run from the first kind of node to the second.
split_modes <- function(links, second) {
  if (
    !is.logical(second) ||
      anyNA(second) ||
      any(second[links$from] == second[links$to])
  ) {
    abort(
      "A bipartite graph must mark its two kinds of node (in igraph, by a ",
      "logical `type`), and every edge must join one of each."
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
