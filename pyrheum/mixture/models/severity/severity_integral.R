# Integrate the severities out, on evenly spaced grids, up the tree that ties the domains together.
# Returns each patient's log density in each class or, for a `domain`, their mean severity in it.
pyrheum_integral <- function(items, tree, means, n, domain = NULL) {
  grids <- lapply(c(tree$sizes, 1), function(size) {
    if (size > 1) seq(-tree$reach, tree$reach, length.out = size) else 0
  })
  in_class <- function(class, weighted = 0) {
    up <- lapply(grids, function(grid) matrix(1, n, length(grid)))
    scale <- numeric(n)
    for (d in seq_len(ncol(means))) {
      skew <- if (abs(tree$skews[d]) < 1e-7) 1e-7 else tree$skews[d]
      shape <- expm1(skew * grids[[d]] - skew^2 / 2) / (sign(skew) * sqrt(expm1(skew^2)))
      severity <- means[class, d] + tree$spreads[d] * shape
      logs <- 0 * up[[d]]
      for (item in Filter(function(item) item$domain == d, items)) {
        centres <- item$intercepts[class, ] + outer(item$slopes, severity)
        if (is.null(item$sd)) {
          centres <- sweep(centres, 2, apply(centres, 2, max))
          own <- sweep(centres, 2, log(colSums(exp(centres))))[item$answer, , drop = FALSE]
        } else {
          own <- -(outer(item$answer, c(centres), "-") / item$sd)^2 / 2
        }
        logs <- logs + replace(own, is.na(own), 0)  # A missing answer adds nothing.
      }
      top <- apply(logs, 1, max)
      scale <- scale + top
      up[[d]] <- exp(logs - top) * if (d == weighted) rep(severity, each = n) else 1
    }
    for (node in seq_along(tree$parents)) {
      parent <- tree$parents[node]
      gaps <- outer(grids[[node]], tree$ties[node] * grids[[parent]], "-")
      chances <- exp(-gaps^2 / (2 * (1 - tree$ties[node]^2))) + 1e-20
      up[[parent]] <- up[[parent]] * (up[[node]] %*% prop.table(chances, 2))
    }
    list(total = c(up[[length(up)]]), scale = scale)
  }
  do.call(cbind, lapply(seq_len(nrow(means)), function(class) {
    whole <- in_class(class)
    if (is.null(domain)) return(log(whole$total) + whole$scale)
    in_class(class, domain)$total / whole$total
  }))
}
