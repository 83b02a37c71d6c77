# The random forest, from the same seed. `options` holds randomForest's own arguments,
# and perhaps `block_size`.
# Needs: randomForest

rerun_forest <- function(x, classes, options, seed, event) {
  names(x) <- paste0("x", seq_along(x))
  fit <- grow_forest(x, classes, options, seed)
  importance <- randomForest::importance(fit)
  values <- list(
    oob_error = fit$err.rate[nrow(fit$err.rate), "OOB"], oob_errors = fit$err.rate[, "OOB"],
    oob_votes = fit$votes[, event], gini = importance[, "MeanDecreaseGini"],
    accuracy = if (options$importance) importance[, "MeanDecreaseAccuracy"] else numeric(),
    probabilities = predict(fit, x, type = "prob")[, event]
  )
  lapply(values, with_cause, forest_cause(utils::packageVersion("randomForest"), R.version$arch))
}

grow_forest <- function(x, classes, options, seed) {
  grow <- function(..., block_size = NULL) {
    if (is.null(block_size)) randomForest::randomForest(x, classes, ...)
    else grow_in_blocks(x, classes, block_size, ...)
  }
  seeded(seed, function() do.call(grow, options))
}

grow_in_blocks <- function(x, classes, block_size, ntree, ...) {
  sizes <- diff(unique(c(seq(0, ntree, block_size), ntree)))
  seeds <- sample.int(.Machine$integer.max, length(sizes), replace = TRUE)
  blocks <- lapply(seq_along(sizes), function(i) {
    set.seed(seeds[i])
    randomForest::randomForest(x, classes, ntree = sizes[i], norm.votes = FALSE, ...)
  })
  fit <- do.call(randomForest::combine, blocks)
  # combine() adds up the out-of-bag votes, and leaves it to us to find shares and errors.
  fit$votes <- fit$votes / rowSums(fit$votes)
  so_far <- Reduce(`+`, lapply(blocks, function(block) unclass(block$votes)), accumulate = TRUE)
  fit$err.rate <- cbind(OOB = vapply(so_far, function(votes) {
    labels <- max.col(sweep(votes, 2, fit$forest$cutoff, "/"), "first")
    mean((labels != as.integer(classes))[rowSums(votes) > 0])
  }, 0))
  fit
}

forest_cause <- function(version, processor) {
  if (version < "4.7") {
    return(paste("randomForest", version, "breaks ties otherwise than 4.7, so it grows other trees. Update it."))
  }
  if (processor != "x86_64") {
    paste("R on", processor, "may round sums otherwise than on x86-64, and so break ties otherwise.")
  }
}
