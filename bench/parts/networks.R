# The parts on real networks: links among new nodes, and among known ones.

pair_terms <- function(task) setdiff(names(task$pairs), c("from", "to", "y"))

task_formula <- function(task) {
  right <- vapply(task$nodes, function(x) paste(names(x), collapse = " + "), "")
  terms <- sprintf("pair(%s)", pair_terms(task))
  reformulate(c(paste(right, collapse = " | "), terms), "network")
}

fit_task <- function(task, ...) {
  bipartite <- length(task$nodes) == 2
  formula <- task_formula(task)
  environment(formula)$network <- dyads(
    task$pairs,
    y,
    directed = if (!bipartite) task$directed,
    absent = "missing",
    bipartite = bipartite
  )
  link_smooth(formula, if (bipartite) task$nodes else task$nodes[[1]], ...)
}

ours_new <- function(train, test) {
  ends <- rep_len(test$nodes, 2)
  predict(fit_task(train), ends[[1]], ends[[2]], pairs = test$pairs)
}

ours_known <- function(train, test) {
  predict(fit_task(train), pairs = test$pairs, known = TRUE)
}

# A task on the nodes that are `kept`, a list with flags for each table.
task_among <- function(task, kept) {
  ends <- rep_len(kept, 2)
  pairs <- task$pairs
  pairs <- pairs[ends[[1]][pairs$from] & ends[[2]][pairs$to], ]
  pairs$from <- cumsum(ends[[1]])[pairs$from]
  pairs$to <- cumsum(ends[[2]])[pairs$to]
  nodes <- Map(
    function(x, rows) `rownames<-`(x[rows, , drop = FALSE], NULL),
    task$nodes,
    kept
  )
  replace(task, c("nodes", "pairs"), list(nodes, pairs))
}

# Holds out nodes, in three folds. Each split has the tasks `train` and `test`,
# with the pairs among their own nodes.
node_splits <- function(task, draw) {
  set.seed(draw)
  folds <- lapply(task$nodes, function(x) sample(rep_len(1:3, nrow(x))))
  lapply(1:3, function(held) {
    train <- task_among(task, lapply(folds, `!=`, held))
    test <- task_among(task, lapply(folds, `==`, held))
    list(train = train, test = without_new_levels(test, train))
  })
}

# Hides a fifth of the pairs.
pair_splits <- function(task, draw) {
  set.seed(draw)
  hidden <- runif(nrow(task$pairs)) < 0.2
  among <- function(kept) replace(task, "pairs", list(task$pairs[kept, ]))
  list(list(train = among(!hidden), test = among(hidden)))
}

# A level that training never saw becomes the commonest, for every method.
without_new_levels <- function(test, train) {
  for (end in seq_along(test$nodes)) {
    for (name in names(Filter(is.factor, test$nodes[[end]]))) {
      seen <- table(train$nodes[[end]][[name]])
      x <- test$nodes[[end]][[name]]
      test$nodes[[end]][[name]][seen[x] == 0] <- names(which.max(seen))
    }
  }
  test
}

# Predictions are kept off 0, so that one sure mistake is not a whole loss.
task_loss <- function(loss, y, fit) {
  least <- mean(y) * 1e-4
  mean(switch(
    loss,
    squared = (y - fit)^2,
    poisson = poisson()$dev.resids(y, pmax(fit, least), 1),
    log = -dbinom(y, 1, pmin(pmax(fit, least), 1 - 1e-4), log = TRUE)
  ))
}

# The two largest networks are split once, and the others three times.
network_cases <- function(report, draws) {
  names <- names(if (report) reporting_networks else choosing_networks)
  repeated(names, draws * ifelse(names %in% c("flights", "passengers"), 1, 3))
}

network_scorer <- function(splitter, ours) {
  function(case, draw, method = ours) {
    task <- c(choosing_networks, reporting_networks)[[case]]()
    splits <- splitter(task, draw)
    y <- unlist(lapply(splits, function(split) split$test$pairs$y))
    fits <- timed(lapply(splits, \(split) method(split$train, split$test)))
    data.frame(
      loss = task_loss(task$loss, y, unlist(fits$value)),
      seconds = fits$seconds,
      pairs = nrow(task$pairs),
      folds = checksum(y)
    )
  }
}

parts[["new-nodes"]] <- list(
  title = "Real networks, among new nodes",
  cases = network_cases,
  score = network_scorer(node_splits, ours_new),
  groups = "case",
  rival = "the best peer on each network",
  peers = "new_node_peers"
)

parts[["known-nodes"]] <- list(
  title = "Real networks, among known nodes",
  cases = network_cases,
  score = network_scorer(pair_splits, ours_known),
  groups = "case",
  rival = "the best peer on each network",
  peers = "known_node_peers"
)
