# The table that a fit was made from, and its rows.

# Every table that may be the fit's.
candidate_tables <- function(fit, given) {
  if (!is.null(given)) return(list(as_fitted(fit, given)))
  named <- lapply(c(all.vars(fit$call$data), fit$owners, "data"), get0, environment(fit$terms))
  tables <- c(list(fit[["data"]]), named, list(loose_columns(fit$terms), fit[["model"]]))
  lapply(Filter(is.data.frame, tables), function(table) {
    table <- as.data.frame(table)
    scaled <- vapply(table, function(column) identical(ncol(column), 1L), NA)
    table[scaled] <- lapply(table[scaled], c)
    table
  })
}

# Under with(), or with no data= at all, the columns are vectors as long as the outcome.
loose_columns <- function(terms) {
  found <- sapply(all.vars(terms), get0, environment(terms), simplify = FALSE)
  n <- NROW(found[[1]])
  if (n > 1) list2DF(Filter(function(x) is.atomic(x) && length(x) == n, found))
}

# A table from Python has text or numbers where the fit's had factors.
as_fitted <- function(fit, table) {
  for (name in names(table)) {
    if (!is.null(known <- fit$xlevels[[name]])) {
      is_ordered <- attr(fit$terms, "dataClasses")[name] %in% "ordered"
      table[[name]] <- factor(table[[name]], known, ordered = is_ordered)
    } else if (is.character(table[[name]])) {
      table[[name]] <- factor(table[[name]])
    }
  }
  table
}

# The rows that were fitted and their model frame, from the first table that gives the fit's own
# numbers again. A workspace may well hold a later table under the same name.
training_rows <- function(fit, given, n, fitted, predictor) {
  for (table in candidate_tables(fit, given)) {
    for (choose in c(rows_by_call, rows_by_name)) {
      found <- try(choose(fit, table), silent = TRUE)
      if (inherits(found, "try-error") || nrow(found$table) != n) next
      again <- try(predictor(found$table) - fitted, silent = TRUE)
      found$whole <- table  # Taking rows drops the columns' labels.
      if (is.numeric(again) && isTRUE(diff(range(again)) < 1e-6)) return(found)
    }
  }
  if (!is.null(given)) refuse("data is not the table of ", n, " rows that it was fitted to")
  if (length(fit$fixed)) refuse("the file lacks the values of ", listed(fit$fixed), ". ", give_data)
  list(frame = fit[["model"]])
}

rows_by_call <- function(fit, table, options = c("subset", "weights", "offset")) {
  call <- fit$call[c(1, match(options, names(fit$call), 0))]
  call[[1]] <- quote(stats::model.frame)
  call[c("formula", "data", "na.action")] <- list(fit$terms, table, na.omit)
  frame <- eval(call)
  list(table = table[rownames(frame), , drop = FALSE], frame = frame)
}

# For data = d[train, ], and for a subset or weights that the file lacks.
rows_by_name <- function(fit, table) {
  names <- Find(length, list(rownames(fit[["model"]]), names(fit$residuals), names(fit$y)))
  table <- table[intersect(names, rownames(table)), , drop = FALSE]
  if (is.null(fit[["model"]])) return(rows_by_call(fit, table, c("weights", "offset")))
  list(table = rows_by_call(fit, table, NULL)$table, frame = fit[["model"]])
}
