ordered_pairs <- function(n) {
  pairs <- expand.grid(from = 1:n, to = 1:n)
  pairs[pairs$from != pairs$to, ]
}

first_term <- function(...) summary(link_smooth(...))$terms[1, ]

# Close pairs sign a treaty, and each node has a shock at each time.
treaty_panel <- function(n, times = 4, loops = FALSE) {
  d <- if (loops) expand.grid(from = 1:n, to = 1:n) else ordered_pairs(n)
  d$km <- runif(nrow(d))
  close <- rnorm(nrow(d), sd = 0.5)
  signs <- runif(nrow(d)) < plogis(2 * close) & d$from != d$to
  d$start <- ifelse(signs, sample(2:times, nrow(d), TRUE), Inf)
  d <- merge(cbind(d, close), data.frame(year = seq_len(times)))
  d$treaty <- as.numeric(d$year >= d$start)
  shock <- matrix(rnorm(n * times, sd = 0.3), n)
  d$eta <- 1 +
    0.3 * d$treaty -
    d$km +
    d$close +
    shock[cbind(d$from, d$year)] +
    shock[cbind(d$to, d$year)]
  d$y <- rpois(nrow(d), exp(d$eta))
  d
}

with_dummies <- function(formula, d, family = poisson, ...) {
  dummies <- . ~ . + paste(from, year) + paste(to, year) + paste(from, to)
  d$weight <- if (is.null(d$weight)) 1 else d$weight
  suppressWarnings(glm(update(formula, dummies), family, d, weights = weight))
}
