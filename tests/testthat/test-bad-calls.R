# Valid calls, with one or two arguments replaced by something hostile.

hostile <- list(
  NULL,
  NA,
  NA_real_,
  NA_character_,
  NaN,
  Inf,
  -Inf,
  -1,
  0,
  1,
  2,
  0.5,
  1e-300,
  1e300,
  2^31,
  TRUE,
  FALSE,
  "",
  "text",
  letters,
  c(1, NA),
  1:3,
  numeric(),
  character(),
  1i,
  as.raw(1),
  list(),
  list(1, "a"),
  list(x = "a"),
  factor("a"),
  Sys.Date(),
  matrix(0, 0, 0),
  matrix(1:6, 2),
  matrix("a", 2, 2),
  diag(12),
  array(1, c(2, 2, 2)),
  data.frame(),
  data.frame(x = NA),
  cars,
  data.frame(x = I(list(1, 2)), g = 1:2),
  sum,
  function(...) NULL,
  function(...) stop("mine"),
  globalenv(),
  quote(x),
  ~x,
  y ~ absent,
  y ~ 1,
  x ~ x,
  y ~ x | g
)

valid_calls <- function() {
  data <- data.frame(
    x = sin(1:12),
    g = c("a", "b"),
    y = cos(1:12),
    e = c(1, 1, 0)
  )
  net <- outer(data$x, data$x)
  pairs <- pair_table(net)
  common <- list(
    data = data,
    scale = "auto",
    tuning = NULL,
    subset = TRUE,
    na.action = na.omit
  )
  by_k <- c(common, list(k = 6, ties = "share", weights = 1:12))
  by_h <- c(
    common,
    list(bandwidth = 1, kernel = "boxcar", degree = 0, lambda = 0.1)
  )
  link <- link_smooth(net ~ x + same(g), data, 1)
  cdf <- knn_cdf(y ~ x + g, data, 6)
  linear <- knn_linear(y ~ x, data, 6)
  curves <- knn_survival(Surv(y + 1, e) ~ x, data, 6)
  classes <- knn_cdf(g ~ x + e, data)
  risks <- knn_survival(Surv(y + 1, factor(e * 1:2)) ~ x + strata(g), data)
  ask <- list(
    newdata = data,
    se.fit = TRUE,
    interval = "confidence",
    level = 0.9,
    loo = FALSE
  )
  process <- list(
    n = 6,
    f = `*`,
    d = 1,
    design = "fixed",
    family = "poisson",
    sd = 1,
    node_sd = 0
  )
  list(
    list(
      dyads,
      x = pairs,
      value = pairs$y,
      from = 1,
      to = 2,
      directed = TRUE,
      absent = "zero",
      duplicates = "sum",
      bipartite = FALSE
    ),
    list(dyads, x = net, directed = FALSE, bipartite = FALSE),
    c(list(link_smooth, formula = net ~ x + g, id = NULL), by_h),
    c(list(kernel_smooth, formula = y ~ x), by_h),
    c(list(knn_cdf, formula = y ~ x + g, degree = 0), by_k),
    c(list(knn_linear, formula = y ~ x, sigma = 1), by_k),
    c(list(knn_survival, formula = Surv(y + 1, e) ~ x), by_k),
    c(list(knn_copula, formula = cbind(y, e) ~ x, degree = 0), by_k),
    c(list(predict, link, to = data, pairs = NULL, variance = "pair"), ask),
    c(list(predict, cdf, type = "cdf", at = 0), ask),
    c(
      list(
        predict,
        kernel_smooth(y ~ x, data, 1),
        type = "quantile",
        probs = 0.5
      ),
      ask
    ),
    c(list(predict, linear, type = "gradient"), ask),
    c(list(predict, curves, type = "rmst", times = 1, probs = NULL), ask),
    c(
      list(
        predict,
        knn_copula(cbind(y, e) ~ x, data, 6),
        type = "copula",
        at = 1:2 / 3
      ),
      ask
    ),
    list(
      link_variance,
      fit = link,
      newdata = data,
      to = data,
      pairs = cbind(1, 2)
    ),
    c(list(predict, classes, type = "prob", at = NULL), ask),
    c(list(predict, risks, type = "incidence", times = 1, cause = "2"), ask),
    list(average_effects, cdf, terms = "g", newdata = data, level = 0.9),
    list(average_effects, risks, terms = "x", times = 1, cause = "1"),
    list(drop1, linear, scope = "x"),
    list(average_effects, link, terms = NULL, newdata = data, level = 0.9),
    list(confint, link, parm = 1, level = 0.9),
    list(link_change, link, newdata = data, by = "from"),
    list(link_top, link, k = 2, newdata = NULL, exclude = "none"),
    list(simulate, link, nsim = 1, known = FALSE),
    list(knn_search, x = net, query = net, k = 2),
    list(knn_weights, fit = cdf, newdata = data),
    list(knn_expect, fit = cdf, newdata = data, g = exp),
    list(
      knn_apply,
      fit = cdf,
      newdata = data,
      FUN = weighted.mean,
      replicates = 2
    ),
    list(summary, linear, newdata = data),
    list(survival::survfit, curves, newdata = data, conf.int = 0.9),
    c(list(simulate_links), process),
    c(
      list(
        link_experiment,
        model = "link",
        s = 1,
        replicates = 2,
        query = 0.5,
        kernel = "boxcar",
        lambda = 0
      ),
      process
    ),
    list(link_rates, n = 10, d = 1, s = 1, beta = 1, lambda = 1),
    list(
      knn_bound,
      n = 10,
      k = 2,
      d = 1,
      delta = 0.1,
      density = 1,
      corner = 1,
      sigma = 1,
      A = 2
    ),
    list(bw_schedule, s = 1),
    list(k_schedule, smoothness = 1, undersmooth = TRUE)
  )
}

