# Counts at several times. `x` moves, `z` does not, and each pair has a `treaty`
# from some time on and a taste of its own.
panel_network <- function(n, times = 2001:2004, directed = TRUE, taste = 0) {
  ids <- paste0("n", 1:n)
  nodes <- expand.grid(id = ids, year = times, stringsAsFactors = FALSE)
  nodes$x <- runif(n) + runif(nrow(nodes))
  nodes$z <- runif(n)
  own <- 0.5 * nodes$x + nodes$z + rnorm(n, sd = 0.3)
  once <- every_pair_of(n, directed)
  time <- rep(seq_along(times), each = nrow(once))
  at <- lapply(once, function(node) node + n * (time - 1))
  pairs <- data.frame(
    from = nodes$id[at$from],
    to = nodes$id[at$to],
    year = times[time],
    km = runif(nrow(once)),
    treaty = as.double(time > sample(0:8, nrow(once), TRUE))
  )
  eta <- own[at$from] + own[at$to] + 0.1 * time - pairs$km + 0.3 * pairs$treaty
  pairs$mean <- exp(eta - 1 + rnorm(nrow(once), sd = taste))
  pairs$y <- rpois(nrow(pairs), pairs$mean)
  list(nodes = nodes, pairs = pairs, at = at)
}

test_that("six copies of a year give that year's effects and errors", {
  set.seed(1)
  for (directed in c(TRUE, FALSE)) {
    net <- panel_network(40, 1, directed, taste = 0.3)
    nodes <- net$nodes[c("id", "x", "z")]
    copies <- merge(net$pairs[names(net$pairs) != "year"], list(year = 1:6))
    one <- link_smooth(
      dyads(net$pairs, y, directed = directed) ~ x + linear(z) + pair(km),
      nodes,
      family = poisson
    )
    six <- update(one, dyads(copies, y, directed = directed, time = year) ~ .)
    once <- summary(one)$terms
    again <- summary(six)$terms[seq_len(nrow(once)), ]
    expect_lt(max(abs(again$estimate - once$estimate) / once$std.error), 0.25)
    expect_lt(max(abs(again$std.error / once$std.error - 1)), 0.1)
    expect_lt(max(abs(coef(six)[paste0("year", 2:6)])), 1e-4)
    expect_identical(nobs(six), 6 * nobs(one))
  }
})

test_that("a panel's coefficients are those of glm() with node effects", {
  set.seed(2)
  for (directed in c(TRUE, FALSE)) {
    net <- panel_network(30, directed = directed)
    fit <- link_smooth(
      dyads(net$pairs, y, directed = directed, time = year) ~ linear(x) +
        linear(pair(km)) +
        pair(treaty),
      net$nodes,
      family = poisson,
      fixed = FALSE
    )
    x <- sapply(net$at, function(at) net$nodes$x[at])
    ends <- lapply(net$pairs[1:2], outer, unique(net$nodes$id), "==")
    join <- if (directed) cbind else `+`
    reference <- glm(
      y ~ join(x[, 1], x[, 2]) +
        km +
        treaty +
        factor(year) +
        I(join(ends$from, ends$to) + 0),
      poisson,
      net$pairs
    )
    at <- 1 + seq_along(coef(fit))
    errors <- sqrt(diag(vcov(reference)))[at]
    # Random effects differ from fixed ones by about a quarter of an error.
    expect_lt(max(abs(coef(fit) - coef(reference)[at]) / errors), 1)
    # The log of an error that is clustered on 30 nodes varies by 0.13.
    expect_lt(max(abs(log(sqrt(diag(vcov(fit))) / errors))), 4 * 0.13)
  }
})

