# Networks given as sparse matrices.

read_sparse <- function(x, rules) {
  aligned <- align_matrix(x, rules$bipartite)
  network <- aligned$network
  x <- methods::as(methods::as(aligned$x, "dMatrix"), "CsparseMatrix")
  rules$absent <- if (is.null(rules$absent)) "zero" else rules$absent
  symmetric <- inherits(x, "symmetricMatrix") &&
    !rules$bipartite &&
    !isTRUE(rules$directed) &&
    rules$duplicates != "sum"
  if (!symmetric) {
    x <- methods::as(x, "generalMatrix")
  }
  check_finite(x@x, "The network", x@i + 1)
  if (!symmetric && !rules$bipartite) {
    symmetric <- sparse_is_symmetric(x, rules)
    if (symmetric) {
      x <- Matrix::triu(x, 1)
    } else {
      return(read_asymmetric(x, network, rules))
    }
  }
  links <- without_loops(sparse_links(x), rules$bipartite)
  c(network, links, list(directed = !symmetric, absent = rules$absent))
}

sparse_links <- function(x) {
  list(from = x@i + 1L, to = rep.int(seq_len(ncol(x)), diff(x@p)), value = x@x)
}

sparse_is_symmetric <- function(x, rules) {
  if (isTRUE(rules$directed) || rules$duplicates == "sum") {
    return(FALSE)
  }
  mirror <- Matrix::t(x)
  identical(x@p, mirror@p) &&
    identical(x@i, mirror@i) &&
    (identical(x@x, mirror@x) || isTRUE(all(nearly_equal(x@x, mirror@x))))
}

read_asymmetric <- function(x, network, rules) {
  zero <- rules$absent == "zero"
  links <- without_loops(sparse_links(if (zero) Matrix::drop0(x) else x), FALSE)
  upper <- links$from < links$to
  by_triangle <- function(x) c(sum(x & upper), sum(x & !upper))
  listed <- by_triangle(!is.na(links$value))
  observed <- listed + zero * (choose(nrow(x), 2) - by_triangle(TRUE))
  rules$directed <- matrix_direction(
    rules$directed,
    sparse_is_symmetric(Matrix::drop0(x), list(duplicates = "error")) && zero,
    observed,
    if (zero) listed else c(1, 1)
  )
  if (!rules$directed && zero && all(listed > 0)) {
    # Both triangles are filled, so an unlisted mirror is an observed zero.
    key <- pair_key(links$from, links$to, nrow(x))
    alone <- !pair_key(links$to, links$from, nrow(x)) %in% key
    links <- Map(
      c,
      links,
      list(links$to[alone], links$from[alone], numeric(sum(alone)))
    )
  }
  reduce_links(network, links, rules)
}
