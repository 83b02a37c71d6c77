# The log probability that normal factors pass some limits, by expectation propagation. It is
# refined by quadrature if there is one factor, and otherwise by the next terms of an expansion.
pyrheum_limits <- function(limits, mean, covariance) {
  gap <- limits[, 1]
  side <- limits[, 2]
  noise <- limits[, 3]
  paths <- limits[, -(1:3), drop = FALSE]
  before <- list(mean = mean, variance = covariance[1])
  precision <- shift <- scale <- third <- fourth <- numeric(length(gap))
  found <- 0
  for (sweep in 1:40) {
    moved <- 0
    for (j in seq_along(gap)) {
      shared <- drop(covariance %*% paths[j, ])
      m <- sum(paths[j, ] * mean)
      v <- sum(paths[j, ] * shared)
      rest_m <- (m - shift[j] * v) / (1 - precision[j] * v)
      rest_v <- v / (1 - precision[j] * v)
      log_integral <- function(p, s) {
        ((s * (2 * rest_m + s * rest_v) - p * rest_m^2) / (1 + p * rest_v) - log1p(p * rest_v)) / 2
      }
      total <- noise[j] + rest_v
      z <- side[j] * (gap[j] - rest_m) / sqrt(total)
      log_cdf <- pnorm(z, log.p = TRUE)
      hazard <- exp(dnorm(z, log = TRUE) - log_cdf)
      found <- found + log_cdf - scale[j] - log_integral(precision[j], shift[j])
      second <- -hazard * (hazard + z)
      narrowing <- 1 + second * rest_v / total
      p <- -second / total / narrowing
      s <- -side[j] * hazard / sqrt(total) / narrowing + rest_m * p
      reach <- -side[j] / (sqrt(total) * narrowing)
      cumulant <- -second * (z + 2 * hazard) - hazard
      third[j] <- cumulant * reach^3
      fourth[j] <- (-cumulant * (z + 2 * hazard) - 2 * second * (1 + second)) * reach^4
      scale[j] <- log_cdf - log_integral(p, s)
      tighter <- p - precision[j]
      pull <- s - shift[j] - tighter * m
      precision[j] <- p
      shift[j] <- s
      mean <- mean + shared * pull / (1 + tighter * v)
      covariance <- covariance - tcrossprod(shared) * tighter / (1 + tighter * v)
      moved <- moved + v * (pull^2 + tighter^2 * v)
    }
    if (length(gap) == 1) return(found)
    if (!(moved > 1e-13)) break
  }
  if (length(mean) == 1) {
    step <- 0.4 * sqrt(covariance[1])
    factor <- mean + step * (-25:25)
    passing <- pnorm(side * (gap - outer(paths[, 1], factor)) / sqrt(noise), log.p = TRUE)
    logs <- dnorm(factor, before$mean, sqrt(before$variance), log = TRUE) + colSums(passing)
    return(found + log(sum(exp(logs - found)) * step))
  }
  shared <- paths %*% covariance %*% t(paths)
  terms <- shared^3 * (outer(third, third) / 6 + shared * outer(fourth, fourth) / 24)
  found + sum(terms[lower.tri(terms)])
}
