# A fit's covariates and terms as the variables of its trend, for two ends.
# model-blocks.R says what a variable is.

# `rows` list the pairs, and `columns` are any further columns of those. A term
# of the pair may be `held` at given values.
trend_variables <- function(fit, ends, rows, columns = NULL) {
  c(
    smoothed_variables(fit, ends),
    lapply(unname(shown_terms(fit)), term_variable, fit, ends, rows, columns)
  )
}

smoothed_variables <- function(fit, ends) {
  variables <- lapply(seq_along(fit$sides), function(side) {
    coding <- fit$sides[[side]]$coding
    at <- if (fit$network$bipartite) side else 1:2
    kinds <- rep(coding$kinds, block_field(coding$kinds, "width"))[coding$kept]
    lapply(seq_along(coding$names), function(k) {
      values <- lapply(1:2, function(end) if (end %in% at) ends[[end]]$x[, k])
      list(
        label = coding$names[k],
        key = if (kinds[[k]]$width == 1) names(kinds)[k] else coding$names[k],
        source = "node",
        form = "smooth",
        ends = at,
        levels = if (k > coding$d) kinds[[k]]$levels,
        shown = if (k > coding$d) kinds[[k]]$shown,
        values = values
      )
    })
  })
  unlist(variables, recursive = FALSE)
}

term_variable <- function(term, fit, ends, rows, columns) {
  network <- fit$network
  variable <- list(label = term$label, key = term[["key"]], form = term$form)
  variable$reads <- c(term[["key"]], term[["columns"]])
  values <- lapply(ends, function(end) unname(end$values[value_keys(term)]))
  first <- lapply(values, function(end) if (length(end) > 0) end[[1]])
  own <- switch(
    if (is.null(term[["held"]])) term$type else "held",
    held = list(
      source = "own",
      values = list(rep_len(term$held, length(rows[[1]])))
    ),
    derived = derived_variable(
      term,
      function(name) term_variable(fit$terms[[name]], fit, ends, rows, columns),
      rows
    ),
    gap = list(source = "gap", values = first, distance = TRUE),
    same = list(source = "same", values = shared_codes(first)),
    great_circle = list(
      source = "own",
      values = list(great_circle_km(
        values[[1]][[1]][rows[[1]]],
        values[[1]][[2]][rows[[1]]],
        values[[2]][[1]][rows[[2]]],
        values[[2]][[2]][rows[[2]]]
      )),
      distance = TRUE
    ),
    pair = list(
      source = "own",
      values = list(pair_term_at(term, network, ends, rows, columns))
    ),
    time = list(
      source = "own",
      levels = id_text(network$panel$times),
      values = list(as.double(ends[[1]]$time[rows[[1]]]))
    ),
    list(source = "node", ends = term_ends(term, network), values = first)
  )
  c(variable, own, category_kind(term)[c("levels", "shown")])
}

term_ends <- function(term, network) {
  if (network$bipartite) {
    term$sides
  } else {
    switch(term$type, from = 1, to = 2, 1:2)
  }
}

# The text at both ends as numbers that are equal where it is.
shared_codes <- function(text) {
  distinct <- lapply(text, unique)
  own <- lapply(distinct, column_text)
  levels <- steady_sort(unique(unlist(own)))
  Map(text, distinct, own, f = function(x, distinct, own) {
    as.double(match_text(own, levels))[match(x, distinct)]
  })
}

earth_radius <- 6371.0088

great_circle_km <- function(lon1, lat1, lon2, lat2) {
  haversine <- sinpi((lat2 - lat1) / 360)^2 +
    cospi(lat1 / 180) * cospi(lat2 / 180) * sinpi((lon2 - lon1) / 360)^2
  2 * earth_radius * asin(sqrt(pmin(haversine, 1)))
}

# The variables at the observed pairs, all of which need a value.
observed_variables <- function(fit, ends, pairs) {
  variables <- trend_variables(fit, ends, pair_visits(pairs))
  for (variable in variables) {
    if (anyNA(variable$values, recursive = TRUE)) {
      abort(
        backtick(variable$label), " has no value for some observed pairs. ",
        "Give every pair a finite one, in the table for pair(), or mark those ",
        "pairs unobserved."
      )
    }
    spread <- diff(do.call(range, variable$values))
    if (spread > 0 && spread < 1 / largest_value) {
      abort(backtick(variable$label), " varies too little to fit. Rescale it.")
    }
  }
  if (is_panel(fit$network)) mark_moving(variables, pairs$size) else variables
}

# Marks the variables of the nodes that differ between the visits of some node.
mark_moving <- function(variables, size) {
  lapply(variables, function(variable) {
    differs <- function(end) {
      values <- variable$values[[end]]
      any(values != values[seq_len(size[end])])
    }
    variable$moves <- any(vapply(variable$ends, differs, NA))
    variable
  })
}

# The nodes' values, at both ends, that a term of the pair compares or may.
close_places <- function(fit, ends) {
  smoothed <- if (!fit$network$bipartite) smoothed_variables(fit, ends)
  places <- stats::setNames(
    lapply(smoothed, `[[`, "values"),
    block_field(smoothed, "label")
  )
  for (term in Filter(Negate(is_node_term), fit$terms)) {
    for (key in value_keys(term)[seq_along(term$columns)]) {
      values <- lapply(ends, function(end) end$values[[key]])
      places[[key]] <- if (term$type == "same") shared_codes(values) else values
    }
  }
  unique(places[steady_order(as.character(names(places)))])
}

# Which nodes of an end have every value that the fit reads there.
complete_nodes <- function(fit, end, at) {
  complete <- end$complete
  for (term in Filter(function(term) length(term$columns) > 0, fit$terms)) {
    if (!is_node_term(term) || at %in% term_ends(term, fit$network)) {
      for (values in end$values[value_keys(term)]) {
        complete <- complete & !is.na(values)
      }
    }
  }
  complete
}
