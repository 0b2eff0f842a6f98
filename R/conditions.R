abort <- function(...) {
  stop(errorCondition(paste0(...), class = "linksmooth_error"))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "linksmooth_warning"))
}

# Evaluates the user's own code, and says where any error in it arose, and
# among the columns of which `table`.
evaluating <- function(what, code, table = NULL) {
  withCallingHandlers(code, error = function(error) {
    if (!inherits(error, "linksmooth_error")) {
      abort(
        "Could not evaluate ", what, ": ", conditionMessage(error),
        if (length(table) > 0) paste(".", describe_columns(table))
      )
    }
  })
}

describe_columns <- function(table) {
  if (length(table) != 1) {
    return(paste0("The columns are ", describe(names(table), 8), "."))
  }
  paste0(
    "The only column is ",
    describe(names(table)),
    ". If there should be ",
    "more, read the file with another `sep`."
  )
}

# A value as a message shows it.
describe <- function(x, most = 4) {
  if (is.null(x)) {
    return("NULL")
  }
  if (!is.atomic(x) || length(x) == 0 || !is.null(dim(x))) {
    return(paste("an object of class", class(x)[1], "and length", length(x)))
  }
  shown <- x[seq_len(min(length(x), most))]
  text <- if (is.character(x) || is.factor(x)) {
    encodeString(as.character(shown), quote = "\"")
  } else if (is.object(x)) {
    trimws(format(shown))
  } else {
    vapply(shown, format, "", digits = 15, scientific = 8)
  }
  paste0(paste(text, collapse = ", "), if (length(x) > most) ", ...")
}

backtick <- function(names) paste0("`", names, "`", collapse = ", ")

with_commas <- function(n) format(n, big.mark = ",", scientific = FALSE)

count_of <- function(n, noun, plural = paste0(noun, "s")) {
  paste(with_commas(n), if (n == 1) noun else plural)
}
