# The groups of cases that growth.R times. Those of version 0.1.1 are "old". To
# profile a case, source common.R and this file, and give its name to
# case_call(), which returns it as a function.

parts <- c(
  "cases",
  "tables",
  "networks",
  "link-peers",
  "interfaces-rows",
  "interfaces-links",
  "growth-rows",
  "growth-survival",
  "growth-links",
  "growth-networks",
  "growth-real"
)
for (part in parts) {
  source(file.path("bench", paste0(part, ".R")), local = TRUE)
}

theory_cases <- function(replicates) {
  experiment <- function() link_experiment(n = 100, replicates = replicates)
  none <- function(ours) {
    eval.parent(substitute(case("nothing", ours, NULL, FALSE)))
  }
  lazily(done = experiment())
  list(
    "link_experiment" = none(experiment()),
    "summary, plot" = none(list(summary(done), plot(done))),
    "autoplot" = none(print(ggplot2::autoplot(done))),
    "link_rates" = none(link_rates(seq_len(replicates) + 10)),
    "knn_bound" = none(knn_bound(100 * replicates, 200, 2)),
    "Schedules" = none(c(bw_schedule()(500, 2), k_schedule()(500, 2)))
  )
}

# The second size has ten times the rows, pairs or links of the first. A job can
# grow by more: a kernel's window and a tuned `k` grow with the rows, and the
# old link cases multiply matrices.
sized <- function(cases, sizes, unit) {
  list(cases = cases, sizes = sizes, unit = unit)
}

groups <- list(
  "old/rows" = sized(function(n) row_cases(n, k = 100), c(5000, 5e4), "rows"),
  "old/tied" = sized(tied_cases, c(5000, 5e4), "rows, with 14 distinct"),
  "old/tuned" = sized(tuned_cases, c(500, 5000), "rows"),
  "old/links" = sized(link_cases, c(316, 1000), "nodes"),
  "old/theory" = sized(theory_cases, c(200, 2000), "replicates"),
  "new/rows" = sized(row_fit_cases, c(2000, 2e4), "rows"),
  "new/cdf" = sized(cdf_cases, c(2000, 2e4), "rows"),
  "new/smooth" = sized(smooth_cases, c(2000, 2e4), "rows"),
  "new/survival" = sized(survival_cases, c(2000, 2e4), "subjects"),
  "new/networks" = sized(network_cases, c(100, 316), "nodes"),
  "new/links" = sized(link_method_cases, c(100, 316), "nodes"),
  "new/sparse" = sized(sparse_cases, c(2000, 2e4), "nodes with 5 links each"),
  "new/real" = sized(real_cases, c(10, 100), "per cent of real data")
)

# A group's cases at 1 or 10 `times` the usual size.
group_cases <- function(group, times) {
  set.seed(1)
  size <- groups[[group]]$sizes[match(times, c(1, 10))]
  in_group(group, groups[[group]]$cases(size))
}

# One `side` of a case as a function. It has run once, so its fits are made.
case_call <- function(name, times = 10, side = "ours") {
  group <- names(groups)[startsWith(name, paste0(names(groups), "/"))]
  run <- if (length(group) == 1) group_cases(group, times)[[name]][[side]]
  if (is.null(run)) {
    stop("There is no such call. Give a whole name from growth.R's table.")
  }
  run()
  run
}
