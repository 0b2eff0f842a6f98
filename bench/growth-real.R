# The cases of growth.R on real data, of which they take some `percent` of the
# rows or pairs.

real_table_cases <- function(load, percent) {
  lazily(
    whole = load(),
    data = droplevels(whole[scattered(nrow(whole), percent / 100), ]),
    new = head(data, nrow(data) / 20),
    fit = knn_cdf(y ~ ., data),
    forest = grow()
  )
  grow <- function() {
    quick_forest(data[-1], data$y, probability = is.factor(data$y))
  }
  list(
    "Fit" = case(
      "ranger",
      predict(knn_cdf(y ~ ., data), new),
      from_forest(grow(), new)
    ),
    "fitted" = case("ranger", fitted(fit), from_forest(forest, data))
  )
}

real_network_cases <- function(load, percent) {
  lazily(
    whole = load(),
    kept = scattered(nrow(whole$nodes[[1]]), sqrt(percent / 100)),
    task = task_among(whole, list(kept)),
    pairs = stack_pairs(task),
    fit = fit_task(task),
    bam = smooth()
  )
  smooth <- function() {
    fit_bam(smooth_terms(pairs, feature_names(pairs)), task, pairs)
  }
  list(
    "Fit" = case("bam", fit_task(task), smooth()),
    "Pairs" = case(
      "bam",
      predict_task(fit, task),
      predict(bam, pairs, "response")
    ),
    "summary, first call" = case("bam", summary(afresh(fit)), summary(bam))
  )
}

real_survival_cases <- function(percent) {
  whole <- survival_tasks()$flchain
  data <- whole[scattered(nrow(whole), percent / 100), ]
  new <- head(data, nrow(data) / 20)
  curved <- sprintf("splines::ns(%s, 4)", c("age", "kappa", "lambda"))
  model <- reformulate(c(curved, "sex"), "Surv(time, event)")
  list(
    "Fit" = case(
      "coxph, splines",
      predict(knn_survival(Surv(time, event) ~ ., data), new, times = 2000),
      exp(-cox_hazards(coxph(model, data, model = TRUE), new, 2000))
    )
  )
}

# Flags for a `share` of `n` rows, which do not depend on what was drawn before.
scattered <- function(n, share) (seq_len(n) * (sqrt(5) - 1) / 2) %% 1 < share

real_cases <- function(percent) {
  tables <- list(
    diamonds = function() {
      with_response(ggplot2::diamonds[scattered(53940, 0.37), ], "price")
    },
    CPS1988 = function() with_response(table_in("AER", "CPS1988"), "wage", log),
    mlc_churn = function() with_response(modeldata::mlc_churn, "churn")
  )
  networks <- tuning_tasks[c("flights", "trade", "commuters")]
  cases <- c(
    lapply(tables, real_table_cases, percent),
    list(flchain = real_survival_cases(percent)),
    lapply(networks, real_network_cases, percent)
  )
  do.call(c, unname(Map(in_group, names(cases), cases)))
}
