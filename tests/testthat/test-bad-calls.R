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

test_that("over ten thousand bad calls each work or raise a linksmooth_error", {
  set.seed(1)
  foreign <- NULL
  count <- 0
  attempt <- function(call, names, values) {
    call[names] <- hostile[values]
    count <<- count + 1
    message <- foreign_error(do.call(call[[1]], call[-1], quote = TRUE))
    foreign <<- c(
      foreign,
      if (!is.null(message)) paste(toString(names), toString(values), message)
    )
  }
  for (call in valid_calls()) {
    arguments <- setdiff(names(call), "")
    for (name in arguments) {
      for (value in seq_along(hostile)) {
        attempt(call, name, value)
      }
    }
    for (round in seq_len(80 * (length(arguments) > 1))) {
      attempt(call, sample(arguments, 2), sample(length(hostile), 2))
    }
  }
  expect_gt(count, 10000)
  expect_null(foreign)
})
