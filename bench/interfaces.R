# Every function through its formula, on data that is skewed, clustered,
# correlated and tied, against the quickest thing that a user could do instead.
# Each figure is the peer's time over ours, fit included.

awkward_rows <- function(n) {
  cluster <- sample(4, n, TRUE, 4:1)
  x1 <- rexp(n) + 3 * cluster
  data.frame(
    x1 = x1,
    x2 = x1 / 4 + rt(n, 4),
    x3 = round(runif(n) * 6),
    g = sample(c("a", "b"), n, TRUE),
    y = sin(x1) + rnorm(n),
    z = rnorm(n),
    time = rexp(n),
    status = rbinom(n, 1, 0.7)
  )
}

# What the peers do first: code, scale and search.
peer_rows <- function(data, new, k) {
  code <- function(table) model.matrix(~ x1 + x2 + x3 + g, table)[, -1]
  x <- code(data)
  spread <- c(apply(x[, 1:3], 2, sd), 1)
  x <- t(t(x) / spread)
  query <- if (is.null(new)) x else t(t(code(new)) / spread)
  list(x = x, query = query, rows = nabor::knn(x, query, k)$nn.idx)
}

row_cases <- function(n) {
  data <- awkward_rows(n)
  new <- awkward_rows(max(20, n / 20))
  k <- round(2 * sqrt(n))
  fit <- function(make, left, ...) {
    formula <- call("~", substitute(left), quote(x1 + x2 + x3 + g))
    make(eval(formula), data, k, ...)
  }
  local <- function(name) {
    matrix(data[[name]][peer_rows(data, new, k)$rows], ncol = k)
  }
  each <- function(statistic) {
    function() apply(peer_rows(data, new, k)$rows, 1, statistic)
  }
  planes <- function(then) {
    function() {
      found <- peer_rows(data, new, k)
      apply(found$rows, 1, function(i) {
        then(.lm.fit(cbind(1, found$x[i, 1:3]), data$y[i]))
      })
    }
  }
  curves <- each(function(i) {
    survfitKM(factor(rep(1, k)), Surv(data$time[i], data$status[i]))
  })
  x <- as.matrix(data[1:3])
  query <- as.matrix(new[1:3])
  list(
    "knn_search" = c(function() knn_search(x, query, k), function() {
      nabor::knn(x, query, k)
    }),
    "Mean" = c(function() predict(fit(knn_cdf, y), new), function() {
      rowMeans(local("y"))
    }),
    "Mean, interval" = c(
      function() predict(fit(knn_cdf, y), new, interval = "confidence"),
      function() {
        y <- local("y")
        qt(0.975, k - 1) * sqrt(rowSums((y - rowMeans(y))^2) / k / (k - 1))
      }
    ),
    "Mean, loo" = c(
      function() predict(fit(knn_cdf, y), loo = TRUE),
      function() {
        rowMeans(matrix(data$y[peer_rows(data, NULL, k + 1)$rows[, -1]], n))
      }
    ),
    "CDF, band" = c(
      function() {
        predict(fit(knn_cdf, y), new, "cdf", -4:4 / 2, interval = "band")
      },
      function() {
        y <- local("y")
        sapply(-4:4 / 2, function(at) rowMeans(y <= at))
      }
    ),
    "Quantiles, errors" = c(
      function() quantile(fit(knn_cdf, y), newdata = new, se.fit = TRUE),
      each(function(i) {
        sort.int(data$y[i], method = "quick")[ceiling(k * ppoints(15))]
      })
    ),
    "Quantiles, degree 1" = c(
      function() quantile(fit(knn_cdf, y, degree = 1), newdata = new),
      planes(function(plane) {
        sort.int(plane$residuals, method = "quick")[ceiling(k * ppoints(5))]
      })
    ),
    "Gradient, errors" = c(
      function() predict(fit(knn_linear, y), new, "gradient", se.fit = TRUE),
      planes(function(plane) {
        sum(diag(chol2inv(plane$qr, plane$rank))) * sum(plane$residuals^2)
      })
    ),
    "Survival, errors" = c(
      function() {
        predict(
          fit(knn_survival, Surv(time, status)),
          new,
          times = 1:2,
          se.fit = TRUE
        )
      },
      curves
    ),
    "Restricted mean" = c(
      function() predict(fit(knn_survival, Surv(time, status)), new, "rmst", 2),
      curves
    ),
    "Tau" = c(
      function() predict(fit(knn_copula, cbind(y, z)), new),
      each(function(i) {
        concordancefit(data$y[i], data$z[i], std.err = FALSE)$concordance
      })
    ),
    "Rho" = c(
      function() predict(fit(knn_copula, cbind(y, z)), new, "rho"),
      each(function(i) cor(rank(data$y[i]), rank(data$z[i])))
    ),
    "knn_weights" = c(function() knn_weights(fit(knn_cdf, y), new), function() {
      rows <- peer_rows(data, new, k)$rows
      sparseMatrix(c(row(rows)), c(rows), x = 1 / k)
    }),
    "knn_expect" = c(
      function() knn_expect(fit(knn_cdf, y), new, function(y) cbind(y, y^2)),
      each(function(i) cov(cbind(data$y[i], data$y[i]^2)))
    ),
    "knn_apply" = c(
      function() knn_apply(fit(knn_cdf, y), new, function(y, w) max(y)),
      each(function(i) max(data$y[i]))
    ),
    "kernel_smooth" = c(
      function() predict(kernel_smooth(y ~ x1 + x2 + x3, data, 1.5), new),
      function() {
        blocks <- split(seq_len(nrow(query)), seq_len(nrow(query)) %/% 200)
        lapply(blocks, function(i) {
          peer_kernel(query[i, , drop = FALSE], x, 1.5) %*% cbind(data$y, 1)
        })
      }
    )
  )
}

