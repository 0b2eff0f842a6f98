# The special terms of a link formula, which go into the trend.
#
# A term has a `label`, a `type` among those below or "node", and a `form`,
# which is "linear" or "offset" if it is wrapped in one of those and otherwise
# "curve". Its `arguments` are evaluated among the nodes of some `sides`, where
# they become `columns` of some `kinds`. For pair(), its `code` is evaluated
# among the pairs.

term_arity <- c(from = 1, to = 1, gap = 1, same = 1, great_circle = 2, pair = 1)

term_forms <- c("linear", "offset")

# The name of the special function that `code` calls, or NULL.
special_name <- function(code) {
  name <- if (is.call(code) && is.name(code[[1]])) as.character(code[[1]])
  if (isTRUE(name %in% c(names(term_arity), term_forms))) name
}

is_special <- function(code) {
  is.call(code) &&
    (!is.null(special_name(code)) || any(vapply(code, is_special, NA)))
}

# The special terms in the parts of a formula's right side.
find_terms <- function(right, network, env) {
  found <- Map(
    function(part, side) {
      formula <- formula_of(list(part), env)
      terms <- evaluating(
        "the formula",
        stats::terms(formula, allowDotAsName = TRUE)
      )
      special <- Filter(is_special, formula_parts(terms))
      do.call(c, lapply(special, parse_term, side, network))
    },
    right,
    seq_along(right)
  )
  terms <- unlist(found, recursive = FALSE)
  labels <- as.character(block_field(terms, "label"))
  keys <- paste(labels, lapply(terms, `[[`, "sides"))
  terms <- terms[!duplicated(keys)]
  labels <- make.unique(labels[!duplicated(keys)])
  stats::setNames(Map(replace, terms, "label", labels), labels)
}

check_not_nested <- function(code, label) {
  if (is_special(code)) {
    abort(
      "In ", backtick(label), ", a term of the trend must stand on its own, ",
      "and not inside another."
    )
  }
}

# A list of the term and any that it is made of. `side` is the part of the
# formula that it is in.
parse_term <- function(call, side, network) {
  term <- list(label = deparse1(call), form = "curve", type = "node")
  arguments <- function(count) {
    if (length(call) - 1 != count) {
      abort(
        backtick(term$label), " must have ", count_of(count, "argument"), "."
      )
    }
    unname(as.list(call)[-1])
  }
  if (isTRUE(special_name(call) %in% term_forms)) {
    term$form <- special_name(call)
    call <- arguments(1)[[1]]
    called <- setdiff(all.names(call), all.vars(call))
    term$logged <- term$form == "offset" && any(c("log", "log1p") %in% called)
  }
  if (is.null(special_name(call)) && is_special(call)) {
    return(derived_terms(term, call, side, network))
  }
  code <- list(call)
  if (isTRUE(special_name(call) %in% names(term_arity))) {
    term$type <- special_name(call)
    if (term$type == "great_circle") {
      call <- evaluating(
        backtick(term$label),
        match.call(function(lon, lat) NULL, call)
      )
    }
    code <- arguments(term_arity[[term$type]])
  }
  lapply(code, check_not_nested, term$label)
  if (term$type == "pair") {
    return(list(c(term, list(code = code[[1]]))))
  }
  end <- match(term$type, c("from", "to"))
  if (!is.na(end) && !network$directed) {
    abort(
      backtick(term$label), " needs a directed network. In an undirected one ",
      "a covariate acts at both ends alike."
    )
  }
  own <- if (!is.na(end)) {
    end
  } else if (term$type == "node") {
    side
  } else {
    1:2
  }
  term$sides <- if (network$bipartite) own else 1
  term$key <- (if (is.name(code[[1]])) as.character else deparse1)(code[[1]])
  term$arguments <- lapply(code, function(x) {
    if (is.name(x)) x else call("I", x)
  })
  list(term)
}

is_node_term <- function(term) term$type %in% c("node", "from", "to")

# The kinds of the columns that a term of the nodes reads.
term_kinds <- function(term, columns) {
  Map(
    function(x, name) {
      single <- is.atomic(x) && NCOL(x) == 1
      if (single && term$type == "same") {
        return(list(units = column_units(x)))
      }
      categories <- is_node_term(term) && term$form != "offset"
      if (!single || (column_type(x) == "category" && !categories)) {
        abort(
          backtick(term$label), " needs one column of numbers, but `", name,
          "` is ", describe(x), ". To compare categories, use same()."
        )
      }
      column_kind(x, name)
    },
    columns,
    names(columns)
  )
}

# Where the values of a term's columns are kept among those of a side.
value_keys <- function(term) {
  paste(if (is_node_term(term)) "node" else term$type, term$columns)
}

# The nodes' values that the terms on a `side` read.
term_values <- function(terms, side, variables, rows) {
  values <- list()
  for (term in Filter(function(term) side %in% term$sides, terms)) {
    values[value_keys(term)] <- lapply(term$columns, function(name) {
      node_values(term, variables[[name]], name, rows)
    })
  }
  values
}

node_values <- function(term, x, name, rows) {
  kind <- term$kinds[[name]]
  if (length(x) == 0 || (is.logical(x) && all(is.na(x)))) {
    return(as.double(x))
  }
  if (is.null(kind) || term$type == "same") {
    own <- term_kinds(term, stats::setNames(list(x), name))[[1]]
    kind <- if (is.null(kind)) own else kind
  }
  if (term$type == "same") {
    return(id_text(column_ids(in_units(x, kind$units, name))))
  }
  x <- column_values(x, kind, name, rows)
  limit <- if (name == term$columns[1]) 360 else 90
  if (term$type == "great_circle" && any(abs(x) > limit, na.rm = TRUE)) {
    abort(
      backtick(term$label), " needs longitude and then latitude, in degrees, ",
      "but `", name, "` reaches ", describe(x[which.max(abs(x))]), "."
    )
  }
  x
}
