# Compiles and tests in two processes, whose idle threads leave the cores free.
export MAKEFLAGS="${MAKEFLAGS:--j2}"
export TESTTHAT_PARALLEL="${TESTTHAT_PARALLEL:-true}"
export OMP_WAIT_POLICY=passive
