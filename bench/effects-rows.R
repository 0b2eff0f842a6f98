# average_effects() and drop1() on rows, against a known truth. The covariates
# are confounded, and one is idle.

effects_once <- function(n) {
  data <- data.frame(a = runif(n, -1.5, 1.5), idle = rexp(n))
  data$b <- 0.5 * data$a^2 + rnorm(n)
  data$g <- runif(n) < plogis(data$a - data$b / 2)
  base <- tanh(data$a) + 0.4 * data$b + 0.2 * data$a * data$b
  m <- base + 0.6 * data$g
  ends <- cbind(rexp(n, exp(m)), rexp(n, 0.4))
  fits <- list(
    `knn_cdf()` = list(knn_cdf(m + rnorm(n) ~ ., data), identity),
    `knn_linear()` = list(knn_linear(m + rnorm(n) ~ ., data), identity),
    Classes = list(knn_cdf(runif(n) < plogis(m) ~ ., data), plogis),
    Survival = list(
      knn_survival(
        Surv(pmin(ends[, 1], ends[, 2]), ends[, 1] < ends[, 2]) ~ .,
        data
      ),
      function(m) exp(-exp(m) / 2)
    )
  )
  vapply(
    fits,
    function(case) {
      mean <- case[[2]]
      rate <- (mean(m + 1e-6) - mean(m)) / 1e-6
      truth <- colMeans(cbind(
        rate * (1 - tanh(data$a)^2 + 0.2 * data$b),
        rate * (0.4 + 0.2 * data$a),
        mean(base + 0.6) - mean(base)
      ))
      times <- if (inherits(case[[1]], "knn_survival")) 0.5
      table <- average_effects(case[[1]], c("a", "b", "g"), times = times)
      c(
        table$estimate / truth,
        table$conf.low < truth & truth < table$conf.high,
        drop1(case[[1]], c("idle", "b"))$p.value < 0.05
      )
    },
    numeric(8)
  )
}

set.seed(1)
means <- apply(replicate(100, effects_once(800)), 1:2, mean)
heading(
  "Effects on 800 rows, over 100 draws",
  c(
    paste(c("a", "b", "g"), "over truth"),
    paste(c("a", "b", "g"), "covered"),
    "drop1() size",
    "Power"
  )
)
for (name in colnames(means)) {
  report(name, means[, name])
}
