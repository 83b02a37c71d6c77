# Each kind of fit in plain data, with R's own predictions for the made-up rows.

# What the regressions share. `x` is the design of the made-up rows, with a first column of ones.
regression <- function(fit, rows, slopes, matrix_of = plain_matrix) {
  described <- described_terms(fit, fit$xlevels, rows, length(slopes))
  x <- matrix_of(fit, described$made_up)
  c(described, list(x = cbind(1, x[, colnames(x) != "(Intercept)", drop = FALSE])))
}

plain_matrix <- function(fit, table) {
  terms <- delete.response(fit$terms)
  model.matrix(terms, model.frame(terms, table, xlev = fit$xlevels), fit$contrasts)
}

read_lm <- function(fit, given) {
  predictor <- function(table) predict(fit, table)
  fitted <- if (inherits(fit, "glm")) fit$linear.predictors else fit$fitted.values
  if (!length(fitted)) {
    refuse("its fitted values were taken out. Give its coefficients to rh.published_model")
  }
  rows <- training_rows(fit, given, length(fitted), fitted, predictor)
  described <- regression(fit, rows, coef(fit))
  has_tests <- !is.null(fit$qr$qr) && fit$df.residual > 0
  own <- if (has_tests) summary(fit)
  c(described, list(
    estimates = unname(coef(fit)), covariance = if (has_tests) vcov(fit), n = nobs(fit),
    predictions = predictor(described$made_up), df = fit$df.residual, observed = response_of(rows),
    overall = c(own[intersect(c("r.squared", "adj.r.squared", "sigma"), names(own))],
                list(log_lik = c(logLik(fit)), aic = AIC(fit), bic = BIC(fit)))
  ))
}

response_of <- function(rows) if (!is.null(rows$frame)) model.response(rows$frame)

read_glm <- function(fit, given) {
  family <- paste0(fit$family$family, "(", fit$family$link, ")")
  if (family == "gaussian(identity)") return(c(read_lm(fit, given), list(family = "linear")))
  if (!family %in% c("binomial(logit)", "quasibinomial(logit)")) {
    refuse("its family is ", family, ", and pyrheum has binomial(logit) and gaussian(identity)")
  }
  described <- read_lm(fit, given)
  observed <- if (is.null(fit[["model"]])) described$observed else model.response(fit[["model"]])
  type <- attr(fit$terms, "dataClasses")[[1]]
  is_factor <- type %in% c("factor", "ordered")
  if (is_factor && is.null(observed)) refuse("the file lacks its outcome's levels. ", give_data)
  y <- if (is.null(fit$y)) fit$fitted.values + residuals(fit, "response") else fit$y
  is_grouped <- startsWith(type, "nmatrix") || any(abs(y - round(y)) > 1e-8)
  sizes <- if (is_grouped) fit$prior.weights else fit$prior.weights > 0
  if (fit$family$family != "binomial") described["covariance"] <- list(NULL)
  labels <- if (type == "logical") c(FALSE, TRUE) else c("0", "1")
  if (is_factor) labels <- unique(as.character(observed)[sizes][order(y[sizes])])
  if (is_grouped) described["rows"] <- list(NULL)
  c(described, list(
    family = "logistic", labels = labels, grouped = is_grouped, patients = round(sum(sizes)),
    events = round(sum(y * sizes)), converged = fit$converged, iterations = fit$iter,
    deviance = fit$deviance, null_deviance = fit$null.deviance
  ))
}

read_polr <- function(fit, given) {
  if (fit$method != "logistic") refuse("its link is ", fit$method, ", and pyrheum's is logistic")
  if (!is.null(attr(fit$terms, "offset"))) refuse("it has an offset, which R's predict leaves out")
  chances <- function(table) predict(fit, table, type = "probs")
  rows <- training_rows(fit, given, length(fit$lp), fit$fitted.values, chances)
  described <- regression(fit, rows, coef(fit))
  # polr drops the columns that are aliased.
  names <- c(names(fit$zeta), colnames(described$x)[-1])
  if (is.null(fit$Hessian) && !is.null(rows$frame)) fit$Hessian <- polr_hessian(fit, rows$frame)
  covariance <- if (!is.null(fit$Hessian)) vcov(fit)
  places <- match(names, rownames(covariance))
  c(described, list(
    estimates = unname(c(fit$zeta, coef(fit))[names]), covariance = covariance[places, places],
    labels = fit$lev, n = length(fit$lp), converged = fit$convergence == 0,
    predictions = chances(described$made_up),
    overall = list(deviance = fit$deviance, log_lik = -fit$deviance / 2,
                   aic = AIC(fit), bic = BIC(fit))
  ))
}

# Without Hess = TRUE, R's summary fits the model again. So does this, from the model frame.
polr_hessian <- function(fit, frame) {
  x <- model.matrix(fit$terms, frame, fit$contrasts)[, names(coef(fit)), drop = FALSE]
  weights <- if (is.null(model.weights(frame))) rep(1, nrow(x)) else model.weights(frame)
  y <- factor(model.response(frame), fit$lev)
  formula <- if (ncol(x)) y ~ x else y ~ 1
  again <- MASS::polr(formula, weights = weights, start = c(coef(fit), fit$zeta), Hess = TRUE)
  structure(again$Hessian, dimnames = rep(list(c(colnames(x), names(fit$zeta))), 2))
}

