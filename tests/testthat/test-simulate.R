test_that("simulated networks have the stated design and means", {
  set.seed(1)
  expect_equal(simulate_links(5, design = "fixed")$nodes$x, 0:4 / 4)
  expect_close(
    simulate_links(9, d = 2, design = "fixed")$nodes,
    expand.grid(0:2 / 2, 0:2 / 2)
  )
  for (family in c("bernoulli", "gaussian", "poisson")) {
    net <- simulate_links(300, d = 2, family = family)
    expect_true(isSymmetric(net$y))
    upper <- upper.tri(net$y)
    mean <- tcrossprod(as.matrix(net$nodes))[upper] / 2
    table <- coef(summary(lm(net$y[upper] ~ mean)))
    expect_lt(max(abs(table[, 1] - 0:1) / table[, 2]), 4)
    y <- simulate_links(
      300,
      function(x, y) 0.3,
      family = family,
      node_sd = 0.5
    )$y
    expect_gt(var(rowMeans(y)), 3 * var(c(y)) / 300)
    process <- read_process(NULL, 1, family, 1, 0.5)
    error <- 2 * sd(rowMeans(y)) / sqrt(300)
    expect_lt(abs(mean(y[upper]) - marginal_mean(process, 0.3, 2)), 4 * error)
  }
  expect_refusal(simulate_links(10, function(x, y) x + 2), "between 0 and 1")
  draws <- on_every_machine(function() with_seed(1, simulate_links(50)))
  expect_length(unique(draws), 1)
})

test_that("a replicate is equation (1) or (3) on all that was drawn", {
  n <- 60
  x <- draw_design(n, 1, "fixed")
  a <- (abs(x - 0.5) <= n^(-1 / 3)) * n^(1 / 3)
  exact <- function(model, ...) {
    link_experiment(model, n, 2, "fixed", 2, family = "gaussian", sd = 0, ...)
  }
  links <- exact("link")
  expect_close(
    links$estimate,
    rep(reference_link(tcrossprod(x), a, a, 1 / n), 2)
  )
  expect_close(
    link_experiment(
      n = n,
      s = 2,
      design = "fixed",
      replicates = 2
    )$conditional_mean,
    links$estimate
  )
  rows <- exact("regression", f = function(x) x^2)
  expect_close(rows$estimate, rep(weighted.mean(x^2, a + n^-0.5), 2))
  expect_close(summary(rows)$rho_1, (rows$estimate[1] - 0.25)^2)
})

test_that("the paper's standard deviations come out", {
  skip_simulation()
  set.seed(2)
  links <- summary(link_experiment(replicates = 800))
  expected <- c(
    0.0223,
    0.0141,
    0.00484,
    0.00283,
    0.0232,
    0.0148,
    0.00815,
    0.00887
  )
  # Four standard errors of the log of a standard deviation.
  error <- 4 / sqrt(2 * 800)
  expect_between(log(links$sd / expected), -error, error)
  # The parts add up to the variance but for twice their sample covariance and
  # the square of the noise's sample mean. Allow four standard errors of each.
  parts <- (links$rho_2 + links$rho_3) * 800 / 799
  allowed <- 8 * sqrt(links$rho_2 * links$rho_3 / 800) + 16 * links$rho_2 / 800
  expect_between((parts - links$sd^2) / allowed, -1, 1)
  expect_equal(links$rho_3[1:4], rep(0, 4))
  rows <- summary(link_experiment("regression", replicates = 800))
  expected <- c(0.0570, 0.0417, 0.0205, 0.0143, 0.0570, 0.0419, 0.0206, 0.0144)
  expect_between(log(rows$sd / expected), -error, error)
})
