# Making a saved formula stand alone: without the packages, tables and values that were around it.

summaries <- c("mean", "median", "sd", "IQR", "min", "max", "quantile")

# Replace each part of an expression for which `replacement` gives something.
rewritten <- function(code, replacement) {
  if (!is.null(new <- replacement(code))) return(new)
  for (i in if (is.call(code)) seq_along(code)[-1]) {
    if (is.language(code[[i]]) && nzchar(deparse1(code[[i]]))) {
      code[[i]] <- rewritten(code[[i]], replacement)
    }
  }
  code
}

# The formula's own packages were attached where it was fitted, and are not here.
with_functions <- function(fit, objects) {
  home <- list2env(objects, parent = environment(fit$terms))
  sources <- c(ns = "splines", bs = "splines", Surv = "survival", strata = "survival", rcs = "rms")
  for (name in intersect(names(sources), all.names(fit$terms))) {
    home[[name]] <- getExportedValue(sources[[name]], name)
  }
  environment(fit$terms) <- home
  fit
}

# The column in d$age, d[["age"]] or d[, "age"].
picked_column <- function(code) {
  if (!function_of(code) %in% c("$", "[[", "[")) return(NULL)
  column <- code[[length(code)]]
  is_named <- function_of(code) == "$" || is.character(column) && length(column) == 1
  if (is_named) as.name(column)
}

# Make d$age the column age, wherever the fit has it. `owners` then names the tables.
with_plain_columns <- function(fit) {
  picks <- list()
  plain <- function(code) rewritten(code, function(part) {
    if (!is.null(column <- picked_column(part))) picks[[deparse1(part)]] <<- part
    column
  })
  terms <- fit$terms
  old <- attr(terms, "variables")
  new <- plain(old)
  if (!length(picks)) return(fit)
  columns <- vapply(picks, function(part) as.character(picked_column(part)), "")
  bare <- all.vars(rewritten(old, function(part) if (!is.null(picked_column(part))) 0))
  owners <- vapply(picks, function(part) deparse1(part[[2]]), "")
  others <- owners != deparse1(fit$call$data)
  if (length(twice <- columns[duplicated(columns) | others & columns %in% bare])) {
    refuse("it takes ", listed(twice), " in two ways. Fit it with data= and plain column names")
  }
  in_names <- function(text) {  # Of terms and coefficients.
    for (pick in names(picks)[order(-nchar(names(picks)))]) {
      text <- gsub(pick, deparse1(as.name(columns[[pick]]), backtick = TRUE), text, fixed = TRUE)
    }
    text
  }
  by_variable <- function(x) {
    places <- match(names(x), variable_labels(old))
    if (length(x)) names(x)[!is.na(places)] <- variable_labels(new)[na.omit(places)]
    x
  }
  terms[[2]] <- plain(terms[[2]])
  terms[[3]] <- plain(terms[[3]])
  attr(terms, "variables") <- new
  attr(terms, "predvars") <- plain(attr(terms, "predvars"))
  attr(terms, "dataClasses") <- by_variable(attr(terms, "dataClasses"))
  attr(terms, "term.labels") <- in_names(attr(terms, "term.labels"))
  if (is.matrix(attr(terms, "factors"))) {
    dimnames(attr(terms, "factors")) <- lapply(dimnames(attr(terms, "factors")), in_names)
  }
  fit$terms <- terms
  for (part in intersect(c("xlevels", "contrasts", "model"), names(fit))) {
    fit[[part]] <- by_variable(fit[[part]])
  }
  if (!is.null(fit[["model"]])) attr(fit$model, "terms") <- terms
  if (inherits(fit, "polr")) {  # Its coefficients are found by name.
    names(fit$coefficients) <- in_names(names(fit$coefficients))
    if (!is.null(fit$Hessian)) dimnames(fit$Hessian) <- lapply(dimnames(fit$Hessian), in_names)
  }
  if (inherits(fit, "randomForest")) rownames(fit$importance) <- in_names(rownames(fit$importance))
  fit$owners <- unique(owners)
  fit
}

variable_labels <- function(variables) {
  vapply(as.list(variables)[-1], function(x) if (is.name(x)) as.character(x) else deparse1(x), "")
}

# A column that scale() made is a matrix of one column.
with_plain_numbers <- function(fit) {
  types <- attr(fit$terms, "dataClasses")
  scaled <- types == "nmatrix.1" & names(types) %in% all.vars(fit$terms)
  if (any(scaled)) attr(fit$terms, "dataClasses")[scaled] <- "numeric"
  fit
}

# Write out mean(age), or a cutoff from the workspace, as it was for the fit. `fixed` lists them,
# and training_rows refuses the fit unless they give its own numbers again.
with_fixed_values <- function(fit, tables) {
  predvars <- attr(fit$terms, "predvars")
  home <- environment(fit$terms)
  for (i in seq_along(predvars)[-(1:2)]) {
    predvars[[i]] <- rewritten(predvars[[i]], function(part) {
      is_summary <- function_of(part) %in% summaries
      if (!is_summary && !is.name(part)) return(NULL)
      table <- Find(function(table) any(all.vars(part) %in% names(table)), tables)
      if (!is_summary && !is.null(table)) return(NULL)
      value <- tryCatch(eval(part, table, home), error = function(condition) NULL)
      if (!is_summary && identical(value, get0(as.character(part), baseenv()))) return(NULL)
      is_constant <- (is.numeric(value) || is.character(value)) && !is.name(predvars[[i]])
      if (is_summary || is_constant) fit$fixed <<- union(fit$fixed, deparse1(part))
      if (is_constant) as.vector(value)
    })
  }
  attr(fit$terms, "predvars") <- predvars
  if (!is.null(fit[["model"]])) attr(fit$model, "terms") <- fit$terms
  fit
}