read_coxph <- function(fit, given) {
  if (length(attr(fit$terms, "specials")$tt)) refuse("it has a tt() term, which changes with time")
  slopes <- if (is.null(coef(fit))) numeric() else coef(fit)
  if (was_edited(fit)) {
    refuse("its coefficients were changed after the fit, so its baseline hazard is unknown")
  }
  matrix_of <- function(fit, table) model.matrix(fit, data = table)
  predictor <- function(table) predict(fit, table, type = "lp", reference = "sample")
  rows <- training_rows(fit, given, fit$n, fit$linear.predictors, predictor)
  y <- if (is.null(fit$y)) response_of(rows) else fit$y
  if (is.null(y)) refuse("the file lacks the times for its baseline hazard. ", give_data)
  described <- regression(fit, rows, slopes, matrix_of)
  layers <- survival::untangle.specials(fit$terms, "strata")$vars
  has_offset <- !is.null(attr(fit$terms, "offset"))
  if (is.null(rows$frame) && (has_offset || length(layers) && is.null(fit$strata))) {
    refuse("the file lacks the strata or offsets for its baseline hazard. ", give_data,
           ", or fit it with model = TRUE")
  }
  known <- replace(slopes, is.na(slopes), 0)
  lp <- fit$linear.predictors + sum(known * fit$means)
  if (has_offset) {
    x <- model.matrix(fit, data = rows$frame)
    lp <- drop(x %*% known) + model.offset(rows$frame)
  }
  stratum_of <- function(frame) squeezed(do.call(paste, c(unname(frame[layers]), sep = ",")))
  strata <- new_strata <- ""
  if (length(layers)) {
    strata <- if (is.null(rows$frame)) squeezed(fit$strata) else stratum_of(rows$frame)
    new_strata <- stratum_of(model.frame(delete.response(fit$terms), described$made_up))
  }
  weights <- if (is.null(fit$weights)) rep(1, fit$n) else fit$weights
  curves <- lapply(split(seq_len(fit$n), match(strata, unique(strata))), function(own) {
    baseline_curve(y[own, ], lp[own] - mean(lp), weights[own], fit$method)
  })
  status <- rows$table[[deparse1(tail(as.list(fit$terms[[2]]), 1)[[1]])]]
  is_event <- y[, ncol(y)] == 1
  c(described, list(
    estimates = unname(slopes), covariance = if (length(slopes)) fit$var, n = fit$n,
    events = sum(is_event), means = as.numeric(fit$means), centre = mean(lp),
    curves = unname(curves), strata = match(new_strata, unique(strata), 0),
    late = ncol(y) == 3 && any(y[, 1] > 0), predictions = predictor(described$made_up),
    event = unique(status[is_event]), censored = unique(status[!is_event]),
    overall = list(null_log_lik = fit$loglik[1], log_lik = tail(fit$loglik, 1),
                   aic = AIC(fit), bic = BIC(fit))
  ))
}

# The fit keeps its Wald test, which is of the coefficients that it found.
was_edited <- function(fit) {
  known <- !is.na(coef(fit))
  if (!any(known) || is.null(fit$wald.test) || !is.null(fit$call$init)) return(FALSE)
  again <- survival::coxph.wtest(as.matrix(fit$var)[known, known], coef(fit)[known])$test
  isTRUE(abs(again / fit$wald.test - 1) > 1e-4)
}

# survfit needs the fit's table. The times and linear predictors, which the fit keeps, are enough.
baseline_curve <- function(y, lp, weights, ties) {
  end <- max(y[, ncol(y) - 1])
  if (!any(y[, ncol(y)] == 1)) return(list(times = numeric(), hazard = numeric(), end = end))
  fixed <- survival::coxph(y ~ lp, weights = weights, init = 1, iter.max = 0, model = TRUE,
                           robust = FALSE, ties = if (ties == "efron") "efron" else "breslow")
  fixed$coefficients[] <- 1  # Even where the predictor is the same for everyone.
  curve <- survival::survfit(fixed, data.frame(lp = 0), se.fit = FALSE)
  list(times = curve$time[curve$n.event > 0], hazard = curve$cumhaz[curve$n.event > 0], end = end)
}

require_two <- function(classes) {
  if (length(classes) != 2) {
    refuse("it has the ", length(classes), " classes ", listed(classes), ", and pyrheum's has two")
  }
}

# Give a fit that was made from x and y the terms of a formula.
with_terms <- function(fit, types, response) {
  if (is.null(names(types))) refuse("its predictors have no names. Fit it to a data frame")
  if (function_of(response) %in% c("factor", "as.factor")) response <- response[[2]]
  if (function_of(response) %in% c("$", "[[", "[")) response <- response[[length(response)]]
  if (!is.name(response) && !is.character(response)) response <- "y"
  right <- Reduce(function(a, b) call("+", a, b), lapply(names(types), as.name))
  formula <- eval(call("~", as.name(response), right), globalenv())
  fit$terms <- structure(terms(formula), dataClasses = types)
  fit
}

