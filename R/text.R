# Comparing text. It keeps its bytes, so that no locale changes what is equal.

# Spaces at either end, with UTF-8's no-break space.
stray_space <- "^(?:[ \t\r\n]|\\xc2\\xa0)+|(?:[ \t\r\n]|\\xc2\\xa0)+$"

# As trimws(), which refuses bytes that the locale cannot read. Blanks are NA.
trim_text <- function(text) {
  values <- unique(text)
  trimmed <- gsub(stray_space, "", values, perl = TRUE, useBytes = TRUE)
  Encoding(trimmed) <- c(Encoding(values), "unknown")
  trimmed[!nzchar(trimmed)] <- NA
  if (identical(trimmed, values)) text else trimmed[match(text, values)]
}

text_bytes <- function(text) {
  latin <- Encoding(text) == "latin1"
  `Encoding<-`(replace(text, latin, enc2utf8(text[latin])), "bytes")
}

match_text <- function(text, table) {
  match(text_bytes(text), text_bytes(table), incomparables = NA)
}

distinct_text <- function(text) {
  text <- trim_text(unique(text))
  text[!is.na(text) & !duplicated(text_bytes(text))]
}

# Text that any function can read, with invalid bytes spelt out.
legible <- function(text) iconv(text_bytes(text), "UTF-8", "UTF-8", "byte")

as_number <- function(x) suppressWarnings(as.numeric(iconv(x, to = "ASCII")))

# Text without the differences that typing and encodings bring.
fold_text <- function(text) {
  text <- gsub("\\p{M}", "", legible(text), perl = TRUE)
  plain <- iconv(text, "UTF-8", "ASCII//TRANSLIT", sub = "?")
  text <- ifelse(grepl("?", plain, fixed = TRUE), text, plain)
  tolower(trimws(text, whitespace = "[\\h\\v\ufeff.,;]"))
}
