# How often default 95% intervals from default link fits hold the truth.

source("bench/link-designs.R", local = TRUE)
threads <- options(linksmooth.threads = 1) # Cases run side by side.

sizes <- data.frame(
  n = c(60, 150, 500, 2000, 20000, 60, 150, 500, 150),
  d = c(1, 1, 1, 1, 1, 2, 2, 2, 6),
  networks = c(30, 20, 8, 3, 3, 24, 16, 6, 8)
)
heading("Links: coverage", sprintf("n = %d, d = %d", sizes$n, sizes$d))
scores <- parallel::mclapply(
  link_cases,
  function(case) {
    mapply(score_case, list(case), sizes$n, sizes$d, sizes$networks, 500)
  },
  mc.cores = 2,
  mc.preschedule = FALSE
)
for (name in names(scores)) {
  report(name, round(scores[[name]]["covers", ], 2))
}
covered <- round(vapply(scores, function(x) x["covers", ], sizes$n), 2)
cat(sprintf(
  "\nMean %.3f, least %.2f; %.0f%% from 0.92 to 0.98, %.0f%% under 0.88.\n",
  mean(covered),
  min(covered),
  100 * mean(covered >= 0.92 & covered <= 0.98),
  100 * mean(covered < 0.88)
))

options(threads)
