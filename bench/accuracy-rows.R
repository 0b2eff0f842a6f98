# Held-out losses of tuned fits on rows, against forests, boosting and Cox.

source("bench/tables.R", local = TRUE)
source("bench/row-peers.R", local = TRUE)

# Every row's prediction from the other four fifths.
held_out <- function(data, method, ..., seed = 2) {
  set.seed(seed)
  folds <- split(seq_len(nrow(data)), sample(rep_len(1:5, nrow(data))))
  parts <- lapply(folds, function(held) {
    suppressWarnings(method(data[-held, ], data[held, ], ...))
  })
  do.call(rbind, parts)[order(unlist(folds)), ]
}

pinball <- function(method, data) {
  miss <- data$y - held_out(data, method)
  mean(miss * (probs[col(miss)] - (miss < 0)))
}

# A forest can give a class no chance, so none counts as less than 0.001.
log_loss <- function(method, data, rows = TRUE) {
  chances <- held_out(data, method)[cbind(seq_len(nrow(data)), data$y)]
  -mean(log(pmax(chances[rows], 0.001)))
}

# At the quartiles of the events' times. Small tables are split four ways.
brier <- function(method, data) {
  times <- quantile(data$time[data$event], 1:3 / 4)
  censoring <- survfit(Surv(time, !event) ~ 1, data)
  alive <- outer(data$time, times, ">")
  seen <- findInterval(outer(data$time - 1e-6, times, pmin), censoring$time)
  weight <- (alive | data$event) / c(1, censoring$surv)[seen + 1]
  mean(sapply(seq_len(if (nrow(data) < 500) 4 else 1), function(seed) {
    weight * (alive - held_out(data, method, times, seed = seed))^2
  }))
}

# Our loss, and that over each peer's.
compare_losses <- function(title, tasks, methods, loss) {
  heading(title, c("Our loss", paste("Over", names(methods)[-1])))
  ratios <- lapply(names(tasks), function(name) {
    losses <- vapply(methods, loss, 0, tasks[[name]])
    report(name, losses[1], losses[1] / losses[-1])
    losses[1] / losses[-1]
  })
  report("Geometric mean", NA, exp(colMeans(log(do.call(rbind, ratios)))))
}

compare_losses(
  "Quantiles, on tables that chose nothing",
  fresh_quantile_tasks(),
  quantile_methods,
  pinball
)
compare_losses("Quantiles", quantile_tasks(), quantile_methods, pinball)
compare_losses(
  "Classes, on tables that chose nothing",
  fresh_class_tasks(),
  class_methods,
  log_loss
)
compare_losses("Classes", class_tasks(), class_methods, log_loss)
compare_losses(
  "Classes of incomplete rows",
  list(
    credit_data = with_response(
      modeldata::credit_data,
      "Status",
      keep = identity
    )
  ),
  class_methods[names(class_methods) != "ranger"],
  function(method, data) log_loss(method, data, !complete.cases(data))
)
compare_losses("Survival", survival_tasks(), survival_methods, brier)
