# The log density of one patient's values in one class, less terms that all classes share.
# `gap` is each value less the class's mean, `paths` how each factor moves it, and `sd` its noise.
# `side` is 1 at a floor and -1 at a ceiling. A `skew` makes the last factor the tail of a normal.
pyrheum_density <- function(gap, paths, sd, side, skew = NULL) {
  exact <- side == 0
  alone <- sum(dnorm(gap[exact], 0, sd[exact], log = TRUE))
  q <- ncol(paths)
  if (!q) return(alone + sum(pnorm((side * gap / sd)[!exact], log.p = TRUE)))
  scaled <- (paths / sd)[exact, , drop = FALSE]
  precision <- crossprod(scaled) + diag(c(rep(1, q - 1), if (is.null(skew)) 1 else skew$sd^2), q)
  pull <- drop(crossprod(scaled, (gap / sd)[exact]))
  limits <- cbind(gap, side, sd^2, paths)[!exact, , drop = FALSE]
  if (!is.null(skew)) {
    pull[q] <- pull[q] - skew$mean * skew$sd
    limits <- rbind(limits, c(skew$limit, -1, 0, rep(0, q - 1), 1))
  }
  covariance <- solve(precision)
  mean <- drop(covariance %*% pull)
  alone + sum(pull * mean) / 2 + if (nrow(limits)) pyrheum_limits(limits, mean, covariance) else 0
}
