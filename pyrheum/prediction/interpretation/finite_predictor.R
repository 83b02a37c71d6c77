# A row with a gap has no prediction. In any other, every term must be a number.
pyrheum_finite <- function(data, values) {
  complete <- rowSums(is.na(data)) == 0
  if (!any(complete)) return(rep(NA_real_, nrow(data)))  # A spline needs some value.
  if (any(wrong <- complete & !is.finite(values))) {
    stop("A term is infinite or undefined in row ", which(wrong)[1], ".", call. = FALSE)
  }
  replace(as.vector(values), !complete, NA)
}
