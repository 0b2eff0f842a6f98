# Learns which US airports are linked from where they are, and predicts the
# routes among airports that were held out.

library(linksmooth)

held_out <- seq_len(nrow(airports)) %% 5 == 0
routes <- dyads(flights, 1, directed = FALSE)
fit <- link_smooth(
  routes ~ lon + lat + great_circle(lon, lat),
  airports,
  subset = !held_out
)
print(fit)

new <- airports[held_out, ]
pairs <- stats::setNames(as.data.frame(t(combn(new$code, 2))), c("from", "to"))
pairs$predicted <- predict(fit, new, pairs = pairs)
flown <- with(flights, c(paste(from, to), paste(to, from)))
pairs$flown <- paste(pairs$from, pairs$to) %in% flown

cat("\nThe likeliest routes among", nrow(new), "held-out airports:\n")
print(head(pairs[order(-pairs$predicted), ], 8), digits = 2, row.names = FALSE)
cat(sprintf(
  "\nOf all their pairs, %.1f%% were flown.\n",
  100 * mean(pairs$flown)
))
