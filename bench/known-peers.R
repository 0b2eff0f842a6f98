# Ways to predict hidden pairs of known nodes.

# Hides a fifth of a task's pairs.
pair_split <- function(task, seed = 1) {
  set.seed(seed)
  hidden <- runif(nrow(task$pairs)) < 0.2
  lapply(list(train = !hidden, test = hidden), function(kept) {
    replace(task, "pairs", list(task$pairs[kept, ]))
  })
}

ours_known <- function(train, test) {
  predict(fit_task(train), pairs = test$pairs, known = TRUE)
}

task_matrix <- function(task, values, absent = NA) {
  size <- vapply(rep_len(task$nodes, 2), nrow, 0L)
  y <- matrix(absent, size[1], size[2])
  y[cbind(task$pairs$from, task$pairs$to)] <- values
  if (!task$directed) {
    y[cbind(task$pairs$to, task$pairs$from)] <- values
  }
  y
}

# Flows are modelled as log(1 + y), and taken back with the mean of the errors.
peer_amen <- function(train, test) {
  both <- replace(train, "pairs", list(rbind(train$pairs, test$pairs)))
  rows <- stack_pairs(both)
  dyadic <- setdiff(
    feature_names(rows),
    grep("^[ab][.]", names(rows), value = TRUE)
  )
  terms <- sapply(
    rows[dyadic],
    function(x) task_matrix(both, c(scale(x)), 0),
    simplify = "array"
  )
  nodes <- scale(model.matrix(~., train$nodes[[1]])[, -1, drop = FALSE])
  flows <- train$loss == "poisson"
  y <- task_matrix(train, if (flows) log1p(train$pairs$y) else train$pairs$y)
  fit <- amen::ame(
    y,
    terms,
    nodes,
    nodes,
    family = if (train$loss == "log") "bin" else "nrm",
    R = 3,
    symmetric = !train$directed,
    nscan = 1000,
    burn = 200,
    odens = 5,
    plot = FALSE,
    print = FALSE,
    gof = FALSE
  )
  at <- cbind(test$pairs$from, test$pairs$to)
  if (train$loss == "log") {
    # The mean of 200 draws, with half a draw more at the overall share.
    return((200 * fit$YPM[at] + 0.5 * mean(y, na.rm = TRUE)) / 200.5)
  }
  if (!flows) {
    return(fit$YPM[at])
  }
  scaled <- sum(expm1(y), na.rm = TRUE) / sum(exp(fit$YPM[!is.na(y)]))
  scaled * exp(fit$YPM[at])
}

# The degrees, shared neighbours and mirror pair that `known` shows of `task`.
network_features <- function(task, known) {
  y <- task_matrix(known, known$pairs$y)
  at <- cbind(task$pairs$from, task$pairs$to)
  features <- cbind(rowMeans(y, TRUE)[at[, 1]], colMeans(y, TRUE)[at[, 2]])
  linked <- !is.na(y) & y > mean(y, na.rm = TRUE)
  if (length(task$nodes) == 2) {
    return(cbind(features, (tcrossprod(linked) %*% linked)[at]))
  }
  cbind(
    features,
    crossprod(linked | t(linked))[at],
    if (task$directed) t(y)[at]
  )
}

peer_boosted <- function(train, test) {
  part <- function(kept) replace(train, "pairs", list(train$pairs[kept, ]))
  features <- function(task, known) {
    rows <- stack_pairs(task)
    unname(cbind(
      data.matrix(rows[feature_names(rows)]),
      network_features(task, known)
    ))
  }
  set.seed(1)
  fold <- sample(10, nrow(train$pairs), TRUE)
  x <- do.call(
    rbind,
    lapply(1:10, function(k) features(part(fold == k), part(fold != k)))
  )
  y <- train$pairs$y[order(fold)]
  settings <- boost_settings(train, 12)
  data <- function() lightgbm::lgb.Dataset(x, label = y)
  rounds <- lightgbm::lgb.cv(
    settings,
    data(),
    1000,
    3,
    early_stopping_rounds = 30,
    verbose = -1
  )$best_iter
  predict(
    lightgbm::lgb.train(settings, data(), rounds, verbose = -1),
    features(test, train)
  )
}
