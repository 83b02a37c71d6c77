# Find the model's columns, and stop at any value that it cannot take. Blank text is missing.
pyrheum_columns <- function(data, numbers = NULL, levels = NULL, others = NULL, optional = NULL) {
  data <- as.data.frame(data, check.names = FALSE, stringsAsFactors = FALSE)
  wanted <- unique(c(numbers, names(levels), others))
  for (name in wanted) {
    # read.csv turns "CRP (mg/l)" into CRP..mg.l., and numbers any two that become the same.
    changed <- setdiff(make.names(name), c(wanted, make.names(setdiff(wanted, name))))
    found <- names(data) == name
    if (!any(found)) found <- names(data) %in% c(changed, sprintf("%s.1", changed))
    if (!any(found) && name %in% optional) {
      data[[name]] <- rep(NA, nrow(data))
    } else if (sum(found) == 1 && names(data)[found] %in% c(name, changed)) {
      names(data)[found] <- name
    } else {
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
    labels <- known
    if (is.character(known) && !is.character(given)) {  # read.csv takes F for FALSE, and 01 for 1.
      labels <- if (is.logical(given)) as.logical(known) else suppressWarnings(as.numeric(known))
      labels[labels %in% labels[duplicated(labels)]] <- NA
    }
    if (!is.null(known)) values <- known[match(values, labels, incomparables = NA)]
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