# The same for fits with a trend, among them a panel.
trend_calls <- function() {
  net <- example_flows()
  fits <- further_fits()
  flows <- fits$flows
  few <- net$first[1:3, ]
  calls <- list(
    list(dyads, x = net$pairs, value = "y", weights = "w", time = "year"),
    list(dyads, x = diag(12) + 1, weights = diag(12) + 2),
    list(
      link_smooth,
      dyads(net$first, y) ~ linear(x),
      net$nodes,
      family = poisson,
      trend = TRUE
    ),
    list(link_smooth, dyads(net$pairs, y, time = year) ~ x, data = net$nodes),
    list(predict, flows, newdata = net$nodes, pairs = few, known = TRUE),
    list(predict, fits$panel, newdata = NULL, pairs = few, known = FALSE),
    list(predict, fits$bipartite, newdata = NULL, to = NULL, known = TRUE),
    list(fitted, flows, known = TRUE),
    list(residuals, fits$panel, known = FALSE),
    list(link_top, fit = flows, to = NULL, known = TRUE),
    list(link_cv, fit = flows, hold = "pairs", folds = 2),
    list(link_change, fit = flows, net$nodes, level = 0.9),
    list(link_change, fits$panel, newdata = net$nodes),
    list(link_change, fits$bipartite, newdata = NULL),
    list(average_effects, fit = fits$panel, newdata = NULL),
    list(average_effects, fits$bipartite, newdata = NULL),
    list(drop1, flows, scope = "x"),
    list(simulate, flows, seed = 1),
    list(ranef, flows, extra = NULL),
    list(anova, flows, other = NULL),
    list(update, flows, formula. = . ~ x, evaluate = FALSE),
    list(plot, flows, type = "surface", along = "x", at = NULL, level = 0.9),
    list(plot, fits$panel, at = list(year = 2002)),
    list(plot, flows, "terms", along = NULL),
    list(plot, flows, "misfit", along = NULL),
    list(plot, fits$masses, type = "mean", along = "mag", at = NULL)
  )
  if (!requireNamespace("generics", quietly = TRUE)) {
    return(calls)
  }
  augment <- generics::augment
  c(
    calls,
    list(
      list(augment, flows, newdata = NULL, pairs = few, conf.level = 0.9),
      list(augment, fits$panel, data = few),
      list(augment, fits$slopes, newdata = NULL, data = NULL, se_fit = TRUE)
    )
  )
}

# Spoils each named argument in every way, and then so many `pairs` of them.
# Returns the `count` of calls, and the `foreign` errors among them.
spoil_calls <- function(calls, pairs) {
  foreign <- NULL
  count <- 0
  attempt <- function(at, names, values) {
    call <- replace(calls[[at]], names, hostile[values])
    count <<- count + 1
    message <- foreign_error(do.call(call[[1]], call[-1], quote = TRUE))
    if (!is.null(message)) {
      foreign <<- c(foreign, paste(at, toString(c(names, values)), message))
    }
  }
  for (at in seq_along(calls)) {
    arguments <- setdiff(names(calls[[at]]), "")
    for (name in arguments) {
      for (value in seq_along(hostile)) {
        attempt(at, name, value)
      }
    }
    for (round in seq_len(pairs * (length(arguments) > 1))) {
      attempt(at, sample(arguments, 2), sample(length(hostile), 2))
    }
  }
  list(count = count, foreign = foreign)
}

test_that("over ten thousand bad calls each work or raise a linksmooth_error", {
  set.seed(1)
  tried <- spoil_calls(valid_calls(), 80)
  expect_gt(tried$count, 10000)
  expect_identical(toString(tried$foreign), "")
})

test_that("so do bad calls on panels, known nodes, effects and plots", {
  set.seed(1)
  withr::local_pdf(NULL)
  tried <- spoil_calls(trend_calls(), 20)
  expect_gt(tried$count, 2000)
  expect_identical(toString(tried$foreign), "")
})

test_that("a fit to almost no data answers each question, or refuses it", {
  x <- c(1, 2, 4, 8, 9)
  one <- replace(matrix(0, 5, 5), c(2, 6), 1)
  unseen <- replace(one * NA, c(2, 8), c(3, 1))
  rows <- data.frame(x, g = c("a", "a", "a", "a", "b"), y = 3, z = 5:1)
  fits <- list(
    link_smooth(0 * one ~ x),
    link_smooth(one ~ x + gap(x)),
    link_smooth(one ~ 1),
    link_smooth(one ~ offset(x), family = poisson),
    link_smooth(dyads(unseen, directed = TRUE) ~ linear(x) + x),
    link_smooth(one[1:2, 1:2] ~ x[1:2]),
    link_smooth(dyads(t(x), bipartite = TRUE) ~ 1 | x),
    link_smooth(outer(x, x) ~ g + linear(y) + same(g), rows),
    knn_cdf(y ~ x + g, rows),
    knn_cdf(g ~ x, rows),
    knn_cdf(z ~ y, rows),
    knn_linear(z ~ x, rows[1:3, ]),
    knn_survival(Surv(100 * x, 0 * y) ~ z + g, rows),
    kernel_smooth(z ~ x + g, rows, 0.1)
  )
  answers <- lapply(setNames(fits, seq_along(fits)), answer_classes)
  expect_identical(foreign_answers(answers), "")
})
