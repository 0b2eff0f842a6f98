# The parts of the scorecard, and how one is run. A part is a list:
#
#   title   what it measures
#   cases   function(report, draws): a table of `case` and `draw`. Cases are
#           independent, and the draws of one case are averaged. `report` asks
#           for those that are kept aside, and `draws` for so many times more
#   score   function(case, draw): a table with the case's traits and `seconds`,
#           and any of `loss`, a `rival` method's loss, `coverage`, `width`,
#           `unanswered`, `bias`, and a test's `size` and `power`
#   groups  the traits by which the results are broken down
#   traits  those that describe a case in the list of the worst
#   rival   what that method is
#   peers   or the name of a list of methods that `score` can take instead
#
# A part uses only the package's public interface, so it runs on any commit.

repeated <- function(cases, draws) {
  draws <- rep_len(ceiling(draws), length(cases))
  data.frame(case = rep(cases, draws), draw = sequence(draws))
}

# Generated cases are named by their seeds. Those for reporting are far from
# those for choosing.
seeded <- function(count) {
  function(report, draws) repeated(1e6 * (1 + report) + 1:(count * draws), 1)
}

timed <- function(value) {
  began <- proc.time()
  list(value = value, seconds = sum((proc.time() - began)[1:2]))
}

# Tells whether a peer's result is from the same folds as ours.
checksum <- function(y) signif(sum(as.double(y) * seq_along(y)), 10)

# An error is a result too. A loss that is not finite counts as one.
score_case <- function(part, case, draw, ...) {
  rows <- tryCatch(
    {
      rows <- suppressMessages(suppressWarnings(part$score(case, draw, ...)))
      answered <- is.null(rows$loss) || any(is.finite(rows$loss))
      stopifnot("the loss is not finite" = answered)
      cbind(rows, failure = "")
    },
    error = function(e) data.frame(loss = NA, failure = conditionMessage(e))
  )
  cbind(case = as.character(case), draw = draw, rows)
}

# rbind(), where some tables lack some columns.
stack_rows <- function(tables) {
  names <- unique(unlist(lapply(tables, names)))
  filled <- lapply(tables, function(x) replace(x, setdiff(names, names(x)), NA))
  do.call(rbind, filled)
}

parts <- list()

# The files that define some parts. A change to one discards their results.
part_sources <- list(
  c("bench/data/networks.R", "bench/parts/networks.R"),
  c(Sys.glob("tests/testthat/helper-audit*.R"), "bench/parts/generated.R"),
  "bench/parts/link-models.R",
  c("bench/data/tables.R", "bench/parts/tables.R"),
  c("bench/parts/inference.R", "bench/parts/link-effects.R"),
  c("bench/parts/inference.R", "bench/parts/row-effects.R")
)

for (files in part_sources) {
  before <- names(parts)
  for (file in files) {
    source(file)
  }
  for (name in setdiff(names(parts), before)) {
    parts[[name]]$files <- files
  }
}
