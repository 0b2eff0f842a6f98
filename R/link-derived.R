# Terms that are made of others: a function of some, as in log(gap(x)), or a
# product, as in pair(treaty):same(region).
#
# Such a term has the type "derived". Its `inner` terms are read as any others
# are, but are `hidden` from the trend. Its `expression` has their labels for
# names. A product becomes one term for each combination of its categories'
# levels, whose `codes` it keeps.

# Each acts on one pair at a time, so new pairs get the same function.
pairwise_functions <- c(
  c("(", "I", "+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!="),
  c("&", "|", "!", "abs", "sqrt", "exp", "pmin", "pmax"),
  c("log", "log1p", "log2", "log10")
)

# The calls that the `terms` of a formula add up. A product with a special term
# is one call, which knows the `factors` that have all their levels in it.
formula_parts <- function(terms) {
  variables <- as.list(attr(terms, "variables"))[-1]
  special <- vapply(variables, is_special, NA)
  products <- list()
  alone <- attr(terms, "offset")
  for (k in seq_along(attr(terms, "order"))) {
    coding <- attr(terms, "factors")[, k]
    at <- which(coding > 0)
    if (length(at) == 1 || !any(special[at])) {
      alone <- c(alone, at)
    } else {
      product <- Reduce(function(a, b) call(":", a, b), variables[at])
      attr(product, "factors") <- list(
        code = variables[at],
        all = coding[at] == 2
      )
      products <- c(products, list(product))
    }
  }
  c(variables[sort(unique(alone))], products)
}

# The derived `term` whose code is `call`, and then its inner terms.
derived_terms <- function(term, call, side, network) {
  inner <- list()
  translate <- function(code) {
    if (!is.null(special_name(code))) {
      own <- parse_term(code, side, network)
      if (own[[1]]$type == "node" && network_kind(network) == "directed") {
        abort("In ", backtick(term$label), ", name an end with from() or to().")
      }
      own[[1]]$hidden <- TRUE
      own[[1]]$label <- paste(own[[1]]$label, "in", term$label)
      inner <<- c(inner, own)
      as.name(own[[1]]$label)
    } else if (is.call(code) && deparse1(code[[1]]) %in% pairwise_functions) {
      as.call(c(code[[1]], lapply(as.list(code)[-1], translate)))
    } else if (is.numeric(code)) {
      code
    } else {
      abort(
        "In ", backtick(term$label), ", a term of the trend must stand on its ",
        "own, or with numbers and other such terms in a product, arithmetic ",
        "or a function such as log(). For a covariate, use from(x) or to(x)."
      )
    }
  }
  factors <- attr(call, "factors")
  term$type <- "derived"
  if (is.null(factors)) {
    term$expression <- translate(call)
  } else {
    term$form <- "linear"
    term$factors <- lapply(factors$code, translate)
    term$expression <- Reduce(function(a, b) call("*", a, b), term$factors)
    term$names <- vapply(factors$code, deparse1, "")
    term$all <- factors$all
  }
  c(list(term), inner)
}

# The kind of a term's values, if they are categories.
category_kind <- function(term) {
  kind <- if (isTRUE(is_node_term(term))) term$kinds[[1]] else term[["kind"]]
  if (identical(kind$type, "category")) kind
}

# Once the `terms` have been read, gives each product its levels as lm() does.
expand_products <- function(terms) {
  expanded <- lapply(unname(terms), function(term) {
    inner <- terms[all.vars(term[["expression"]])]
    kinds <- Filter(length, lapply(inner, category_kind))
    if (length(kinds) == 0) {
      return(list(term))
    }
    at <- match(
      names(kinds),
      vapply(term[["factors"]], function(x) as.character(x)[1], "")
    )
    if (anyNA(at) || any(block_field(inner[names(kinds)], "type") == "node")) {
      abort(
        backtick(term$label), " cannot use that category. Multiply by from(), ",
        "to(), same() or pair() of it."
      )
    }
    codes <- Map(
      function(kind, all) {
        codes <- shown_values(seq_along(kind$levels), kind)
        if (all || length(codes) == 1) codes else codes[-1]
      },
      kinds,
      term$all[at]
    )
    lapply(asplit(expand.grid(codes), 1), function(codes) {
      levels <- unlist(Map(function(kind, k) kind$levels[k], kinds, codes))
      term$names[at] <- paste0(term$names[at], levels)
      term$label <- paste(term$names, collapse = ":")
      c(term, list(codes = as.list(codes)))
    })
  })
  terms <- as.list(unlist(lapply(expanded, unname), recursive = FALSE))
  stats::setNames(terms, as.character(block_field(terms, "label")))
}

shown_terms <- function(fit) {
  Filter(function(x) is.null(x[["hidden"]]), fit$terms)
}

# What term_variable() adds for a derived term. variable_of() gives any term's.
derived_variable <- function(term, variable_of, rows) {
  inner <- lapply(stats::setNames(nm = all.vars(term$expression)), variable_of)
  values <- lapply(inner, variable_at, rows)
  picked <- names(term[["codes"]])
  values[picked] <- Map(`==`, values[picked], term[["codes"]])
  value <- suppressWarnings(as.double(eval(term$expression, values, baseenv())))
  compared <- Filter(function(x) x$source != "node", inner)
  list(
    source = "own",
    reads = block_field(compared, "reads"),
    values = list(replace(value, !is.finite(value), NA))
  )
}

# A variable at some pairs, summed over the ends at which it acts.
variable_at <- function(variable, rows) {
  at_end <- function(end) variable$values[[end]][rows[[end]]]
  switch(
    variable$source,
    node = Reduce(`+`, lapply(variable$ends, at_end)),
    gap = abs(at_end(1) - at_end(2)),
    same = at_end(1) == at_end(2),
    variable$values[[1]]
  )
}
