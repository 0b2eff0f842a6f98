# Which fixed effects a term is estimated within, when terms overlap.

# Flows among 14 nodes in four years. A union is for ever, and a treaty is
# either that or begins in some year.
treaty_panel <- function(times = 4) {
  pairs <- every_pair_of(14, TRUE)
  pairs$start <- sample(c(1:4, Inf), nrow(pairs), TRUE)
  pairs$far <- rnorm(nrow(pairs))
  pairs <- merge(pairs, data.frame(year = seq_len(times)))
  pairs$treaty <- as.double(pairs$year >= pairs$start)
  pairs$union <- as.double(pairs$start == 1)
  pairs$y <- rnorm(nrow(pairs), 0.3 * pairs$treaty - pairs$far)
  pairs
}

test_that("a match beside its only covariate has the error of least squares", {
  set.seed(1)
  nodes <- data.frame(w = rep(0:1, 30))
  pairs <- every_pair_of(60, FALSE)
  pairs$same <- nodes$w[pairs$from] == nodes$w[pairs$to]
  pairs$y <- rnorm(nrow(pairs), pairs$same, 5)
  net <- dyads(pairs, y, directed = FALSE)
  fit <- link_smooth(net ~ same(w) + w, nodes, id = FALSE)
  error <- summary(lm(y ~ same, pairs))$coefficients[2, 2]
  # The sandwich is at least the model's error, and is itself noisy.
  expect_between(sqrt(vcov(fit)[1, 1]) / error, 0.9, 1.6)
})

test_that("terms that agree within pairs are estimated across them", {
  set.seed(1)
  pairs <- transform(treaty_panel(), later = treaty - union)
  fit <- link_smooth(
    dyads(pairs, y, time = year) ~ pair(treaty) +
      pair(later) +
      linear(pair(far))
  )
  dummies <- lm(
    y ~ treaty + later + far + paste(from, year) + paste(to, year),
    pairs
  )
  expect_close(unname(coef(fit)[1:3]), unname(coef(dummies)[2:4]), 1e-3)
})

test_that("a trend in a slope does not depend on the origin of time", {
  set.seed(1)
  pairs <- treaty_panel()
  slope <- function(origin) {
    net <- dyads(transform(pairs, t = year + origin), y, time = year)
    fit <- link_smooth(net ~ linear(pair(far)) + linear(pair(far * t)))
    coef(fit)[[2]]
  }
  expect_close(slope(100), slope(0), 1e-2)
})

test_that("two waves of 0/1 outcomes give an unbiased coefficient", {
  set.seed(1)
  pairs <- merge(every_pair_of(50, TRUE), data.frame(year = 1:2))
  pairs$z <- rbinom(nrow(pairs), 1, 0.5)
  pairs$y <- rbinom(nrow(pairs), 1, plogis(pairs$z - 1))
  fit <- link_smooth(dyads(pairs, y, time = year) ~ pair(z))
  expect_message(estimate <- coef(fit)[[1]], "too few times")
  expect_lt(abs(estimate - 1), 4 * sqrt(4 / (0.22 * nrow(pairs))))
})
