suppressMessages({
  library(survival)
  library(MASS)
  library(brglm2)
  library(sandwich)
  library(rms)
})

# Simulated patients, with tied times. The fourth column follows from the first two.
set.seed(4)
n <- 120
x <- cbind(age = round(rnorm(n, 55, 12)), crp = round(rlnorm(n, 2), 1), smoker = rbinom(n, 1, 0.3))
x <- cbind(x, sum = x[, 1] + 2 * x[, 2], das = round(rnorm(n, 5), 1))
truth <- drop(scale(x) %*% c(0.5, 0.4, 0.5, 0, -0.3))
d <- data.frame(
  binary = rbinom(n, 1, plogis(truth)), number = round(truth + rnorm(n, 10), 2),
  grade = findInterval(truth + rlogis(n), c(-1, 0.3, 1.5)),
  time = ceiling(10 * rexp(n, exp(truth))) + 1, cause = sample(0:2, n, TRUE, c(0.25, 0.5, 0.25)),
  w = round(runif(n, 0.3, 3), 1), o = round(rnorm(n, 0, 0.4), 2),
  patient = sample(0:49, n, TRUE), site = sample(0:2, n, TRUE)
)
d$entry <- floor(runif(n) * d$time * rbinom(n, 1, 0.5))
d$event <- d$cause > 0
d$one <- 1
d$zero <- 0
full <- x[, -4]
described <- function(fit, ...) {
  list(coefficients = unname(coef(fit)), covariance = unname(vcov(fit)), ...)
}
both <- function(one) list(plain = one(d$one, d$zero), weighted = one(d$w, d$o))

logistic <- both(function(w, o) suppressWarnings({
  fit <- glm(d$binary ~ x + offset(o), binomial, weights = w)
  alone <- glm(d$binary ~ offset(o), binomial, weights = w)
  described(fit,
    deviances = c(fit$deviance, fit$null.deviance), iterations = fit$iter,
    robust = unname(vcovCL(fit, d$patient, type = "HC0")), alone = described(alone),
    profile = unname(suppressMessages(confint(fit, "xsmoker")))
  )
}))

firth_of <- function(x, y, w = NULL, o = NULL) {
  fit <- suppressWarnings(glm(y ~ x, binomial, weights = w, offset = o, method = "brglmFit",
                              epsilon = 1e-12, maxit = 5000, slowit = 0.5))
  stopifnot(fit$converged)
  described(fit, deviance = fit$deviance)
}
firth <- c(both(function(w, o) firth_of(full, d$binary, w, o)), list(
  separated = firth_of(full, as.numeric(x[, "age"] > 60)),
  few = firth_of(full[1:9, ], d$binary[1:9])
))

linear <- both(function(w, o) {
  fit <- lm(I(d$number - o) ~ x, weights = w)
  s <- summary(fit)
  described(fit,
    overall = c(s$sigma, fit$df.residual, s$r.squared, s$adj.r.squared, logLik(fit)),
    robust = unname(vcovCL(fit, d$patient, type = "HC1")), p_value = unname(coef(s)[, 4]),
    limits = unname(confint(fit)), through_zero = described(lm(d$number ~ 0 + x + offset(o), weights = w))
  )
})

ordinal <- both(function(w, o) {
  z <- scale(full) # polr's differenced Hessian is precise only for columns of about unit size.
  fit <- suppressWarnings(polr(factor(d$grade) ~ z + offset(o), weights = w, Hess = TRUE,
                               control = list(reltol = 1e-15, maxit = 1000, ndeps = rep(1e-5, 7))))
  order <- c(5:7, 1:4)
  list(
    coefficients = unname(c(fit$zeta, coef(fit))), covariance = unname(vcov(fit)[order, order]),
    deviance = fit$deviance, fitted = unname(fitted(fit)[1:5, ])
  )
})
z <- scale(full)
fit <- polr(factor(d$grade) ~ z, Hess = TRUE, control = list(reltol = 1e-15, ndeps = rep(1e-5, 7)))
ordinal$robust <- unname(vcovCL(fit, d$patient, type = "HC0")[c(5:7, 1:4), c(5:7, 1:4)])

d <- cbind(d, x)
at <- c(1, 4, 9.5, 20)
cox_of <- function(ties, weighted, late, stratified) {
  formula <- as.formula(paste(
    if (late) "Surv(entry, time, event)" else "Surv(time, event)",
    "~ cbind(age, crp) + smoker + das", if (weighted) "+ offset(o)", if (stratified) "+ strata(site)"
  ))
  d$used <- if (weighted) d$w else d$one
  fit <- coxph(formula, d, weights = used, ties = ties, robust = FALSE, eps = 1e-11, model = TRUE)
  robust <- coxph(formula, d, weights = used, ties = ties, cluster = patient, eps = 1e-11)
  check <- cox.zph(fit)
  columns <- cox.zph(fit, terms = FALSE)
  effects <- columns$y[order(columns$time, columns$y[, 1]), ]
  curves <- lapply(1:4, function(i) summary(survfit(fit, d[i, ]), times = at, extend = TRUE))
  described(fit,
    ties = ties, weighted = weighted, late = late, stratified = stratified,
    log_liks = fit$loglik, robust = unname(vcov(robust)), zph = unname(check$table),
    effects = if (!weighted && !stratified) unname(head(effects, 8)),
    survival = t(sapply(curves, `[[`, "surv"))
  )
}
cox <- unname(Map(cox_of,
  ties = c("efron", "breslow", "efron", "efron", "efron", "efron", "breslow"),
  weighted = c(FALSE, FALSE, TRUE, FALSE, FALSE, TRUE, TRUE),
  late = c(FALSE, FALSE, FALSE, TRUE, FALSE, TRUE, TRUE),
  stratified = c(FALSE, FALSE, FALSE, FALSE, TRUE, TRUE, TRUE)
))

states <- coxph(Surv(time, factor(cause)) ~ age + crp + smoker + das, d, id = seq_len(n),
                ties = "breslow", eps = 1e-11)
competing <- aperm(summary(survfit(states, d[1:4, ]), times = at)$pstate[, , 2:3], 3:1)

set.seed(1)
fit <- lrm(binary ~ age + crp + smoker + das, d, x = TRUE, y = TRUE, eps = 1e-10)
slopes <- list(binomial = validate(fit, B = 20)["Slope", "test"])
# validate's Cox slope is 7e-5 from this one, whatever eps it is given.
set.seed(1)
slopes$cox <- mean(replicate(20, {
  drawn <- d[sample(n, replace = TRUE), ]
  fit <- coxph(Surv(time, event) ~ age + crp + smoker + das, drawn)
  coef(coxph(Surv(time, event) ~ predict(fit, d), d))
}))

answers <- list(
  data = d, at = at, logistic = logistic, firth = firth, linear = linear, ordinal = ordinal,
  cox = cox, competing = competing, slopes = slopes
)
