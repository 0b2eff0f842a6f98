# Giving links back in the form of the network that a fit was given.

in_given_form <- function(links, fit) {
  network <- fit$network
  ids <- lapply(training_ends(fit), `[[`, "labels")
  form <- c(fit[["form"]], "matrix")[1]
  if (form %in% c("matrix", "dist", "Matrix", "sparseMatrix")) {
    y <- spread_links(
      c(network[c("size", "directed")], links[1:2]),
      links$value,
      NA_real_
    )
    dimnames(y) <- if (any(lengths(ids) > 0)) ids
    if (form != "matrix" && !network$bipartite) {
      diag(y) <- 0
    }
    return(switch(
      form,
      matrix = y,
      dist = stats::as.dist(y),
      Matrix::Matrix(y, sparse = form != "Matrix")
    ))
  }
  ids <- lapply(training_ends(fit), end_labels)
  links <- data.frame(links[c("from", "to", "value")])
  if (form != "table") {
    links <- links[links$value != 0, ]
  }
  if (form %in% c("igraph", "network")) {
    return(as_graph(links, ids, network, form))
  }
  data.frame(
    from = ids[[1]][links$from],
    to = ids[[2]][links$to],
    value = links$value
  )
}

as_graph <- function(links, ids, network, package) {
  first <- if (network$bipartite) network$size[1] else 0
  names <- id_text(unlist(ids[seq_len(1 + network$bipartite)]))
  directed <- network_kind(network) == "directed"
  values <- if (!network$outcome$zero_one) list(weight = links$value)
  if (package == "igraph") {
    graph <- igraph::make_graph(
      rbind(links$from, first + links$to),
      length(names),
      directed = directed
    )
    igraph::edge_attr(graph) <- as.list(values)
    igraph::vertex_attr(graph) <- c(
      list(name = names),
      if (first > 0) list(type = seq_along(names) > first)
    )
    return(graph)
  }
  graph <- network::network.initialize(
    length(names),
    directed,
    bipartite = if (first > 0) first else FALSE
  )
  graph <- network::add.edges(graph, links$from, first + links$to)
  graph <- network::set.vertex.attribute(graph, "vertex.names", names)
  if (is.null(values)) {
    graph
  } else {
    network::set.edge.attribute(graph, "weight", values$weight)
  }
}
