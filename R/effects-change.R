#' What would change if the covariates or the pairs' terms did
#'
#' `link_change()` adds up the change in the means of the observed pairs when
#' the covariates of the nodes become those of `newdata`, or the terms of some
#' pairs those of `pairs`. Use it for questions such as how much more a country
#' would export if it were a tenth richer, or how much trade rests on treaties.
#' For the effect of one term on an average pair, use [average_effects()].
#'
#' The change comes from the coefficients that `summary()` describes. The
#' effects of nodes and pairs stay as they are, so it is a partial effect: no
#' price or total adjusts. Its error comes from the doubt about the coefficients
#' and the nodes' effects. It is `NA` if the data do not identify it, and is a
#' causal effect only if those coefficients are.
#'
#' @param fit A fit from [link_smooth()].
#' @param newdata The fit's table of nodes, with some values changed, or for a
#'   bipartite network a list of both tables. A panel's sums are over all its
#'   times.
#' @param by `"total"` for one sum, or `"from"` or `"to"` for the sum at each
#'   node of that end. In an undirected network, both sum all of a node's pairs.
#' @param level The confidence level.
#' @param pairs A table of some or all of the pairs, with new values in the
#'   columns that a `pair()` term reads. Other pairs and terms stay as they are.
#'   In a panel, a table with no column of times changes every time.
#' @return A data frame with the fitted sum `before`, its `change`, and that
#'   change's `std.error`, `lwr` and `upr`. Rows are named by the nodes' ids.
#' @examples
#' net <- simulate_links(100)
#' fit <- link_smooth(net$y ~ x, net$nodes)
#' link_change(fit, transform(net$nodes, x = 0.9 * x))
#'
#' flows <- subset(expand.grid(from = 1:20, to = 1:20), from != to)
#' flows$treaty <- rbinom(380, 1, 0.3)
#' flows$y <- rpois(380, exp(2 + 0.3 * flows$treaty))
#' fit <- link_smooth(dyads(flows, y) ~ pair(treaty))
#' link_change(fit, pairs = transform(flows, treaty = 0))
#' @export
link_change <- function(
  fit,
  newdata = NULL,
  by = c("total", "from", "to"),
  level = 0.95,
  pairs = NULL
) {
  watch_progress("link_change")
  fit <- check_fit(fit, "link_smooth", "link_smooth()")
  by <- check_choice(by, "by", c("total", "from", "to"))
  level <- check_level(level)
  check_varies(fit, "change")
  if (is.null(newdata) && is.null(pairs)) {
    abort("Say what changes, with `newdata` or `pairs`.")
  }
  ends <- after <- observed_ends(fit)
  if (!is.null(newdata)) {
    after <- changed_ends(fit, newdata, ends)
  }
  model <- effects_model(fit)
  rows <- pair_rows(ends, pair_visits(model$pairs))
  changed <- if (is.null(pairs)) fit else changed_terms(fit, pairs, ends, rows)
  variables <- list(
    before = effect_variables(fit, ends, rows[1:2]),
    after = effect_variables(changed, after, rows[1:2])
  )
  pairs <- model$pairs
  family <- pairs$family
  trend <- kept_trend(model$fitted, pairs)
  designs <- lapply(variables, bound_model, trend = trend, rows = rows)
  etas <- Map(
    trend_predictor,
    list(trend),
    variables,
    list(rows),
    list(family),
    designs
  )
  means <- list(
    before = family$inverse(model$eta),
    after = family$inverse(model$eta + (etas[[2]] - etas[[1]]))
  )
  total <- pair_totaller(fit$network, pairs, by)
  slope <- family$scale * family$variance(means$after)
  gradients <- lapply(designs, function(design) {
    if (by == "total") {
      return(cbind(model_totals(rows, design, pair_counts(pairs) * slope)))
    }
    columns <- seq_along(trend$coefficients)
    do.call(
      rbind,
      lapply(columns, function(k) {
        total(slope * model_predictor(rows, design, columns == k))
      })
    )
  })
  gradient <- gradients$after - gradients$before
  change <- total(family$scale * (means$after - means$before))
  steeper <- slope - family$scale * family$variance(means$before)
  error <- sqrt(
    effect_variances(model, gradient) + level_noise(model, steeper, total, by)
  )
  change[is_unidentified(model, gradient)] <- NA
  error[is.na(change) | !model$testable] <- NA
  half <- critical_value(level, 0, model$freedom) * error
  data.frame(
    before = total(unstandardise(means$before, family)),
    change = change,
    std.error = error,
    lwr = change - half,
    upr = change + half,
    row.names = if (by == "total") {
      by
    } else {
      id_text(end_labels(training_ends(fit)[[1 + (by == "to")]]))
    }
  )
}

