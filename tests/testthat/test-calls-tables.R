# Tables are read by the names of their columns, and nothing keeps a part of
# one.

# Trips among towns in two years. Only the origin matters, and it comes second.
example_trips <- function() {
  towns <- data.frame(id = sample(letters[1:12]), x = sample(12) / 12)
  towns$z <- runif(12)
  trips <- expand.grid(
    dest = letters[1:12],
    orig = letters[1:12],
    year = 2001:2002,
    stringsAsFactors = FALSE
  )
  trips <- `row.names<-`(trips[trips$dest != trips$orig, ], NULL)
  trips$km <- runif(264)
  trips$w <- runif(264, 1, 2)
  trips$y <- 10 * towns$x[match(trips$orig, towns$id)] + rnorm(264, sd = 0.1)
  list(towns = towns, panel = trips, trips = trips[1:132, -3])
}

test_that("the ends of `pairs` are found by the names that dyads() used", {
  set.seed(1)
  net <- example_trips()
  trips <- net$trips
  fit <- link_smooth(dyads(trips, y, "orig", "dest") ~ linear(x), net$towns)
  expected <- predict(fit)[cbind(trips$orig, trips$dest)]
  expect_gt(cor(expected, trips$y), 0.99)
  tables <- list(
    trips,
    as.matrix(trips[1:2]),
    cbind(trips, from = "a", to = "b"),
    data.frame(to = trips$dest, from = trips$orig),
    data.frame(orig = trips$orig, other = trips$dest),
    unname(trips[2:1]),
    cbind(trips$orig, trips$dest)
  )
  for (pairs in tables) {
    expect_close(predict(fit, pairs = pairs), expected)
  }
  expect_equal(link_variance(fit, pairs = trips)$from, trips$orig)
  expect_refusal(
    predict(fit, pairs = data.frame(dest = "a", origin = "b")),
    "from `orig` to `dest`"
  )
  expect_refusal(predict(fit, pairs = trips[1]), "two columns")
  # As in a fit saved by 0.2.0.
  fit$end_names <- NULL
  expect_close(predict(fit, pairs = trips[2:1]), expected)
})

test_that("made-up and repeated names do not turn a pair round", {
  set.seed(2)
  net <- example_trips()
  for (names in list(c("V1", "V2"), c("town", "town"))) {
    trips <- net$trips
    names(trips)[1:2] <- names
    fit <- link_smooth(dyads(trips, y, 2, 1) ~ x, net$towns, 0.3)
    pairs <- cbind("a", "b")
    colnames(pairs) <- if (anyDuplicated(names)) names
    expect_close(predict(fit, pairs = pairs), predict(fit)["a", "b"])
  }
})

# Compares `calls(table)`, which passes each of its tables through `table()`.
expect_any_order <- function(calls) {
  expected <- calls(identity)
  expect_equal(calls(rev), expected)
  expect_equal(calls(function(x) x[sample(ncol(x))]), expected)
}

by_name <- function(table) table[sort(names(table))]

test_that("no call on links depends on the order of a table's columns", {
  skip_if_not_installed("generics")
  set.seed(3)
  net <- example_trips()
  towns <- net$towns
  years <- transform(merge(towns, list(year = 2001:2002)), z = runif(24))
  ask <- function(fit, table, pairs, nodes) {
    list(
      predict(fit, pairs = table(pairs)),
      predict(fit, table(nodes), table(nodes), table(pairs)),
      link_variance(fit, pairs = table(pairs[1:9, ])),
      by_name(generics::augment(fit, data = table(pairs))),
      by_name(generics::augment(fit, table(nodes), table(pairs))),
      link_change(fit, table(transform(nodes, x = x / 2)))
    )
  }
  expect_any_order(function(table) {
    trips <- dyads(table(net$trips), y, "orig", "dest", weights = w)
    fit <- link_smooth(trips ~ x + z + linear(pair(km)), table(towns), 0.5)
    ask(fit, table, net$trips, towns)
  })
  expect_any_order(function(table) {
    trips <- dyads(table(net$panel), y, "orig", "dest", time = year)
    fit <- link_smooth(trips ~ linear(x) + linear(z), table(years))
    ask(fit, table, net$panel, years)
  })
  expect_any_order(function(table) {
    trips <- dyads(table(net$trips), y, "orig", "dest")
    fit <- link_smooth(trips ~ linear(x) + linear(z), table(towns))
    list(
      link_top(fit, 2, table(towns), table(towns), FALSE, "none"),
      average_effects(fit, newdata = table(towns))
    )
  })
  expect_any_order(function(table) {
    trips <- dyads(
      table(net$trips),
      y,
      "orig",
      "dest",
      absent = "missing",
      bipartite = TRUE
    )
    fit <- link_smooth(trips ~ x | z, list(table(towns), table(towns)), 0.5)
    predict(fit, list(table(towns), table(towns)), pairs = table(net$trips))
  })
})