read_lda <- function(fit, given) {
  require_two(names(fit$prior))
  own <- fit
  if (is.null(fit$terms)) {
    types <- setNames(rep("numeric", ncol(fit$means)), colnames(fit$means))
    fit <- with_terms(fit, types, match.call(function(x, grouping, ...) NULL, fit$call)$grouping)
  }
  means <- function(table) {
    class <- factor(eval(fit$terms[[2]], table, environment(fit$terms)), names(fit$prior))
    x <- plain_matrix(fit, table)
    rowsum(x[, colnames(x) != "(Intercept)", drop = FALSE], class) / c(fit$counts)
  }
  described <- regression(fit, training_rows(fit, given, fit$N, fit$means, means), fit$scaling)
  c(described, fit[c("counts", "prior", "means", "scaling", "svd")], list(
    labels = names(fit$prior), n = fit$N,
    predictions = predict(own, described$made_up[-1])$posterior[, 2]
  ))
}

read_randomForest <- function(fit, given) {
  if (fit$type != "classification") refuse("it is a forest for ", fit$type, ", not for classes")
  if (is.null(fit$forest)) refuse("it has no trees. Fit it with keep.forest = TRUE")
  require_two(fit$classes)
  own <- fit
  trees <- fit$forest
  names <- rownames(fit$importance)
  levels <- Filter(is.character, setNames(trees$xlevels, names))
  if (is.null(attr(fit$terms, "dataClasses"))) {
    types <- ifelse(names %in% names(levels), "ordered", "numeric")
    types[trees$ncat > 1] <- "factor"
    response <- fit$terms[[2]]
    if (is.null(response)) response <- match.call(function(x, y, ...) NULL, fit$call)$y
    fit <- with_terms(fit, setNames(types, names), response)
  }
  fit$xlevels <- levels
  codes <- function(table) match(eval(fit$terms[[2]], table, environment(fit$terms)), fit$classes)
  rows <- training_rows(fit, given, length(fit$y), match(fit$y, fit$classes), codes)
  # From a formula, an ordered factor or a text is kept only as its codes.
  for (name in setdiff(intersect(names, names(rows$table)), names(levels))) {
    column <- rows$table[[name]]
    type <- attr(fit$terms, "dataClasses")[name]
    if (type %in% "ordered" && !is.ordered(column)) {
      refuse("'", name, "' was an ordered factor, so data needs it as an ordered Categorical")
    }
    if (type %in% c("ordered", "character")) {
      levels[[name]] <- levels(as.factor(column))
      attr(fit$terms, "dataClasses")[[name]] <- "ordered"
    }
  }
  inside <- row(trees$bestvar) <= trees$ndbigtree[col(trees$bestvar)]
  columns <- ifelse(trees$nodestatus == -1, 0, trees$bestvar)[inside]
  splits <- trees$xbestsplit[inside]
  pools <- lapply(setNames(seq_along(names), names), function(j) {
    c(0, outer(splits[columns == j], c(-0.5, 0, 0.5), "+"))
  })
  described <- described_terms(fit, levels, rows, 0, pools)
  new <- described$made_up
  for (name in names(which(attr(own$terms, "dataClasses") == "character"))) {
    new[[name]] <- as.character(new[[name]])
  }
  c(described, list(
    labels = fit$classes, n = length(fit$y), names = names,
    counts = c(table(factor(fit$y, fit$classes))),
    sizes = trees$ndbigtree, columns = columns, splits = splits, leaves = trees$nodepred[inside],
    cutoff = trees$cutoff, mtry = fit$mtry, importance = fit$importance,
    errors = fit$err.rate[, 1], importance_errors = fit$importanceSD,
    predictions = predict(own, new, type = "prob")[, 2]
  ))
}

read_poLCA <- function(fit, given) {
  if (NCOL(fit$x) > 1) {
    refuse("its classes' shares depend on the covariates ", listed(names(fit$x)[-1]), ", and ",
           "pyrheum's do not. Fit it with ~ 1; or refit it by rh.lca, whose ",
           "covariates(method=\"one_step\") is the same model")
  }
  levels <- Map(function(item, chances) {
    codes <- seq_len(ncol(chances))
    if (is.factor(item)) levels(item)[codes] else as.character(codes)
  }, fit$y, fit$probs)
  list(
    levels = levels, ordered = as.character(names(Filter(is.ordered, fit$y))),
    shares = fit$P / sum(fit$P),  # Patients with no answers are in no class.
    chances = unname(fit$probs), posteriors = fit$posterior,
    attempts = if (is.null(fit$attempts)) fit$llik else fit$attempts,
    answers = lapply(fit$y, function(item) replace(as.numeric(item), as.numeric(item) == 0, NA)),
    converged = fit$numiter < fit$maxiter
  )
}
