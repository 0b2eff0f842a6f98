# nolint start: object_name_linter.

#' @export
update.linksmooth_fit <- function(object, formula., ..., evaluate = TRUE) {
  call <- check_fit(object)$call
  if (!missing(formula.)) {
    new <- evaluating(
      "the new formula",
      update_formula(object$formula, stats::as.formula(formula.))
    )
    env <- parent.frame()
    kept <- environment(object$formula)
    if (!identical(kept, globalenv())) {
      env <- list2env(as.list(kept, all.names = TRUE), parent = env)
    }
    call$formula <- stats::as.formula(new, env)
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (sum(nzchar(names(changes))) < length(changes)) {
    abort("Name each argument that update() is to change.")
  }
  call <- as.call(utils::modifyList(as.list(call), as.list(changes)))
  if (check_flag(evaluate, "evaluate")) eval(call, parent.frame()) else call
}

# nolint end

# As update.formula(), but a bipartite formula's two parts are updated apart.
update_formula <- function(old, new) {
  with_right <- function(formula, right) `[[<-`(formula, length(formula), right)
  right <- new[[length(new)]]
  bipartite <- is_divided(old[[3]])
  olds <- split_right_side(old[[3]], bipartite)
  news <- if (identical(right, quote(.))) {
    list(right)
  } else {
    split_right_side(right, bipartite)
  }
  parts <- Map(
    function(before, after) {
      stats::update.formula(with_right(old, before), with_right(new, after))
    },
    olds,
    news
  )
  right <- Reduce(function(a, b) call("|", a, b), lapply(parts, `[[`, 3))
  call("~", parts[[1]][[2]], right)
}
