# What all searches share: the settings they produce, and their record.

check_degree <- function(degree) {
  if (!is.null(degree)) check_count(degree, "degree", 0, 1)
}

# Settings for a named tuning value: the papers' estimator.
as_given <- function(settings, usual_scale) {
  if (settings$scale == "auto") {
    settings$scale <- usual_scale
  }
  settings$degree <- if (is.null(settings$degree)) 0 else settings$degree
  settings$tuned <- FALSE
  settings
}

new_tuning <- function(settings, estimator) {
  tuning <- c(list(estimator = estimator), settings)
  `class<-`(tuning[lengths(tuning) > 0], "linksmooth_tuning")
}

# Checks `tuning =` against the settings `given` beside it, and against the
# covariates it names.
read_tuning <- function(tuning, estimator, given, names) {
  if (
    !inherits(tuning, "linksmooth_tuning") ||
      !is.list(tuning) ||
      !identical(tuning$estimator, estimator)
  ) {
    abort(
      "`tuning` must be the `$tuning` of a fit by ", estimator, "(), not ",
      if (is.list(tuning) && is.character(tuning[["estimator"]])) {
        paste("one by", describe(tuning$estimator))
      } else {
        describe(tuning)
      },
      "."
    )
  }
  for (name in names(Filter(Negate(is.null), given))) {
    open <- name == "scale" && identical(given$scale, "auto")
    if (
      !open && !isTRUE(all.equal(tuning[[name]], given[[name]], tolerance = 0))
    ) {
      abort("`tuning` already fixes `", name, "`. Give one or the other.")
    }
  }
  tuned <- names(c(tuning$weights, tuning$bandwidth))
  if (isTRUE(tuning$tuned) && !all(names %in% tuned)) {
    abort(
      "`tuning` has no setting for ", backtick(setdiff(names, tuned)),
      ". Use the formula that it was tuned with."
    )
  }
  check_choice(tuning$scale, "tuning$scale", scale_methods[-1])
  check_count(tuning$degree, "tuning$degree", 0, 1)
  check_number(tuning$ridge, "tuning$ridge", 0)
  check_flag(tuning$tuned, "tuning$tuned")
  tuning
}

# Settings for rows that use no covariate say only that their data showed no
# effect. Other data may show one, so those are tuned anew.
found_nothing <- function(tuning, coding) {
  idle <- if (is.null(tuning$bandwidth)) {
    c(tuning$weights, tuning$trend) == 0
  } else {
    tuning$bandwidth[coding$names] == ifelse(is_number(coding), Inf, 1)
  }
  tuning$tuned && length(coding$names) > 0 && all(idle)
}

#' @export
print.linksmooth_tuning <- function(x, ...) {
  cat("Settings for ", x$estimator, "()\n", sep = "")
  utils::str(unclass(x)[-1], comp.str = " ", no.list = TRUE, give.attr = FALSE)
  invisible(x)
}

# Is a loss better by more than rounding could explain? Searches move only
# then, so that they do not depend on units or on the order of rows.
improves <- function(loss, best, margin = 1e-7) {
  is.finite(loss) && (!is.finite(best) || loss < best - margin * abs(best))
}

# The first of the losses that none improves on.
first_best <- function(loss) {
  loss[is.na(loss)] <- Inf
  which(loss <= min(loss) + 1e-7 * abs(min(loss)))[1]
}

# A search's path, from a list of rows that each have a `loss`.
path_table <- function(rows) {
  columns <- lapply(stats::setNames(nm = names(rows[[1]])), function(name) {
    unlist(lapply(rows, `[[`, name), use.names = FALSE)
  })
  list2DF(columns)
}

# A number in [0, 1) for each whole number, with no pattern that data share.
scramble <- function(i) {
  i <- (i * 48271) %% 67108859
  (((i * i) %% 67108859 * 40692 + i) %% 67108859) / 67108859
}

# The rows in an order that depends only on their values.
value_order <- function(...) {
  columns <- unlist(
    lapply(list(...), function(x) {
      x <- as.matrix(x)
      lapply(seq_len(ncol(x)), function(k) x[, k])
    }),
    recursive = FALSE
  )
  do.call(order, c(columns, method = "radix"))
}
