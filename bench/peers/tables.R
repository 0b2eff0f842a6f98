# The peers for real tables. The forests have 500 trees.

ranger_predictions <- function(train, test, settings, ...) {
  threads <- peer_threads()
  settings <- c(list(y ~ ., train, num.threads = threads), settings)
  forest <- do.call(ranger::ranger, c(settings, verbose = FALSE))
  predict(forest, test, num.threads = threads, ...)$predictions
}

# lightgbm, stopped early on a fifth of the training rows.
boosted <- function(train, y, test, ...) {
  x <- data.matrix(train[-1])
  held <- seq_len(nrow(x)) %% 5 == 0
  settings <- list(
    learning_rate = 0.05,
    num_leaves = 15,
    min_data_in_leaf = 10,
    num_threads = peer_threads(),
    verbosity = -1,
    ...
  )
  rows <- function(kept) {
    lightgbm::lgb.Dataset(x[kept, , drop = FALSE], label = y[kept])
  }
  trial <- lightgbm::lgb.train(
    settings,
    rows(!held),
    1000,
    list(held = rows(held)),
    early_stopping_rounds = 30,
    verbose = -1
  )
  fit <- lightgbm::lgb.train(settings, rows(TRUE), trial$best_iter)
  predict(fit, data.matrix(test[-1]))
}

quantile_peers <- list(
  ranger = function(train, test, at) {
    settings <- list(quantreg = TRUE)
    ranger_predictions(
      train,
      test,
      settings,
      type = "quantiles",
      quantiles = at
    )
  },
  grf = function(train, test, at) {
    x <- data.matrix(train[-1])
    forest <- grf::quantile_forest(x, train$y, 500, at, num.threads = 1)
    predict(forest, data.matrix(test[-1]), num.threads = 1)$predictions
  },
  lightgbm = function(train, test, at) {
    sapply(at, function(level) {
      boosted(train, train$y, test, objective = "quantile", alpha = level)
    })
  }
)

class_peers <- list(
  ranger = function(train, test, at) {
    ranger_predictions(train, test, list(probability = TRUE))[, at]
  },
  lightgbm = function(train, test, at) {
    y <- as.integer(train$y) - 1
    boosted(train, y, test, objective = "multiclass", num_class = length(at))
  }
)

survival_peers <- list(
  coxph = function(train, test, at) {
    cox <- survival::coxph(y ~ ., train, model = TRUE)
    curves <- survival::survfit(cox, test, se.fit = FALSE)
    t(summary(curves, at, extend = TRUE)$surv)
  },
  grf = function(train, test, at) {
    forest <- grf::survival_forest(
      data.matrix(train[-1]),
      train$y[, "time"],
      train$y[, "status"],
      num.trees = 500,
      compute.oob.predictions = FALSE,
      num.threads = 1
    )
    new <- data.matrix(test[-1])
    predict(forest, new, failure.times = at, num.threads = 1)$predictions
  }
)
