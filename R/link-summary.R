# Printing and summarising a link fit.

#' Summarise a link fit
#'
#' `summary()` gives the effect of each term and a test of it, and says what the
#' fit is made of and how well it predicts. `print()` is quicker, and leaves out
#' the effects. For effects in the outcome's own units, use [average_effects()].
#'
#' # Reading the summary
#' Effects are on the scale of the family's link, for nodes with the same
#' effects of their own. They come from the additive trend, fitted again with no
#' line shrunk. Their errors count any two pairs that share a node as dependent.
#'
#' Each is estimated `within` the finest fixed effects that leave a thousandth
#' of the term's variation, so nothing that those effects stand for can bias it:
#'
#' | The term varies | Within |
#' |---|---|
#' | Over time, for a pair but not for its nodes | `node:time + pair` |
#' | Among the pairs of a node | `node`, or in a panel `node:time` |
#' | Over time, for a node | `pair + time` |
#' | Only among nodes, or times | `none`: random node effects |
#'
#' `link_smooth(fixed = )` limits these. Coarser effects give smaller errors,
#' but are right only if the term is unrelated to what they leave out. A term
#' that the times absorb is `NA`. So is one that separates the outcomes, such as
#' a ban that stops every flow, with a warning.
#'
#' * *Straight terms* have one coefficient each, as in [glm()].
#' * *Other terms* have the change `from` one value `to` another: for a number,
#'   from its 10% point to its 90% point, and for a category, from its first
#'   level. A curve can rise and fall between those, so see
#'   `plot(fit, "terms")`. Beside `linear(x)`, the term `x` is only what bends
#'   away from that line.
#' * The *tests of a whole term* ask whether it has any effect, of any shape.
#'   One can be significant when the change above is near zero.
#' * The trend may have *added* a covariate's `gap()` or `same()`, which is
#'   named if it is clearly significant. Write it in the formula to see its
#'   effect. None is added for a covariate that a term of the pair reads,
#'   as `great_circle()` reads `lon` and `lat`.
#' * The *node effects* say how much nodes differ beyond their covariates, with
#'   errors that take them as normal. When they are large,
#'   `predict(known = TRUE)` gains much.
#' * The *blend* has the shares of the trend and the plain smoother in the
#'   predictions. A local step corrects the trend for what it has missed.
#' * The *held-out loss* is for pairs of nodes that the fit has not seen, beside
#'   that of predicting one constant. It comes from tuning, and so is a little
#'   hopeful: [link_cv()] fits again for each fold.
#'
#' A fit with no trend has only its bandwidths to show.
#'
#' @param object A fit from [link_smooth()].
#' @param ... Must be empty.
#' @return A list that prints as above. Its `terms` is a data frame with the
#'   columns `term`, `from`, `to`, `estimate` and `std.error`, the `df` and
#'   `p.value` of the whole term, and the effects that it is estimated `within`.
#'   An effect that the data do not identify is `NA`.
#' @examples
#' net <- simulate_links(100, node_sd = 0.5)
#' summary(link_smooth(net$y ~ x + gap(x), net$nodes))
#' @export
summary.link_smooth <- function(object, ...) {
  check_dots(...)
  watch_progress("summary")
  fit <- check_fit(object)
  summary <- link_overview(fit)
  if (!is.null(fit$trend)) {
    model <- effects_model(fit)
    effects <- term_effects(model)
    summary$trend$node_error <- spread_errors(model, summary$trend$node_sd)
    shown <- c("terms", "straight", "parts", "of_pairs", "freedom", "added")
    summary[shown] <- lapply(shown, function(name) effects[[name]])
  }
  summary
}

link_overview <- function(fit) {
  network <- fit$network
  structure(
    list(
      call = fit$call,
      kind = network_kind(network),
      nodes = network$size[seq_along(fit$sides)],
      pairs = count_pairs(network),
      loops = length(fit[["loops"]]$from),
      times = if (is_panel(network)) length(seen_times(network$panel)),
      dropped = sum(vapply(fit$sides, function(x) length(x$omitted), 0)),
      matched = unlist(lapply(fit$sides, `[[`, "matched")),
      unused = c(fit$dropped, Reduce(`+`, lapply(fit$sides, `[[`, "unused"))),
      outcome = network$outcome,
      family = fit$family$name,
      trend = if (!is.null(fit$trend)) trend_overview(fit),
      tuning = fit$tuning,
      loss = fit$loss,
      covariates = settings_table(fit$tuning, lapply(fit$sides, `[[`, "coding"))
    ),
    class = "summary.link_smooth"
  )
}

#' @export
print.link_smooth <- function(x, ...) {
  print(link_overview(check_fit(x)))
  invisible(x)
}