test_that("a panel is predicted at each time, however it is asked", {
  set.seed(3)
  net <- panel_network(25)
  fit <- link_smooth(
    dyads(net$pairs, y, time = year) ~ x + z + pair(km) + pair(treaty),
    net$nodes,
    family = poisson
  )
  cells <- as.matrix(transform(net$pairs[1:3], year = as.character(year)))
  listed <- predict(fit, pairs = net$pairs[1:3])
  # The covariates carry two thirds of the variance, on average.
  expect_gt(cor(listed, net$pairs$mean), 0.5)
  expect_equal(fitted(fit)[cells], listed)
  expect_equal(residuals(fit)[cells], net$pairs$y - listed)
  expect_equal(predict(fit, net$nodes[100:1, ], pairs = net$pairs), listed)
  last <- net$pairs$year == 2004
  expect_equal(
    predict(fit, net$nodes[76:100, ], pairs = net$pairs[last, -3]),
    listed[last]
  )
  expect_equal(link_variance(fit, pairs = net$pairs)$fit, listed)
  expect_refusal(predict(fit, pairs = net$pairs[1:2]), "`year`")
  expect_refusal(predict(fit, pairs = transform(net$pairs, year = 7)), "only")
  known <- predict(fit, pairs = net$pairs, known = TRUE)
  expect_lt(rmse(known, net$pairs$mean), rmse(listed, net$pairs$mean) / 2)
  expect_equal(predict(fit, net$nodes, pairs = net$pairs, known = TRUE), known)
  frame <- merge(
    model.frame(fit),
    net$pairs,
    by.x = c("(from)", "(to)", "year"),
    by.y = 1:3
  )
  expect_equal(frame$outcome, frame$y)
  expect_equal(frame$`pair(treaty)`, frame$treaty)
  withr::local_pdf(NULL)
  years <- lapply(2001:2002, function(year) plot(fit, at = list(year = year))$z)
  rise <- mean(years[[2]] - years[[1]], na.rm = TRUE)
  expect_lt(
    abs(rise - coef(fit)[["year2002"]]),
    2 * sqrt(vcov(fit)["year2002", "year2002"])
  )
  expect_refusal(link_top(fit), "panel")
  expect_refusal(simulate(fit), "panel")
  expect_refusal(link_cv(fit, "pairs"), "panel")
  expect_lt(diff(link_cv(fit, folds = 3)$loss[2:1]), 0)
  expect_identical(dim(ranef(fit)), c(25L, 2L))
  expect_lt(drop1(fit, "pair(km)")$p.value, 0.01)
  raised <- transform(net$nodes, x = x + 0.1 * (year == 2002))
  expect_gt(link_change(fit, raised)$lwr, 0)
  expect_identical(link_change(fit, net$nodes)$change, 0)

  shuffled <- update(
    fit,
    dyads(net$pairs[sample(2400), ], y, time = "year") ~ .,
    data = net$nodes[sample(100), ]
  )
  expect_close(predict(shuffled, pairs = net$pairs), listed, 1e-6)
})

test_that("a node is left out at all times together", {
  set.seed(4)
  net <- panel_network(20, 1:3)
  fit <- function(pairs) {
    link_smooth(
      dyads(pairs, y, time = year) ~ x + z,
      net$nodes,
      0.5,
      family = poisson
    )
  }
  asked <- data.frame(from = "n1", to = "n2", year = 1)
  changed <- transform(net$pairs, y = y + 50 * (from == "n1" & year > 1))
  expect_close(
    predict(fit(changed), pairs = asked, loo = TRUE),
    predict(fit(net$pairs), pairs = asked, loo = TRUE),
    1e-6
  )
})

test_that("nodes come and go, and unlisted zeros are within each time", {
  set.seed(5)
  net <- panel_network(15, 1:3)
  pairs <- subset(net$pairs, year > 1 | (from != "n1" & to != "n1"))
  fit <- function(pairs, nodes, absent = NULL) {
    link_smooth(
      dyads(pairs, y, absent = absent, time = year) ~ linear(x),
      nodes,
      family = poisson
    )
  }
  whole <- fit(pairs, net$nodes[-1, ])
  expect_equal(nobs(whole), nrow(pairs))
  expect_true(all(is.na(fitted(whole)["n1", , "1"])))
  links <- fit(subset(pairs, y > 0), net$nodes[-1, ], "zero")
  expect_close(coef(links), coef(whole), 1e-6)
  blank <- transform(net$nodes, x = replace(x, 1, NA))
  expect_close(coef(fit(net$pairs, blank)), coef(whole), 1e-6)
  expect_refusal(fit(net$pairs, net$nodes[-1, ]), "no row for \"n1\"")
  expect_refusal(fit(net$pairs, net$nodes[c(1:45, 2), ]), "more than one row")
  expect_refusal(fit(pairs, net$nodes), "leaves out 28 pairs")
  expect_refusal(fit(pairs[c(1, 1:9), ], net$nodes), "at `year` 1")
  expect_refusal(dyads(diag(3), time = year), "data frame")
  expect_refusal(dyads(pairs, y, time = when), "`time`")
  expect_refusal(dyads(pairs, y), "time = ")
})

