#' What would change if the nodes' covariates did
#'
#' `link_change()` adds up the change in the means of the observed pairs when
#' the covariates of the nodes become those of `newdata`. Use it for questions
#' such as how much more a country would export if it were a tenth richer. For
#' the effect of one term on an average pair, use [average_effects()].
#'
#' Each node keeps its own effect, and `pair()` terms stay as they are. The
#' change comes from the unshrunk additive trend that `summary()` describes, and
#' its error from the doubt about that trend and the nodes' effects. It is `NA`
#' if the data do not identify it, and is a causal effect only if the nodes'
#' effects have nothing to do with the covariates that change.
#'
#' @param fit A fit from [link_smooth()].
#' @param newdata The fit's table of nodes, with some values changed, or for a
#'   bipartite network a list of both tables. A panel's sums are over all its
#'   times.
#' @param by `"total"` for one sum, or `"from"` or `"to"` for the sum at each
#'   node of that end. In an undirected network, both sum all of a node's pairs.
#' @param level The confidence level.
#' @return A data frame with the fitted sum `before`, its `change`, and that
#'   change's `std.error`, `lwr` and `upr`. Rows are named by the nodes' ids.
#' @examples
#' net <- simulate_links(100)
#' fit <- link_smooth(net$y ~ x, net$nodes)
#' link_change(fit, transform(net$nodes, x = 0.9 * x))
#' @export
link_change <- function(
  fit,
  newdata,
  by = c("total", "from", "to"),
  level = 0.95
) {
  watch_progress("link_change")
  fit <- check_fit(fit, "link_smooth", "link_smooth()")
  by <- check_choice(by, "by", c("total", "from", "to"))
  level <- check_level(level)
  check_varies(fit, "change")
  ends <- list(before = observed_ends(fit))
  ends$after <- changed_ends(fit, newdata, ends$before)
  model <- effects_model(fit)
  trend <- kept_trend(model$fitted, model$pairs)
  pairs <- model$pairs
  family <- pairs$family
  rows <- pair_rows(ends$before, pair_visits(pairs))
  variables <- lapply(ends, trend_variables, fit = fit, rows = rows[1:2])
  designs <- lapply(variables, bound_model, trend = trend, rows = rows)
  etas <- Map(trend_predictor, list(trend), variables, list(rows), list(family), designs)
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
    effect_variances(model, gradient) +
      level_noise(model, steeper, total, by)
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
  both <- design_times(pairs, list(), NULL, effects = doubt)
  partners <- total(slope^2 * both) - total(slope^2) * own
  total(slope)^2 * own + pmax(partners, 0)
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
