# Quantiles against forests, and survival against coxph and a forest.

probs <- c(0.05, 0.25, 0.5, 0.75, 0.95)

# A data set with its response first, as `y`.
with_response <- function(data, name, transform = identity) {
  data <- droplevels(na.omit(as.data.frame(data)))
  data.frame(y = transform(data[[name]]), data[names(data) != name])
}

row_tasks <- function() {
  set.seed(1)
  friedman <- as_table(matrix(runif(20000), 2000))
  friedman$y <- with(
    friedman,
    10 * sin(pi * x1 * x2) + 20 * (x3 - 0.5)^2 + 10 * x4 + 5 * x5 + rnorm(2000)
  )
  ames <- modeldata::ames
  common <- vapply(
    ames,
    function(x) is.numeric(x) || min(table(droplevels(x))) >= 10,
    NA
  )
  list(
    concrete = with_response(modeldata::concrete, "compressive_strength"),
    ames = with_response(ames[common], "Sale_Price", log10),
    quakes = with_response(quakes, "mag"),
    diamonds = with_response(
      ggplot2::diamonds[sample(53940, 10000), ],
      "price"
    ),
    "Friedman 1" = with_response(friedman, "y"),
    Boston = with_response(MASS::Boston, "medv"),
    mcycle = with_response(MASS::mcycle, "accel"),
    Sacramento = with_response(modeldata::Sacramento[-(1:2)], "price"),
    penguins = with_response(modeldata::penguins, "body_mass_g"),
    airquality = with_response(airquality, "Ozone")
  )
}

quantile_methods <- list(
  ours = function(train, test) {
    fit <- knn_cdf(y ~ ., train)
    limits <- suppressWarnings(predict(
      fit,
      test,
      interval = "prediction",
      level = 0.9
    ))
    structure(
      quantile(fit, probs, test),
      covered = limits$lwr <= test$y & test$y <= limits$upr
    )
  },
  ranger = function(train, test) {
    forest <- ranger::ranger(
      y ~ .,
      train,
      quantreg = TRUE,
      num.threads = 2,
      verbose = FALSE
    )
    predict(forest, test, type = "quantiles", quantiles = probs)$predictions
  },
  grf = function(train, test) {
    if (!has("grf")) {
      return(matrix(NA_real_, nrow(test), length(probs)))
    }
    forest <- grf::quantile_forest(
      data.matrix(train[-1]),
      train$y,
      500,
      probs,
      num.threads = 2
    )
    predict(forest, data.matrix(test[-1]))$predictions
  }
)

# The pinball loss and the coverage, over five folds.
pinball <- function(data, method) {
  set.seed(2)
  folds <- split(seq_len(nrow(data)), sample(rep_len(1:5, nrow(data))))
  rowMeans(vapply(
    folds,
    function(held) {
      quantiles <- method(data[-held, ], data[held, ])
      miss <- data$y[held] - quantiles
      c(
        mean(miss * (probs[col(miss)] - (miss < 0))),
        mean(as.double(attr(quantiles, "covered")))
      )
    },
    c(0, 0)
  ))
}

heading(
  "Quantiles: held-out pinball loss",
  c(names(quantile_methods), "Ours / ranger", "90% interval covers")
)
tasks <- row_tasks()
ratios <- vapply(
  names(tasks),
  function(name) {
    loss <- vapply(quantile_methods, pinball, c(0, 0), data = tasks[[name]])
    report(name, loss[1, ], loss[1, 1] / loss[1, 2], loss[2, 1])
    loss[1, 1] / loss[1, 2]
  },
  0
)
cat(sprintf("\nGeometric mean: %.3f.\n", exp(mean(log(ratios)))))

ten_years <- 3652
survival_methods <- list(
  ours = function(formula, train, test) {
    c(predict(knn_survival(formula, train), test, times = ten_years))
  },
  coxph = function(formula, train, test) {
    c(
      summary(
        survfit(coxph(formula, train, model = TRUE), test, se.fit = FALSE),
        ten_years
      )$surv
    )
  },
  ranger = function(formula, train, test) {
    train$futime <- ceiling(train$futime / ten_years * 40) / 40
    forest <- ranger::ranger(
      formula,
      train,
      num.threads = 2,
      min.node.size = 50,
      verbose = FALSE
    )
    predict(forest, test)$survival[, findInterval(1, forest$unique.death.times)]
  }
)

heading(
  "Survival: held-out ten-year Brier score",
  c(names(survival_methods), "Ours / better")
)
set.seed(3)
fold <- sample(rep_len(1:3, nrow(flchain)))
censoring <- survfit(Surv(futime, 1 - death) ~ 1, flchain)
alive <- flchain$futime > ten_years
weight <- (alive | flchain$death) /
  c(1, censoring$surv)[
    findInterval(pmin(flchain$futime - 0.5, ten_years), censoring$time) + 1
  ]
brier <- vapply(
  survival_methods,
  function(method) {
    formula <- Surv(futime, death) ~ age + sex + kappa + lambda
    fit <- unsplit(
      lapply(1:3, function(held) {
        method(formula, flchain[fold != held, ], flchain[fold == held, ])
      }),
      fold
    )
    mean(weight * (alive - fit)^2)
  },
  0
)
report("flchain", brier, brier[1] / min(brier[-1]))
