# Generics that mean nothing for a smoother. Their default methods would return
# NULL, or fail with a message that does not say why.

refuse_likelihood <- function(what) {
  abort(
    "A smoother has no ", what, ". Compare fits by their held-out loss: see ",
    "drop1(), and for links link_cv()."
  )
}

#' @importFrom stats deviance df.residual logLik model.matrix
#' @export
logLik.linksmooth_fit <- function(object, ...) refuse_likelihood("likelihood")

#' @export
deviance.linksmooth_fit <- function(object, ...) refuse_likelihood("deviance")

#' @export
df.residual.linksmooth_fit <- function(object, ...) {
  refuse_likelihood("residual degrees of freedom")
}

#' @export
model.matrix.linksmooth_fit <- function(object, ...) {
  abort("A smoother has no design matrix. model.frame() has its data.")
}
