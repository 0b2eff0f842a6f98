# Calls that work on a model of stats or survival do the same here.

test_that("`type = \"response\"` is the mean, as for a glm", {
  fit <- knn_cdf(mpg ~ wt + hp, mtcars, 8)
  expect_equal(predict(fit, mtcars, type = "response"), predict(fit, mtcars))
  expect_equal(residuals(fit, type = "response"), mtcars$mpg - predict(fit))
  expect_refusal(residuals(fit, type = "pearson"), "response")
  # With every row a neighbour, the fit is the glm with no covariate.
  two <- knn_cdf(factor(am) ~ wt, mtcars, 32)
  expected <- fitted(glm(factor(am) ~ 1, binomial, mtcars))
  expect_equal(predict(two, type = "response"), expected)
  expect_equal(predict(two, type = "response", se.fit = TRUE)$fit, expected)
  three <- knn_cdf(Species ~ ., iris, 9)
  expect_equal(predict(three, type = "response"), predict(three, type = "prob"))
})

test_that("a link fit answers the calls of a glm", {
  net <- example_flows()
  flows <- dyads(net$first, y)
  fit <- link_smooth(flows ~ linear(x), net$nodes, family = poisson)
  pairs <- as.matrix(net$first[1:2])
  expect_close(
    residuals(fit, type = "response")[pairs],
    net$first$y - predict(fit, pairs = pairs, type = "response")
  )
  expect_refusal(predict(fit, type = "link"), "response")
  expect_refusal(residuals(fit, type = "pearson"), "response")
  expect_equal(family(fit), poisson())
  binary <- link_smooth(dyads(net$first, y > 2) ~ x, net$nodes, 1)
  expect_equal(family(binary), binomial())
  expect_equal(vcov(fit, complete = FALSE), vcov(fit))
  aliased <- update(fit, . ~ . + linear(pair(km)) + linear(pair(2 * km)))
  known <- !is.na(coef(aliased))
  expect_false(all(known))
  expect_equal(coef(aliased, complete = FALSE), coef(aliased)[known])
  expect_equal(vcov(aliased, complete = FALSE), vcov(aliased)[known, known])
})

test_that("a dot in the scope of drop1() stands for every term", {
  fit <- knn_cdf(mpg ~ log(wt) + hp, mtcars, 8)
  expect_equal(drop1(fit, ~.), drop1(fit))
  expect_equal(drop1(fit, . ~ .), drop1(fit))
  expect_equal(drop1(fit, ~ . - log(wt)), drop1(fit, "hp"))
  expect_refusal(drop1(fit, ~ . - qsec), "qsec")
})

test_that("`subset` takes row names", {
  for (names in list(rownames(mtcars)[10:1], rownames(mtcars)[c(1, 1:9)])) {
    fit <- knn_cdf(mpg ~ wt, mtcars, 2, subset = names)
    frame <- model.frame(mpg ~ wt, mtcars, subset = names)
    expect_close(model.frame(fit), frame)
    expect_named(fitted(fit), rownames(frame))
  }
  expect_refusal(update(fit, subset = "Trabant"), "Trabant")
})

test_that("the frame and terms of a fit on rows make the design of lm()", {
  cars <- transform(mtcars, one = 1)
  formulas <- list(
    mpg ~ poly(wt, 2),
    log(mpg) ~ factor(am):scale(hp) + cbind(wt, one) + one,
    mpg ~ . - hp
  )
  for (formula in formulas) {
    fit <- knn_cdf(formula, cars, 5)
    model <- lm(formula, cars)
    frame <- model.frame(fit)
    expect_equal(model.matrix(terms(frame), frame), model.matrix(model))
    expect_equal(
      model.matrix(terms(fit), cars[1:5, ]),
      model.matrix(terms(model), cars[1:5, ])
    )
  }
})

test_that("weights() returns the weights as they were given", {
  cars <- transform(mtcars, wt = replace(wt, 2, NA), two = 2)
  fit <- knn_cdf(mpg ~ wt, cars, 5, weights = carb)
  expect_identical(weights(fit), cars$carb[-2])
  expect_identical(model.weights(model.frame(fit)), cars$carb[-2])
  expect_close(
    weights(update(fit, na.action = na.exclude)),
    weights(lm(mpg ~ wt, cars, weights = carb, na.action = na.exclude))
  )
  expect_identical(weights(update(fit, weights = two)), rep(2, 31))
  expect_null(weights(update(fit, weights = NULL)))
  # As in a fit saved by 0.2.0.
  fit$given_weights <- NULL
  expect_equal(weights(fit), cars$carb[-2] / mean(cars$carb[-2]))
})

test_that("strata(na.group = TRUE) makes a stratum of the missing values", {
  lung <- transform(survival::lung, sex = replace(sex, 1:30, NA))
  formula <- Surv(time, status) ~ age + strata(sex, na.group = TRUE)
  fit <- knn_survival(formula, lung, 30)
  expect_equal(nobs(fit), 228)
  own <- survival::survfit(survival::Surv(time, status) ~ 1, lung[1:30, ])
  expect_close(
    c(predict(fit, list(age = 60, sex = NA), times = 300)),
    summary(own, 300)$surv
  )
  expect_equal(nobs(update(fit, . ~ age + strata(sex))), 198)
})

test_that("a tuned median has the limits that survfit() gives it", {
  fit <- knn_survival(Surv(time, status) ~ age + sex + ph.ecog, survival::lung)
  new <- expand.grid(age = c(50, 60, 75), sex = 1:2, ph.ecog = 0:2)
  curves <- survival::survfit(fit, new, conf.int = 0.9)
  expect_equal(curves$conf.type, "wilson")
  probs <- c(0.5, 0.25)
  own <- quantile(fit, probs, rbind(NA, new), interval = "conf", level = 0.9)
  own <- own[c("fit", "lwr", "upr")]
  expect_close(lapply(own, function(x) x[-1, ]), quantile(curves, probs))
  expect_true(all(is.na(own$lwr[1, ])))
  expect_equal(dim(quantile(fit, probs, new[0, ], se.fit = TRUE)$fit), c(0, 2))
  withr::local_pdf(NULL)
  drawn <- plot(curves[1], fun = "cumhaz", conf.int = TRUE)
  expect_close(drawn$y, max(curves[1]$cumhaz))
  expect_equal(lines(curves[1], fun = "cumhaz", conf.int = 0.8), drawn)
  given <- survival::survfit(update(fit, k = 40), new)
  expect_equal(given$conf.type, "log")
})

test_that("a tuned quantile's limits are where the curve's first cross it", {
  lung <- transform(survival::lung, entry = time * (age %% 5) / 6)
  new <- data.frame(age = c(45, 60, 150, 300), sex = 1)
  probs <- c(0, 0.013, 0.27, 0.51, 0.93)
  times <- sort(unique(c(0, lung$time)))
  fits <- list(
    knn_survival(Surv(time, status) ~ sex, lung),
    knn_survival(Surv(entry, time, status) ~ age + sex, lung),
    knn_survival(Surv(time, status) ~ age + sex, lung, weights = inst^2)
  )
  for (fit in fits) {
    for (rows in list(new, NULL)) {
      ask <- function(...) {
        predict(fit, rows, ..., interval = "confidence", loo = is.null(rows))
      }
      first <- function(limit) {
        sapply(probs, function(p) times[apply(limit <= 1 - p, 1, match, x = 1)])
      }
      expect_equal(
        lapply(ask("quantile", probs = probs)[c("lwr", "upr")], unname),
        lapply(ask(times = times)[c("lwr", "upr")], first)
      )
    }
  }
})
