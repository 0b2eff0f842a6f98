# The cases of interfaces.R and growth.R for fits on rows.

# What the peers do first: code, scale and search.
peer_rows <- function(data, new, k, formula) {
  code <- function(table) {
    if (formula) {
      model.matrix(~ x1 + x2 + x3 + g, table)[, -1]
    } else {
      cbind(table$x1, table$x2, table$x3, table$g == "b")
    }
  }
  unit <- 1 / c(sd(data$x1), sd(data$x2), sd(data$x3), 1)
  x <- t(t(code(data)) * unit)
  query <- if (is.null(new)) x else t(t(code(new)) * unit)
  list(x = x, query = query, rows = nabor::knn(x, query, k)$nn.idx)
}

# Kaplan and Meier's curve with Greenwood's sums, for times without ties.
peer_curve <- function(time, status) {
  sorted <- order(time)
  risk <- rev(seq_along(time))
  rate <- status[sorted] / risk
  list(
    time = time[sorted],
    rate = rate,
    survival = cumprod(1 - rate),
    greenwood = cumsum(rate / (risk - 1))
  )
}

row_cases <- function(n, formula = FALSE, k = round(2 * sqrt(n))) {
  data <- awkward_rows(n)
  new <- awkward_rows(max(20, n / 20))
  y <- data$y
  x <- as.matrix(data[1:3])
  query <- as.matrix(new[1:3])
  cdf <- function(...) knn_cdf(y ~ x1 + x2 + x3 + g, data, k, ...)
  linear <- function() knn_linear(y ~ x1 + x2 + x3 + g, data, k)
  copula <- function() knn_copula(cbind(y, z) ~ x1 + x2 + x3 + g, data, k)
  curve <- function() {
    knn_survival(Surv(time, status) ~ x1 + x2 + x3 + g, data, k)
  }
  near <- function() peer_rows(data, new, k, formula)$rows
  local <- function(values) matrix(values[near()], ncol = k)
  each <- function(statistic) apply(near(), 1, statistic)
  order_statistics <- function(y, p) {
    sort.int(y, method = "quick")[ceiling(k * p)]
  }
  planes <- function(then) {
    found <- peer_rows(data, new, k, formula)
    apply(found$rows, 1, function(i) {
      then(.lm.fit(cbind(1, found$x[i, 1:3]), y[i]))
    })
  }
  curves <- function(then) {
    each(function(i) then(peer_curve(data$time[i], data$status[i])))
  }
  kernels <- function(then) {
    code <- function(table) {
      if (formula) {
        model.matrix(~ 0 + x1 + x2 + x3, table)
      } else {
        cbind(table$x1, table$x2, table$x3)
      }
    }
    x <- code(data)
    query <- code(new)
    lapply(seq(1, nrow(query), 200), function(first) {
      then(peer_kernel(
        query[first:min(first + 199, nrow(query)), , drop = FALSE],
        x,
        1.5
      ))
    })
  }
  list(
    "knn_search" = case(
      "nabor",
      knn_search(x, query, k),
      nabor::knn(x, query, k)
    ),
    "Mean" = case("nabor, rowMeans", predict(cdf(), new), rowMeans(local(y))),
    "Mean, interval" = case(
      "nabor, rowSums",
      predict(cdf(), new, interval = "confidence"),
      {
        near <- local(y)
        qt(0.975, k - 1) *
          sqrt(rowSums((near - rowMeans(near))^2) / k / (k - 1))
      }
    ),
    "Mean, loo" = case(
      "nabor, rowMeans",
      predict(cdf(), loo = TRUE),
      rowMeans(matrix(y[peer_rows(data, NULL, k + 1, formula)$rows[, -1]], n))
    ),
    "Prediction interval" = case(
      "nabor, sort.int",
      predict(cdf(), new, interval = "prediction", level = 0.9),
      each(function(i) c(mean(y[i]), order_statistics(y[i], c(0.05, 0.95))))
    ),
    "Class probabilities" = case(
      "nabor, rowMeans",
      predict(knn_cdf(class ~ x1 + x2 + x3 + g, data, k), new),
      {
        near <- local(unclass(data$class))
        sapply(1:3, function(level) rowMeans(near == level))
      }
    ),
    "CDF, band" = case(
      "nabor, rowMeans",
      predict(cdf(), new, "cdf", -4:4 / 2, interval = "band"),
      {
        near <- local(y)
        sapply(-4:4 / 2, function(at) rowMeans(near <= at))
      }
    ),
    "Quantiles, errors" = case(
      "nabor, sort.int",
      quantile(cdf(), newdata = new, se.fit = TRUE),
      each(function(i) order_statistics(y[i], 1:15 / 16))
    ),
    "Quantiles, degree 1" = case(
      "nabor, .lm.fit",
      quantile(cdf(degree = 1), newdata = new),
      planes(function(plane) order_statistics(plane$residuals, 1:5 / 6))
    ),
    "Local-linear response" = case(
      "nabor, .lm.fit",
      predict(linear(), new),
      planes(function(plane) plane$coefficients)
    ),
    "Gradient, errors" = case(
      "nabor, .lm.fit",
      predict(linear(), new, "gradient", se.fit = TRUE),
      planes(function(plane) {
        sum(diag(chol2inv(plane$qr, plane$rank))) * sum(plane$residuals^2)
      })
    ),
    "Survival, errors" = case(
      "nabor, cumprod",
      predict(curve(), new, times = 1:2, se.fit = TRUE),
      curves(function(fit) fit$survival[findInterval(1:2, fit$time) + 1])
    ),
    "Cumulative hazard" = case(
      "nabor, cumsum",
      predict(curve(), new, "cumhaz", 1),
      curves(function(fit) sum(fit$rate[fit$time <= 1]))
    ),
    "Restricted mean" = case(
      "nabor, cumprod",
      predict(curve(), new, "rmst", 2),
      curves(function(fit) {
        sum(diff(c(0, pmin.int(fit$time, 2), 2)) * c(1, fit$survival))
      })
    ),
    "Survival quantiles" = case(
      "nabor, cumprod",
      quantile(curve(), 0.5, new),
      curves(function(fit) fit$time[which.max(fit$survival <= 0.5)])
    ),
    "Tau" = case(
      "nabor, concordancefit or cor",
      predict(copula(), new),
      each(function(i) {
        if (k < 100) {
          cor(y[i], data$z[i], method = "kendall")
        } else {
          concordancefit(y[i], data$z[i], std.err = FALSE)$concordance
        }
      })
    ),
    "Rho" = case(
      "nabor, cor",
      predict(copula(), new, "rho"),
      each(function(i) cor(rank(y[i]), rank(data$z[i])))
    ),
    "Copula" = case(
      "nabor, rank",
      predict(copula(), new, "copula", c(0.5, 0.5)),
      each(function(i) mean(rank(y[i]) <= k / 2 & rank(data$z[i]) <= k / 2))
    ),
    "knn_weights" = case("nabor, sparseMatrix", knn_weights(cdf(), new), {
      rows <- near()
      sparseMatrix(c(row(rows)), c(rows), x = 1 / k)
    }),
    "knn_expect" = case(
      "nabor, cov",
      knn_expect(cdf(), new, function(y) cbind(y, y^2)),
      each(function(i) cov(cbind(y[i], y[i]^2)))
    ),
    "knn_apply" = case(
      "nabor, apply",
      knn_apply(cdf(), new, function(y, w) max(y)),
      each(function(i) max(y[i]))
    ),
    "kernel_smooth" = case(
      "BLAS",
      predict(kernel_smooth(y ~ x1 + x2 + x3, data, 1.5), new),
      kernels(function(a) a %*% cbind(y, 1))
    ),
    "kernel_smooth, quantiles" = case(
      "BLAS, cumsum",
      quantile(kernel_smooth(y ~ x1 + x2 + x3, data, 1.5), newdata = new),
      {
        sorted <- order(y)
        kernels(function(a) {
          apply(a[, sorted, drop = FALSE] + 1 / n, 1, function(w) {
            mass <- cumsum(w)
            y[sorted[findInterval(1:5 / 6 * mass[n], mass) + 1]]
          })
        })
      }
    )
  )
}

