# How often default 95% intervals from default fits on rows hold the truth, and
# the variances of the paper's link estimator.

covers <- function(result, truth) {
  mean(result$lwr <= truth & truth <= result$upr, na.rm = TRUE)
}

source("bench/link-designs.R", local = TRUE)

heading(
  "Rows, n = 2,000, at queries drawn from the design",
  paste("d =", c(1, 2, 4, 8))
)
row_means <- list(
  "every covariate matters" = function(x) sqrt(ncol(x)) * bend(x),
  "two matter" = function(x) sin(5 * x[, 1]) + x[, 1] * x[, min(2, ncol(x))]
)
for (name in names(row_means)) {
  f <- row_means[[name]]
  covered <- vapply(
    c(1, 2, 4, 8),
    function(d) {
      rowMeans(replicate(20, {
        x <- matrix(runif(2000 * d), 2000)
        query <- matrix(runif(200 * d), 200)
        fit <- knn_cdf(
          y ~ .,
          cbind(as_table(x), y = f(x) + rnorm(2000, sd = 0.5))
        )
        at <- median(f(x))
        c(
          covers(
            predict(fit, as_table(query), interval = "confidence"),
            f(query)
          ),
          covers(
            predict(fit, as_table(query), "cdf", at, interval = "confidence"),
            pnorm(at, f(query), 0.5)
          )
        )
      }))
    },
    c(0, 0)
  )
  report(paste("Mean,", name), covered[1, ])
  report(paste("CDF,", name), covered[2, ])
}

heading(
  "Okuno and Yano's variances, n = 500, s = 3",
  c("Mean estimate", "Simulated", "Ratio")
)
simulated <- summary(link_experiment(s = 3))$sd^2
for (design in 1:2) {
  estimates <- replicate(400, {
    net <- simulate_links(500, design = c("fixed", "random")[design])
    fit <- link_smooth(
      net$y ~ x,
      net$nodes,
      500^-0.25,
      "boxcar",
      lambda = 1 / 2000
    )
    link_variance(fit, list(x = 0.5))[[c("pair", "total")[design]]]
  })
  report(
    c("`pair`, fixed design", "`total`, random design")[design],
    mean(estimates),
    simulated[design],
    mean(estimates) / simulated[design]
  )
}
