# The parts on the effects of link fits, and on their tests. Every network has
# node effects, and every variable is also smoothed over.

# `slopes` is how much the nodes differ in their response to distance, and
# `times` makes a panel in which `x` moves and each pair has a taste of its own.
effect_designs <- list(
  gaussian = list(family = "gaussian", n = 60, directed = FALSE),
  binomial = list(family = "binomial", n = 100, directed = FALSE),
  poisson = list(family = "poisson", n = 60, directed = TRUE),
  slopes = list(family = "gaussian", n = 50, directed = FALSE, slopes = 2),
  panel = list(family = "poisson", n = 40, directed = FALSE, times = 3)
)

# `shape(x, x')` is what x adds to the linear predictor.
draw_effect_network <- function(design, shape) {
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

rising <- function(x) x + x^2 / 2
curved <- function(a, b) rising(a) + rising(b) - 0.8 * abs(a - b)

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

design_of <- function(seed) {
  set.seed(seed)
  names(effect_designs)[1 + seed %% length(effect_designs)]
}

score_link_effects <- function(seed, draw) {
  name <- design_of(seed)
  net <- draw_effect_network(effect_designs[[name]], curved)
  run <- timed({
    fit <- whole_fit(net, effect_designs[[name]])
    list(summary(fit), average_effects(fit))
  })
  summary <- run$value[[1]]
  terms <- pick(
    summary$terms,
    c("x", "gb", "gap(x)", "same(g)", "linear(pair(km))")
  )
  average <- pick(run$value[[2]], c("x", "g", "gap(x)", "linear(pair(km))"))
  truth <- c(
    `curve of x` = rising(terms$to[1]) - rising(terms$from[1]),
    level = 0.6,
    `curve of gap` = -0.8 * (terms$to[3] - terms$from[3]),
    `same level` = 0.5,
    `line of km` = -1,
    true_averages(net)
  )
  half <- c(
    qt(0.975, summary$freedom) * terms$std.error,
    average$conf.high - average$estimate
  )
  idle <- pick(summary$terms, c("idle", "pair(noise)"))$p.value
  rows <- stack_rows(list(
    effect_rows(c(terms$estimate, average$estimate), half, truth),
    test_rows(size = c(`idle covariate` = idle[1], `idle pair term` = idle[2]))
  ))
  cbind(rows, design = name, seconds = run$seconds)
}

# anova() of a straight equation, where that is right and where it is not.
anova_p_value <- function(design, missed) {
  net <- draw_effect_network(design, function(a, b) a + b + missed(a, b))
  fit <- link_smooth(
    net$y ~ linear(x) + x + linear(g) + same(g) + linear(pair(km)),
    net$nodes,
    bandwidth = 0.3,
    family = design$family
  )
  anova(fit)$p.value[1]
}

score_link_tests <- function(seed, draw) {
  name <- design_of(seed)
  design <- effect_designs[[name]]
  hump <- function(x) exp(-30 * (x - 0.5)^2)
  missed <- list(
    `anova(), nothing missed` = function(a, b) 0,
    `anova(), a curve` = function(a, b) 0.5 * (hump(a) + hump(b)),
    `anova(), a bump` = function(a, b) 0.7 * hump(a) * hump(b),
    `anova(), homophily` = function(a, b) -0.7 * abs(a - b)
  )
  scope <- c("idle", "pair(noise)", "x", "linear(pair(km))")
  run <- timed({
    fit <- whole_fit(draw_effect_network(design, curved), design)
    dropped <- setNames(drop1(fit, scope)$p.value, paste("drop1(),", scope))
    c(dropped, vapply(missed, anova_p_value, 0, design = design))
  })
  idle <- c(1, 2, 5)
  rows <- test_rows(size = run$value[idle], power = run$value[-idle])
  cbind(rows, design = name, seconds = run$seconds)
}

parts[["link-effects"]] <- list(
  title = "Effects in five designs of 40 to 100 nodes",
  cases = seeded(200),
  score = score_link_effects,
  groups = c("design", "term"),
  traits = "design"
)

parts[["link-tests"]] <- list(
  title = "Tests in those designs",
  cases = seeded(60),
  score = score_link_tests,
  groups = c("design", "term")
)

# Designs in which the terms may be `related` to the effects of nodes and pairs.
# In a panel, each node also has a shock at each time. A covariate that is fixed
# in time is never related, since nothing could then tell its effect. Where it
# is `skewed`, so is a second one, `size`, which acts through its logarithm.
confounded_designs <- merge(
  data.frame(family = c("gaussian", "binomial", "poisson")),
  data.frame(
    n = c(30, 30, 100, 300, 60, 30, 30),
    times = c(1, 1, 1, 1, 1, 6, 6),
    related = c(0, 1, 1, 1, 0, 0, 1),
    skewed = c(0, 0, 0, 0, 1, 0, 0)
  )
)

draw_confounded <- function(n, times, related, skewed, family) {
  nodes <- expand.grid(id = 1:n, year = seq_len(times))
  own <- rnorm(n, sd = 0.4)[nodes$id]
  nodes$x <- if (skewed) rlnorm(n) / 2 else rnorm(n * times)
  nodes$x <- nodes$x + 2 * own * related * (times > 1)
  own <- own + rnorm(n * times, sd = 0.2 * (times > 1))
  nodes$size <- rlnorm(n * times)
  pairs <- subset(expand.grid(from = 1:n, to = 1:n), from < to | n < 100)
  pairs <- subset(pairs, from != to)
  pairs$taste <- rnorm(nrow(pairs), sd = 0.4 * (times > 1))
  signs <- runif(nrow(pairs)) < plogis(5 * related * pairs$taste)
  pairs$start <- ifelse(signs, sample(2:6, nrow(pairs), TRUE), Inf)
  pairs$z <- rnorm(nrow(pairs))
  pairs <- merge(pairs, data.frame(year = seq_len(times)))
  at <- lapply(pairs[c("from", "to")], `+`, n * (pairs$year - 1))
  ends <- function(x) x[at$from] + x[at$to]
  pairs$z <- pairs$z + related * ends(own[nodes$id])
  pairs$treaty <- as.numeric(pairs$year >= pairs$start)
  eta <- ends(own + 0.3 * nodes$x) +
    0.3 * skewed * log(nodes$size[at$from]) +
    pairs$taste +
    0.5 * (pairs$z + pairs$treaty - 1)
  mean <- get(family)()$linkinv(eta)
  pairs$y <- switch(
    family,
    gaussian = rnorm(length(eta), mean),
    binomial = rbinom(length(eta), 1, mean),
    poisson = rpois(length(eta), mean)
  )
  list(
    y = dyads(pairs, y, directed = n < 100, time = if (times > 1) "year"),
    nodes = nodes[c("id", "x", "size", if (times > 1) "year")],
    slope = mean(get(family)()$mu.eta(eta)),
    by_size = mean(get(family)()$mu.eta(eta) * 0.3 / nodes$size[at$from])
  )
}

score_confounded <- function(seed, draw) {
  set.seed(seed)
  design <- confounded_designs[1 + seed %% nrow(confounded_designs), ]
  net <- do.call(draw_confounded, design)
  formula <- net$y ~ linear(pair(z)) + linear(x)
  if (design$times > 1) {
    formula <- update(formula, . ~ . + pair(treaty))
  }
  if (design$skewed) {
    formula <- update(formula, . ~ . + from(size))
  }
  run <- timed({
    fit <- link_smooth(formula, net$nodes, id = "id", family = design$family)
    list(
      confint(fit),
      average_effects(
        fit,
        c("linear(pair(z))", if (design$skewed) "from(size)")
      )
    )
  })
  truth <- c(`pair term` = 0.5, covariate = 0.3, treaty = 0.5)
  at <- c(1, 2, if (design$times > 1) 4)
  truth <- c(truth[seq_along(at)], `average slope` = 0.5 * net$slope)
  truth <- c(truth, `skewed curve` = if (design$skewed) net$by_size)
  limits <- rbind(
    run$value[[1]][at, ],
    as.matrix(run$value[[2]][c("conf.low", "conf.high")])
  )
  rows <- effect_rows(
    unname(rowMeans(limits)),
    unname(limits[, 2] - limits[, 1]) / 2,
    truth
  )
  name <- with(
    design,
    paste0(
      family,
      ", ",
      n,
      if (times > 1) " panel",
      if (related) " related",
      if (skewed) " skewed"
    )
  )
  cbind(rows, design = name, seconds = run$seconds)
}

parts[["link-confounded"]] <- list(
  title = "Straight terms in 21 designs of 30 to 300 nodes",
  cases = seeded(1260),
  score = score_confounded,
  groups = c("design", "term"),
  traits = "design"
)