# What a change's variance gains because the nodes' own effects are estimates.
# `slope` is that of each pair's change in its linear predictor, and total()
# adds up the pairs `by` an end or in all.
level_noise <- function(model, slope, total, by) {
  pairs <- model$pairs
  if (by == "total") {
    return(over_observed(model)$spread(pair_counts(pairs) * slope)$noise)
  }
  doubt <- level_field(model$fitted, "posterior")
  own <- effects_by_end(doubt, pairs$size)[[1 + (by == "to")]]
  both <- at_rows(pairs, doubt)
  partners <- total(slope^2 * both) - total(slope^2) * own
  total(slope)^2 * own + pmax(partners, 0)
}

# The fit with its pair() terms held, at the observed `rows` of its `ends`, at
# the values in the table `pairs` where that has them.
changed_terms <- function(fit, pairs, ends, rows) {
  panel <- fit$network[["panel"]]
  named <- link_ends(fit, NULL, NULL, FALSE)
  given <- read_pairs(fit, pairs, named)
  links <- Map(function(end, rows) end$node[rows], named, given$rows)
  size <- fit$network$size
  observed <- rows[1:2]
  if (is_by_time(given$columns, panel)) {
    time <- known_times(given$columns, panel, "pairs")
    links <- Map(visit_number, links, list(time), size)
  } else {
    observed <- Map(function(visit, n) (visit - 1) %% n + 1, observed, size)
  }
  names(links) <- c("from", "to")
  shape <- list(size = rows$size, directed = fit$network$directed)
  at <- find_pairs(observed[[1]], observed[[2]], links, shape)
  read <- function(term) any(term$recipe$columns %in% names(given$columns))
  changed <- names(Filter(read, fit$terms))
  if (length(changed) == 0 || all(is.na(at))) {
    abort("`pairs` needs an observed pair, and a column that pair() reads.")
  }
  for (name in changed) {
    term <- fit$terms[[name]]
    new <- pair_term_in(term, given$columns)
    listed <- which(!is.na(links$from + links$to))
    check_one_value(
      take_links(c(links, list(value = new, row = seq_along(new))), listed),
      shape,
      name
    )
    old <- pair_term_at(term, fit$network, ends, rows[1:2], NULL)
    fit$terms[[name]]$held <- ifelse(is.na(at), old, new[at])
  }
  fit
}

# The ends as they were `before`, with the covariates of their rows in
# `newdata`.
changed_ends <- function(fit, newdata, before) {
  tables <- node_tables(newdata, fit$network)
  panel <- fit$network[["panel"]]
  times <- max(length(panel$times), 1)
  ends <- lapply(seq_along(fit$sides), function(at) {
    side <- fit$sides[[at]]
    table <- check_table(tables[[at]], "newdata")
    if (is_by_time(table, panel)) {
      fitted <- match_times(table, panel) %in% seen_times(panel)
      table <- table[fitted, , drop = FALSE]
    }
    new <- table_end(fit, at, table, "newdata")
    size <- nrow(new$x) / times
    rows <- if (!is.null(side$ids) && !is.null(new$labels)) {
      find_ids(column_ids(side$ids[side$kept]), new$labels, "`newdata`")
    } else if (size == side$size && is.null(side$visits)) {
      side$kept
    } else {
      abort(
        "`newdata` needs the nodes' ids",
        if (is.null(side$visits)) {
          paste(", or all", count_of(side$size, "row"), "of `data`")
        },
        "."
      )
    }
    rows <- visit_number(rows, rep(seq_len(times), each = length(rows)), size)
    end <- before[[at]]
    end$x <- new$x[rows, , drop = FALSE]
    end$values <- lapply(new$values, `[`, rows)
    needed <- rows[end$complete]
    if (
      anyNA(c(list(new$x[needed, ]), lapply(new$values, `[`, needed)), TRUE)
    ) {
      abort("`newdata` has missing covariates for some of the fit's nodes.")
    }
    end
  })
  rep_len(ends, 2)
}

# How many pairs each stands for: one, unless it is a zero from a sample.
pair_counts <- function(pairs) replace(pairs$weight, seq_len(pairs$listed), 1)

# A function that adds up a value for each pair: in all, or `by` an end.
pair_totaller <- function(network, pairs, by) {
  count <- pair_counts(pairs)
  function(x) {
    if (by == "total") {
      sum(count * x)
    } else if (network$directed) {
      sum_by(count * x, pairs[[by]], pairs$size[1 + (by == "to")])
    } else {
      effect_sums(pairs, count * x)
    }
  }
}
