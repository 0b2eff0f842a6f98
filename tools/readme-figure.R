# Draws the README's figure.

library(linksmooth)
set.seed(1)
png("man/figures/README.png", 1500, 560, res = 130)
par(mfrow = c(1, 2), mar = c(4, 4.5, 2, 1), font.main = 1)
wave <- function(x, y) plogis(3 * cos(5 * x) * cos(5 * y) - 1)
net <- simulate_links(300, wave)
plot(
  link_smooth(net$y ~ x, net$nodes),
  main = "link_smooth(): a simulated network"
)
plot(
  knn_cdf(accel ~ times, MASS::mcycle),
  main = "knn_cdf(): a motorcycle crash",
  xlab = "Time (ms)",
  ylab = "Acceleration (g)"
)
invisible(dev.off())
