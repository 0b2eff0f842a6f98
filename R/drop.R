# What the drop1() methods for links and for rows share.

# The `terms` that `scope` names, as labels or as a formula. By default, all.
read_scope <- function(scope, terms) {
  if (missing(scope)) {
    return(terms)
  }
  if (inherits(scope, "formula")) {
    right <- formula_of(list(scope[[length(scope)]]), baseenv())
    right <- evaluating("`scope`", stats::terms(right, allowDotAsName = TRUE))
    scope <- vapply(used_variables(right), deparse1, "")
    if ("." %in% scope) {
      named <- vapply(as.list(attr(right, "variables"))[-1], deparse1, "")
      check_choices(setdiff(c(terms, named), "."), "scope", terms)
      scope <- setdiff(terms, setdiff(named, scope))
    }
  }
  check_choices(scope, "scope", terms)
}

# Each term's rise in held-out `loss`, and a one-sided test of it. A loss that
# is unchanged is no evidence.
drop_table <- function(terms, loss, std_error) {
  data.frame(
    loss = loss,
    std.error = std_error,
    p.value = ifelse(loss == 0, 1, stats::pnorm(-loss / std_error)),
    row.names = terms
  )
}
