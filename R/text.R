# Comparing text. It keeps its bytes, so that no locale changes what is equal.

# Spaces at either end, with UTF-8's no-break space.
stray_space <- "^(?:[ \t\r\n]|\\xc2\\xa0)+|(?:[ \t\r\n]|\\xc2\\xa0)+$"

# As trimws(), which refuses bytes that the locale cannot read. Blanks are NA.
trim_text <- function(text) {
  stray <- grep(paste0("^$|", stray_space), text, perl = TRUE, useBytes = TRUE)
  trimmed <- gsub(stray_space, "", text[stray], perl = TRUE, useBytes = TRUE)
  Encoding(trimmed) <- c(Encoding(text[stray]), "unknown")
  replace(text, stray, replace(trimmed, !nzchar(trimmed), NA))
}

text_bytes <- function(text) {
  at <- grep("[\\x80-\\xff]", text, perl = TRUE, useBytes = TRUE)
  wide <- ifelse(Encoding(text[at]) == "latin1", enc2utf8(text[at]), text[at])
  replace(text, at, `Encoding<-`(as.character(wide), "bytes"))
}

match_text <- function(text, table) {
  match(text_bytes(text), text_bytes(table), incomparables = NA)
}

# As order(), but the same in every locale and for text in any encoding.
steady_order <- function(...) {
  keys <- lapply(list(...), function(x) {
    if (is.character(x)) text_bytes(x) else x
  })
  do.call(order, c(keys, method = "radix"))
}

steady_sort <- function(x) x[steady_order(x)][seq_len(sum(!is.na(x)))]

distinct_text <- function(text) {
  text <- trim_text(unique(text))
  text[!is.na(text) & !duplicated(text_bytes(text))]
}

# Text that any function can read, with invalid bytes spelt out.
legible <- function(text) iconv(text_bytes(text), "UTF-8", "UTF-8", "byte")

as_number <- function(text) {
  numeral <- grepl("^[-+.0-9eE ]+$", text, perl = TRUE, useBytes = TRUE)
  suppressWarnings(as.numeric(replace(text, !numeral, NA)))
}

# Text without the differences that typing and encodings bring.
fold_text <- function(text) {
  text <- gsub("\\p{M}", "", legible(text), perl = TRUE)
  plain <- iconv(text, "UTF-8", "ASCII//TRANSLIT", sub = "?")
  text <- ifelse(grepl("?", plain, fixed = TRUE), text, plain)
  tolower(trimws(text, whitespace = "[\\h\\v\ufeff.,;]"))
}
