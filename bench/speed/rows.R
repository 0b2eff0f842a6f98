# The times of fits on rows.

table_cases <- function(kind, ours, peers, points) {
  tables <- c(choosing_tables[[kind]], reporting_tables[[kind]])
  case <- function(name) {
    data <- tables[[name]]()
    data <- droplevels(data[head(sample(nrow(data)), scaled(nrow(data))), ])
    new <- data[rep_len(seq_len(nrow(data)), 200), ]
    list(ours = function() ours(data, new, points(data$y)), peer = function() {
      peers[[1]](data, new, points(data$y))
    })
  }
  cases_over("%s", case, name = names(tables))
}

speed_parts[["quantiles"]] <- list(
  title = "A tuned fit and 200 predictions; the peer is ranger",
  cases = table_cases("quantiles", ours_quantiles, quantile_peers, five_levels)
)

speed_parts[["classes"]] <- list(
  title = "A tuned fit and 200 predictions; the peer is ranger",
  cases = table_cases("classes", ours_classes, class_peers, levels)
)

speed_parts[["survival"]] <- list(
  title = "A tuned fit and 200 predictions; the peer is coxph",
  cases = table_cases(
    "survival",
    ours_survival,
    survival_peers,
    event_quartiles
  )
)

tuned_case <- function(fitter, n, d) {
  data <- uniform_nodes(scaled(n), paste0("x", 1:d))
  data$y <- with(data, rnorm(x1, sin(4 * x1) + x2 * x3, 0.3))
  list(ours = function() match.fun(fitter)(y ~ ., data))
}

speed_parts[["rows"]] <- list(
  title = "Tuned fits of many rows or covariates",
  cases = cases_over(
    "%s(), %d rows, %d covariates",
    tuned_case,
    fitter = c("knn_cdf", "kernel_smooth", "kernel_smooth"),
    n = c(1e5, 2000, 2000),
    d = c(5, 10, 50)
  )
)

search_case <- function(n, d, k, queries) {
  draw <- function(n) matrix(rnorm(scaled(n) * d), ncol = d)
  x <- draw(n)
  query <- draw(queries)
  k <- min(k, nrow(x))
  data <- data.frame(as.data.frame(x), y = rnorm(nrow(x)))
  list(
    ours = function() predict(knn_cdf(y ~ ., data, k), as.data.frame(query)),
    peer = c(
      function() nabor::knn(x, query, k),
      function() RANN::nn2(x, query, k),
      function() FNN::get.knnx(x, query, k),
      function() dbscan::kNN(x, k, query)
    )
  )
}

speed_parts[["neighbours"]] <- list(
  title = "Means at a given k; the peer is the quickest R search alone",
  cases = cases_over(
    "n = %d, d = %d, k = %d, %d queries",
    search_case,
    n = c(1e6, 1e5, 1e5, 1e5, 1e5, 2e4),
    d = c(2, 1, 3, 3, 8, 30),
    k = c(10, 1000, 100, 1000, 100, 50),
    queries = c(1e5, 1e4, 2e4, 1e4, 5e3, 2e3)
  )
)
