# Finding a fit in a saved file.

refuse <- function(...) stop(..., call. = FALSE)
listed <- function(names) toString(sQuote(names, FALSE))
give_data <- "Give the table that it was fitted to as data="

# By the fit's own class. One that only inherits from these, such as a gam, predicts otherwise.
kinds <- c(glm = "glm", lm = "lm", aov = "lm", lda = "lda", polr = "polr", coxph = "coxph",
           coxph.null = "coxph", randomForest = "randomForest",
           randomForest.formula = "randomForest", poLCA = "poLCA")
packages <- c(lda = "MASS", polr = "MASS", coxph = "survival", randomForest = "randomForest")

saved_fit <- function(path, name, data) {
  objects <- objects_in(path)
  fit <- chosen_fit(objects, name)
  kind <- kinds[[class(fit)[1]]]
  package <- unname(packages[kind])
  if (!is.na(package) && !requireNamespace(package, quietly = TRUE)) return(list(needs = package))
  set.seed(1)
  if (!is.null(fit$terms)) {
    fit <- with_plain_numbers(with_plain_columns(with_functions(fit, objects)))
    # A forest keeps no fitted values by which to confirm them.
    if (kind != "randomForest") fit <- with_fixed_values(fit, candidate_tables(fit, data))
  }
  described <- get(paste0("read_", kind))(fit, data)
  c(described, list(
    kind = kind, fixed = as.character(fit$fixed), incomplete = length(fit$na.action),
    weighted = !is.null(fit$call$weights)
  ))
}

objects_in <- function(path) {
  workspace <- new.env()
  found <- tryCatch(readRDS(path), error = function(condition) {
    tryCatch(load(path, workspace), error = function(other) {
      refuse("it is not a file of R's, or is cut short (", conditionMessage(condition), ")")
    })
    as.list(workspace, sorted = TRUE)
  })
  if (!is.list(found) || is.object(found)) return(list(fit = found))
  if (all(c("posterior", "call") %in% names(found))) {
    refuse("it holds the predictions of CV = TRUE, and no fit. Fit it without that")
  }
  names <- if (is.null(names(found))) character(length(found)) else names(found)
  setNames(found, ifelse(nzchar(names), names, seq_along(found)))
}

chosen_fit <- function(objects, name) {
  classes <- vapply(objects, function(object) class(object)[1], "")
  if (!is.null(name)) {
    if (!name %in% names(objects)) refuse("it has no '", name, "', but ", listed(names(objects)))
    classes <- classes[name]
  }
  fits <- names(classes)[classes %in% names(kinds)]
  if (length(fits) > 1) refuse("it holds the fits ", listed(fits), ". Choose one with name=")
  if (!length(fits)) {
    refuse("it holds a ", listed(unique(classes)), ", and from_r opens a glm, lm, lda, polr, ",
           "coxph, randomForest or poLCA fit")
  }
  objects[[fits]]
}