test_that("a table of pairs needs no table of nodes, and times sort by value", {
  set.seed(6)
  pairs <- panel_network(12, c(2, 10, 11))$pairs[c(3, 1, 2, 4, 7)]
  fit <- function(times) {
    pairs$year <- times
    coef(link_smooth(dyads(pairs, y, time = year) ~ linear(pair(km))))
  }
  plain <- fit(pairs$year)
  expect_named(plain, c("linear(pair(km))", "year10", "year11"))
  expect_equal(fit(paste(" ", pairs$year)), plain)
  expect_equal(unname(fit(as.Date("2020-01-01") + pairs$year)), unname(plain))
  expect_equal(unname(fit(factor(pairs$year, labels = 3:1))), unname(plain))
})

test_that("a bipartite panel takes one table by time and one by node", {
  set.seed(7)
  sites <- expand.grid(id = 1:20, year = 1:3)
  sites$rain <- rnorm(60)
  species <- data.frame(id = letters[1:12], size = rnorm(12))
  seen <- merge(sites, species, by = NULL)
  seen$y <- rnorm(720, seen$rain - seen$size + seen$year)
  fit <- link_smooth(
    dyads(seen, y, "id.x", "id.y", bipartite = TRUE, time = year) ~ linear(
      rain
    ) +
      rain |
      linear(size),
    list(sites, species)
  )
  errors <- sqrt(diag(vcov(lm(y ~ rain + size + factor(year), seen))))[-1]
  expect_lt(max(abs(coef(fit) - c(1, -1, 1, 2)) / errors), 4)
  expect_identical(dim(fitted(fit)), c(20L, 12L, 3L))
})

test_that("a covariate that varies only with time is left to the times", {
  set.seed(8)
  net <- panel_network(15)
  nodes <- transform(net$nodes, era = year - 2000)
  flows <- dyads(net$pairs, y, time = year)
  fit <- link_smooth(flows ~ z + era, nodes, family = poisson)
  terms <- summary(fit)$terms
  expect_true(all(is.na(terms$estimate[grepl("era", terms$term)])))
  without <- update(fit, . ~ z)
  expect_gt(cor(c(fitted(fit)), c(fitted(without)), use = "complete"), 0.95)
})

test_that("times that are text are in the order of the numbers in them", {
  set.seed(1)
  waves <- paste("ann\u00e9e", 8:11)
  pairs <- expand.grid(from = letters[1:8], to = letters[1:8], t = rev(waves))
  pairs <- transform(pairs[pairs$from != pairs$to, ], t = as.character(t))
  pairs$y <- rnorm(nrow(pairs))
  pairs$z <- rnorm(nrow(pairs))
  fit <- link_smooth(dyads(pairs, y, time = t) ~ pair(z))
  expect_named(coef(fit), paste0("t", waves[-1]))
})

test_that("the size of a panel's predictions counts their errors", {
  set.seed(1)
  pairs <- merge(every_pair_of(8), data.frame(year = 1:2))
  pairs$y <- rnorm(nrow(pairs))
  panel <- dyads(pairs, y, directed = FALSE, time = year)
  fit <- link_smooth(panel ~ x, data.frame(id = 1:8, x = runif(8)))
  expect_refusal(
    predict(fit, data.frame(x = runif(12000)), se.fit = TRUE),
    "all these pairs and times"
  )
})
