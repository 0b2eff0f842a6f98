# The parts on two plain models of a network: Okuno and Yano's own, and a large
# sparse one. The covariates are uniform.

# A fit's score at 1,000 pairs of new nodes. `truth` takes their two tables.
score_new_pairs <- function(fitting, columns, truth, error) {
  ends <- lapply(1:2, function(end) uniform_nodes(1000, columns))
  truth <- truth(ends[[1]], ends[[2]])
  pairs <- cbind(1:1000, 1:1000)
  ask <- function(fit, ...) {
    predict(fit, ends[[1]], ends[[2]], pairs = pairs, ...)
  }
  run <- timed(ask(fitting(), interval = "confidence"))
  got <- run$value
  list(
    loss = error(got$fit, truth),
    coverage = mean(got$lwr <= truth & truth <= got$upr),
    width = median(got$upr - got$lwr),
    seconds = run$seconds,
    loss_of = function(fit) error(ask(fit), truth)
  )
}

uniform_nodes <- function(n, columns) {
  values <- matrix(
    runif(n * length(columns)),
    n,
    dimnames = list(NULL, columns)
  )
  as.data.frame(values)
}

score_paper <- function(seed, draw) {
  set.seed(seed)
  n <- c(60, 120, 250, 500)[1 + seed %% 4]
  nodes <- uniform_nodes(n, "x")
  y <- upper.tri(diag(n)) * (runif(n^2) < outer(nodes$x, nodes$x))
  y <- y + t(y)
  score <- score_new_pairs(
    function() link_smooth(y ~ x, nodes),
    "x",
    function(a, b) a$x * b$x,
    function(fit, truth) mean((fit - truth)^2)
  )
  rival <- score$loss_of(link_smooth(y ~ x, nodes, trend = FALSE))
  data.frame(n, score[names(score) != "loss_of"], rival)
}

parts[["paper"]] <- list(
  title = "Okuno and Yano's model, f(x, x') = x x', by squared error",
  cases = seeded(160),
  score = score_paper,
  groups = "n",
  traits = "n",
  rival = "the same build with trend = FALSE"
)

# Rates of links between two tables of nodes, each at most 1.
sparse_rates <- list(
  additive = function(a, b) {
    exp(0.5 * (sin(4 * a$x1) + sin(4 * b$x1) + a$x2 + b$x2) - 2)
  },
  near = function(a, b) (0.2 + 0.8 * a$x2 * b$x2) * exp(-6 * abs(a$x1 - b$x1)),
  bumps = function(a, b) {
    0.55 + 0.45 * sin(6 * (a$x1 + b$x1)) * cos(4 * (a$x2 - b$x2))
  }
)

# About 20 undirected links for each node, from a Poisson process that is
# thinned by the `rate`. Nodes have effects of their own, and x3 is idle.
score_sparse <- function(seed, draw) {
  set.seed(seed)
  n <- c(2000, 6000, 20000)[1 + seed %% 3]
  surface <- names(sparse_rates)[1 + seed %/% 3 %% 3]
  family <- c("binary", "counts")[1 + seed %% 2]
  rate <- sparse_rates[[surface]]
  nodes <- uniform_nodes(n, c("x1", "x2", "x3"))
  own <- exp(rnorm(n, 0, 0.4))
  tries <- round(10 * n / mean(rate(nodes, nodes[n:1, ])))
  ends <- replicate(2, sample(n, tries, TRUE, own))
  at <- function(end) lapply(nodes, `[`, ends[, end])
  ends <- ends[runif(tries) < rate(at(1), at(2)) & ends[, 1] != ends[, 2], ]
  links <- data.frame(
    from = pmin(ends[, 1], ends[, 2]),
    to = pmax(ends[, 1], ends[, 2]),
    y = if (family == "counts") rpois(nrow(ends), 2) else 1
  )
  links <- links[!duplicated(links$from + n * links$to), ]
  network <- dyads(links, y, directed = FALSE, absent = "zero")
  level <- 2 * tries / n^2 * if (family == "counts") 2 else 1
  # The repeats that were dropped are a share of about half the rate.
  truth <- function(a, b) {
    events <- 2 * tries / n^2 * rate(a, b)
    level * rate(a, b) * (1 - events * exp(2 * 0.4^2) / 2)
  }
  score <- score_new_pairs(
    function() link_smooth(network ~ x1 + x2 + x3, nodes),
    names(nodes),
    truth,
    function(fit, truth) sqrt(mean((fit - truth)^2)) / mean(truth)
  )
  data.frame(n, surface, family, score[names(score) != "loss_of"])
}

parts[["sparse"]] <- list(
  title = "Generated sparse networks of 2,000 to 20,000 nodes",
  cases = seeded(18),
  score = score_sparse,
  groups = c("n", "surface", "family"),
  traits = c("n", "surface", "family")
)
