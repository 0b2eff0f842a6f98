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
    pairs$km +
    0.5 * (nodes$g[i] == nodes$g[j]) -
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
curved <- function(a, b) curve(a) + curve(b) - 0.8 * abs(a - b)

whole_fit <- function(net, design) {
  link_smooth(
    net$y ~ x + g + idle + gap(x) + same(g) + linear(pair(km)) + pair(noise),
    net$nodes,
    family = design$family
  )
}

# The rows of a table for some terms, at the first end if there are two.
pick <- function(table, names) {
  table[match(names, sub("^from[(](.*)[)]", "\\1", table$term)), ]
}

true_averages <- function(net) {
  slope <- net$family$mu.eta(net$eta)
  over_ends <- function(f) mean(vapply(net$ends, function(at) mean(f(at)), 0))
  c(
    `average slope of x` = over_ends(function(at) {
      slope * (1 + net$nodes$x[at])
    }),
    `average of level` = over_ends(function(at) {
      a <- net$eta - 0.6 * (net$nodes$g[at] == "b")
      net$family$linkinv(a + 0.6) - net$family$linkinv(a)
    }),
    `average slope of gap` = -0.8 * mean(slope),
    `average slope of km` = -mean(slope)
  )
}

# Each effect's estimate and truth, and whether its interval covers that.
score_effects <- function(design) {
  net <- draw_network(design, curved)
  fit <- whole_fit(net, design)
  summary <- summary(fit)
  terms <- pick(
    summary$terms,
    c("x", "gb", "gap(x)", "same(g)", "linear(pair(km))", "pair(noise)")
  )
  average <- pick(
    average_effects(fit),
    c("x", "g", "gap(x)", "linear(pair(km))")
  )
  truth <- c(
    `curve of x` = curve(terms$to[1]) - curve(terms$from[1]),
    level = 0.6,
    `curve of gap` = -0.8 * (terms$to[3] - terms$from[3]),
    `same level` = 0.5,
    `line of km` = -1,
    `idle curve of the pair` = 0,
    true_averages(net)
  )
  estimate <- c(terms$estimate, average$estimate)
  half <- c(
    qt(0.975, summary$freedom) * terms$std.error,
    average$conf.high - average$estimate
  )
  idle <- pick(summary$terms, c("idle", "pair(noise)"))$p.value
  rbind(
    cbind(truth, estimate, covers = abs(estimate - truth) < half),
    `test of idle covariate` = c(0, 0, idle[1] > 0.05),
    `test of idle term of the pair` = c(0, 0, idle[2] > 0.05)
  )
}

run <- function(design, score) {
  set.seed(seed)
  simplify2array(replicate(networks, score(design), FALSE))
}

by_design <- function(test, rejected) {
  cat("\n", test, ": share rejected at 5%\n", sep = "")
  for (name in names(designs)) {
    shares <- rejected(designs[[name]])
    shown <- toString(sprintf("%s %.3f", names(shares), shares))
    cat(format(name, width = 9), shown, "\n")
  }
}

if ("effects" %in% wanted) {
  runs <- lapply(designs, run, score_effects)
  show <- function(title, summarise, rows = TRUE) {
    cat("\n", title, "\n", sep = "")
    print(round(sapply(runs, summarise)[rows, ], 3))
  }
  mean_of <- function(x, column) rowMeans(x[, column, ])
  signal <- mean_of(runs[[1]], "truth") != 0
  show(
    "Estimate over truth",
    function(x) mean_of(x, "estimate") / mean_of(x, "truth"),
    signal
  )
  error <- function(x) {
    spread <- apply(x[, "estimate", ] - x[, "truth", ], 1, sd)
    spread / abs(mean_of(x, "truth")) / sqrt(networks)
  }
  show("Its error of simulation", error, signal)
  show("Coverage, or share not rejected", function(x) mean_of(x, "covers"))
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
        net$y ~ linear(x) + x + linear(g) + same(g) + linear(pair(km)),
        net$nodes,
        bandwidth = 0.3,
        family = design$family
      ))$p.value[1] <
        0.05
    }))
  }
  by_design("anova()", function(design) {
    sapply(shapes, rejects, design = design)
  })
}

if ("drop1" %in% wanted) {
  scope <- c("idle", "pair(noise)", "x", "linear(pair(km))")
  by_design("drop1()", function(design) {
    rowMeans(run(design, function(design) {
      drops <- drop1(whole_fit(draw_network(design, curved), design), scope)
      setNames(drops$p.value < 0.05, scope)
    }))
  })
}
