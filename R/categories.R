# Categories. A factor always is one. Text is too, unless it looks like numbers,
# dates or names: that is refused, since it would silently give a wrong fit.

# A level that addNA() made is a category like any other.
name_levels <- function(levels) replace(levels, is.na(levels), "<NA>")

# A category's distinct values, in an order that no locale changes.
read_levels <- function(x, name) {
  levels <- distinct_text(column_text(unique(x)))
  levels <- steady_sort(levels)
  if (is.character(x)) {
    check_not_numbers(levels, name)
    check_not_names(levels, length(x), name)
  }
  levels
}

# A new level has no place among `ordered` ones.
level_codes <- function(x, levels, name, ordered = FALSE) {
  if (!is.atomic(x) || NCOL(x) != 1) {
    abort("`", name, "` must be a category, not ", describe(x), ".")
  }
  values <- unique(x)
  codes <- match_text(column_text(values), trim_text(levels))
  new <- values[is.na(codes) & !is_blank(values)]
  if (length(new) > 0) {
    codes[is.na(codes) & !is_blank(values)] <- meet_new_levels(
      new,
      levels,
      name,
      ordered
    )
  }
  # match() would confuse a factor's NA level with a missing value.
  as.double(codes)[match(unclass(x), unclass(values))]
}

# A new level is an error, unless with_new_levels() is there to give it a code.
meet_new_levels <- function(new, levels, name, ordered) {
  near <- if (is_text(new)) near_levels(column_text(new), levels)
  if (any(!is.na(near))) {
    at <- which(!is.na(near))[1]
    abort(
      "`", name, "` has the new level ", describe(new[at]), ", which is ",
      "nearly the known level ", describe(levels[near[at]]), ". Make them ",
      "agree."
    )
  }
  what <- paste0("`", name, "` has the new level ", describe(new))
  withRestarts(
    {
      # If the levels are words, a number is a wrong coding and not a new level.
      if (!ordered && (is_text(new) || !anyNA(as_number(levels)))) {
        signalCondition(structure(
          list(message = what, levels = column_text(new)),
          class = c("linksmooth_new_level", "condition")
        ))
      }
      abort(what, ". The fit knows ", describe(levels, 8), ".")
    },
    accept_new_level = identity
  )
}

# The level that each text matches but for case, accents or punctuation, or NA.
near_levels <- function(text, levels) {
  bare <- function(x) gsub("[\\h_.-]", "", fold_text(x), perl = TRUE)
  near <- match(bare(text), bare(levels))
  same_number <- match(as_number(text), as_number(levels), incomparables = NA)
  # Numbers are compared by value, since 1.5 without its point would match 15.
  ifelse(is.na(as_number(text)), near, same_number)
}

# Evaluates `code`, in which a category's new levels get the code 0 and so
# differ from all known ones, under one warning. To tell them `apart` from each
# other as well, each gets a negative code of its own.
with_new_levels <- function(code, apart = FALSE) {
  met <- NULL
  seen <- character()
  value <- withCallingHandlers(code, linksmooth_new_level = function(level) {
    met <<- c(met, conditionMessage(level))
    seen <<- c(seen, level$levels)
    codes <- if (apart) -match_text(level$levels, seen) else 0
    invokeRestart("accept_new_level", codes)
  })
  if (length(met) > 0) {
    warn(
      paste(unique(met), collapse = "; "), ". A new level is taken to ",
      "differ from every level that the fit knows."
    )
  }
  value
}

text_rules <- list(
  # Text is names if it has this many rows, and this share of them are distinct.
  least_names = 5,
  distinct = 0.9,
  # It is numbers or dates if more than this share of its values look so, unless
  # they are plain numerals and no more than this many, as a category's codes
  # are.
  numeric = 0.5,
  most_codes = 10
)

check_not_names <- function(levels, rows, name) {
  if (
    rows >= text_rules$least_names &&
      length(levels) >= text_rules$distinct * rows
  ) {
    abort("`", name, "` looks like names. Leave it out, or use factor().")
  }
  folded <- fold_text(levels)
  alike <- levels[folded %in% folded[anyDuplicated(folded)]]
  if (length(alike) > 0) {
    abort(
      "`", name, "` has the values ", describe(alike), ", which differ only ",
      "in case, spaces, accents or stops. Make them agree, or use factor()."
    )
  }
}

check_not_numbers <- function(levels, name) {
  plain <- !is.na(as_number(levels))
  sign <- "^[-+(\u2212$\u00a3\u20ac]* ?"
  dressed <- paste0(sign, "[0-9.,][0-9.,' \u00a0]*(e[-+]?[0-9]+)?[%)]?$")
  numeric <- plain | grepl(dressed, legible(levels), ignore.case = TRUE)
  dates <- grepl("^[0-9]{1,4}([-/.][0-9]{1,4}){2}", legible(levels))
  codes <- all(plain) && length(levels) <= text_rules$most_codes
  if (!codes && mean(numeric | dates) > text_rules$numeric) {
    abort(
      "`", name, "` is text, but looks like ",
      if (any(dates)) "dates" else "numbers", ": see ",
      describe(levels[order(plain, numeric)], 2), ". Convert it (`dec` and ",
      "`na.strings` of read.csv() may help), or use factor()."
    )
  }
}
