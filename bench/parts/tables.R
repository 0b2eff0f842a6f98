# The parts on real tables. A method takes training and test rows, and `at`, the
# probabilities or times at which it must predict. It returns a matrix.

ours_quantiles <- function(train, test, at) {
  quantile(knn_cdf(y ~ ., train), at, test)
}

ours_classes <- function(train, test, at) predict(knn_cdf(y ~ ., train), test)

ours_survival <- function(train, test, at) {
  predict(knn_survival(y ~ ., train), test, times = at)
}

five_levels <- function(y) c(0.05, 0.25, 0.5, 0.75, 0.95)

event_quartiles <- function(y) quantile(y[y[, "status"] == 1, "time"], 1:3 / 4)

pinball <- function(y, quantiles, at) {
  miss <- y - quantiles
  mean(miss * (at[col(miss)] - (miss < 0)))
}

# A forest can give a class no chance, so none counts as less than 0.001.
log_loss <- function(y, chances, at) {
  -mean(log(pmax(chances[cbind(seq_along(y), y)], 0.001)))
}

# With inverse weights for censoring.
brier <- function(y, survival, at) {
  time <- y[, "time"]
  event <- y[, "status"] == 1
  censoring <- survival::survfit(survival::Surv(time, !event) ~ 1)
  alive <- outer(time, at, ">")
  seen <- findInterval(outer(time - 1e-6, at, pmin), censoring$time)
  mean((alive | event) / c(1, censoring$surv)[seen + 1] * (alive - survival)^2)
}

# Every row is predicted from the other two of three folds.
table_part <- function(kind, title, ours, points, loss, peers) {
  list(
    title = title,
    cases = function(report, draws) {
      tables <- if (report) reporting_tables else choosing_tables
      repeated(names(tables[[kind]]), 2 * draws)
    },
    score = function(case, draw, method = ours) {
      data <- c(choosing_tables[[kind]], reporting_tables[[kind]])[[case]]()
      at <- points(data$y)
      set.seed(draw)
      fold <- sample(rep_len(1:3, nrow(data)))
      run <- timed(lapply(1:3, function(held) {
        method(data[fold != held, ], data[fold == held, ], at)
      }))
      y <- data$y[order(fold)]
      data.frame(
        loss = loss(y, do.call(rbind, run$value), at),
        seconds = run$seconds,
        folds = checksum(unclass(y))
      )
    },
    groups = "case",
    rival = "the best peer on each table",
    peers = peers
  )
}

parts[["quantiles"]] <- table_part(
  "quantiles",
  "Real tables, by the pinball loss",
  ours_quantiles,
  five_levels,
  pinball,
  "quantile_peers"
)

parts[["classes"]] <- table_part(
  "classes",
  "Real tables, by the log loss",
  ours_classes,
  levels,
  log_loss,
  "class_peers"
)

parts[["survival"]] <- table_part(
  "survival",
  "Real tables, by the Brier score",
  ours_survival,
  event_quartiles,
  brier,
  "survival_peers"
)
