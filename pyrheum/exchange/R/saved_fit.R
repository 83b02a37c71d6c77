# Finding a fit in a saved file, and the rows that it was fitted to.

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
  described <- get(paste0("read_", kind))(fit, list(given = data, objects = objects))
  c(list(kind = kind), described)
}

objects_in <- function(path) {
  workspace <- new.env()
  found <- tryCatch(readRDS(path), error = function(condition) {
    tryCatch(load(path, workspace), error = function(other) {
      refuse("it is not a file of R's, or is cut short (", conditionMessage(condition), ")")
    })
    as.list(workspace, sorted = TRUE)
  })
  if (is.list(found) && !is.object(found) && !is.null(names(found))) found else list(fit = found)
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

# The rows that were fitted and their model frame, from the first table that gives the fit's own
# numbers again. A workspace may well hold a later table under the same name.
training_rows <- function(fit, sources, n, fitted, predictor) {
  named <- if (is.name(fit$call$data)) as.character(fit$call$data) else "data"
  tables <- list(fit[["data"]], sources$objects[[named]], get0(named, environment(fit$terms)),
                 fit[["model"]])
  if (!is.null(sources$given)) tables <- list(as_fitted(fit, sources$given))
  for (table in Filter(is.data.frame, tables)) {
    found <- try(rows_of(fit, as.data.frame(table)), silent = TRUE)
    if (inherits(found, "try-error") || nrow(found$table) != n) next
    again <- try(predictor(found$table) - fitted, silent = TRUE)
    if (is.numeric(again) && isTRUE(diff(range(again)) < 1e-6)) return(found)
  }
  if (!is.null(sources$given)) refuse("data is not the table of ", n, " rows that it was fitted to")
  list(frame = fit[["model"]])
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

rows_of <- function(fit, table) {
  call <- fit$call[c(1, match(c("subset", "weights", "offset"), names(fit$call), 0))]
  call[[1]] <- quote(stats::model.frame)
  call[c("formula", "data", "na.action")] <- list(fit$terms, table, na.omit)
  frame <- eval(call)
  # Taking rows drops the columns' labels, so the whole table goes too.
  list(table = table[rownames(frame), , drop = FALSE], frame = frame, whole = table)
}
