# Arguments: table, job, training rows, trees, cores. The outcome is the column y.
arguments <- commandArgs(TRUE)
x <- read.csv(arguments[1], stringsAsFactors = TRUE)
y <- factor(x$y)
x$y <- NULL
train <- seq_len(as.integer(arguments[3]))
ntree <- as.integer(arguments[4])
cores <- as.integer(arguments[5])

grown <- function() {
  set.seed(1)
  randomForest::randomForest(x[train, ], y[train], ntree = ntree)
}
job <- switch(arguments[2],
  randomForest = function() predict(grown(), x[-train, ], type = "prob")[, 2],
  ranger = function() {
    forest <- ranger::ranger(
      x = x[train, ], y = y[train], num.trees = ntree, num.threads = cores, seed = 1, verbose = FALSE
    )
    as.integer(predict(forest, x[-train, ], num.threads = cores, verbose = FALSE)$predictions) - 1
  }
)

seconds <- system.time(answer <- job())[["elapsed"]]
for (again in seq_len(if (seconds < 5) 3 else 0)) {
  seconds <- min(seconds, system.time(job())[["elapsed"]])
}
cat(jsonlite::toJSON(list(seconds = seconds, answer = unname(answer)), digits = NA, auto_unbox = TRUE))