# Each row's neighbours are its twins, so the peers work group by group.
tied_cases <- function(n, formula = FALSE) {
  data <- awkward_rows(n)
  groups <- function() {
    table <- if (formula) model.frame(y ~ x3 + g, data) else data
    split(seq_len(n), 2L * as.integer(table$x3) + (table$g == "b"))
  }
  each <- function(statistic) {
    result <- numeric(n)
    for (rows in groups()) {
      result[rows] <- statistic(rows)
    }
    result
  }
  cdf <- function() knn_cdf(y ~ x3 + g, data, 2)
  curve <- function() knn_survival(Surv(time, status) ~ x3 + g, data, 2)
  list(
    "Tied mean" = case(
      "split, mean",
      predict(cdf()),
      each(function(i) mean(data$y[i]))
    ),
    "Tied median, loo" = case(
      "split, sort",
      quantile(cdf(), 0.5, loo = TRUE),
      each(function(i) {
        sorted <- sort(data$y[i])
        middle <- length(i) %/% 2
        sorted[middle + (data$y[i] <= sorted[max(middle, 1)])]
      })
    ),
    "Tied survival, loo" = case(
      "split, cumprod",
      predict(curve(), times = 1, loo = TRUE),
      each(function(i) {
        sorted <- order(data$time[i])
        events <- (data$status[i] * (data$time[i] <= 1))[sorted]
        risk <- rev(seq_along(i))
        before <- cumprod(c(1, 1 - events / (risk - 1)))[seq_along(i)]
        (before * c(rev(cumprod(rev(1 - events / risk)))[-1], 1))[order(sorted)]
      })
    )
  )
}

tuned_cases <- function(n, formula = FALSE) {
  data <- awkward_rows(n)
  new <- awkward_rows(max(20, n / 20))
  forest <- function(y, ...) {
    code <- function(table) {
      if (formula) model.frame(~ x1 + x2 + x3 + g, table) else table[1:4]
    }
    list(
      ranger::ranger(x = code(data), y = y, num.threads = 2, ...),
      code(new),
      num.threads = 2
    )
  }
  means <- function() do.call(predict, forest(data$y))
  list(
    "Tuned quantiles" = case(
      "ranger",
      quantile(knn_cdf(y ~ x1 + x2 + x3 + g, data), newdata = new),
      do.call(predict, c(forest(data$y, quantreg = TRUE), type = "quantiles"))
    ),
    "Tuned knn_linear" = case(
      "ranger",
      predict(knn_linear(y ~ x1 + x2 + x3 + g, data), new),
      means()
    ),
    "Tuned kernel_smooth" = case(
      "ranger",
      predict(kernel_smooth(y ~ x1 + x2 + x3 + g, data), new),
      means()
    ),
    "Tuned survival" = case(
      "ranger",
      predict(
        knn_survival(Surv(time, status) ~ x1 + x2 + x3 + g, data),
        new,
        times = 1
      ),
      do.call(
        predict,
        forest(Surv(round(data$time, 1), data$status), splitrule = "extratrees")
      )
    ),
    "Tuned copula" = case(
      "ranger, on each margin",
      predict(knn_copula(cbind(y, z) ~ x1 + x2 + x3 + g, data), new),
      list(means(), do.call(predict, forest(data$z)))
    )
  )
}
