library(randomForest)

# Simulated by arithmetic alone, as tests/prediction/forest/cohort.py repeats it.
i <- 1:90
mixed <- function(step, size) (i * i * step + 7 * i) %% 101 %% size
x <- data.frame(
  crp = mixed(3, 101) / 8, age = mixed(5, 23), joints = mixed(11, 4), smoker = mixed(13, 2),
  constant = 1, grade = factor(mixed(17, 5), 0:4, ordered = TRUE),
  drug = factor(mixed(19, 4), c(3, 1, 4, 0, 2)), site = factor(mixed(23, 13), 0:13)
)
risk <- mixed(3, 101) + 3 * mixed(19, 4) + 40 * mixed(29, 3)
numbers <- names(x)[1:5]

grown <- function(seed, rows, cuts, columns, ...) {
  y <- factor(findInterval(risk, cuts))
  set.seed(seed)
  forest <- randomForest(x[1:rows, columns], y[1:rows], ntree = 12, ...)
  list(
    seed = seed, rows = rows, cuts = I(cuts), columns = columns, options = list(ntree = 12, ...),
    sizes = forest$forest$ndbigtree, oob_votes = unclass(forest$votes),
    oob_labels = as.integer(forest$predicted) - 1, errors = forest$err.rate[, 1],
    confusion = forest$confusion[, levels(y)], raw = forest$importance,
    scaled = importance(forest), std_error = forest$importanceSD,
    votes = unclass(predict(forest, x[-(1:rows), columns], type = "prob"))
  )
}

# The first number of rows at which a class's weight is not exactly 1.
rounded <- function(cuts) {
  Find(function(n) {
    f <- table(findInterval(risk[1:n], cuts))
    any(f / n * n / f != 1)
  }, 65:88)
}

answers <- list(
  defaults = grown(1, 64, 100, numbers),
  rounded_weights = grown(2, rounded(110), 110, numbers, importance = TRUE),
  factors = grown(3, 64, 100, names(x), importance = TRUE),
  factors_and_rounded_weights = grown(4, rounded(110), 110, names(x), mtry = 4),
  no_replacement = grown(-5, 64, 100, names(x), replace = FALSE, importance = TRUE),
  barren_roots = grown(6, 64, 100, c("constant", "smoker"), mtry = 1),
  nodesize = grown(7, 64, 100, names(x), nodesize = 9),
  maxnodes = grown(8, 64, 100, names(x), maxnodes = 5),
  redrawn_samples = grown(9, 64, 140, numbers, sampsize = 5),
  sampsize_by_class = grown(10, 64, 100, names(x), sampsize = c(15, 12), replace = FALSE),
  cutoff = grown(11, 64, 100, numbers, cutoff = c(0.75, 0.25)),
  classwt = grown(12, 64, 100, names(x), classwt = c(1, 2.5)),
  three_classes = grown(13, 64, c(70, 115), names(x), importance = TRUE),
  four_classes = grown(14, 70, c(60, 95, 125), names(x)[1:7], replace = FALSE)
)
answers <- list(forests = answers, order = sort.int(mixed(5, 7), method = "quick", index.return = TRUE)$ix)

# Blocks of 5, 5 and 2 trees, each from its own seed.
y <- factor(findInterval(risk, 110))
rows <- seq_len(rounded(110))
set.seed(15)
blocks <- Map(function(seed, ntree) {
  set.seed(seed)
  randomForest(x[rows, ], y[rows], ntree = ntree, importance = TRUE, norm.votes = FALSE)
}, sample.int(.Machine$integer.max, 3, replace = TRUE), c(5, 5, 2))
forest <- do.call(combine, blocks)
answers$combined <- list(
  rows = length(rows), sizes = forest$forest$ndbigtree, oob_counts = unclass(forest$votes),
  oob_labels = as.integer(forest$predicted) - 1, raw = forest$importance,
  scaled = importance(forest), std_error = forest$importanceSD,
  votes = unclass(predict(forest, x[-rows, ], type = "prob"))
)
