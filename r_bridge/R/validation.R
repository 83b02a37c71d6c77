# A validation on the same splits. Each split has `train` and `test` rows, counted from 1.
# Needs: pROC

# The training rows of each holdout, in the order drawn. `patients` are numbered from 1.
rerun_holdout <- function(patients, events, share, times, stratify, seed) {
  strata <- split(seq_len(max(patients)), stratify & as.vector(tapply(events, patients, any)))
  draw <- function() {
    drawn <- unlist(lapply(strata, function(s) s[sample(length(s), floor(share * length(s)))]))
    order(match(patients, drawn), na.last = NA)
  }
  list(rows = seeded(seed, function() unlist(replicate(times, draw(), simplify = FALSE))))
}

# `designs` has the inputs of all rows for each split, or once if no split learns its own.
# Without a `model`, or after recalibration, the AUCs are those of pyrheum's predictions.
rerun_validation <- function(model, designs, splits, events, classes, event, recalibrated) {
  predicted <- lapply(splits, `[[`, "probabilities")
  refitted <- NULL
  if (!is.null(model)) {
    inputs <- lapply(designs, function(d) if (model == "forest") d else do.call(design_matrix, d))
    refit <- get(paste0("refit_", model))
    refitted <- Map(function(x, split) {
      do.call(refit, c(list(x[split$train, , drop = FALSE], classes[split$train],
                            x[split$test, , drop = FALSE], event), split$settings))
    }, inputs, splits)
  }
  observed <- lapply(splits, function(split) events[split$test])
  aucs <- mapply(area_under_curve, observed, if (is.null(model) || recalibrated) predicted else refitted)
  counts <- mapply(function(y, p, split) {
    called <- p >= split$cutoff
    c(sum(y & called), sum(!y & called), sum(y & !called), sum(!y & !called))
  }, observed, predicted, splits)
  cause <- if (identical(model, "forest")) forest_cause(utils::packageVersion("randomForest"), R.version$arch)
  values <- list(probabilities = as.double(unlist(refitted)), aucs = aucs, auc = mean(aucs, na.rm = TRUE))
  c(lapply(values, with_cause, cause),
    list(counts = counts, briers = mapply(function(y, p) mean((p - y)^2), observed, predicted)))
}

area_under_curve <- function(events, scores) {
  if (all(events) || !any(events)) return(NA_real_)
  as.double(roc_of(list(events = events, scores = as.double(scores)))$auc)
}

refit_glm <- function(x, classes, new, event, intercept) {
  if (intercept) {
    x <- cbind(1, x)
    new <- cbind(1, new)
  }
  fit <- glm.fit(x, as.integer(classes) == event, family = binomial(), intercept = intercept)
  known <- !is.na(fit$coefficients)
  plogis(drop(new[, known, drop = FALSE] %*% fit$coefficients[known]))
}

refit_lda <- function(x, classes, new, event, varying, prior, tol) {
  if (is.null(prior)) prior <- as.vector(prop.table(table(classes)))
  x <- scale(x[, varying, drop = FALSE])  # As in lda.R.
  new <- scale(new[, varying, drop = FALSE], attr(x, "scaled:center"), attr(x, "scaled:scale"))
  predict(MASS::lda(x, classes, prior = prior, tol = tol), new)$posterior[, event]
}

refit_forest <- function(x, classes, new, event, options, seed) {
  names(x) <- names(new) <- paste0("x", seq_along(x))
  predict(grow_forest(x, classes, options, seed), new, type = "prob")[, event]
}
