# The nearest-neighbour engine against other packages' searches alone.

r_searches <- list(
  nabor = function(x, query, k) nabor::knn(x, query, k)$nn.idx,
  RANN = function(x, query, k) RANN::nn2(x, query, k)$nn.idx,
  FNN = function(x, query, k) FNN::get.knnx(x, query, k)$nn.index,
  dbscan = function(x, query, k) dbscan::kNN(x, k, query)$id
)
r_searches <- r_searches[vapply(names(r_searches), has, NA)]

best_r_search <- function(x, query, k) {
  min(vapply(
    r_searches,
    function(search) {
      system.time(search(x, query, k))[[3]]
    },
    0
  ))
}

# NA without a Python that has SciPy and scikit-learn.
best_python_search <- function(x, query, k) {
  file <- tempfile()
  writeBin(c(t(rbind(x, query))), file)
  output <- suppressWarnings(system2(
    Sys.getenv("PYTHON", "python3"),
    c("bench/search.py", file, sprintf("%d", c(dim(x), k))),
    stdout = TRUE,
    stderr = FALSE
  ))
  as.numeric(output[1])
}

search_case <- function(name, x, query, k) {
  data <- cbind(as_table(x), y = rnorm(nrow(x)))
  new <- as_table(query)
  peer <- best_r_search(x, query, k)
  python <- best_python_search(x, query, k)
  mean <- function() predict(knn_cdf(y ~ ., data, k), new)
  ours <- c(
    seconds(mean),
    seconds(function() quantile(knn_cdf(y ~ ., data, k), newdata = new)),
    seconds(function() {
      suppressWarnings(predict(knn_linear(y ~ ., data, k), new, "gradient"))
    })
  )
  search <- seconds(function() knn_search(x, query, k))
  alone <- withr::with_options(list(linksmooth.threads = 1), seconds(mean))
  report(
    name,
    peer,
    python,
    peer / ours,
    min(peer, python, na.rm = TRUE) / search,
    peer / alone
  )
}

set.seed(1)
heading(
  "Search: the peers' seconds, then how many times faster we are",
  c(
    "R peer (s)",
    "Python peer (s)",
    "Mean",
    "Quantiles",
    "Gradient",
    "knn_search",
    "Mean, one thread"
  )
)
sizes <- list(
  c(1e6, 2, 10, 1e5),
  c(1e5, 1, 1000, 1e4),
  c(1e5, 3, 100, 2e4),
  c(1e5, 3, 1000, 1e4),
  c(1e5, 8, 100, 5e3),
  c(2e4, 30, 50, 2e3)
)
for (size in sizes) {
  draw <- function(n) matrix(rnorm(n * size[2]), n)
  search_case(
    do.call(sprintf, c("n = %g, d = %g, k = %g, %g queries", as.list(size))),
    draw(size[1]),
    draw(size[4]),
    size[3]
  )
}
if (has("ggplot2")) {
  x <- scale(ggplot2::diamonds[c("carat", "depth", "table", "x", "y", "z")])
  held <- sample(nrow(x), 1e4)
  search_case(
    "diamonds, d = 6, k = 100, 10000 queries",
    x[-held, ],
    x[held, ],
    100
  )
}

heading("Statistics at n = 1e5, d = 3, k = 500, 10,000 queries")
x <- matrix(rnorm(3e5), ncol = 3)
query <- matrix(rnorm(3e4), ncol = 3)
data <- cbind(
  as_table(x),
  time = rexp(1e5),
  status = rbinom(1e5, 1, 0.7),
  other = rnorm(1e5)
)
search <- best_r_search(x, query, 500)
rows <- knn_search(x, query[1:200, ], 500)$index
after_search <- function(statistic) {
  search + 50 * seconds(function() apply(rows, 1, statistic))
}
compare(
  "Survival, against survfit (timed on 200)",
  function() {
    fit <- knn_survival(Surv(time, status) ~ x1 + x2 + x3, data, 500)
    predict(fit, as_table(query), times = c(0.5, 1), se.fit = TRUE)
  },
  after_search(function(i) {
    summary(
      survfit(Surv(data$time[i], data$status[i]) ~ 1),
      times = c(0.5, 1)
    )$surv
  })
)
for (type in c("tau", "rho")) {
  compare(
    paste0(type, ", against cor (timed on 200)"),
    function() {
      predict(
        knn_copula(cbind(time, other) ~ x1 + x2 + x3, data, 500),
        as_table(query),
        type
      )
    },
    after_search(function(i) {
      cor(
        data$time[i],
        data$other[i],
        method = if (type == "tau") "kendall" else "spearman"
      )
    })
  )
}

if (has("ranger")) {
  heading("Tuning, fitting and 1,000 quantile predictions, against ranger")
  for (n in c(1e3, 1e5)) {
    data <- as_table(matrix(runif(5 * n), n))
    data$y <- with(data, sin(4 * x1) + x2 * x3 + rnorm(n, sd = 0.2 + x4 / 3))
    compare(
      sprintf("n = %g, d = 5", n),
      function() quantile(knn_cdf(y ~ ., data), newdata = data[1:1000, ]),
      function() {
        forest <- ranger::ranger(
          y ~ .,
          data,
          quantreg = TRUE,
          num.threads = 2,
          verbose = FALSE
        )
        predict(forest, data[1:1000, ], type = "quantiles")
      }
    )
  }
}

heading(
  "A million rows, d = 2, k = 500",
  c("Fit (s)", "One query (s)", "A million (s)", "Their extra MB")
)
for (values in c(1e9, 3)) {
  report(
    if (values == 3) "Three distinct rows" else "Distinct rows",
    in_new_process(
      function(peak, values) {
        data <- data.frame(a = sample.int(values, 1e6, TRUE), y = rnorm(1e6))
        data$b <- sin(data$a)
        fitting <- system.time(fit <- knn_cdf(y ~ a + b, data, 500))[[3]]
        first <- data[1, ]
        one <- system.time(
          for (i in 1:200) {
            predict(fit, first)
          }
        )[[3]] /
          200
        gc()
        cat("5", file = "/proc/self/clear_refs") # restarts the peak from here
        before <- peak()
        c(fitting, one, system.time(predict(fit, data))[[3]], peak() - before)
      },
      values
    )
  )
}
