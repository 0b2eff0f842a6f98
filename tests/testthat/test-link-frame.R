test_that("the model frame has each observed pair with its nodes' covariates", {
  nodes <- data.frame(
    id = c("c", "a", "b", "d"),
    x = c(3, 1, 2, NA),
    g = c("u", "v", "u", "v")
  )
  pairs <- data.frame(
    from = c("a", "b", "c", "a", "d"),
    to = c("b", "a", "a", "c", "a"),
    y = c(1, 2, 4, NA, 5),
    w = 1:5
  )
  net <- dyads(pairs, y, absent = "missing", weights = w)
  fit <- link_smooth(net ~ x + g + gap(x), nodes)
  frame <- model.frame(fit)
  expect_equal(
    c(frame),
    list(
      outcome = c(4, 1, 2),
      `from(x)` = c(3, 1, 2),
      `to(x)` = c(1, 2, 1),
      `from(g)` = factor(c("u", "v", "u")),
      `to(g)` = factor(c("v", "u", "v")),
      `gap(x)` = c(2, 1, 1),
      `(from)` = c("c", "a", "b"),
      `(to)` = c("a", "b", "a"),
      `(weights)` = c(3, 1, 2)
    )
  )
  expect_equal(unname(model.response(frame)), c(4, 1, 2))
  expect_identical(weights(fit), c(3, 1, 2))
  expect_identical(labels(terms(fit)), c("x", "g", "gap(x)"))
  expect_identical(deparse(formula(fit)), "net ~ x + g + gap(x)")
})

test_that("every link fit has a frame and terms, and refuses a likelihood", {
  for (fit in Filter(function(x) inherits(x, "link_smooth"), example_fits())) {
    expect_equal(nrow(model.frame(fit)), nobs(fit))
    expect_s3_class(terms(fit), "terms")
  }
  for (generic in c(logLik, AIC, BIC, deviance, df.residual)) {
    expect_refusal(generic(fit), "link_cv")
  }
  expect_refusal(model.matrix(fit), "model.frame")
  expect_refusal(anova(fit, fit), "one fit")
})
