# Our fits on rows and their peers, as functions of training and test rows.

probs <- c(0.05, 0.25, 0.5, 0.75, 0.95)

forest <- function(train, ...) {
  ranger::ranger(y ~ ., train, num.threads = 2, verbose = FALSE, ...)
}

# lightgbm, stopped early on a fifth of the training rows.
boosted <- function(train, y, test, ...) {
  x <- data.matrix(train[-1])
  held <- seq_len(nrow(x)) %% 5 == 0
  settings <- list(
    learning_rate = 0.05,
    num_leaves = 15,
    min_data_in_leaf = 10,
    num_threads = 2,
    verbosity = -1,
    ...
  )
  rows <- function(kept) {
    lightgbm::lgb.Dataset(x[kept, , drop = FALSE], label = y[kept])
  }
  rounds <- lightgbm::lgb.train(
    settings,
    rows(!held),
    1000,
    list(held = rows(held)),
    early_stopping_rounds = 30,
    verbose = -1
  )$best_iter
  predict(
    lightgbm::lgb.train(settings, rows(TRUE), rounds),
    data.matrix(test[-1])
  )
}

installed <- function(methods) {
  methods[
    names(methods) %in% c("ours", "coxph") | vapply(names(methods), has, NA)
  ]
}

quantile_methods <- installed(list(
  ours = function(train, test) quantile(knn_cdf(y ~ ., train), probs, test),
  ranger = function(train, test) {
    predict(
      forest(train, quantreg = TRUE),
      test,
      type = "quantiles",
      quantiles = probs,
      num.threads = 2
    )$predictions
  },
  grf = function(train, test) {
    trees <- grf::quantile_forest(
      data.matrix(train[-1]),
      train$y,
      500,
      probs,
      num.threads = 2
    )
    predict(trees, data.matrix(test[-1]))$predictions
  },
  lightgbm = function(train, test) {
    sapply(probs, function(p) {
      boosted(train, train$y, test, objective = "quantile", alpha = p)
    })
  }
))

class_methods <- installed(list(
  ours = function(train, test) {
    predict(knn_cdf(y ~ ., train, na.action = na.pass), test)
  },
  ranger = function(train, test) {
    predict(
      forest(train, probability = TRUE),
      test,
      num.threads = 2
    )$predictions[, levels(train$y)]
  },
  lightgbm = function(train, test) {
    boosted(
      train,
      as.integer(train$y) - 1,
      test,
      objective = "multiclass",
      num_class = nlevels(train$y)
    )
  }
))

survival_methods <- installed(list(
  ours = function(train, test, times) {
    predict(knn_survival(Surv(time, event) ~ ., train), test, times = times)
  },
  coxph = function(train, test, times) {
    cox <- coxph(Surv(time, event) ~ ., train, model = TRUE)
    t(summary(survfit(cox, test, se.fit = FALSE), times, extend = TRUE)$surv)
  },
  grf = function(train, test, times) {
    trees <- grf::survival_forest(
      data.matrix(train[-(1:2)]),
      train$time,
      train$event,
      num.trees = 500,
      num.threads = 2
    )
    predict(trees, data.matrix(test[-(1:2)]), failure.times = times)$predictions
  }
))
