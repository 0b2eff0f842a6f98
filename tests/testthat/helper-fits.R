# A small fit of each class, with a function that predicts from it.
example_fits <- function() {
  nodes <- data.frame(x = sin(1:30), g = rep(c("a", "b"), 15))
  y <- outer(nodes$x, nodes$x) + outer(cos(1:30), cos(1:30))
  lung <- survival::lung
  list(
    link_smooth = link_smooth(y ~ x + g + gap(x), nodes),
    link_sparse = link_smooth(y > 0.9 ~ x, nodes, 0.5),
    knn_cdf = knn_cdf(mpg ~ log(wt) + factor(am), mtcars),
    knn_linear = knn_linear(mpg ~ wt + hp, mtcars, 15),
    knn_survival = knn_survival(Surv(time, status) ~ age, lung, 40),
    knn_copula = knn_copula(cbind(mpg, hp) ~ wt, mtcars, 15),
    kernel_smooth = kernel_smooth(dist ~ speed, cars),
    classes = knn_cdf(
      factor(gear) ~ wt + strata(vs),
      mtcars,
      weights = mtcars$hp
    ),
    risks = knn_survival(
      Surv(age / 9, time + 9, factor(status * sex %% 3)) ~ ph.ecog,
      lung[1:60, ],
      na.action = na.pass
    )
  )
}

predict_example <- function(fit, ...) {
  if (inherits(fit, "knn_survival")) {
    predict(fit, times = 300, interval = "confidence", ...)
  } else {
    predict(fit, interval = "confidence", ...)
  }
}

# Every place in a nested list, as indices for `[[`.
list_paths <- function(x, path = NULL) {
  inner <- if (is.list(x)) {
    lapply(seq_along(x), function(i) list_paths(.subset2(x, i), c(path, i)))
  }
  c(if (!is.null(path)) list(path), unlist(inner, recursive = FALSE))
}

# NULL if a call succeeds or is refused, and otherwise its error's message.
foreign_error <- function(code) {
  tryCatch(
    {
      utils::capture.output(suppressWarnings(suppressMessages(force(code))))
      NULL
    },
    linksmooth_error = function(error) NULL,
    error = conditionMessage
  )
}

# The outcome that a very narrow window finds for the pair with covariates `at`.
sharp_at <- function(formula, ..., at = 1:2) {
  fit <- link_smooth(formula, ..., bandwidth = 0.1, lambda = 0)
  c(predict(fit, list(x = at[1]), list(x = at[2])))
}
