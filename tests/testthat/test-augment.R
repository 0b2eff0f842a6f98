skip_if_not_installed("generics")
augment <- generics::augment

test_that("`se_fit` and `conf.level` are predict()'s `se.fit` and `level`", {
  fit <- knn_cdf(dist ~ speed, cars, 15)
  own <- predict(fit, interval = "confidence", level = 0.8)
  table <- augment(fit, conf.level = 0.8)
  expect_equal(table$.lower, unname(own$lwr))
  expect_equal(augment(fit, interval = "confidence", level = 0.8), table)
  expect_equal(augment(fit, se_fit = TRUE), table[-(5:6)])
  expect_equal(
    augment(fit, cars, interval = "prediction", conf.level = 0.5)$.upper,
    unname(predict(fit, cars, interval = "prediction", level = 0.5)$upr)
  )
  expect_refusal(augment(fit, conf.level = 95), "conf.level")
  expect_refusal(augment(fit, conf.level = 0.9, level = 0.8), "not both")
})

test_that("the training table has the types of the user's columns", {
  rows <- data.frame(
    y = sin(1:12) > 0,
    flag = c(TRUE, FALSE),
    word = c("u", "v", "w"),
    group = factor(c("a", "a", "b", "b")),
    grade = ordered(c("low", "high"), c("low", "high")),
    day = as.Date("2020-01-01") + 1:12,
    moment = .POSIXct(3600 * (1:12)),
    wait = as.difftime(cos(1:12), units = "mins")
  )
  fit <- knn_cdf(y ~ ., rows, 5)
  expect_identical(augment(fit)[names(rows)], rows)
  rows$spare <- 1:12
  expect_identical(augment(fit, data = rows)[names(rows)], rows)
  skip_if_not_installed("tibble")
  expect_s3_class(augment(fit, data = tibble::as_tibble(rows)), "tbl_df")
})

test_that("`data` lines up with the fit, or is refused", {
  complete <- complete.cases(airquality[c("Ozone", "Solar.R")])
  omit <- knn_cdf(Ozone ~ Solar.R, airquality, 9)
  table <- augment(omit, data = airquality, loo = TRUE)
  expect_equal(table[1:6], airquality[complete, ])
  expect_equal(table$.resid, unname(residuals(omit, loo = TRUE)))
  expect_equal(augment(omit, data = airquality[complete, ], loo = TRUE), table)

  exclude <- update(omit, na.action = na.exclude)
  padded <- augment(exclude, data = airquality, loo = TRUE)
  expect_equal(padded[complete, ], table[names(table) != ".rownames"])
  expect_equal(is.na(padded$.fitted), !complete)

  expect_refusal(augment(omit, data = airquality[153:1, ]), "same order")
  expect_refusal(augment(omit, data = airquality[1:50, ]), "newdata")
})

test_that("pairs keep their ids' type, and get their outcomes", {
  nodes <- data.frame(id = c(30, 10, 20, 40), x = c(1, 2, 4, 8))
  links <- data.frame(from = c(10, 30, 40), to = c(20, 10, 30), n = 5:7)
  network <- dyads(links, n, directed = TRUE, absent = "zero")
  fit <- link_smooth(network ~ x, nodes, 20, id = "id")
  all <- augment(fit)
  expect_type(all$from, "double")
  listed <- augment(fit, data = links)
  expect_equal(listed$.observed, 5:7)
  expect_equal(
    merge(links, all),
    listed[order(listed$from), ],
    ignore_attr = TRUE
  )
  odd <- augment(fit, pairs = cbind(c(20, 10, NA), 10))
  expect_equal(odd$.observed, c(0, NA, NA))
})

test_that("all the pairs of a large network are refused", {
  n <- 16000
  ring <- Matrix::sparseMatrix(1:n, c(2:n, 1), x = 1)
  fit <- link_smooth(ring ~ x, data.frame(x = 1:n), 50)
  expect_refusal(augment(fit), "256,000,000 pairs.*`pairs`")
  expect_equal(augment(fit, pairs = cbind(1, 2:3))$.observed, c(1, 0))
  expect_equal(nrow(augment(fit, data.frame(x = 1:3))), 6)
})

test_that("a panel has a row for each pair and time", {
  set.seed(1)
  links <- expand.grid(from = 1:8, to = 1:8, year = c(2001, 2005))
  links <- links[links$from != links$to, ]
  links$y <- rnorm(nrow(links))
  nodes <- data.frame(id = 1:8, x = runif(8))
  fit <- link_smooth(dyads(links, y, directed = TRUE, time = year) ~ x, nodes)
  all <- augment(fit)
  expect_equal(all[1:3], links[1:3], ignore_attr = TRUE)
  expect_equal(all$.observed, links$y)
  rows <- sample(nrow(links), 20)
  listed <- augment(fit, data = links[rows, ])
  expect_equal(listed[names(all)], all[rows, ], ignore_attr = TRUE)
})

test_that("the training table keeps missing values and the order of levels", {
  rows <- data.frame(
    y = sin(1:12),
    x = c(NA, 2:11, NA) / 2,
    g = factor(c("b", "a", NA), c("b", "unused", "a"))
  )
  fit <- knn_cdf(y ~ x + g, rows, 5, na.action = na.pass)
  expect_identical(augment(fit)[1:3], rows)
  expect_identical(augment(fit, data = rows), augment(fit))
})

test_that("integers and time zones come back without `data`", {
  skip_if_not_installed("generics")
  data <- data.frame(y = 1:9, n = 9:1, at = .POSIXct(3600 * 1:9, "Asia/Tokyo"))
  expect_identical(
    as.list(generics::augment(knn_cdf(y ~ ., data, 3))[1:3]),
    as.list(data)
  )
})

test_that("a new level of a link fit gets one warning", {
  net <- example_flows()
  fit <- link_smooth(dyads(net$first, y) ~ x + g, net$nodes)
  new <- data.frame(x = 0:1, g = c("u", "w"))
  expect_length(capture_warnings(augment(fit, new)), 1)
})

test_that("new rows get residuals if they hold the response", {
  skip_if_not_installed("generics")
  shift <- 2
  fit <- knn_cdf(scale(mpg + shift) ~ wt, mtcars, 8)
  table <- augment(fit, newdata = mtcars[1:5, ])
  expect_close(table$.resid, scale(mtcars$mpg)[1:5] - table$.fitted)
  mpg <- 1:5
  expect_null(augment(fit, mtcars[1:5, -1])$.resid)
  expect_null(augment(fit, mtcars, type = "quantile")$.resid)
  expect_null(
    augment(knn_cdf(Species ~ ., iris, 5), iris, type = "class")$.resid
  )
})

test_that("row names are kept in a column, unless they only count the rows", {
  skip_if_not_installed("generics")
  fit <- knn_cdf(mpg ~ wt, mtcars, 8)
  expect_equal(augment(fit)$.rownames, rownames(mtcars))
  expect_equal(augment(fit, mtcars[3:2, ])$.rownames, rownames(mtcars)[3:2])
  expect_null(augment(fit, data.frame(wt = 1:3))$.rownames)
  ozone <- knn_cdf(Ozone ~ Wind, airquality, 8)
  expect_equal(
    augment(ozone)$.rownames,
    names(fitted(lm(ozone$formula, airquality)))
  )
  expect_null(augment(update(ozone, na.action = na.exclude))$.rownames)
})
