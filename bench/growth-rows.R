# The cases of growth.R for tuned fits on rows, other than survival.

# Rows in which every response depends on the covariates.
telling_rows <- function(n) {
  data <- awkward_rows(n)
  data$g <- factor(data$g)
  risk <- exp(sin(data$x1) / 2 + (data$g == "b") / 2)
  data$y <- data$y + data$x3 * (data$g == "b") / 4
  data$z <- data$z + data$y * data$x3 / 6
  data$class <- cut(data$y, c(-Inf, 0, 1, Inf), c("p", "q", "r"))
  data$count <- rpois(n, risk)
  data$time <- data$time / risk
  data$entry <- data$time * runif(n) / 2
  data$cause <- factor(data$status * sample(2, n, TRUE), 0:2)
  data$w <- runif(n, 0.5, 2)
  data
}

on_all <- function(response) reformulate(c("x1", "x2", "x3", "g"), response)

# A fifth of ranger's usual trees, with larger leaves, predict about as well.
quick_forest <- function(x, y, ...) {
  ranger::ranger(
    x = x,
    y = y,
    num.trees = 100,
    min.node.size = 20,
    num.threads = 2,
    verbose = FALSE,
    ...
  )
}

from_forest <- function(forest, x, ...) {
  predict(forest, x, num.threads = 2, ...)$predictions
}

row_bam <- function(data) {
  model <- y ~ s(x1, bs = "cr", k = 20) + s(x2, bs = "cr") + x3 * g
  mgcv::bam(model, data = data, discrete = TRUE)
}

# The mean change in a model's predictions from the rows `low` to `high`, and
# its error by the delta method. `design()` gives the model's columns.
peer_effect <- function(model, design, low, high, covariance = vcov(model)) {
  family <- if (is.list(model$family)) model$family else gaussian()
  ends <- lapply(list(low, high), function(rows) {
    x <- design(rows)
    eta <- drop(x %*% coef(model))
    c(mean(family$linkinv(eta)), crossprod(x, family$mu.eta(eta)) / nrow(x))
  })
  change <- ends[[2]] - ends[[1]]
  c(change[1], sqrt(change[-1] %*% covariance %*% change[-1]))
}

nudged <- function(rows, name, by = 0.01) {
  replace(rows, name, rows[[name]] + by)
}

# Tuning and fitting, with predictions for a twentieth as many rows.
row_fit_cases <- function(n) {
  data <- telling_rows(n)
  new <- telling_rows(n / 20)
  gaps <- transform(data, x2 = replace(x2, runif(n) < 0.1, NA))
  wide <- cbind(data[1:5], idle = matrix(runif(16 * n), n))
  ours <- function(fit, response) predict(fit(on_all(response), data), new)
  peer <- function(y, ..., x = data[1:4], at = new) {
    from_forest(quick_forest(x, y, ...), at)
  }
  against <- function(ours, peer) {
    eval.parent(substitute(case("ranger", ours, peer)))
  }
  list(
    "knn_cdf" = against(ours(knn_cdf, "y"), peer(data$y)),
    "knn_cdf, counts" = against(ours(knn_cdf, "count"), peer(data$count)),
    "knn_cdf, classes" = against(
      ours(knn_cdf, "class"),
      peer(data$class, probability = TRUE)
    ),
    "knn_cdf, weights" = against(
      predict(knn_cdf(y ~ x1 + x2 + x3 + g, data, weights = w), new),
      peer(data$y, case.weights = data$w)
    ),
    "knn_cdf, strata" = against(
      predict(knn_cdf(y ~ x1 + x2 + x3 + strata(g), data), new),
      peer(data$y, always.split.variables = "g")
    ),
    "knn_cdf, na.pass" = against(
      predict(knn_cdf(on_all("y"), gaps, na.action = na.pass), new),
      peer(data$y, x = transform(gaps[1:4], x2 = replace(x2, is.na(x2), -99)))
    ),
    "knn_cdf, 20 covariates" = against(
      predict(knn_cdf(y ~ ., wide), head(wide, n / 20)),
      peer(data$y, x = wide[-5], at = head(wide, n / 20))
    ),
    "knn_linear" = against(ours(knn_linear, "y"), peer(data$y)),
    "kernel_smooth" = against(ours(kernel_smooth, "y"), peer(data$y)),
    "knn_copula" = case(
      "ranger, on the product of two forests' residuals",
      ours(knn_copula, "cbind(y, z)"),
      {
        left <- function(y) c(scale(y - quick_forest(data[1:4], y)$predictions))
        peer(left(data$y) * left(data$z))
      }
    )
  )
}

