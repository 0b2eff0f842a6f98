# A network with node effects, two latent camps and, if directed, reciprocity.
camp_network <- function(n, family = "binomial", directed = FALSE) {
  x <- runif(n)
  own <- x + rnorm(n, sd = 0.6)
  camp <- sample(c(-1, 1), n, TRUE)
  eta <- outer(own, own, "+") + outer(camp, camp) - 2
  mean <- switch(family, binomial = plogis(eta), poisson = exp(eta), eta)
  y <- symmetric_draw(mean, family)
  if (directed) {
    answers <- rbinom(n^2, 1, plogis(eta + 2 * (y - mean)))
    y[lower.tri(y)] <- answers[lower.tri(y)]
  }
  list(y = `diag<-`(y, NA), mean = mean, nodes = data.frame(x), own = own - x)
}

hide <- function(y, share = 0.2) {
  hidden <- upper.tri(y) & runif(length(y)) < share
  list(y = replace(y, hidden | t(hidden), NA), at = which(hidden))
}

test_that("known nodes recover the truth of hidden pairs, in every family", {
  set.seed(1)
  for (family in list(binomial(), poisson(), gaussian())) {
    net <- camp_network(200, family$family)
    seen <- hide(net$y)
    fit <- link_smooth(seen$y ~ x, net$nodes, family = family)
    known <- predict(fit, known = TRUE, interval = "confidence")
    truth <- net$mean[seen$at]
    # A fit that misses the camps errs by at least 1. Four effects, each from
    # 160 links or absences, would err by 0.45.
    error <- rmse(family$linkfun(known$fit[seen$at]), family$linkfun(truth))
    expect_lt(error, 0.8)
    covered <- known$lwr[seen$at] <= truth & truth <= known$upr[seen$at]
    expect_gt(mean(covered), 0.88)
    expect_true(isSymmetric(known$fit))
    expect_gt(cor(ranef(fit)$effect, net$own), 0.85)
  }
})

test_that("hidden pairs' probabilities are calibrated by decile", {
  skip_simulation()
  set.seed(2)
  net <- camp_network(250)
  seen <- hide(net$y)
  p <- predict(link_smooth(seen$y ~ 1), known = TRUE)[seen$at]
  gaps <- tapply(p - net$mean[seen$at], cut(rank(p), 10), mean)
  # Chance moves a decile by 0.015. The top two are also up to 0.055 too sure.
  expect_lt(max(abs(gaps[1:8])), 4 * 0.015)
  expect_lt(max(abs(gaps[9:10])), 0.055 + 4 * 0.015)
})

test_that("link_cv() sees no signal in noise, and matches a real hold-out", {
  skip_simulation()
  set.seed(3)
  noise <- matrix(rbinom(3600, 1, 0.3), 60)
  nodes <- data.frame(x = runif(60))
  for (hold in c("nodes", "pairs")) {
    scores <- link_cv(link_smooth(noise ~ x, nodes), hold, 3)
    # The error of an AUC on a third of these pairs is 0.018.
    expect_lt(scores["fit", "auc"], 0.5 + 4 * 0.018)
    expect_gt(scores["fit", "loss"], 0.99 * scores["constant", "loss"])
  }
  net <- camp_network(100)
  log_loss <- function(p) {
    with(net, mean(-mean * log(p) - (1 - mean) * log(1 - p), na.rm = TRUE))
  }
  seen <- hide(net$y)
  p <- predict(link_smooth(seen$y ~ x, net$nodes), known = TRUE)
  scores <- link_cv(link_smooth(net$y ~ x, net$nodes), "pairs")
  real <- log_loss(replace(p, -seen$at, NA))
  # The outcomes and the choice of hidden pairs each add an error of 0.007.
  expect_lt(abs(scores["fit", "loss"] - real), 4 * 0.01)
  expect_identical(scores["constant", "auc"], 0.5)
})

test_that("the AUC and average precision are those worked by hand", {
  scores <- ranking_scores(c(4, 3, 3, 1), c(1, 0, 1, 0), rep(1, 4))
  expect_close(unlist(scores), c(3.5 / 4, (1 + 2 / 3) / 2))
})

test_that("a node that the fit has not seen is new, beside a known one", {
  set.seed(5)
  net <- camp_network(80)
  ids <- paste0("n", 1:80)
  dimnames(net$y) <- list(ids, ids)
  fit <- link_smooth(net$y ~ x, data.frame(id = ids, net$nodes))
  new <- data.frame(id = c("a", "b"), x = c(0.3, 0.7))
  expect_identical(predict(fit, new, known = TRUE), predict(fit, new))
  with_new <- predict(fit, NULL, new, known = TRUE, se.fit = TRUE)
  expect_gt(cor(with_new$fit[, 1], rowMeans(net$mean)), 0.8)
  expect_true(all(with_new$se.fit > 0))
  again <- data.frame(id = ids[c(5, 2)], x = net$nodes$x[c(5, 2)])
  expect_close(
    predict(fit, again, known = TRUE),
    predict(fit, known = TRUE)[c(5, 2), c(5, 2)]
  )
  expect_refusal(predict(fit, known = TRUE, loo = TRUE), "treats the nodes")
})

