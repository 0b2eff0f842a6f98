test_that("link rates, worked by hand", {
  rates <- link_rates(10000, d = 1, s = 3)
  expect_equal(rates$h, c(0.1, 0.1))
  expect_equal(rates$rho_1, c(1e-2, 1e-2))
  expect_equal(rates$rho_2, c(1e-6, 1e-6))
  expect_equal(rates$rho_3, c(0, 1e-5))
  expect_equal(rates$variance_exponent, c(-6, -5) / 4)
  expect_equal(link_rates(100, 2, 0.5, 0.5)$risk_exponent, c(-0.4, -0.4))
  expect_equal(
    link_rates(rep(10000, 3), s = 3, lambda = c(0, 0.1, 0.2))$condition[1:3],
    c(FALSE, TRUE, FALSE)
  )
})

test_that("neighbour bounds, worked by hand", {
  bound <- knn_bound(1e4, c(100, 500), d = 1, delta = 0.1)
  expect_equal(bound$radius, c(0.005, 0.025))
  expect_equal(bound$max_radius, c(0.02, 0.1))
  expect_equal(bound$bias, c(0.01, 0.05))
  # log(52 e^2 * 2 * 1e4 / 0.05) = 18.85046; 120 sqrt(2 L / k) + 147456 L / k.
  expect_close(bound$bound, c(73.6812 + 27796.14, 32.9512 + 5559.228), 1e-6)
  # 16 log(1.2e6) = 223.97 and 16 log(2.4e6) = 235.
  expect_equal(
    knn_bound(1e4, c(223, 224), 1, 0.1)$radius_condition,
    c(FALSE, TRUE)
  )
  expect_equal(
    knn_bound(1e4, c(235, 236, 5001), 1, 0.1)$condition,
    c(FALSE, TRUE, FALSE)
  )
  expect_equal(knn_bound(1e9, c(1e6, 1e8))$trivial, c(TRUE, FALSE))
})

test_that("Lemma 3's condition is the one that its proof needs", {
  # A ball that expects 2k points must be sure of k, by the relative
  # Vapnik-Chervonenkis inequality as the proof of Theorem 7 leaves it.
  k <- 1:1000
  for (d in 1:4) {
    sure <- 2 * k * (1 - sqrt(4 * (d + 1) * log(12e5 / 0.05) / (2 * k)))
    expect_equal(knn_bound(1e5, k, d)$radius_condition, sure >= k)
  }
  expect_false(knn_bound(1e5, 150, 1)$radius_condition)
})

test_that("simulated radii follow Lemma 1", {
  set.seed(1)
  for (d in 1:3) {
    radius <- replicate(20, {
      knn_search(
        matrix(rnorm(5e4 * d), ncol = d),
        matrix(0, 1, d),
        300
      )$distance[300]
    })
    typical <- knn_bound(5e4, 300, d, density = dnorm(0)^d)$radius
    # Within these balls the density is up to 2.5% below that at the centre.
    error <- 4 / sqrt(20 * 300)
    expect_between(mean((radius / typical)^d), 1 - error, 1.025 + error)
  }
})
