# The times of link fits.

# Three covariates, of which one is idle, and node effects.
default_case <- function(n, family) {
  n <- scaled(n)
  nodes <- uniform_nodes(n, c("x1", "x2", "x3"))
  own <- sin(3 * nodes$x1) + rnorm(n, sd = 0.3)
  eta <- outer(own, own, "+") - 2 * as.matrix(dist(nodes$x2)) - 1
  y <- switch(
    family,
    binary = runif(n^2) < plogis(eta),
    counts = rpois(n^2, exp(eta)),
    gaussian = rnorm(n^2, eta)
  )
  y <- y * upper.tri(eta)
  y <- y + t(y)
  list(ours = function() link_smooth(y ~ ., nodes))
}

speed_parts[["links"]] <- list(
  title = "The default fit of a dense network",
  cases = cases_over(
    "%d nodes, %s",
    default_case,
    n = rep(c(50, 100, 200, 500, 1000), each = 3),
    family = c("binary", "counts", "gaussian")
  )
)

task_case <- function(name) {
  task <- nine_tasks[[name]]()
  kept <- lapply(task$nodes, function(x) seq_len(nrow(x)) <= scaled(nrow(x)))
  split <- node_splits(task_among(task, kept), 1)[[1]]
  list(ours = function() ours_new(split$train, split$test), peer = function() {
    peer_node_effects(split$train, split$test)
  })
}

speed_parts[["networks"]] <- list(
  title = "One fold of a real network; the peer is bam with node effects",
  cases = cases_over("%s", task_case, name = names(nine_tasks))
)

sparse_network <- function(n, links) {
  nodes <- uniform_nodes(n, c("x1", "x2"))
  weight <- 0.2 + nodes$x1 + sin(3 * nodes$x2)
  ends <- matrix(sample.int(n, 2 * links, TRUE, weight), links)
  list(nodes = nodes, links = as.data.frame(ends[ends[, 1] != ends[, 2], ]))
}

large_case <- function(n, call) {
  net <- sparse_network(scaled(n), 10 * scaled(n))
  fit <- \() link_smooth(dyads(net$links, directed = FALSE) ~ ., net$nodes)
  list(ours = if (call == "fit") fit else function() link_top(fit()))
}

speed_parts[["large"]] <- list(
  title = "Sparse networks with ten links for each node",
  cases = cases_over(
    "%d nodes, %s",
    large_case,
    n = c(5e4, 1e6, 1e5),
    call = c("fit", "fit", "fit and link_top()")
  )
)

# The matrix algebra that a careful R user would write for the paper's
# estimator, with the kernel's weights held as a dense or a sparse matrix.
product_case <- function(d, kernel) {
  n <- scaled(4000)
  net <- simulate_links(n, d = d)
  h <- n^(-1 / (2 + d))
  x <- as.matrix(net$nodes) / h
  algebra <- function(hold) {
    squares <- rowSums(x^2)
    r2 <- tcrossprod(cbind(-2 * x, squares, 1), cbind(x, 1, squares))
    a <- hold(if (kernel == "gaussian") exp(-r2 / 2) else pmax(1 - r2, 0))
    sums <- Matrix::rowSums(a)
    top <- as.matrix(Matrix::tcrossprod(a %*% net$y, a)) + mean(net$y)
    top / (outer(sums, sums) - as.matrix(Matrix::tcrossprod(a)) + 1)
  }
  sparse <- function() algebra(function(a) Matrix::Matrix(a, sparse = TRUE))
  list(
    ours = function() predict(link_smooth(net$y ~ ., net$nodes, h, kernel)),
    peer = c(function() algebra(identity), if (kernel != "gaussian") sparse)
  )
}

speed_parts[["products"]] <- list(
  title = "All pairs of 4,000 nodes; the peer is matrix algebra on R's BLAS",
  cases = cases_over(
    "d = %d, %s",
    product_case,
    d = c(1:3, 2),
    kernel = rep(c("epanechnikov", "gaussian"), c(3, 1))
  )
)

# A treaty's coefficient within three sets of effects. A fit remembers its
# refit, so the internal function is timed.
treaty_case <- function(name) {
  if (name == "trade") {
    d <- cran_data("tradepolicy", "agtpa_applications")
    d <- d[d$year %% 4 == 2 & d$exporter != d$importer, ]
    d <- setNames(
      d[c("exporter", "importer", "year", "trade", "rta")],
      c("from", "to", "year", "y", "treaty")
    )
  } else {
    n <- scaled(317)
    d <- expand.grid(from = 1:n, to = 1:n, year = 1:10)
    d$treaty <- as.numeric(d$year >= sample(2:30, n^2, TRUE))
    own <- matrix(rnorm(10 * n, rnorm(n), 0.2), n)
    eta <- own[cbind(d$from, d$year)] + own[cbind(d$to, d$year)] + rnorm(n^2)
    d$y <- rpois(nrow(d), exp(1 + eta + 0.3 * d$treaty))
    d <- d[d$from != d$to, ]
  }
  fit <- link_smooth(dyads(d, y, time = year) ~ pair(treaty), family = poisson)
  list(ours = function() linksmooth:::fit_effects(fit), peer = function() {
    fixest::fepois(
      y ~ treaty | from^year + to^year + from^to,
      d,
      notes = FALSE,
      nthreads = getOption("linksmooth.threads")
    )
  })
}

speed_parts[["link-effects"]] <- list(
  title = "The refit for effects in a panel; the peer is fixest::fepois()",
  cases = cases_over("%s", treaty_case, name = c("trade", "a million flows"))
)

drop_case <- function(covariates) {
  nodes <- uniform_nodes(scaled(100), paste0("x", seq_len(covariates)))
  own <- sin(3 * nodes$x1) + nodes$x2 + rnorm(nrow(nodes), sd = 0.3)
  y <- outer(own, own, "+") + rnorm(nrow(nodes)^2)
  fit <- link_smooth(y + t(y) ~ ., nodes, family = gaussian)
  list(ours = function() drop1(fit))
}

speed_parts[["link-drop1"]] <- list(
  title = "drop1() on 100 nodes",
  cases = cases_over("%d covariates", drop_case, covariates = c(4, 40))
)