test_that("a pair with no value for pair() names the column to supply", {
  set.seed(6)
  pairs <- transform(every_pair_of(12)[-1, ], km = runif(65), y = rnorm(65))
  network <- dyads(pairs, y, directed = FALSE, absent = "missing")
  fit <- link_smooth(network ~ pair(km), data.frame(id = 1:12))
  expect_caution(predict(fit, pairs = cbind(1, 2)), "further column `km`")
})

sorted_partners <- function(mean, refused, k) {
  mean[refused] <- NA
  to <- apply(mean, 1, function(row) order(-row, na.last = NA)[seq_len(k)])
  at <- na.omit(cbind(c(col(to)), c(to)))
  data.frame(from = at[, 1], to = at[, 2], fit = mean[at])
}

test_that("link_top() equals sorting the full matrix", {
  set.seed(7)
  nodes <- data.frame(x = runif(250), g = sample(letters[1:3], 250, TRUE))
  links <- draw_links(exp(nodes$x + rnorm(250)), 1600)
  mutual <- rbind(links, setNames(links[1:500, 2:1], names(links)))
  for (directed in c(FALSE, TRUE)) {
    network <- dyads(mutual, directed = directed)
    fit <- link_smooth(network ~ x + same(g), nodes)
    linked <- as_dense(fit$network)
    for (known in c(TRUE, FALSE)) {
      mean <- predict(fit, known = known)
      expect_close(
        link_top(fit, 3, known = known)[-3],
        sorted_partners(mean, is.na(linked) | linked == 1, 3)
      )
    }
    top <- withr::with_options(
      list(linksmooth.threads = 1),
      link_top(fit, 2, exclude = "none")
    )
    mean <- predict(fit, known = TRUE)
    expect_close(top[-3], sorted_partners(mean, is.na(linked), 2))
  }
})

test_that("link_top() allows for mirrors that count against a link", {
  set.seed(17)
  nodes <- data.frame(x = runif(150))
  links <- draw_links(exp(nodes$x + rnorm(150)), 4000)
  # Of two nodes, only one may link to the other.
  links <- links[(links[[1]] < links[[2]]) == (rowSums(links) %% 2 == 0), ]
  fit <- link_smooth(dyads(links, directed = TRUE) ~ x, nodes)
  linked <- as_dense(fit$network)
  mean <- predict(fit, known = TRUE)
  expect_lt(
    sum(mean * t(linked), na.rm = TRUE),
    sum(mean * linked, na.rm = TRUE) / 2
  )
  expect_close(
    link_top(fit, 3)[-3],
    sorted_partners(mean, is.na(linked) | linked == 1, 3)
  )
})

test_that("bipartite networks have partners, effects and held-out losses", {
  set.seed(9)
  net <- camp_network(90)
  y <- net$y[1:50, 51:90]
  tables <- split(net$nodes, rep(1:2, c(50, 40)))
  fit <- link_smooth(dyads(y, bipartite = TRUE) ~ x | x, tables, id = FALSE)
  expect_close(
    link_top(fit, 2)[-3],
    sorted_partners(predict(fit, known = TRUE), y == 1, 2)
  )
  expect_identical(vapply(ranef(fit), nrow, 0L), c(from = 50L, to = 40L))
  expect_gt(link_cv(fit, "pairs", 3)["fit", "auc"], 0.6)
  expect_identical(dim(simulate(fit)[[1]]), dim(y))
})

test_that("simulated networks keep the degrees and most reciprocity", {
  set.seed(10)
  net <- camp_network(70, directed = TRUE)
  fit <- link_smooth(net$y ~ x, net$nodes)
  shape <- function(y) {
    c(sd(rowSums(y, TRUE)), cor(c(y), c(t(y)), use = "complete.obs"))
  }
  stream <- .Random.seed
  drawn <- simulate(fit, 30, seed = 1)
  expect_identical(.Random.seed, stream)
  expect_identical(simulate(fit, seed = 1), drawn[1])
  kept <- rowMeans(sapply(drawn, shape)) / shape(net$y)
  expect_between(kept[1], 0.8, 1.2)
  # Reciprocity this strong is documented to be reproduced only in part.
  expect_between(kept[2], 0.6, 1.2)
  expect_lt(shape(simulate(fit, seed = 1, known = FALSE)[[1]])[2], 0.2)
})

