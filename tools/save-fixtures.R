# Saves a fit of each class with its predictions. Run it once for each new
# format number, and never replace the file of a released format.

library(linksmooth)
source("tests/testthat/helper-fits.R")
fits <- c(example_fits(), further_fits())
dir.create("tests/testthat/fixtures", showWarnings = FALSE)
saveRDS(
  list(fits = fits, predictions = lapply(fits, predict_example)),
  sprintf("tests/testthat/fixtures/format-%d.rds", fits[[1]]$format),
  compress = "xz"
)
