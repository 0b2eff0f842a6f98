# Counts with a treaty of three kinds, among nodes on a map.
treaty_network <- function(n = 20) {
  nodes <- data.frame(
    id = 1:n,
    lon = runif(n, 0, 20),
    lat = runif(n, 0, 20),
    g = rep_len(c("a", "b"), n)
  )
  d <- ordered_pairs(n)
  d$km <- with(
    nodes,
    great_circle_km(lon[d$from], lat[d$from], lon[d$to], lat[d$to])
  )
  d$kind <- sample(c("none", "goods", "union"), nrow(d), TRUE)
  d$z <- runif(nrow(d))
  d$same <- nodes$g[d$from] == nodes$g[d$to]
  d$y <- rpois(nrow(d), exp(6 - 0.5 * log(d$km) + d$z * (d$kind == "union")))
  list(d = d, nodes = nodes)
}

expect_dummies <- function(fit, formula, d) {
  reference <- glm(
    update(formula, . ~ . + factor(from) + factor(to)),
    poisson,
    d
  )
  expected <- coef(reference)[!grepl("Inter|factor", names(coef(reference)))]
  expect_lt(max(abs(coef(fit) - expected)), 1e-3)
}

test_that("categories, products and functions are coded as glm() codes them", {
  set.seed(1)
  net <- treaty_network()
  d <- net$d
  flows <- dyads(d, y)
  fit <- link_smooth(flows ~ linear(pair(z)) * pair(kind), net$nodes)
  expect_dummies(fit, y ~ z * kind, d)
  expect_identical(names(coef(fit))[5], "linear(pair(z)):pair(kind)union")
  expect_identical(coef(update(fit, . ~ .)), coef(fit))
  expect_close(predict(fit, pairs = d), predict(fit)[cbind(d$from, d$to)])
  expect_dummies(update(fit, . ~ pair(z):pair(kind)), y ~ z:kind, d)
  fit <- link_smooth(
    flows ~ linear(log(great_circle(lon, lat))) * same(g),
    net$nodes
  )
  expect_dummies(fit, y ~ log(km) * same, d)
  by_hand <- update(fit, . ~ linear(pair(log(km))))
  derived <- update(fit, . ~ linear(log(great_circle(lon, lat))))
  expect_close(predict(derived, pairs = d), predict(by_hand, pairs = d), 1e-6)
  expect_refusal(update(fit, . ~ lon:pair(z)), "from\\(x\\)")
  expect_refusal(update(fit, . ~ linear(lon):pair(z)), "name an end")
  expect_refusal(update(fit, . ~ scale(gap(lon))), "stand on its own")
  expect_refusal(update(fit, . ~ log(pair(kind))), "category")
  expect_refusal(update(fit, . ~ log(same(g))), "finite")
})

test_that("a pair with a missing term follows na.action", {
  set.seed(2)
  d <- treaty_network()$d
  d$z[5] <- NA
  fit <- link_smooth(dyads(d, y) ~ linear(pair(z)))
  expect_dummies(fit, y ~ z, d)
  expect_equal(nobs(fit), 379)
  expect_output(print(fit), "1 incomplete pair")
  expect_refusal(update(fit, na.action = na.fail), "missing values")
  y <- z <- matrix(0, 20, 20)
  y[cbind(d$from, d$to)] <- d$y
  z[cbind(d$from, d$to)] <- d$z
  expect_close(unname(coef(link_smooth(y ~ linear(pair(z))))), coef(fit), 1e-4)
})

