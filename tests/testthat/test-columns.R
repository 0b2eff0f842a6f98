three_pairs <- data.frame(from = c(1, 1, 2), to = c(2, 3, 3))

mean_outcome <- function(network) {
  fit <- link_smooth(network ~ x, list(id = 1:3, x = 1:3), 9)
  c(nobs(fit), fit$network$outcome$mean)
}

test_that("64-bit integers are read by value", {
  skip_if_not_installed("bit64")
  gdp <- c(5e9, 7e9, 12e9)
  big <- bit64::as.integer64(gdp)
  rows <- data.frame(gdp = big, x = 1:3)
  expect_close(predict(knn_cdf(gdp ~ x, rows, 1)), gdp)
  expect_close(predict(knn_cdf(big ~ x, rows, 1)), gdp)
  expect_close(predict(knn_cdf(x ~ gdp, rows, 1), list(gdp = 7.1e9)), 2)
  expect_equal(
    knn_copula(cbind(gdp, x / 2) ~ x, rows, 3)$y,
    cbind(gdp, 1:3 / 2),
    ignore_attr = TRUE
  )
  expect_equal(knn_survival(Surv(gdp, x > 0) ~ x, rows, 3)$y[, 1], gdp)
  for (points in list(big, rows["gdp"], `dim<-`(big, c(3, 1)))) {
    expect_equal(c(knn_search(points, k = 1)$distance), c(2e9, 2e9, 5e9))
  }
  expect_equal(c(knn_search(gdp, big, 1)$index), 1:3)
  expect_equal(
    mean_outcome(dyads(cbind(three_pairs, big), big, directed = FALSE)),
    c(3, 8e9)
  )
  expect_equal(mean_outcome(`dim<-`(rep(big[1], 9), c(3, 3))), c(3, 5e9))

  nodes <- data.frame(id = bit64::as.integer64(c(2, 1, 5e9)), x = c(2, 1, 3))
  for (as_id in c(as.integer, as.double, as.character, bit64::as.integer64)) {
    pair <- data.frame(from = as_id(1), to = as_id(2))
    links <- dyads(pair, directed = TRUE)
    expect_equal(sharp_at(links ~ x, nodes), 1)
    fit <- link_smooth(links ~ x, nodes, 0.1, lambda = 0)
    expect_equal(predict(fit, pairs = pair), 1)
  }
  long <- paste0("900719925474099", 2:4)
  nodes$id <- bit64::as.integer64(long[c(2, 1, 3)])
  links <- dyads(data.frame(long[1], long[2]), directed = TRUE)
  expect_equal(sharp_at(links ~ x, nodes), 1)
})

test_that("a value that SPSS declares missing is missing", {
  skip_if_not_installed("haven")
  v <- haven::labelled_spss(c(1, 2, 99), na_values = 99)
  pairs <- cbind(three_pairs, v)
  expect_equal(mean_outcome(dyads(pairs, v, directed = FALSE)), c(2, 1.5))
  expect_equal(mean_outcome(dyads(pairs, 2 * v, directed = FALSE)), c(2, 3))
  expect_close(predict(knn_cdf(log(v) ~ to, pairs, 1)), log(1:2))
  expect_close(predict(knn_cdf(to ~ v, pairs, 1), pairs), c(2, 3, NA))
  pairs$g <- haven::labelled_spss(c("a", "b", "z"), na_values = "z")
  expect_close(predict(knn_cdf(to ~ g, pairs, 1), pairs), c(2, 3, NA))
  expect_refusal(knn_search(v, k = 1), "row 3")
})

test_that("new data are converted to the fit's units, or refused", {
  skip_if_not_installed("units")
  measured <- function(x, unit) units::set_units(x, unit, mode = "standard")
  rows <- data.frame(a = measured(1:4, "km"), y = 1:4)
  metres <- data.frame(a = measured(2000, "m"))
  for (formula in c(y ~ a, y ~ log(a), y ~ as.numeric(a))) {
    fit <- knn_cdf(formula, rows, 1)
    expect_close(predict(fit, metres), 2)
    expect_refusal(predict(fit, list(a = 2)), "units km")
    expect_refusal(predict(fit, list(a = measured(2, "kg"))), "units, km")
  }
  expect_equal(c(knn_search(rows["a"], metres, 1)$index), 2)
  expect_close(predict(knn_cdf(a ~ y, rows, 1)), 1:4)
  expect_refusal(kernel_smooth(y ~ a, rows, metres$a), "`bandwidth`")
})

