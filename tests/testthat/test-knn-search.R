test_that("neighbours equal brute force on awkward data, on every machine", {
  set.seed(1)
  designs <- list(
    random = function(n, d) matrix(rnorm(n * d), n),
    clustered = function(n, d) {
      matrix(rnorm(n * d, sd = 1e-3), n) + 10^sample(0:3, n, TRUE)
    },
    lattice = function(n, d) matrix(sample(9, n * d, TRUE) / 10, n),
    duplicated = function(n, d) {
      matrix(rnorm(5 * d), 5)[sample(5, n, TRUE), , drop = FALSE]
    }
  )
  for (design in designs) {
    for (d in c(1, 2, 7, 30)) {
      x <- design(700, d)
      query <- rbind(design(30, d), x[1:7, , drop = FALSE])
      for (k in c(1, 20, 700)) {
        results <- on_every_machine(function() knn_search(x, query, k))
        distance <- apply(query, 1, squared_distances, x = x)
        rows <- apply(distance, 2, function(to) {
          which(reference_weights(to, k, "first") > 0)
        })
        expect_equal(c(apply(results[[1]]$index, 1, sort)), c(rows))
        expect_close(
          c(t(results[[1]]$distance)),
          sqrt(c(apply(distance, 2, sort)[1:k, ])),
          2e-8
        )
        expect_length(unique(lapply(results, `[[`, "index")), 1)
      }
    }
  }
})

test_that("without a query, each row's neighbours are the other rows", {
  found <- knn_search(c(0, 0, 5, 0), k = 2)
  expect_identical(found$index, rbind(c(2L, 4L), c(1L, 4L), 1:2, 1:2))
  expect_equal(found$distance[3, ], c(5, 5))
  set.seed(2)
  x <- matrix(rnorm(600), 200)
  expect_close(
    knn_search(x, k = 3)$index,
    t(apply(as.matrix(dist(x)), 1, order))[, 2:4]
  )
})

test_that("queries are matched by name, and may be missing", {
  x <- data.frame(a = 1:5, b = c(9, 1, 4, 4, 0))
  expect_equal(
    c(knn_search(x, data.frame(b = c(1, NA), a = 2), 1)$index),
    c(2, NA)
  )
  expect_equal(c(knn_search(x, c(5, 0), 1)$index), 5)
  expect_equal(dim(knn_search(x, x[0, ], 2)$index), c(0, 2))
  expect_refusal(knn_search(x, x["a"], 1), "columns")
  expect_refusal(knn_search(x, k = 5), "`k`")
  expect_refusal(knn_search(c(1, NA), k = 1), "row 2")
})
