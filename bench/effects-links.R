# Bias and coverage of the effects of link fits, and the size and power of their
# tests. Every network has node effects, and every variable is also smoothed
# over. Run it from the package's folder, with the number of networks:
#
#   Rscript bench/effects-links.R 200 [effects|anova|drop1] [seed]

library(linksmooth)
options(linksmooth.threads = 1, width = 120)
arguments <- commandArgs(TRUE)
networks <- as.integer(c(arguments, 200)[1])
wanted <- if (is.na(arguments[2])) {
  c("effects", "anova", "drop1")
} else {
  arguments[2]
}
seed <- if (is.na(arguments[3])) 1 else as.integer(arguments[3])

# `slopes` is how much the nodes differ in their response to distance, and
# `times` makes a panel in which `x` moves and each pair has a taste of its own.
designs <- list(
  gaussian = list(family = "gaussian", n = 60, directed = FALSE),
  binomial = list(family = "binomial", n = 100, directed = FALSE),
  poisson = list(family = "poisson", n = 60, directed = TRUE),
  slopes = list(family = "gaussian", n = 50, directed = FALSE, slopes = 2),
  panel = list(family = "poisson", n = 40, directed = FALSE, times = 3)
)

# `shape(x, x')` is what x adds to the linear predictor.
draw_network <- function(design, shape) {
  n <- design$n
  times <- max(design$times, 1)
  nodes <- data.frame(
    id = paste0("n", 1:n),
    year = rep(seq_len(times), each = n),
    x = if (times > 1) (runif(n) + runif(n * times)) / 2 else runif(n),
    g = sample(c("a", "b"), n, TRUE),
    idle = runif(n)
  )
  cells <- which(upper.tri(diag(n)) | design$directed & !diag(n), TRUE)
  later <- rep(n * (seq_len(times) - 1), each = nrow(cells))
  i <- cells[, 1] + later
  j <- cells[, 2] + later
  pairs <- data.frame(
    from = nodes$id[i],
    to = nodes$id[j],
    year = nodes$year[i]
  )
  pairs$km <- runif(nrow(cells))
  pairs$noise <- runif(nrow(cells))
  own <- rnorm(n, sd = 0.4) + 0.6 * (nodes$g == "b")
  slope <- rep(rnorm(n, sd = max(design$slopes, 0)), times)
  eta <- own[i] +
    own[j] +
    shape(nodes$x[i], nodes$x[j]) -
    pairs$km -
    1 +
    (slope[i] + slope[j]) * (pairs$km + pairs$noise - 1) +
    rnorm(nrow(cells), sd = 0.3 * (times > 1))
  family <- get(design$family)()
  mean <- family$linkinv(eta)
  pairs$y <- switch(
    design$family,
    gaussian = rnorm(length(eta), mean),
    binomial = rbinom(length(eta), 1, mean),
    poisson = rpois(length(eta), mean)
  )
  list(
    y = dyads(
      pairs,
      y,
      directed = design$directed,
      time = if (times > 1) "year"
    ),
    nodes = if (times > 1) nodes else nodes[names(nodes) != "year"],
    ends = if (design$directed) list(i) else list(i, j),
    eta = eta,
    family = family
  )
}

curve <- function(x) x + x^2 / 2
curved <- function(a, b) curve(a) + curve(b)

# The estimate, truth and coverage of each effect, at the first end if directed.
score_effects <- function(design) {
  net <- draw_network(design, curved)
  fit <- link_smooth(
    net$y ~ x + g + idle + linear(pair(km)) + pair(noise),
    net$nodes,
    family = design$family
  )
  pick <- function(table, names) {
    labels <- sub("^from[(](.*)[)]", "\\1", table$term)
    table[match(names, labels), ]
  }
  summary <- summary(fit)
  terms <- pick(summary$terms, c("x", "gb", "linear(pair(km))", "pair(noise)"))
  half <- qt(0.975, summary$freedom) * terms$std.error
  average <- pick(average_effects(fit), c("x", "g", "linear(pair(km))"))
  slope <- net$family$mu.eta(net$eta)
  over_ends <- function(f) mean(vapply(net$ends, function(at) mean(f(at)), 0))
  truth <- c(
    curve(terms$to[1]) - curve(terms$from[1]),
    0.6,
    -1,
    0,
    over_ends(function(at) slope * (1 + net$nodes$x[at])),
    over_ends(function(at) {
      a <- net$eta - 0.6 * (net$nodes$g[at] == "b")
      net$family$linkinv(a + 0.6) - net$family$linkinv(a)
    }),
    -mean(slope)
  )
  estimate <- c(terms$estimate, average$estimate)
  half <- c(half, average$conf.high - average$estimate)
  idle <- pick(summary$terms, c("idle", "pair(noise)"))$p.value < 0.05
  cbind(
    estimate = c(estimate, NA, NA),
    truth = c(truth, NA, NA),
    covers = c(abs(estimate - truth) < half, !idle)
  )
}

run <- function(design, score) {
  set.seed(seed)
  simplify2array(replicate(networks, score(design), FALSE))
}

if ("effects" %in% wanted) {
  runs <- lapply(designs, run, score_effects)
  means <- lapply(runs, apply, 1:2, mean)
  show <- function(title, table, rows) {
    rownames(table) <- c(
      "curve of x",
      "level",
      "line of km",
      "idle curve of the pair",
      "average slope of x",
      "average of level",
      "average slope of km",
      "test of idle covariate",
      "test of idle term of the pair"
    )
    cat("\n", title, "\n", sep = "")
    print(round(table[rows, ], 3))
  }
  signal <- c(1:3, 5:7)
  show(
    "Estimate over truth",
    sapply(means, function(x) x[, 1] / x[, 2]),
    signal
  )
  errors <- sapply(runs, function(x) {
    apply(x[, 1, ] - x[, 2, ], 1, sd) / abs(rowMeans(x[, 2, ])) / sqrt(networks)
  })
  show("Its error of simulation", errors, signal)
  show(
    "Coverage, or share not rejected",
    sapply(means, function(x) x[, 3]),
    1:9
  )
}

if ("anova" %in% wanted) {
  hump <- function(x) exp(-30 * (x - 0.5)^2)
  shapes <- list(
    `equation is right` = function(a, b) a + b,
    `curve at each end` = function(a, b) a + b + 0.5 * (hump(a) + hump(b)),
    `bump in the middle` = function(a, b) a + b + 0.7 * hump(a) * hump(b),
    `homophily` = function(a, b) a + b - 0.7 * abs(a - b)
  )
  rejects <- function(design, shape) {
    mean(run(design, function(design) {
      net <- draw_network(design, shape)
      anova(link_smooth(
        net$y ~ linear(x) + x + linear(g) + linear(pair(km)),
        net$nodes,
        bandwidth = 0.3,
        family = design$family
      ))$p.value <
        0.05
    }))
  }
  cat("\nanova(): share rejected at 5%\n")
  print(sapply(designs, function(design) {
    sapply(shapes, rejects, design = design)
  }))
}

if ("drop1" %in% wanted) {
  cat("\ndrop1(): share rejected at 5%\n")
  print(sapply(designs, function(design) {
    rowMeans(run(design, function(design) {
      net <- draw_network(design, curved)
      drops <- drop1(
        link_smooth(
          net$y ~ x + g + idle + pair(km) + pair(noise),
          net$nodes,
          family = design$family
        ),
        c("idle", "pair(noise)", "x", "pair(km)")
      )
      setNames(drops$p.value < 0.05, rownames(drops))
    }))
  }))
}
