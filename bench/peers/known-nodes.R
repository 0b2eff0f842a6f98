# The peer for hidden pairs of known nodes: lightgbm with features of the
# network, which for each training pair come from the other folds.

task_matrix <- function(task, values) {
  size <- vapply(rep_len(task$nodes, 2), nrow, 0L)
  y <- matrix(NA, size[1], size[2])
  y[cbind(task$pairs$from, task$pairs$to)] <- values
  if (!task$directed) {
    y[cbind(task$pairs$to, task$pairs$from)] <- values
  }
  y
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

known_node_peers <- list(lightgbm = peer_boosted)
