# The peers for links among new nodes. Each predicts the pairs of a `test` task
# from a `train` task.

# The pairs as rows: both ends' covariates (`a.x`, `b.x`), their gap or
# agreement (`c.x`), and the terms of the pair. `both` lists an undirected pair
# in its two orders.
stack_pairs <- function(task, both = FALSE) {
  pairs <- task$pairs
  if (both && !task$directed) {
    pairs <- rbind(pairs, transform(pairs, from = to, to = from))
  }
  ends <- rep_len(task$nodes, 2)
  a <- lapply(ends[[1]], `[`, pairs$from)
  b <- lapply(ends[[2]], `[`, pairs$to)
  compare <- function(a, b) if (is.factor(a)) (a == b) + 0 else abs(a - b)
  columns <- list(a = a, b = b)
  if (length(task$nodes) == 1) {
    columns$c <- Map(compare, a, b)
  }
  cbind(pairs, as.data.frame(unlist(columns, recursive = FALSE)))
}

feature_names <- function(rows) setdiff(names(rows), c("from", "to", "y"))

task_family <- function(task) {
  switch(task$loss, squared = gaussian, poisson = quasipoisson, log = binomial)
}

# A smooth for each column with enough values, and a plain term for the rest.
smooth_terms <- function(rows, names) {
  values <- vapply(rows[names], function(x) length(unique(x)), 0)
  curved <- values > 7 & !vapply(rows[names], is.factor, NA)
  terms <- sprintf("s(%s, k = %d, bs = 'cr')", names, pmin(values - 1, 8))
  ifelse(curved, terms, names)[values > 1]
}

fit_bam <- function(terms, task, rows) {
  suppressWarnings(mgcv::bam(
    reformulate(terms, "y"),
    task_family(task),
    rows,
    discrete = TRUE,
    nthreads = peer_threads()
  ))
}

peer_glm <- function(train, test) {
  rows <- stack_pairs(train, both = TRUE)
  formula <- reformulate(feature_names(rows), "y")
  suppressWarnings(predict(
    glm(formula, task_family(train), rows),
    stack_pairs(test),
    type = "response"
  ))
}

peer_tensor <- function(train, test) {
  rows <- stack_pairs(train, both = TRUE)
  paired <- if (length(train$nodes) == 1) {
    names(Filter(
      function(x) is.numeric(x) && length(unique(x)) > 7,
      train$nodes[[1]]
    ))
  }
  others <- setdiff(
    feature_names(rows),
    outer(c("a.", "b.", "c."), paired, paste0)
  )
  terms <- c(
    sprintf("te(a.%s, b.%s, k = 5)", paired, paired),
    smooth_terms(rows, others)
  )
  c(predict(fit_bam(terms, train, rows), stack_pairs(test), type = "response"))
}

# New nodes get the mean over the fitted node effects.
peer_node_effects <- function(train, test) {
  rows <- stack_pairs(train, both = TRUE)
  rows[c("from", "to")] <- lapply(rows[c("from", "to")], factor)
  effects <- c("s(from)", "s(to)")
  terms <- smooth_terms(rows, feature_names(rows))
  fit <- fit_bam(
    c(terms, "s(from, bs = 're')", "s(to, bs = 're')"),
    train,
    rows
  )
  new <- stack_pairs(test)
  new[c("from", "to")] <- rows[1, c("from", "to")]
  eta <- c(predict(fit, new, exclude = effects))
  of_nodes <- rowSums(predict(fit, type = "terms", terms = effects))
  draws <- quantile(of_nodes, ppoints(100))
  rowMeans(fit$family$linkinv(outer(eta, draws, "+")))
}

# No tree sees more pairs than this, and a larger task tunes on one split.
many_pairs <- 20000

peer_ranger <- function(train, test) {
  rows <- stack_pairs(train, both = TRUE)
  forest <- ranger::ranger(
    x = rows[feature_names(rows)],
    y = rows$y,
    num.trees = 200,
    sample.fraction = min(1, many_pairs / nrow(rows)),
    min.node.size = if (train$loss == "log") max(20, nrow(rows) / 250) else 10,
    num.threads = peer_threads(),
    verbose = FALSE,
    seed = 1
  )
  predict(forest, stack_pairs(test))$predictions
}

boost_settings <- function(task, leaves) {
  objectives <- c(squared = "regression", poisson = "poisson", log = "binary")
  list(
    objective = objectives[[task$loss]],
    num_leaves = leaves,
    learning_rate = 0.05,
    feature_fraction = 0.8,
    num_threads = peer_threads(),
    seed = 1
  )
}

# The leaves and rounds are chosen on held-out nodes.
peer_lightgbm <- function(train, test) {
  features <- function(rows) data.matrix(rows[feature_names(rows)])
  dataset <- function(task) {
    rows <- stack_pairs(task, both = TRUE)
    lightgbm::lgb.Dataset(features(rows), label = rows$y)
  }
  boost <- function(leaves, task, ...) {
    settings <- boost_settings(task, leaves)
    lightgbm::lgb.train(settings, dataset(task), verbose = -1, ...)
  }
  splits <- head(
    node_splits(train, 1),
    if (nrow(train$pairs) > many_pairs) 1 else 3
  )
  leaves <- c(4, 12, 31)
  curves <- sapply(leaves, function(size) {
    rowMeans(sapply(splits, function(split) {
      held <- list(held = dataset(split$test))
      trial <- boost(size, split$train, nrounds = 400, valids = held)
      unlist(trial$record_evals$held[[1]]$eval)
    }))
  })
  best <- arrayInd(which.min(curves), dim(curves))
  fit <- boost(leaves[best[2]], train, nrounds = best[1])
  predict(fit, features(stack_pairs(test)))
}

new_node_peers <- list(
  glm = peer_glm,
  "bam, tensor" = peer_tensor,
  "bam, nodes" = peer_node_effects,
  ranger = peer_ranger,
  lightgbm = peer_lightgbm
)
