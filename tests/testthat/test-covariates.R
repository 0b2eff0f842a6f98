# Each case runs through both families.
families <- list(
  rows = function(right, data, ...) {
    data$outcome <- sin(seq_len(nrow(data)))
    knn_cdf(stats::update(right, outcome ~ .), data, ...)
  },
  links = function(right, data, ...) {
    network <- outer(sin(seq_len(nrow(data))), sin(seq_len(nrow(data))))
    environment(right) <- list2env(
      list(network = network),
      parent = environment(right)
    )
    link_smooth(stats::update(right, network ~ .), data)
  }
)

example_data <- function() {
  set.seed(1)
  data.frame(
    x = sin(1:30) + runif(30),
    z = runif(30),
    g = rep(c("a", "b", "c"), 10)
  )
}

for (family in names(families)) {
  fit <- families[[family]]
  data <- example_data()
  plain <- fit(~ x + g, data)
  first <- function(x) unname(as.matrix(x)[, 1])

  test_that(paste(family, "refuse what only looks like data"), {
    expect_refusal(fit(~ log(z), within(data, z[4] <- 0)), "log\\(z\\).*row 4")
    expect_refusal(
      fit(~z, within(data, z <- sub(".", ",", z, fixed = TRUE))),
      "`z`.*numbers"
    )
    expect_refusal(fit(~z, within(data, z[2] <- "n/a")), "n/a")
    expect_refusal(fit(~z, within(data, z <- format(.Date(1:30)))), "dates")
    expect_refusal(
      fit(~ x + who, cbind(data, who = paste0("p", 1:30))),
      "`who`.*names"
    )
    expect_refusal(fit(~g, within(data, g[1] <- "A ")), "only in case")
    expect_refusal(fit(~nothing, data), "nothing")
  })

  test_that(paste(family, "ignore units and constant columns"), {
    expected <- predict(plain)
    expect_close(predict(fit(~ x + g, within(data, x <- x * 1e-9))), expected)
    stamps <- within(data, x <- .POSIXct(1.7e9 + 86400 * x))
    expect_close(predict(fit(~ x + g, stamps)), expected, 1e-8)
    constant <- fit(~ x + one + g, cbind(data, one = 1))
    expect_close(predict(constant, cbind(data, one = 5)), expected)
    expect_false(anyNA(predict(fit(~ x + I(x), data))))
  })

  test_that(paste(family, "match new data by name"), {
    expected <- predict(plain, data)
    expect_equal(predict(plain, cbind(extra = 1, data[3:1])), expected)
    x <- data$x
    expect_refusal(predict(plain, data["g"]), "no column `x`")
    expect_refusal(predict(plain, within(data, x <- format(x))), "`x`")
    expect_equal(
      first(predict(plain, data[c(1, 4), ])),
      first(expected)[c(1, 4)]
    )
    expect_caution(
      new <- predict(plain, within(data, g[2] <- "new")),
      "\"new\""
    )
    expect_equal(first(new)[-2], first(expected)[-2])
    gaps <- within(data[1:3, ], x[2] <- NA)
    expect_equal(
      first(predict(plain, gaps)),
      replace(first(expected)[1:3], 2, NA)
    )
    expect_equal(NROW(predict(plain, data[0, ])), 0)
    skip_if_not_installed("tibble")
    skip_if_not_installed("data.table")
    expect_equal(predict(plain, tibble::as_tibble(data)), expected)
    expect_equal(
      predict(fit(~ x + g, data.table::as.data.table(data))),
      expected
    )
  })

  test_that(paste(family, "keep the formula's constants, and nothing else"), {
    made <- (function() {
      s <- 3
      ballast <- runif(1e6)
      bend <- function(x) exp(x / s)
      fit(~ I(x / s) + bend(z), data)
    })()
    s <- 1000
    saved <- serialize(made, NULL)
    expect_lt(length(saved), 1e6)
    expect_close(predict(unserialize(saved), cbind(data, s = 7)), predict(made))
  })

  test_that(paste(family, "take matrices, ordered factors and blanks"), {
    made <- fit(~ poly(x, 2) + scale(z), data)
    expect_close(first(predict(made, data[1:2, ])), first(predict(made))[1:2])
    ordered <- within(data, g <- factor(g, ordered = TRUE))
    expect_equal(
      predict(fit(~g, ordered)),
      predict(fit(~ as.integer(g), ordered))
    )
    expect_equal(
      predict(fit(~ x + g, within(data, g[5] <- ""))),
      predict(fit(~ x + g, within(data, g[5] <- NA)))
    )
  })
}

test_that("ranks are mid-ranks, interpolated and clamped", {
  scale <- learn_scale(cbind(c(5, 1, 1, 3)), 1, "rank")
  expect_equal(
    c(apply_scale(scale, cbind(c(9, 1, 2, 3, 0)))),
    c(7, 2, 3.5, 5, 2) / 8
  )
})

test_that("a name is never parsed", {
  data <- data.frame(
    y = 1:6,
    `stop("no")` = c(1, 2, 4, 3, 7, 9),
    check.names = FALSE
  )
  expect_close(predict(knn_cdf(y ~ ., data, k = 1), data), 1:6)
})

for (family in names(families)) {
  fit <- families[[family]]
  data <- example_data()

  test_that(paste(family, "take addNA() as a level, and NA as missing"), {
    named <- within(data, g <- factor(g))
    added <- within(data, g <- addNA(factor(g, c("b", "c"))))
    expect_close(
      predict(fit(~ x + g, added), added),
      predict(fit(~ x + g, named))
    )
    expect_true(is.na(predict(fit(~g, added), data.frame(g = NA_character_))))
    constant <- fit(~one, cbind(data, one = 1))
    expect_equal(
      is.na(first(predict(constant, data.frame(one = c(1, NA))))),
      c(FALSE, TRUE)
    )
  })

  test_that(paste(family, "say what is wrong with a table or a term"), {
    expect_refusal(fit(~X, data), "columns are \"x\", \"z\"")
    expect_refusal(fit(~x, cbind(data, x = 1)), "more than one column")
    expect_refusal(fit(~ x + offset(g), data), "offset")
    expect_refusal(fit(~ I(x + 1i), data), "numbers, dates or categories")
    expect_refusal(fit(~ I(outer(x, 1:1001)), data), "limit")
    expect_refusal(fit(~ t(x), data), "lengths differ|1 value")
    expect_refusal(predict(fit(~ x[1:30], data), data[1:2, ]), "30 values")
    expect_refusal(fit(~ I(x * 1e-310), data), "Rescale")
  })
}
