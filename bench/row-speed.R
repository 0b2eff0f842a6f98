# Tuned fits on rows: real tables against ranger, and growth.

source("bench/tables.R", local = TRUE)
source("bench/row-peers.R", local = TRUE)

against_ranger <- function(title, tasks, methods) {
  heading(
    paste(title, "tuning, fitting and 200 predictions"),
    c("Ours (s)", "ranger (s)", "Ratio")
  )
  ratios <- vapply(
    names(tasks),
    function(name) {
      data <- tasks[[name]]
      test <- data[rep_len(seq_len(nrow(data)), 200), ]
      times <- compare(name, function() methods$ours(data, test), function() {
        methods$ranger(data, test)
      })
      times[2] / times[1]
    },
    0
  )
  report("Geometric mean", NA, NA, exp(mean(log(ratios))))
}

if (has("ranger")) {
  against_ranger(
    "Quantiles:",
    c(quantile_tasks(), wide_tasks(), fresh_quantile_tasks()),
    quantile_methods
  )
  against_ranger(
    "Classes:",
    c(class_tasks(), fresh_class_tasks()),
    class_methods
  )
}

bent_rows <- function(n, d) {
  set.seed(1)
  data <- as_table(matrix(runif(n * d), n))
  data$y <- sin(4 * data$x1) + data$x2 * data$x3 + rnorm(n, sd = 0.3)
  data
}

heading("Growth", c("First (s)", "Second (s)", "Second over first"))
few <- bent_rows(2000, 10)
many <- bent_rows(2000, 50)
compare(
  "kernel_smooth(), 10 covariates and then 50",
  function() kernel_smooth(y ~ ., few),
  function() kernel_smooth(y ~ ., many)
)
large <- bent_rows(1e5, 5)
fit <- knn_cdf(y ~ ., large)
compare(
  "100,000 rows, the fit and then fitted()",
  function() knn_cdf(y ~ ., large),
  function() fitted(fit)
)
fit <- knn_cdf(y ~ ., few)
compare(
  "The fit, and then drop1() of ten terms",
  function() knn_cdf(y ~ ., few),
  function() drop1(fit)
)
