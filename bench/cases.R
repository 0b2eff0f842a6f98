# What interfaces.R, growth.R and stopping.R write their cases with.

awkward_rows <- function(n) {
  cluster <- sample(4, n, TRUE, 4:1)
  x1 <- rexp(n) + 3 * cluster
  data.frame(
    x1 = x1,
    x2 = x1 / 4 + rt(n, 4),
    x3 = round(runif(n) * 6),
    g = sample(c("a", "b"), n, TRUE),
    y = sin(x1) + rnorm(n),
    z = rnorm(n),
    class = factor(sample(c("p", "q", "r"), n, TRUE)),
    time = rexp(n),
    status = rbinom(n, 1, 0.7)
  )
}

# Two calls, to be evaluated afresh at each run. A peer too slow for the size is
# not `timed`.
case <- function(instead, ours, peer, timed = TRUE) {
  call <- function(code, env) as.function(list(code), env)
  list(
    instead = instead,
    ours = call(substitute(ours), parent.frame()),
    peer = if (timed) call(substitute(peer), parent.frame())
  )
}

in_group <- function(group, cases) {
  setNames(cases, paste(group, names(cases), sep = "/"))
}

picked <- function(cases) cases[grepl(Sys.getenv("CASES"), names(cases))]

# A clock that stands still while lazily() makes something.
stopwatch <- new.env()
stopwatch$paused <- 0
clock <- function() as.double(Sys.time()) - stopwatch$paused

# Assigns each argument to its name, to be made when a case first needs it.
lazily <- function(...) {
  env <- parent.frame()
  make <- function(code) {
    began <- clock()
    on.exit(stopwatch$paused <- as.double(Sys.time()) - began)
    eval(code, env)
  }
  promise <- function(name, code) {
    force(code)
    delayedAssign(name, make(code), assign.env = env)
  }
  codes <- eval(substitute(alist(...)))
  invisible(Map(promise, names(codes), codes))
}

# The package keeps the latent factors and the unshrunk refit of the last fit
# that needed them. These return a fit once its factors are there, and once all
# of that is gone.
with_factors_kept <- function(fit) {
  predict(fit, pairs = cbind(1, 2), known = TRUE)
  fit
}

afresh <- function(fit) {
  kept <- linksmooth:::last_results
  rm(list = ls(kept), envir = kept)
  fit
}
