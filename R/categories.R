# Categories, and the checks on text as users really save and type it.

# A level that addNA() made is a category like any other.
na_level <- "<NA>"

name_levels <- function(levels) replace(levels, is.na(levels), na_level)

# A category's distinct values, in an order that no locale changes.
read_levels <- function(x, name) {
  levels <- name_levels(enc2utf8(as.character(unique(x))))
  levels <- levels[order(levels, method = "radix")]
  check_category(x, levels, name)
  levels
}

level_codes <- function(x, levels, name) {
  if (!is.atomic(x) || NCOL(x) != 1) {
    abort("`", name, "` must be a category, not ", describe(x), ".")
  }
  codes <- if (is.factor(x)) {
    match(name_levels(levels(x)), levels)[x]
  } else {
    match(as.character(x), levels)
  }
  new <- if (anyNA(codes)) blank_to_na(as.character(x[is.na(codes)]))
  if (!all(is.na(new))) {
    abort(
      "`", name, "` has the new level ", describe(unique(new[!is.na(new)])),
      ". The fit knows ", describe(levels, 8), "."
    )
  }
  as.double(codes)
}

# read.csv() leaves an empty text cell as "".
blank_to_na <- function(x) {
  values <- if (is.factor(x)) levels(x) else unique(x)
  blank <- values[grepl("^\\s*$", values, useBytes = TRUE)]
  if (length(blank) > 0) {
    x[x %in% blank] <- NA
  }
  x
}

# Text that is not what it seems would give a wrong fit without a sign.
check_category <- function(x, levels, name) {
  # Bare letters are no numerals, and can differ only in case.
  words <- !any(grepl("[^A-Za-z]", levels, perl = TRUE, useBytes = TRUE))
  declared <- words ||
    grepl("factor(", name, fixed = TRUE) ||
    (is.factor(x) && length(levels) <= 10)
  if (!declared) {
    check_not_numbers(levels[levels != na_level], name, is.factor(x))
  }
  if (length(x) >= 5 && length(levels) >= 0.9 * length(x)) {
    abort(
      "`", name, "` has ", length(levels), " different values in ", length(x),
      " rows, so it looks like names, not a category. Leave it out of the ",
      "formula."
    )
  }
  folded <- if (is.factor(x)) {
    if (words) levels else trimws(levels)
  } else {
    if (words) tolower(levels) else fold_text(levels)
  }
  if (anyDuplicated(folded)) {
    abort(
      "`", name, "` has the values ",
      describe(levels[folded == folded[anyDuplicated(folded)]]),
      ", which differ only in case or spaces, accents or stops. Make them ",
      "agree, or if they are meant to differ, use factor()."
    )
  }
}

check_not_numbers <- function(levels, name, is_factor) {
  plain <- !is.na(as_number(levels))
  dressed <- paste0(
    "^\\s*[-+(\u2212$\u00a3\u20ac]* ?",
    "[0-9.,][0-9.,' \u00a0]*(e[-+]?[0-9]+)?[%)]?\\s*$"
  )
  numeric <- plain | grepl(dressed, legible(levels), ignore.case = TRUE)
  dates <- grepl("^[0-9]{1,4}([-/.][0-9]{1,4}){2}", legible(levels))
  codes <- all(plain) && (is_factor || length(levels) <= 10)
  if (mean(numeric | dates) > 0.5 && !codes) {
    abort(
      "`", name, "` is text, but looks like ",
      if (any(dates)) "dates" else "numbers", ": see ",
      describe(levels[order(plain, numeric)], 2), ". Convert it (`dec` and ",
      "`na.strings` of read.csv() may help), or use factor() if it is a ",
      "category."
    )
  }
}

as_number <- function(text) suppressWarnings(as.numeric(legible(text)))

legible <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

# Text without the differences that typing and encodings bring.
fold_text <- function(text) {
  text <- gsub("\\p{M}", "", legible(text), perl = TRUE)
  plain <- iconv(text, "UTF-8", "ASCII//TRANSLIT")
  spelt <- !is.na(plain) & !grepl("?", plain, fixed = TRUE)
  text[spelt] <- plain[spelt]
  tolower(trimws(text, whitespace = "[\\h\\v\ufeff.,;]"))
}
