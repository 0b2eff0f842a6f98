# Settings that all the vignettes share.

knitr::opts_chunk$set(
  collapse = TRUE,
  comment = "#>",
  fig.width = 6.5,
  fig.height = 4,
  dpi = 96,
  margins = TRUE
)
knitr::knit_hooks$set(margins = function(before) {
  if (before) {
    graphics::par(mar = c(4.2, 4.6, 2, 1), las = 1, bty = "l", font.main = 1)
  }
  NULL
})
options(digits = 3, scipen = 2)

colours <- c("#0072B2", "#D55E00", "#009E73")

# Numbers as the text quotes them.
percent <- function(share) sprintf("%.0f%%", 100 * share)
decimals <- function(x, digits = 2) sprintf("%.*f", digits, x)
commas <- function(x) format(round(x), big.mark = ",", scientific = FALSE)

# The slope of a least-squares line on log axes.
log_slope <- function(x, y) unname(coef(lm(log(y) ~ log(x)))[2])

# Columns of `y` against `x` on log axes, each with its fitted line, and a
# legend that sets the fitted slopes beside the theory's.
plot_rates <- function(x, y, theory, corner = "bottomleft", ylab, ...) {
  y <- as.matrix(y)
  matplot(
    x,
    y,
    log = "xy",
    ylim = range(y) * c((min(y) / max(y))^(0.1 * ncol(y) + 0.05), 1),
    pch = 15 + seq_len(ncol(y)),
    col = colours,
    yaxt = "n",
    ylab = "",
    ...
  )
  title(ylab = ylab, line = 3.5)
  ticks <- axTicks(2)
  axis(2, ticks, format(ticks, drop0trailing = TRUE), cex.axis = 0.75)
  for (k in seq_len(ncol(y))) {
    lines(x, exp(fitted(lm(log(y[, k]) ~ log(x)))), col = colours[k])
  }
  slopes <- apply(y, 2, log_slope, x = x)
  legend(
    corner,
    sprintf("%s: %.2f (theory %.2f)", colnames(y), slopes, theory),
    pch = 15 + seq_len(ncol(y)),
    col = colours,
    bty = "n",
    cex = 0.8,
    title = "Slope",
    title.adj = 0.05
  )
  invisible(slopes)
}
