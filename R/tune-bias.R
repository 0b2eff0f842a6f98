# The bias that a tuned link fit's errors allow for.

# What noise cannot explain of the `difference` from a rougher estimate at the
# same query, given that difference's `variance`.
squared_bias <- function(difference, variance) {
  pmax(difference^2 - constants$explained * pmax(variance, 0), 0, na.rm = TRUE)
}

# At most `count` rows from all over `x`, whatever the order of rows and
# columns.
spread_rows <- function(x, count) {
  # Scaled columns can have equal sums and squares, but seldom these.
  sorted <- value_order(
    x[, order(signif(colSums((x * rowSums(x))^2), 9)), drop = FALSE],
    numeric(nrow(x))
  )
  x[
    sorted[round(seq.int(1, nrow(x), length.out = min(nrow(x), count)))],
    ,
    drop = FALSE
  ]
}