test_that("loops count as rows with a level of their own at each time", {
  set.seed(3)
  d <- treaty_panel(10, loops = TRUE)
  d$home <- (d$from == d$to) * d$year
  d$y <- rpois(nrow(d), exp(d$eta + 0.5 * d$home))
  d$km[d$home > 0] <- NA
  fit <- link_smooth(
    dyads(d, y, time = year, loops = TRUE) ~ pair(treaty) + linear(pair(km))
  )
  # A pair with only zeros says nothing, and can make glm() diverge.
  trades <- ave(d$y, d$from, d$to, FUN = sum) > 0
  reference <- with_dummies(y ~ treaty + factor(home), d[trades, ])
  expect_lt(abs(coef(fit)[[1]] - coef(reference)[["treaty"]]), 1e-3)
  expect_false(anyNA(coef(fit)))
  before <- link_change(
    fit,
    pairs = d[c("from", "to", "year", "treaty")]
  )$before
  expect_close(before / sum(d$y), 1, 1e-4)
  apart <- d[d$home == 0, ]
  without <- update(fit, dyads(d, y, time = year) ~ .)
  expect_identical(predict(fit, pairs = apart), predict(without, pairs = apart))
  expect_refusal(dyads(apart, y, time = year, loops = TRUE), "with itself")
})

test_that("removing the treaties takes their share of the pairs that had one", {
  set.seed(4)
  d <- treaty_panel(15)
  fit <- link_smooth(dyads(d, y, time = year) ~ pair(treaty) + pair(km))
  share <- expm1(-coef(fit)[[1]])
  removed <- link_change(fit, pairs = transform(d, treaty = 0))
  expect_close(removed$change / sum(d$y * d$treaty), share, 1e-3)
  of_slope <- (1 + share) * sum(d$y * d$treaty) * sqrt(vcov(fit)[1])
  expect_lt(abs(log(removed$std.error / of_slope)), 0.1)
  first <- data.frame(from = 1, to = 2:15, treaty = 0)
  exports <- link_change(fit, pairs = first, by = "from")
  expect_identical(exports$change[-1], numeric(14))
  listed <- transform(d, treaty = treaty * (from != 1))
  expect_equal(link_change(fit, pairs = listed)$change, exports$change[1])
  expect_refusal(link_change(fit), "what changes")
  expect_refusal(link_change(fit, pairs = first[1:2]), "pair\\(\\) reads")
  expect_refusal(
    link_change(fit, pairs = transform(first, treaty = NA)),
    "no value"
  )
})

test_that("a surface is what predict() gives, whatever its terms read", {
  set.seed(5)
  withr::local_pdf(NULL)
  plants <- data.frame(len = runif(40, 1, 10))
  birds <- data.frame(len = runif(30, 1, 10))
  mean <- exp(2 - 0.6 * abs(outer(plants$len, birds$len, "-")))
  web <- dyads(matrix(rpois(1200, mean), 40), bipartite = TRUE)
  for (formula in c(
    web ~ len + gap(len) | len,
    web ~ len + gap(log(len)) | len
  )) {
    fit <- link_smooth(formula, list(plants, birds))
    drawn <- plot(fit)
    grid <- lapply(drawn[c("x", "y")], function(x) data.frame(len = unique(x)))
    expected <- log(predict(fit, grid$x, to = grid$y))
    expect_lt(mean(abs(drawn$z - expected), na.rm = TRUE), 0.02)
  }
})

test_that("every term has a panel, and one test in both tables", {
  set.seed(6)
  withr::local_pdf(NULL)
  net <- treaty_network()
  fit <- link_smooth(
    dyads(net$d, y) ~ lon + pair(kind) + linear(pair(z)) + log(gap(lat)),
    net$nodes
  )
  drawn <- split(plot(fit, "terms"), ~panel)
  expect_identical(drawn$`pair(kind)`$level, c("goods", "none", "union"))
  expect_close(diff(drawn$`pair(kind)`$y)[1], coef(fit)[[1]])
  line <- drawn$`linear(pair(z))`
  expect_close(cov(line$x, line$y) / var(line$x), coef(fit)[[3]])
  expect_true(any(is.finite(plot(fit)$z)))
  expect_identical(
    average_effects(fit)$term.p.value,
    summary(fit)$terms$p.value
  )
})

test_that("the error of the nodes' spread is that of a sample's", {
  set.seed(7)
  own <- rnorm(50)
  y <- symmetric_draw(outer(own, own, "+"), "gaussian", 0.1)
  trend <- summary(link_smooth(y ~ linear(runif(50))))$trend
  expect_close(trend$node_error / trend$node_sd, 1 / sqrt(100), 0.01)
})