#' @export
print.summary.link_smooth <- function(x, ...) {
  cat("Link regression\n")
  print_call(x$call)
  cat(
    "Network: ", x$kind, ", ",
    paste(vapply(x$nodes, count_of, "", "node"), collapse = " by "), ", ",
    if (!is.null(x$times)) paste0(count_of(x$times, "time"), ", "),
    count_of(x$pairs, "observed pair"), ", mean outcome ",
    format(x$outcome$mean, digits = 3), "\n",
    if (x$dropped > 0) {
      paste0(
        "(",
        count_of(x$dropped, "node"),
        " dropped for missing covariates)\n"
      )
    },
    sep = ""
  )
  if (!is.null(x$matched)) {
    cat("Nodes matched by ", toString(unique(x$matched)), "\n", sep = "")
  }
  if (isTRUE(x[["loops"]] > 0)) {
    cat("The effects also use ", count_of(x$loops, "loop"), "\n", sep = "")
  }
  print_dropped(x$unused)
  cat(
    "Family: ", x$family,
    if (!is.null(x$trend)) paste(",", families[[x$family]]$link_name, "link"),
    "\n", sep = ""
  )
  if (is.null(x$trend)) {
    print_settings(x$tuning, x$covariates)
  } else {
    print_parts(x)
  }
  print_loss(x$loss)
  invisible(x)
}

# What a fit with a trend is made of.
trend_overview <- function(fit) {
  trend <- fit$trend
  labels <- c(names(covariate_kinds(fit$sides)), names(shown_terms(fit)))
  spread <- trend$spread
  ends <- switch(
    network_kind(fit$network),
    undirected = "nodes",
    directed = c("senders", "receivers"),
    if (is.null(fit[["end_names"]])) c("rows", "columns") else fit$end_names
  )
  list(
    terms = labels,
    freedom = sum(block_field(trend$blocks, "freedom")),
    node_sd = stats::setNames(sqrt(spread[seq_along(ends)]), ends) *
      link_unit(fit$family),
    correlation = if (length(spread) == 3) {
      spread[3] / sqrt(spread[1] * spread[2])
    },
    local = fit$tuning$local$share,
    blend = fit$tuning$blend
  )
}

print_parts <- function(x) {
  trend <- x$trend
  listed <- function(title, names) {
    if (length(names) > 0) {
      cat(strwrap(paste0(title, ": ", toString(names)), exdent = 2), sep = "\n")
    }
  }
  percent <- function(share) paste0(round(100 * share), "%")
  if (is.null(x$terms)) {
    listed("Terms", trend$terms)
  } else {
    print_terms(x)
    added <- sprintf(
      "%s (p %s)",
      names(x$added),
      format.pval(x$added, 2, 1e-16)
    )
    listed("Added by the trend, and allowed for in these effects", added)
  }
  cat(
    "Node effects, standard deviation: ",
    toString(paste0(
      names(trend$node_sd), " ", signif(trend$node_sd, 3),
      sprintf(" (error %s)", signif(c(trend$node_error, numeric()), 2))
    )),
    if (!is.null(trend$correlation)) {
      paste(", correlation", round(trend$correlation, 2))
    },
    "\nBlend: ", percent(1 - trend$blend), " trend (", round(trend$freedom, 1),
    " df, ",
    if (trend$local == 0) "no",
    if (trend$local > 0) paste("with", percent(trend$local), "of its"),
    " local step), ", percent(trend$blend), " plain smoother\n", sep = ""
  )
  if (!x$tuning$tuned && trend$local > 0) {
    print_settings(x$tuning, x$covariates)
  }
}

# A contrast's error and a whole term's test are not one test, so they stand in
# tables of their own.
print_terms <- function(x) {
  terms <- x$terms
  straight <- terms[x$straight, ]
  curves <- terms[!x$straight, ]
  show <- function(title, table, names) {
    if (length(names) > 0) {
      cat("\n", title, ":\n", sep = "")
      table$p.value <- if (!is.null(table$p.value)) {
        format.pval(table$p.value, 2, 1e-16)
      }
      print(`row.names<-`(table, make.unique(names)), digits = 3)
    }
  }
  straight$p.value <- 2 *
    stats::pt(-abs(straight$estimate / straight$std.error), x$freedom)
  show(
    "Straight terms, on the link scale",
    straight[c("estimate", "std.error", "p.value", "within")],
    straight$term
  )
  show(
    paste(
      if (any(x$straight)) "Other terms," else "Terms, on the link scale,",
      "from a low value to a high one"
    ),
    curves[c("from", "to", "estimate", "std.error", "within")],
    curves$term
  )
  whole <- !duplicated(x$parts[!x$straight])
  show(
    "Tests that a whole term has no effect",
    curves[whole, c("df", "p.value")],
    x$parts[!x$straight][whole]
  )
  cat("\n")
}
