# Chained equations: put each gap at its expected value given the rest of its row, in turn.
# A column with levels is coded as one for each, and takes the likeliest.
pyrheum_chain <- function(data, levels, centres, sds, intercepts, slopes, limits, sweeps) {
  parts <- lapply(names(data), function(name) {
    if (is.null(levels[[name]])) cbind(data[[name]]) else outer(data[[name]], levels[[name]], "==")
  })
  coded <- t((t(do.call(cbind, parts)) - centres) / sds)
  gaps <- is.na(coded)
  coded[gaps] <- 0
  for (j in rep(which(colSums(gaps) > 0), sweeps)) {
    expected <- intercepts[j] + coded[gaps[, j], , drop = FALSE] %*% slopes[, j]
    coded[gaps[, j], j] <- pmin(pmax(expected, limits[1, j]), limits[2, j])
  }
  owners <- rep(names(data), vapply(parts, ncol, 0))
  for (name in names(data)) {
    own <- t(t(coded) * sds + centres)[, owners == name, drop = FALSE]
    if (!is.null(levels[[name]])) {
      own <- levels[[name]][max.col(own >= apply(own, 1, max) - 1e-9, "first")]
    }
    data[[name]] <- ifelse(is.na(data[[name]]), c(own), data[[name]])
  }
  data
}
