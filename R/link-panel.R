# Fitting and predicting on a panel, where each end's rows are visits.

# The term that gives each time an effect.
time_term <- function(panel, sides) {
  if (panel$name %in% names(covariate_kinds(sides))) {
    abort(
      "The trend has an effect for each ", backtick(panel$name), " already. ",
      "Leave it out of the formula."
    )
  }
  term <- list(label = panel$name, form = "linear", type = "time")
  stats::setNames(list(term), panel$name)
}

# Which nodes of each end have covariates at each time.
present_nodes <- function(sides, panel) {
  lapply(rep_len(sides, 2), function(side) {
    if (is.null(side$visits)) {
      matrix(TRUE, length(side$kept), length(panel$times))
    } else {
      side$visits$present
    }
  })
}

refuse_panel <- function(fit, ...) {
  if (is_panel(fit$network)) {
    abort("The fit is of a panel, and ", ...)
  }
}

# An `end` at every time. `rows` has its row for each node and time, or NA.
at_times <- function(end, rows) {
  each <- intersect(c("node", "self", "complete"), names(end))
  end[each] <- lapply(end[each], `[`, c(rows))
  end$x <- end$x[rows, , drop = FALSE]
  end$values <- lapply(end$values, `[`, c(rows))
  end$complete <- end$complete %in% TRUE
  end$time <- c(col(rows))
  end
}

always <- function(end, panel) {
  matrix(seq_len(nrow(end$x)), nrow(end$x), length(panel$times))
}

# Training nodes at every time, each with its own number as a `visit`.
training_visits <- function(end, side, panel) {
  end <- at_times(end, always(end, panel))
  end$visit <- visit_number(end$node, end$time, length(side$kept))
  if (!is.null(side$visits)) {
    end$x <- side$visits$x[end$visit, , drop = FALSE]
    end$values <- lapply(side$visits$values, `[`, end$visit)
    end$complete <- side$visits$present[end$visit]
  }
  end
}

# The nodes of a new `table` at every time.
new_visits <- function(end, table, panel, name) {
  if (!is_by_time(table, panel)) {
    return(at_times(end, always(end, panel)))
  }
  time <- known_times(table, panel, name)
  node <- seq_len(nrow(table))
  if (!is.null(end$labels)) {
    row_visits(end$labels, time, panel, backtick(name))
    ids <- unique(end$labels)
    node <- match(end$labels, ids)
    end$labels <- ids
    end$find <- function(wanted) find_rows(wanted, ids, 0, backtick(name))
  }
  at_times(end, visit_rows(node, time, max(node, 0), panel))
}

seen_times <- function(panel) which(colSums(panel$present[[1]]) > 0)

# The times of a table's rows, each of which needs an effect in the fit.
known_times <- function(table, panel, name) {
  time <- match_times(table, panel)
  given <- table[[panel$name]]
  new <- !time %in% seen_times(panel) & !is_blank(given)
  if (any(new)) {
    abort(
      backtick(name), " has the ", backtick(panel$name), " ",
      describe(unique(given[new])), ", and the fit has an effect only for ",
      describe(panel$times[seen_times(panel)], 8), "."
    )
  }
  time
}

# The ends whose rows the observed pairs are made of: see pair_visits().
observed_ends <- function(fit) {
  ends <- training_ends(fit)
  if (!is_panel(fit$network)) {
    return(ends)
  }
  Map(training_visits, ends, rep_len(fit$sides, 2), list(fit$network$panel))
}

# Every pair of two ends at each of the `times` when both have nodes, as `rows`.
# Their result will have this many `outputs` for each.
panel_grid <- function(ends, panel) {
  size <- vapply(ends, function(end) nrow(end$x), 0) / length(panel$times)
  times <- lapply(ends, function(end) end$time[end$complete])
  times <- Reduce(intersect, times, seen_times(panel))
  list(size = size, times = times, rows = function(outputs = 1) {
    check_size(
      prod(size, length(times), outputs),
      "The result for all these pairs and times",
      "List the ones you need in `pairs`."
    )
    cells <- grid_rows(seq_len(prod(size)), size)
    Map(visit_number, cells, list(rep(times, each = prod(size))), size)
  })
}

# As predict_links(). With no `pairs` the results are arrays, with the times
# last.
predict_panel <- function(fit, ends, pairs, errors) {
  panel <- fit$network$panel
  grid <- panel_grid(ends, panel)
  if (is.null(pairs)) {
    rows <- grid$rows(1 + 3 * errors)
    result <- predict_parts(fit, ends, list(rows = rows), errors)
    labels <- lapply(ends, function(end) {
      if (!is.null(end$labels)) id_text(end$labels)
    })
    labels <- c(labels, list(id_text(panel$times[grid$times])))
    shape <- c(grid$size, length(grid$times))
    return(map_outputs(result, function(x) array(x, shape, labels)))
  }
  time <- if (is_by_time(pairs$columns, panel)) {
    known_times(pairs$columns, panel, "pairs")
  } else if (length(grid$times) == 1) {
    grid$times
  } else {
    abort(
      "The fit is of a panel, so `pairs` needs the further column ",
      backtick(panel$name), "."
    )
  }
  pairs$rows <- Map(visit_number, pairs$rows, list(time), grid$size)
  predict_parts(fit, ends, pairs, errors)
}