test_that("simulate() returns the form and the kind of outcome it was given", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("network")
  set.seed(11)
  net <- camp_network(70, "poisson")
  y <- `diag<-`(net$y, 0)
  table <- transform(every_pair_of(70), flow = y[cbind(from, to)])
  forms <- list(
    matrix = y,
    dist = as.dist(y),
    sparseMatrix = Matrix::Matrix(y, sparse = TRUE),
    igraph = igraph::graph_from_adjacency_matrix(y, "max", weighted = TRUE),
    network = network::network(y > 0, directed = FALSE),
    data.frame = dyads(table, flow, directed = FALSE)
  )
  for (form in names(forms)) {
    family <- if (form == "network") binomial else poisson
    fit <- link_smooth(forms[[form]] ~ x, net$nodes, family = family)
    drawn <- simulate(fit, seed = 1)[[1]]
    expect_true(inherits(drawn, form))
    if (form == "data.frame") {
      drawn <- dyads(drawn, value, directed = FALSE)
    }
    again <- link_smooth(drawn ~ 1, net$nodes, bandwidth = 1)$network
    # About 700 links are drawn, so their mean has an error of 4%.
    expect_close(again$outcome$mean, fit$network$outcome$mean, 0.2)
    expect_true(all(as_dense(again) %% 1 == 0, na.rm = TRUE))
  }
})

test_that("coef(), vcov() and confint() describe the straight terms", {
  set.seed(12)
  nodes <- data.frame(x = runif(60), g = sample(c("a", "b"), 60, TRUE))
  mean <- with(nodes, 2 * outer(x, x, "+") + outer(g, g, "=="))
  y <- symmetric_draw(mean, "gaussian")
  fit <- link_smooth(y ~ linear(x) + same(g), nodes)
  expect_named(coef(fit), c("linear(x)", "same(g)"))
  expect_true(all(abs(coef(fit) - 2:1) < 4 * sqrt(diag(vcov(fit)))))
  expect_close(rowMeans(confint(fit)), coef(fit))
  expect_identical(colnames(confint(fit, 2, 0.9)), c("5 %", "95 %"))
  expect_refusal(coef(link_smooth(y ~ x, nodes)), "no straight term")
})

test_that("a new site gets the species that like its covariates", {
  set.seed(13)
  sites <- data.frame(x = runif(80))
  mean <- plogis(6 * outer(sites$x - 0.5, rnorm(50)))
  y <- matrix(rbinom(4000, 1, mean), 80)[1:60, ]
  tables <- list(sites[1:60, , drop = FALSE], data.frame(z = runif(50)))
  fit <- link_smooth(dyads(y, bipartite = TRUE) ~ x | z, tables)
  error <- function(known) {
    rmse(
      predict(fit, sites[61:80, , drop = FALSE], known = known),
      mean[61:80, ]
    )
  }
  expect_lt(error(TRUE), 0.5 * error(FALSE))
})

test_that("three nodes are enough to be known", {
  y <- matrix(c(NA, 1, 2, 0, NA, 3, 1, 1, NA), 3)
  fit <- link_smooth(y ~ x, data.frame(x = 1:3), family = gaussian)
  expect_between(predict(fit, known = TRUE), -1e-9, 3 + 1e-9)
})

test_that("pairs of new nodes are predicted alike beside known ones", {
  net <- example_flows()
  fit <- link_smooth(dyads(net$first, y) ~ x + pair(km), net$nodes)
  nodes <- data.frame(id = c("a", "new", "newer"), x = c(net$nodes$x[1], 0, 1))
  pairs <- data.frame(from = c("a", "new"), to = "newer", km = 2:3)
  ask <- function(...) {
    as.data.frame(predict(fit, nodes, pairs = pairs, se.fit = TRUE, ...))
  }
  expect_equal(ask(known = TRUE)[2, ], ask()[2, ])
  expect_true(ask(known = TRUE)$fit[1] != ask()$fit[1])
})

test_that("drawn flows keep their total and their reciprocity", {
  set.seed(21)
  x <- runif(40)
  taste <- exp(symmetric_draw(matrix(0, 40, 40), "gaussian", 0.5))
  y <- matrix(rpois(1600, 5 * exp(outer(x, x, "+")) * taste), 40)
  diag(y) <- NA
  draws <- simulate(link_smooth(y ~ x, family = poisson), 10, seed = 1)
  mutual <- function(y) cor(c(y), c(t(y)), use = "complete.obs")
  totals <- vapply(draws, sum, 0, na.rm = TRUE)
  expect_close(mean(totals), sum(y, na.rm = TRUE), 0.05)
  expect_close(mean(vapply(draws, mutual, 0)), mutual(y), 0.15)
})

test_that("held-out pairs keep their own values of a pair() term", {
  set.seed(22)
  km <- symmetric_draw(matrix(0, 30, 30), "gaussian")
  y <- symmetric_draw(2 * km, "gaussian")
  scores <- link_cv(link_smooth(y ~ linear(pair(km))), "pairs")
  expect_lt(abs(scores["fit", "loss"] - 1), 4 * sqrt(2 / 435))
})
