# How often default 95% intervals from default fits hold the truth.

covers <- function(result, truth) {
  mean(result$lwr <= truth & truth <= result$upr, na.rm = TRUE)
}

# Means of a row's or a pair's outcome. Neither is a plane.
bend <- function(x) rowMeans(sin(3 * as.matrix(x)))
link_means <- list(
  product = function(x, y) rowMeans(as.matrix(x * y)),
  wave = function(x, y) 0.15 + 0.7 * bend(x) * bend(y),
  rare = function(x, y) 0.08 * rowMeans(as.matrix(x * y)),
  uneven = function(x, y) 0.1 + 0.8 * bend(x) * rowMeans(as.matrix(y))
)

link_coverage <- function(
  n,
  d,
  f,
  family = "bernoulli",
  node_sd = 0,
  directed = FALSE,
  unobserved = 0
) {
  grid <- as.matrix(expand.grid(rep(
    list(seq(0.05, 0.95, length.out = if (d == 1) 9 else 4)),
    d
  )))
  at <- expand.grid(seq_len(nrow(grid)), seq_len(nrow(grid)))
  truth <- f(grid[at[[1]], , drop = FALSE], grid[at[[2]], , drop = FALSE])
  if (node_sd > 0 && family == "bernoulli") {
    truth <- rowMeans(plogis(outer(
      qlogis(truth),
      sqrt(2) * node_sd * qnorm(ppoints(500)),
      "+"
    )))
  }
  mean(
    replicate(round(10000 / (n + 40)), {
      net <- simulate_links(
        n,
        f,
        d,
        family = family,
        sd = 0.5,
        node_sd = node_sd
      )
      nodes <- as_table(net$nodes)
      y <- net$y
      if (directed) {
        x <- as.matrix(nodes)
        y[] <- rbinom(
          n^2,
          1,
          f(x[row(y), , drop = FALSE], x[col(y), , drop = FALSE])
        )
      }
      hidden <- upper.tri(y) & runif(n^2) < unobserved
      y[hidden | t(hidden)] <- NA
      fit <- link_smooth(y ~ ., nodes)
      covers(
        suppressWarnings(predict(fit, as_table(grid), interval = "confidence")),
        truth
      )
    }),
    na.rm = TRUE
  )
}

link_cases <- with(
  link_means,
  list(
    "Bernoulli" = list(product),
    "Bernoulli, curved" = list(wave),
    "Bernoulli, 2% linked" = list(rare),
    "Bernoulli, node effects" = list(product, node_sd = 0.5),
    "Gaussian" = list(wave, "gaussian"),
    "Gaussian, node effects" = list(wave, "gaussian", node_sd = 0.25),
    "Directed" = list(uneven, directed = TRUE),
    "A third unobserved" = list(product, unobserved = 1 / 3)
  )
)

set.seed(1)
sizes <- expand.grid(n = c(60, 150, 500), d = 1:2)
heading("Links", sprintf("n = %d, d = %d", sizes$n, sizes$d))
for (name in names(link_cases)) {
  report(
    name,
    unlist(parallel::mcMap(
      function(n, d) {
        set.seed(n + d)
        do.call(link_coverage, c(list(n, d), link_cases[[name]]))
      },
      sizes$n,
      sizes$d,
      mc.cores = 2
    ))
  )
}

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
