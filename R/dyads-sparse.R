# Networks given as sparse matrices.

read_sparse <- function(x, rules) {
  aligned <- align_matrix(x, rules$bipartite)
  network <- aligned$network
  x <- methods::as(methods::as(aligned$x, "dMatrix"), "CsparseMatrix")
  rules$absent <- if (is.null(rules$absent)) "zero" else rules$absent
  if (rules$absent == "zero" && any(x@x == 0, na.rm = TRUE)) {
    x <- Matrix::drop0(x)
  }
  check_finite(x@x, "The network", x@i + 1)
  may_fold <- !rules$bipartite &&
    !isTRUE(rules$directed) &&
    rules$duplicates != "sum"
  folded <- may_fold && inherits(x, "symmetricMatrix")
  if (!folded) {
    x <- methods::as(x, "generalMatrix")
  }
  symmetric <- folded || (!rules$bipartite && sparse_is_symmetric(x))
  if (symmetric && may_fold && !folded) {
    x <- Matrix::triu(x, 1)
  }
  links <- without_loops(sparse_links(x), rules$bipartite)
  directed <- rules$bipartite ||
    sparse_direction(links, nrow(x), symmetric, rules)
  if (directed || (symmetric && may_fold)) {
    return(c(network, links, list(directed = directed, absent = rules$absent)))
  }
  rules$directed <- FALSE
  links <- with_mirrored_zeros(links, nrow(x), rules)
  # A matrix's two triangles are not repeats.
  replace(reduce_links(network, links, rules), "dropped", network["dropped"])
}

sparse_links <- function(x) {
  list(from = x@i + 1L, to = rep.int(seq_len(ncol(x)), diff(x@p)), value = x@x)
}

sparse_is_symmetric <- function(x) {
  if (!identical(tabulate(x@i + 1L, nrow(x)), diff(x@p))) {
    return(FALSE)
  }
  mirror <- Matrix::t(x)
  identical(x@i, mirror@i) &&
    (identical(x@x, mirror@x) || isTRUE(all(nearly_equal(x@x, mirror@x))))
}

# How many of the links that are `chosen` lie in each triangle.
by_triangle <- function(links, chosen = !is.na(links$value)) {
  tabulate(1L + (links$from > links$to)[chosen], 2)
}

sparse_direction <- function(links, n, symmetric, rules) {
  zero <- rules$absent == "zero"
  matrix_direction(
    rules$directed,
    symmetric,
    if (zero) {
      choose(n, 2) - by_triangle(links, is.na(links$value))
    } else {
      by_triangle(links)
    },
    if (zero) by_triangle(links) else c(1, 1)
  )
}

# Where both triangles are filled, an unlisted mirror is an observed zero.
with_mirrored_zeros <- function(links, n, rules) {
  if (rules$absent != "zero" || any(by_triangle(links) == 0)) {
    return(links)
  }
  alone <- is.na(find_mirrors(links, n))
  Map(c, links, list(links$to[alone], links$from[alone], numeric(sum(alone))))
}