# Calls on an existing knn_cdf() fit, against those on a peer's.
cdf_cases <- function(n) {
  data <- telling_rows(n)
  new <- telling_rows(n / 20)
  lazily(
    fit = knn_cdf(y ~ x1 + x2 + x3 + g, data),
    counts = knn_cdf(on_all("count"), data),
    classes = knn_cdf(on_all("class"), data),
    forest = quick_forest(data[1:4], data$y, quantreg = TRUE),
    votes = quick_forest(data[1:4], data$class, probability = TRUE),
    bam = row_bam(data)
  )
  near <- function(y, k) matrix(y[peer_rows(data, new, k, FALSE)$rows], n / 20)
  shares <- function(y, k, test, at) {
    y <- near(y, k)
    sapply(at, function(at) rowMeans(test(y, at)))
  }
  quantiles <- function(at, ...) {
    from_forest(forest, at, type = "quantiles", ...)
  }
  line <- transform(data[rep(1, 100), ], x1 = seq(3, 15, length.out = 100))
  list(
    "Mean" = case("ranger", predict(fit, new), from_forest(forest, new)),
    "Mean, interval" = case(
      "bam",
      as.data.frame(predict(fit, new, interval = "confidence")),
      as.data.frame(predict(bam, new, se.fit = TRUE))
    ),
    "Prediction interval" = case(
      "ranger",
      predict(fit, new, interval = "prediction"),
      quantiles(new, quantiles = c(0.025, 0.5, 0.975))
    ),
    "Quantiles" = case(
      "ranger",
      quantile(fit, c(0.1, 0.5, 0.9), new),
      quantiles(new)
    ),
    "Quantiles, errors" = case(
      "nabor, sort.int",
      quantile(fit, c(0.1, 0.5, 0.9), new, se.fit = TRUE),
      apply(near(data$y, fit$k), 1, function(y) {
        sort.int(y, method = "quick")[ceiling(1:9 / 10 * length(y))]
      })
    ),
    "CDF, band" = case(
      "nabor, rowMeans",
      predict(fit, new, "cdf", -2:2, interval = "band"),
      shares(data$y, fit$k, `<=`, -2:2)
    ),
    "Chances of counts" = case(
      "nabor, rowMeans",
      predict(counts, new, "prob", 0:3),
      shares(data$count, counts$k, `==`, 0:3)
    ),
    "Chances of classes" = case(
      "ranger",
      predict(classes, new),
      from_forest(votes, new)
    ),
    "Class" = case(
      "ranger, max.col",
      predict(classes, new, "class"),
      max.col(from_forest(votes, new))
    ),
    "fitted" = case("ranger", fitted(fit), from_forest(forest, data)),
    "residuals, loo" = case(
      "ranger's stored out-of-bag predictions",
      residuals(fit, loo = TRUE),
      data$y - forest$predictions
    ),
    "augment" = case(
      "ranger, cbind",
      generics::augment(fit, new),
      cbind(new, .fitted = from_forest(forest, new))
    ),
    "drop1" = case(
      "a forest without each term",
      drop1(fit),
      sapply(1:4, function(j) {
        quick_forest(data[1:4][-j], data$y)$prediction.error
      })
    ),
    "average_effects" = case("bam, delta method", average_effects(fit), {
      design <- function(rows) predict(bam, rows, "lpmatrix")
      some <- head(data, 2000)
      both <- lapply(sort(unique(data$g)), function(g) replace(some, "g", g))
      cbind(
        sapply(c("x1", "x2", "x3"), function(name) {
          100 * peer_effect(bam, design, some, nudged(some, name))
        }),
        peer_effect(bam, design, both[[1]], both[[2]])
      )
    }),
    "summary, print, tidy, glance" = case(
      "summary of bam",
      list(capture.output(fit), generics::tidy(fit), generics::glance(fit)),
      capture.output(summary(bam))
    ),
    "model.frame, terms, nobs" = case(
      "bam",
      list(model.frame(fit), terms(fit), nobs(fit)),
      list(model.frame(bam), terms(bam), nobs(bam))
    ),
    "update, same tuning" = case(
      "ranger",
      update(fit, data = data[-1, ], tuning = fit$tuning),
      quick_forest(data[-1, 1:4], data$y[-1])
    ),
    "plot" = case("ranger, matplot", plot(fit), {
      plot(data$x1, data$y)
      matlines(line$x1, quantiles(line))
    }),
    "plot, mean" = case(
      "bam",
      plot(fit, "mean"),
      plot(bam, select = 1, residuals = TRUE)
    ),
    "plot, cdf" = case("nabor, ecdf", plot(fit, "cdf"), {
      rows <- peer_rows(data, line[c(10, 50, 90), ], fit$k, FALSE)$rows
      apply(rows, 1, function(i) plot(ecdf(data$y[i]), do.points = FALSE))
    }),
    "plot, prob" = case(
      "ranger, matplot",
      plot(classes),
      matplot(line$x1, from_forest(votes, line), "l")
    ),
    "plot, tuning" = case("nothing", plot(fit, "tuning"), NULL, FALSE),
    "autoplot" = case("ranger, ggplot2", print(ggplot2::autoplot(fit)), {
      fan <- data.frame(x1 = line$x1, y = c(quantiles(line)), p = gl(3, 100))
      print(
        ggplot2::ggplot(data, ggplot2::aes(x1, y)) +
          ggplot2::geom_point() +
          ggplot2::geom_line(ggplot2::aes(group = p), fan)
      )
    })
  )
}

