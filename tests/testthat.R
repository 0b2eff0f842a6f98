library(testthat)
library(linksmooth)

test_check("linksmooth")