test_that("a time difference keeps the units it was fitted in", {
  rows <- data.frame(t = as.difftime(1:4, units = "days"), y = 1:4)
  hours <- data.frame(t = as.difftime(24 * 1:4, units = "hours"))
  fit <- knn_linear(y ~ t, rows, 4)
  expect_close(predict(fit, rows[1, ], type = "gradient"), 1)
  expect_close(predict(fit, hours), 1:4)
  expect_close(predict(knn_cdf(t ~ y, rows, 1)), 1:4)
  expect_equal(c(knn_search(rows$t, hours$t, 1)$index), 1:4)

  # Format 1 recorded no units, and held seconds.
  seconds <- list(type = "difftime", width = 1)
  expect_equal(column_values(rows$t, seconds, "t"), 86400 * 1:4)
})

test_that("terms of the pair keep their units and types", {
  set.seed(1)
  nodes <- data.frame(
    t = as.difftime(runif(12), units = "days"),
    day = .Date(1:12)
  )
  pairs <- pair_table(random_outcomes(12, TRUE))
  pairs$wait <- as.difftime(runif(132), units = "hours")
  fit <- link_smooth(dyads(pairs, y) ~ gap(t) + gap(day) + pair(wait), nodes)
  expected <- predict(fit, pairs = pairs[1:2])
  units(nodes$t) <- units(pairs$wait) <- "mins"
  expect_equal(predict(fit, nodes, pairs = pairs), expected)
  nodes$day <- as.POSIXct(nodes$day)
  expect_refusal(predict(fit, nodes, pairs = pairs), "Date")
})

test_that("a factor is always a category, and spaces change nothing", {
  months <- data.frame(y = 1:60, g = cut(.Date(0:59), "month"))
  expect_close(predict(knn_cdf(y ~ g, months, 1))[1], 16)
  expect_close(predict(knn_cdf(y ~ factor(letters), list(y = 1:26), 1)), 1:26)
  for (as_column in c(identity, factor, ordered)) {
    rows <- data.frame(
      g = as_column(c("a", "a ", " b", "b\u00a0", " ")),
      y = 1:5
    )
    fit <- knn_cdf(y ~ g, rows, 1)
    expect_equal(nobs(fit), 4)
    expect_close(predict(fit, list(g = c(" a", "b", ""))), c(1.5, 3.5, NA))
    expect_setequal(colnames(predict(knn_cdf(g ~ y, rows, 1))), c("a", "b"))
  }
})

test_that("text keeps its bytes in any locale", {
  read_city <- function(city) {
    file <- withr::local_tempfile()
    lines <- c("g,y", paste0(city, c(",1", " ,3")), "Rio,10", "Rio,20")
    writeLines(lines, file, useBytes = TRUE)
    read.csv(file)
  }
  y <- outer(1:4, 1:4)
  for (city in c("S\xe3o Paulo", "S\xc3\xa3o Paulo")) {
    outside <- knn_cdf(y ~ g, read_city(city), 2)
    for (locale in c("C", Sys.getlocale("LC_CTYPE"))) {
      withr::local_locale(LC_CTYPE = locale)
      rows <- read_city(city)
      expect_close(predict(knn_cdf(y ~ g, rows, 2), rows), c(2, 2, 15, 15))
      expect_close(predict(outside, rows), c(2, 2, 15, 15))
      fit <- link_smooth(y ~ g + same(g), rows, 1)
      expect_equal(predict(fit, rows, NULL), predict(fit))
      links <- dyads(data.frame(rows$g[2], "Rio"), directed = TRUE)
      expect_equal(sharp_at(links ~ x, list(g = rows$g[c(3, 1)], x = 2:1)), 1)
    }
  }
  rows <- data.frame(g = c("S\u00e3o", "Rio"), y = 1:2)
  latin <- list(g = iconv(rows$g, "UTF-8", "latin1"))
  expect_close(predict(knn_cdf(y ~ g, rows, 1), latin), 1:2)
})