# The same for knn_linear(), kernel_smooth() and knn_copula().
smooth_cases <- function(n) {
  data <- telling_rows(n)
  new <- telling_rows(n / 20)
  lazily(
    linear = knn_linear(on_all("y"), data),
    kernel = kernel_smooth(on_all("y"), data),
    copula = knn_copula(on_all("cbind(y, z)"), data),
    forest = quick_forest(data[1:4], data$y, quantreg = TRUE),
    bam = row_bam(data)
  )
  slopes <- function(rows) {
    x <- predict(bam, rows, "lpmatrix")
    lapply(c("x1", "x2", "x3"), function(name) {
      rise <- 100 * (predict(bam, nudged(rows, name), "lpmatrix") - x)
      cbind(rise %*% coef(bam), sqrt(rowSums(rise %*% vcov(bam) * rise)))
    })
  }
  each <- function(statistic) {
    rows <- peer_rows(data, new, copula$k, FALSE)$rows
    apply(rows, 1, function(i) statistic(data$y[i], data$z[i]))
  }
  list(
    "knn_linear, interval" = case(
      "bam",
      predict(linear, new, interval = "confidence"),
      predict(bam, new, se.fit = TRUE)
    ),
    "knn_linear, gradient" = case(
      "bam, differences",
      predict(linear, new, "gradient", se.fit = TRUE),
      slopes(new)
    ),
    "knn_linear, summary, vcov" = case(
      "bam, differences",
      list(summary(linear, new[1, ]), vcov(linear, new[1, ])),
      slopes(new[1, ])
    ),
    "knn_linear, fitted" = case(
      "ranger",
      fitted(linear),
      from_forest(forest, data)
    ),
    "knn_linear, plot" = case(
      "bam",
      plot(linear, "gradient"),
      plot(bam, select = 1)
    ),
    "kernel_smooth, interval" = case(
      "bam",
      predict(kernel, new, interval = "confidence"),
      predict(bam, new, se.fit = TRUE)
    ),
    "kernel_smooth, quantiles" = case(
      "ranger",
      quantile(kernel, c(0.1, 0.5, 0.9), new),
      from_forest(forest, new, type = "quantiles")
    ),
    "kernel_smooth, CDF" = case(
      "ranger",
      predict(kernel, new, "cdf", -2:2),
      from_forest(forest, new, type = "quantiles", what = function(y) {
        colMeans(outer(y, -2:2, "<="))
      })
    ),
    "kernel_smooth, fitted" = case(
      "ranger",
      fitted(kernel),
      from_forest(forest, data)
    ),
    "knn_copula, tau, errors" = case(
      "nabor, concordancefit",
      predict(copula, new, se.fit = TRUE),
      each(function(y, z) 2 * concordancefit(y, z)$concordance - 1)
    ),
    "knn_copula, rho" = case(
      "nabor, cor",
      predict(copula, new, "rho"),
      each(function(y, z) cor(rank(y), rank(z)))
    ),
    "knn_copula, copula" = case(
      "nabor, median",
      predict(copula, new, "copula", c(0.5, 0.5)),
      each(function(y, z) mean(y <= median(y) & z <= median(z)))
    )
  )
}
