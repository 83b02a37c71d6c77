# Find the model's columns, and stop at any value that it cannot take. Blank text is missing.
pyrheum_columns <- function(data, numbers = NULL, levels = NULL, others = NULL, optional = NULL) {
  data <- as.data.frame(data, check.names = FALSE, stringsAsFactors = FALSE)
  for (name in setdiff(optional, names(data))) data[[name]] <- rep(NA, nrow(data))
  wanted <- unique(c(numbers, names(levels), others))
  for (name in wanted) {
    if (sum(names(data) == name) != 1) {
      stop("newdata needs one column named '", name, "'. read.csv changes some names, unless ",
           "check.names = FALSE.", call. = FALSE)
    }
    if (name %in% others) next
    given <- data[[name]]
    if (!is.numeric(given) && !is.logical(given)) given <- as.character(given)
    if (is.character(given)) given[!nzchar(trimws(given))] <- NA
    known <- levels[[name]]
    if (is.null(known) || is.numeric(known)) {
      values <- suppressWarnings(as.numeric(given))
    } else {
      values <- if (is.logical(known) && is.character(given)) as.logical(given) else given
    }
    if (!is.null(known)) values <- known[match(values, known)]
    wrong <- given[!is.na(given) & (is.na(values) | is.infinite(values))]
    if (length(wrong)) {
      takes <- if (is.null(known)) "finite numbers" else toString(sQuote(known, FALSE))
      stop("The column '", name, "' has '", wrong[1], "', but the model takes only ", takes, ".",
           call. = FALSE)
    }
    data[[name]] <- values
  }
  data[wanted]
}
