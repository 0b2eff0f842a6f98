# The variances of the paper's link estimator, against simulation.

heading(
  "Okuno and Yano's variances, n = 500, s = 3",
  c("Mean estimate", "Simulated", "Ratio")
)
simulated <- summary(link_experiment(s = 3))$sd^2
for (design in 1:2) {
  estimates <- replicate(400, {
    net <- simulate_links(500, design = c("fixed", "random")[design])
    fit <- link_smooth(
      net$y ~ x,
      net$nodes,
      500^-0.25,
      "boxcar",
      lambda = 1 / 2000
    )
    link_variance(fit, list(x = 0.5))[[c("pair", "total")[design]]]
  })
  report(
    c("`pair`, fixed design", "`total`, random design")[design],
    mean(estimates),
    simulated[design],
    mean(estimates) / simulated[design]
  )
}
