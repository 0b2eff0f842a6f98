# Size may change the route, but not the answer: estimates move by less than a
# quarter of their error, and errors by less than a tenth, in root mean square.

expect_same_answer <- function(fit, other, queries) {
  a <- predict(fit, queries, se.fit = TRUE)
  b <- predict(other, queries, se.fit = TRUE)
  expect_lt(rmse(a$fit, b$fit) / rmse(a$se.fit, 0), 0.25)
  expect_between(rmse(b$se.fit, 0) / rmse(a$se.fit, 0), 0.9, 1.1)
}

# Runs `code` with the zeros of 450 nodes sampled as those of 1,420 would be.
with_sampled_zeros <- function(code) {
  with_constants(
    list(zeros = list(all_up_to = 9e4, limits = c(5e4, 2e5))),
    code
  )
}

test_that("a sample of the zeros gives what all of them do, in any order", {
  set.seed(1)
  nodes <- random_nodes(450, 2)
  u <- sin(3 * nodes$x1) + nodes$x2 + rnorm(450, 0, 0.3)
  for (decay in c(1, 30)) {
    eta <- outer(u, u, "+") - decay * abs(outer(nodes$x2, nodes$x2, "-"))
    y <- symmetric_draw(plogis(eta - 6.5 + log(decay) / 2))
    fit <- function(at = 1:450) {
      link_smooth(
        y[at, at] ~ linear(sin(3 * x1)) + linear(x2) + linear(gap(x2)),
        nodes[at, ],
        id = FALSE
      )
    }
    sampled <- with_sampled_zeros(fit())
    expect_same_answer(fit(), sampled, nodes[1:40, ])
  }
  expect_close(
    predict(with_sampled_zeros(fit(450:1)), nodes[1:40, ]),
    predict(sampled, nodes[1:40, ]),
    1e-7
  )
})

test_that("smoothers on bins give what they do on the nodes", {
  skip_on_cran()
  set.seed(3)
  nodes <- cbind(random_nodes(600, 2), g = c("a", "b"))
  u <- sin(6 * nodes$x1) + (nodes$g == "a")
  y <- symmetric_draw(outer(u, u) + outer(nodes$x2, nodes$x2), "gaussian", 2)
  tuning <- link_smooth(y ~ x1 + x2 + g, nodes)$tuning
  for (trend in c(FALSE, TRUE)) {
    fit <- link_smooth(y ~ x1 + x2 + g, nodes, tuning = tuning, trend = trend)
    whole <- with_constants(list(bins = list(fitted = 600)), update(fit))
    expect_same_answer(whole, fit, nodes[1:40, ])
  }
})
