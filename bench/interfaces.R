# Every function through its formula, on data that is skewed, clustered,
# correlated and tied, against the quickest thing that a user could do instead.
# Each figure is the peer's time over ours, fit included. CASES, if set, is a
# pattern that picks some.

source("bench/cases.R", local = TRUE)

# Our time and the peer's, in a row for each case.
times <- function(cases) {
  time <- function(run) {
    if (is.null(run)) NA else suppressWarnings(seconds(run, 0.25))
  }
  both <- function(case) {
    c(time(case$peer), if (is.null(case$peer)) NA else time(case$ours))
  }
  t(vapply(picked(cases), both, c(peer = 0, ours = 0)))
}

# In the column "formula" the peer too starts from one, with model.matrix(). In
# the others its columns are bound by hand.
compare_sizes <- function(cases, sizes, noun) {
  shown <- format(sizes, big.mark = ",", scientific = FALSE, trim = TRUE)
  heading(
    paste("Interfaces, by number of", noun),
    c("Instead", "Ours at 100 (ms)", "100, formula", shown)
  )
  set.seed(1)
  small <- cases(100, TRUE)
  all <- c(list(times(small)), lapply(sizes, function(n) times(cases(n))))
  for (name in rownames(all[[1]])) {
    report(
      paste(name, "|", small[[name]]$instead),
      1000 * all[[1]][name, "ours"],
      vapply(all, function(time) time[name, "peer"] / time[name, "ours"], 0)
    )
  }
}

source("bench/interfaces-rows.R", local = TRUE)
source("bench/interfaces-links.R", local = TRUE)
if (all(vapply(c("nabor", "ranger", "igraph", "network"), has, NA))) {
  compare_sizes(row_cases, c(100, 1e4, 1e5), "rows")
  compare_sizes(tied_cases, c(100, 1e4, 1e5), "rows, with 14 distinct")
  compare_sizes(tuned_cases, c(100, 1000, 1e4), "rows, tuned")
  compare_sizes(link_cases, c(100, 400, 4000), "nodes")
}

heading("Closed forms", "Time (ms)")
report("link_rates", 1000 * seconds(function() link_rates(500, 1, 1, 1)))
report("knn_bound", 1000 * seconds(function() knn_bound(1e4, 200, 2, 0.05)))
report("bw_schedule", 1000 * seconds(function() bw_schedule()(500, 2)))
report("k_schedule", 1000 * seconds(function() k_schedule()(500, 2)))
