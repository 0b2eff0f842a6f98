#' Each node's best partners
#'
#' `link_top()` lists the partners with which each node has the highest expected
#' outcome. Use it to suggest links that are missing. It gives what sorting each
#' row of [predict()][predict.link_smooth] would, without ever holding all the
#' pairs. It is not for panels.
#'
#' Among the known nodes of a sparse network, a bound rules out most candidates
#' unscored, provided that the terms which compare two nodes are weak beside the
#' nodes' own effects. Otherwise the time grows with the number of pairs.
#'
#' @inheritParams predict.link_smooth
#' @param fit A fit from [link_smooth()].
#' @param k The number of partners for each node.
#' @param newdata,to Tables of the nodes to find partners for, and of the
#'   candidates. Both default to the training nodes.
#' @param exclude `"links"` leaves out pairs that were observed with an outcome
#'   other than 0, or for a two-valued outcome with the higher value. A node is
#'   never its own partner.
#' @return A data frame with the columns `from`, `to`, `rank` and `fit`. Ties go
#'   to the lowest id. A node with too few candidates has fewer than `k` rows.
#' @examples
#' routes <- dyads(flights, 1, directed = FALSE)
#' fit <- link_smooth(
#'   routes ~ great_circle(lon, lat), airports,
#'   subset = lon > -80
#' )
#' head(link_top(fit, k = 3))
#' @export
link_top <- function(
  fit,
  k = 10,
  newdata = NULL,
  to = NULL,
  known = TRUE,
  exclude = c("links", "none")
) {
  watch_progress("link_top")
  fit <- check_fit(fit, "link_smooth", "link_smooth()")
  refuse_panel(
    fit,
    "a node's best partners differ by time. Sort what predict() gives ",
    "for the time you want."
  )
  k <- check_count(k, "k")
  exclude <- check_choice(exclude, "exclude", c("links", "none"))
  ends <- link_ends(fit, newdata, list(to), FALSE)
  named <- with_known_nodes(fit, ends)
  ends <- if (check_flag(known, "known")) named else ends
  ids <- lapply(ends, end_labels)
  size <- lengths(ids)
  check_size(size[1] * min(k, size[2]), "The result", "Lower `k`.")
  standing <- order(steady_order(ids[[2]]))
  best_among <- function(rows) {
    mean <- predict_links(fit, ends, list(rows = rows), FALSE)$fit
    mean[is_refused(fit, named, rows, exclude)] <- NA
    sorted <- order(rows[[1]], -mean, standing[rows[[2]]], na.last = NA)
    rank <- sequence(rle(rows[[1]][sorted])$lengths)
    at <- sorted[rank <= k]
    data.frame(
      from = rows[[1]][at],
      to = rows[[2]][at],
      rank = rank[rank <= k],
      fit = mean[at]
    )
  }
  top <- search_partners(
    size,
    k,
    best_among,
    if (known) partner_screen(fit, ends)
  )
  top <- top[order(top$from, top$rank), ]
  top[c("from", "to")] <- Map(`[`, ids, top[c("from", "to")])
  `row.names<-`(top, NULL)
}

# Which `rows` pair a node with itself, or are links to `exclude`?
is_refused <- function(fit, ends, rows, exclude) {
  refused <- logical(length(rows[[1]]))
  if (!fit$network$bipartite) {
    labels <- lapply(ends, `[[`, "labels")
    twin <- if (all(lengths(labels) > 0)) {
      match(id_text(labels[[1]]), id_text(labels[[2]]))
    } else if (identical(ends[[1]]$x, ends[[2]]$x)) {
      seq_len(nrow(ends[[1]]$x))
    }
    refused[which(twin[rows[[1]]] == rows[[2]])] <- TRUE
  }
  if (exclude == "links") {
    nodes <- Map(function(end, rows) end$known[rows], ends, rows)
    y <- pair_outcomes(fit$network, nodes[[1]], nodes[[2]])
    none <- if (fit$family$name == "binomial") fit$family$centre else 0
    refused[which(y != none)] <- TRUE
  }
  refused
}

# The screen of link-screen.R first offers `screen_growth` candidates for each
# partner wanted. If that proves too few, their number grows by the same factor.
# Beyond the share `widest_screen` of all partners, it is quicker to try them
# all.
screen_growth <- 3
widest_screen <- 0.005

# Ranking a pair takes several times the memory of predicting it.
ranked_at_a_time <- 2^19

# The screen's own scores for this many pairs take as much as ranking one.
bounded_per_ranked <- 8

every_partner <- function(from, count) {
  list(
    rep.int(from, rep.int(count, length(from))),
    rep.int(seq_len(count), length(from))
  )
}

# The rows of `best_among()` for every node. `screen(from, width, exact)` gives
# `rows` to try, and the `ceiling` that no other partner of each node can reach.
search_partners <- function(size, k, best_among, screen) {
  open <- seq_len(size[1])
  found <- list()
  # Settles the open nodes for which `rank_for()` returns rows. It scores `each`
  # partners of a node, which sets the size of the chunks.
  settle_nodes <- function(each, rank_for) {
    chunks <- chunk_ranges(
      length(open),
      max(ranked_at_a_time %/% max(each, 1), 1)
    )
    parts <- map_chunks(chunks, function(at) rank_for(open[at]))
    found <<- c(found, parts)
    open <<- setdiff(open, block_field(parts, "from"))
  }
  screened <- function(...) {
    function(from) {
      offer <- screen(from, ...)
      top <- best_among(offer$rows)
      sure <- top$rank == k & top$fit > offer$ceiling[match(top$from, from)]
      top[top$from %in% top$from[sure], ]
    }
  }
  if (!is.null(screen)) {
    width <- k * screen_growth
    while (length(open) > 0 && width <= widest_screen * size[2]) {
      settle_nodes(width, screened(width))
      width <- width * screen_growth
    }
    if (length(open) > 0) {
      settle_nodes(
        size[2] / bounded_per_ranked,
        screened(k * screen_growth, TRUE)
      )
    }
  }
  settle_nodes(size[2], function(from) best_among(every_partner(from, size[2])))
  do.call(rbind, found)
}