test_that("no call on rows depends on the order of a table's columns", {
  skip_if_not_installed("generics")
  set.seed(4)
  rows <- data.frame(a = runif(60), b = rnorm(60), g = c("u", "v"), d = 1)
  rows <- transform(rows, y = rexp(60) + a, w = runif(60))
  new <- rows[1:5, ]
  expect_any_order(function(table) {
    cdf <- knn_cdf(y ~ a + b + g, table(rows), weights = w)
    linear <- knn_linear(y ~ a + b, table(rows), 20)
    curves <- knn_survival(Surv(y, d) ~ a + strata(g), table(rows), 20)
    copula <- knn_copula(cbind(y, w) ~ a + b, table(rows), 20)
    list(
      quantile(cdf, 0.5, table(new)),
      average_effects(cdf, newdata = table(new)),
      knn_weights(cdf, table(new)),
      knn_apply(cdf, function(y, w) sum(y * w), newdata = table(new)),
      knn_expect(cdf, sqrt, newdata = table(new)),
      by_name(generics::augment(cdf, table(new))),
      by_name(generics::augment(cdf, data = table(rows))),
      vcov(linear, table(new)),
      summary(linear, table(new))$slopes,
      survival::survfit(curves, table(new))$surv,
      predict(copula, table(new), type = "tau"),
      predict(kernel_smooth(y ~ a + b, table(rows), 2), table(new)),
      knn_search(table(rows[1:2]), table(new[1:2]), 3)
    )
  })
})

test_that("a matrix of a pair() is not matched to the first likely column", {
  set.seed(5)
  nodes <- data.frame(name = letters[1:8], x = runif(8))
  km <- dist(stats::setNames(runif(8), nodes$name))
  y <- unname(as.matrix(km)) + random_outcomes(8) / 100
  nodes$partner <- c(letters[2:8], "other")
  expect_any_order(function(table) {
    coef(link_smooth(y ~ linear(pair(km)), table(nodes)))
  })
  nodes$partner[8] <- "a"
  expect_refusal(link_smooth(y ~ pair(km), nodes), "`name`, `partner` differ")
})

# Changes the values, order and names of a data.table in place.
scramble_table <- function(table) {
  for (name in names(table)) {
    data.table::set(table, seq_len(nrow(table)), name, rev(table[[name]]))
  }
  data.table::setcolorder(table, rev(names(table)))
  data.table::setnames(table, toupper(names(table)))
}

test_that("nothing that a call returns shares memory with a data.table", {
  skip_if_not_installed("data.table")
  skip_if_not_installed("generics")
  set.seed(6)
  net <- example_trips()
  tables <- lapply(net, data.table::as.data.table)
  towns <- tables$towns
  trips <- tables$trips
  pairs <- dyads(trips, trips$y, "orig", "dest", weights = w)
  links <- link_smooth(pairs ~ x + linear(gap(z)) + linear(pair(km)), towns, 1)
  z <- towns$z
  results <- list(
    pairs = pairs,
    panel = dyads(tables$panel, y, "orig", "dest", time = year),
    links = links,
    vectors = link_smooth(outer(z, z) ~ z, bandwidth = 1),
    rows = knn_cdf(y ~ km, trips, 5, weights = w),
    lookup = knn_cdf(y ~ I(z[match(orig, letters)]), trips, 5),
    variance = link_variance(links, pairs = trips),
    augmented = generics::augment(links, data = trips)
  )
  before <- lapply(results, serialize, NULL)
  lapply(tables, scramble_table)
  expect_equal(towns$ID, rev(net$towns$id))
  for (name in names(results)) {
    same <- identical(serialize(results[[name]], NULL), before[[name]])
    expect_true(same, label = name)
  }
})

test_that("a two-mode igraph is known by a `type` of numbers or text", {
  skip_if_not_installed("igraph")
  second <- rep(c(FALSE, TRUE), c(8, 20))
  edges <- rbind(rep(1:8, 5), rep(9:28, each = 2))
  graph <- igraph::make_graph(edges, directed = FALSE)
  typed <- function(type) igraph::set_vertex_attr(graph, "type", value = type)
  file <- withr::local_tempfile()
  igraph::write_graph(typed(second + 0), file, "gml")
  graphs <- list(
    igraph::read_graph(file, "gml"),
    typed(as.integer(second)),
    typed(as.character(second))
  )
  for (each in graphs) {
    expect_output(print(dyads(each)), "8 nodes by 20 nodes, 40 listed")
  }
  expect_output(print(dyads(graphs[[1]], bipartite = FALSE)), "28 nodes")
  expect_output(print(dyads(typed(rep(0:1, 14)))), "28 nodes")
  expect_refusal(dyads(graph, bipartite = TRUE), "`type`")
})

test_that("a networkDynamic is refused, and not collapsed", {
  skip_if_not_installed("network")
  graph <- network::network(1 - diag(3))
  class(graph) <- c("networkDynamic", class(graph))
  expect_refusal(link_smooth(graph ~ 1), "dyads\\(time = \\)")
})

test_that("a row entered twice in a panel is named by its pair and time", {
  set.seed(7)
  panel <- example_trips()$panel
  twice <- rbind(panel, subset(panel, orig == "l" & dest == "c" & year > 2001))
  for (bipartite in c(FALSE, TRUE)) {
    error <- expect_refusal(
      dyads(twice, y, "orig", "dest", bipartite = bipartite, time = year),
      '\\("l", "c"\\) appears more than once at `year` 2002'
    )
    expect_false(grepl("time =", conditionMessage(error)))
  }
})