link_cases <- function(n) {
  nodes <- awkward_rows(n)[c("x1", "x2")]
  x <- as.matrix(nodes)
  hub <- rexp(n)^2
  y <- (matrix(runif(n^2), n) < outer(hub, hub) / 200) + 0
  diag(y) <- 0
  gaps <- replace(y + rnorm(n^2), runif(n^2) < 0.3, NA)
  sparse <- as(y, "CsparseMatrix")
  table <- as.data.frame(which(y > 0, arr.ind = TRUE))
  pairs <- matrix(sample(n, 20 * n, TRUE), ncol = 2)
  fit <- function(network, ...) link_smooth(network ~ x1 + x2, nodes, 1.5, ...)
  kernel <- function() peer_kernel(x, x, 1.5)
  all_pairs <- function(make) function() peer_links(make(), kernel(), 0.1)
  list(
    "Links, directed matrix" = c(
      function() predict(fit(y)),
      all_pairs(function() y)
    ),
    "Links, sparse matrix" = c(
      function() predict(fit(sparse)),
      all_pairs(function() sparse)
    ),
    "Links, table" = c(
      function() predict(fit(dyads(table, directed = TRUE))),
      all_pairs(function() {
        sparseMatrix(table[[1]], table[[2]], x = 1, dims = c(n, n))
      })
    ),
    "Links, partly observed" = c(function() predict(fit(gaps)), function() {
      a <- kernel()
      tcrossprod(a %*% replace(gaps, is.na(gaps), 0), a) /
        tcrossprod(a %*% !is.na(gaps), a)
    }),
    "Links, loo" = c(function() predict(fit(y), loo = TRUE), function() {
      a <- `diag<-`(kernel(), 0)
      ay <- a %*% y
      sums <- rowSums(a)
      (tcrossprod(ay, a) -
        a * rep(rowSums(y * a), each = n) -
        a * diag(ay) +
        a^2 * t(y)) /
        ((sums - a) * t(sums - a) - tcrossprod(a))
    }),
    "Links, pairs in random order" = c(
      function() predict(fit(y), pairs = pairs),
      all_pairs(function() y)
    ),
    "Links, errors" = c(
      function() predict(fit(y), nodes[1:50, ], se.fit = TRUE),
      function() {
        a <- t(peer_kernel(x[1:50, ], x, 1.5))
        sent <- y %*% a
        received <- crossprod(y, a)
        f <- crossprod(a, sent) / tcrossprod(colSums(a))
        sapply(1:50, function(i) {
          mass <- a[, i] * rep(colSums(a), each = n) + a * sum(a[, i])
          colSums(
            (a[, i] * sent + a * received[, i] - mass * rep(f[i, ], each = n))^2
          )
        })
      }
    )
  )
}

if (has("nabor")) {
  set.seed(1)
  for (family in list(
    list(row_cases, c(100, 1e4, 1e5), "rows"),
    list(link_cases, c(100, 400, 4000), "nodes")
  )) {
    heading(
      paste("Interfaces, by number of", family[[3]]),
      format(family[[2]], big.mark = ",", scientific = FALSE, trim = TRUE)
    )
    ratios <- sapply(family[[2]], function(n) {
      vapply(
        family[[1]](n),
        function(case) {
          suppressWarnings(seconds(case[[2]], 0.2) / seconds(case[[1]], 0.2))
        },
        0
      )
    })
    for (name in rownames(ratios)) {
      report(name, ratios[name, ])
    }
  }
}
