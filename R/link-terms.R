# Terms of the pair: gap(), same(), great_circle() and pair().

pair_term_arity <- c(gap = 1, same = 1, great_circle = 2, pair = 1)

is_pair_term <- function(variable) {
  is.call(variable) &&
    is.name(variable[[1]]) &&
    as.character(variable[[1]]) %in% names(pair_term_arity)
}

# The terms of the pair in a formula's `terms`, each of which must stand alone.
find_pair_terms <- function(terms) {
  if (!any(all.names(terms) %in% names(pair_term_arity))) {
    return(list())
  }
  variables <- as.list(attr(terms, "variables"))[-1]
  special <- vapply(variables, is_pair_term, NA)
  for (label in attr(terms, "term.labels")[attr(terms, "order") > 1]) {
    if (any(special & attr(terms, "factors")[, label] > 0)) {
      abort(
        "In ", backtick(label), ", a term of the pair must stand on its own."
      )
    }
  }
  used <- used_variables(terms)
  for (variable in Filter(Negate(is_pair_term), used)) {
    called <- setdiff(all.names(variable), all.vars(variable))
    if (any(called %in% names(pair_term_arity))) {
      abort(
        "In ", backtick(deparse1(variable)), ", a term of the pair must stand ",
        "on its own. It gets a flexible curve, so it needs no transformation."
      )
    }
  }
  lapply(Filter(is_pair_term, used), parse_pair_term)
}

# A term's `arguments` are evaluated among the nodes, and its `code` among the
# pairs.
parse_pair_term <- function(call) {
  type <- as.character(call[[1]])
  label <- deparse1(call)
  if (length(call) - 1 != pair_term_arity[[type]]) {
    abort(
      backtick(label), " must have ",
      count_of(pair_term_arity[[type]], "argument"), "."
    )
  }
  if (type == "pair") {
    return(list(type = type, label = label, code = call[[2]]))
  }
  if (type == "great_circle") {
    call <- evaluating(
      backtick(label),
      match.call(function(lon, lat) NULL, call)
    )
  }
  arguments <- lapply(unname(as.list(call)[-1]), function(argument) {
    if (is.name(argument)) argument else call("I", argument)
  })
  list(type = type, label = label, arguments = arguments)
}

# The nodes' values that the terms read, by column of the model frame.
pair_term_values <- function(terms, variables, rows) {
  values <- list()
  for (term in terms) {
    for (name in term$columns) {
      x <- variables[[name]]
      values[[paste(term$type, name)]] <- node_values(term, x, name, rows)
    }
  }
  values
}

# The kinds of the columns that a term of the nodes reads.
pair_term_kinds <- function(term, columns) {
  Map(
    function(x, name) {
      single <- is.atomic(x) && NCOL(x) == 1
      if (single && term$type == "same") {
        return(list(units = column_units(x)))
      }
      if (!single || column_type(x) == "category") {
        abort(
          backtick(term$label), " needs numbers, but `", name, "` is ",
          describe(x), ". For a category, use same()."
        )
      }
      column_kind(x, name)
    },
    columns,
    names(columns)
  )
}

node_values <- function(term, x, name, rows) {
  kind <- term$kinds[[name]]
  if (length(x) == 0 || (is.logical(x) && all(is.na(x)))) {
    return(as.double(x))
  }
  if (is.null(kind) || term$type == "same") {
    own <- pair_term_kinds(term, stats::setNames(list(x), name))[[1]]
    kind <- if (is.null(kind)) own else kind
  }
  if (term$type == "same") {
    return(id_text(column_ids(in_units(x, kind$units, name))))
  }
  x <- column_values(x, kind, name, rows)
  limit <- if (name == term$columns[1]) 360 else 90
  if (term$type == "great_circle" && any(abs(x) > limit, na.rm = TRUE)) {
    abort(
      backtick(term$label), " needs longitude and then latitude, in degrees, ",
      "but `", name, "` reaches ", describe(x[which.max(abs(x))]), "."
    )
  }
  x
}

# Names the terms, and evaluates pair() in the network's table.
read_pair_terms <- function(terms, dyads, number, env) {
  names(terms) <- vapply(terms, `[[`, "", "label")
  lapply(terms, function(term) {
    if (term$type != "pair" && dyads$bipartite) {
      abort(
        backtick(term$label), " compares two nodes of one kind. For a ",
        "bipartite network, add a column to its table and use pair()."
      )
    }
    if (term$type != "pair") {
      return(term[c("type", "label", "columns", "kinds")])
    }
    table <- dyads$table
    if (is.null(table)) {
      abort(backtick(term$label), " needs the network as a table of pairs.")
    }
    frame <- evaluate_variables(list(call("I", term$code)), table$columns, env)
    kind <- number_kind(frame[[1]], term$label)
    links <- table[c("from", "to", "row")]
    links <- renumber_links(without_loops(links, dyads$bipartite), number)
    links$value <- column_values(
      frame[[1]][links$row],
      kind,
      term$label,
      links$row
    )
    check_one_value(links, dyads, term$label)
    list(
      type = "pair",
      label = term$label,
      kind = kind,
      listed = links[c("from", "to", "value")],
      recipe = frame_recipe(frame, table$columns)
    )
  })
}

check_one_value <- function(links, dyads, label) {
  ends <- links[c("from", "to")]
  if (!dyads$directed) {
    ends <- list(do.call(pmin, ends), do.call(pmax, ends))
  }
  key <- pair_key(ends[[1]], ends[[2]], max(ends[[1]], 0))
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

earth_radius <- 6371.0088

great_circle_km <- function(lon1, lat1, lon2, lat2) {
  haversine <- sinpi((lat2 - lat1) / 360)^2 +
    cospi(lat1 / 180) * cospi(lat2 / 180) * sinpi((lon2 - lon1) / 360)^2
  2 * earth_radius * asin(sqrt(pmin(haversine, 1)))
}

# A term's value for the pairs `rows` of two sets of nodes. `columns` are the
# further columns of `pairs`, if it was given.
pair_term_at <- function(term, network, ends, rows, columns = NULL) {
  if (term$type == "pair") {
    if (!is.null(columns) && all(term$recipe$columns %in% names(columns))) {
      values <- new_variables(term$recipe, columns, "pairs")[[1]]
      kind <- term[["kind"]]
      if (is.null(kind)) {
        kind <- number_kind(values, term$label)
      }
      return(column_values(values, kind, term$label))
    }
    if (is.null(ends[[1]]$node) || is.null(ends[[2]]$node)) {
      abort(
        backtick(term$label), " needs `pairs` with the further column ",
        backtick(term$recipe$columns), " to predict for new nodes."
      )
    }
    return(term$listed$value[find_pairs(
      ends[[1]]$node[rows[[1]]],
      ends[[2]]$node[rows[[2]]],
      term$listed,
      network
    )])
  }
  if (term$type == "same") {
    values <- lapply(ends, function(end) {
      column_text(end$values[[paste("same", term$columns)]])
    })
    codes <- lapply(values, match_text, unlist(values))
    return(as.double(codes[[1]][rows[[1]]] == codes[[2]][rows[[2]]]))
  }
  at <- unlist(
    Map(
      function(end, rows) {
        lapply(end$values[paste(term$type, term$columns)], `[`, rows)
      },
      ends,
      rows
    ),
    recursive = FALSE,
    use.names = FALSE
  )
  switch(
    term$type,
    gap = abs(at[[1]] - at[[2]]),
    great_circle = do.call(great_circle_km, at)
  )
}
