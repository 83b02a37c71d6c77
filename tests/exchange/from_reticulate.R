# Each check stops R if it fails. The expected values are R's own.
options(warn = 2)
rh <- reticulate::import("pyrheum")
same <- function(a, b, tolerance = 1e-6) stopifnot(all.equal(a, b, tolerance, check.attributes = FALSE))
fails <- function(code, text) stopifnot(grepl(text, tryCatch(code, condition = conditionMessage)))

# Every type, with gaps, goes there and back.
types <- data.frame(
  whole = c(1L, NA, 3L), real = c(0.1, NA, 2), flag = c(TRUE, NA, FALSE),
  text = c("NA", NA, "gr\u00f6\u00dfe"), kind = factor(c("b", NA, "a"), c("b", "a", "unused")),
  grade = ordered(c("low", NA, "high"), c("low", "high")),
  day = as.Date(c("2020-02-29", NA, "1960-01-01")), wait = as.difftime(c(1, NA, 2.5), units = "days"),
  moment = as.POSIXct(c("2020-06-01 10:30", NA, "2021-01-01 08:00"), "UTC"), empty = NA
)
for (rows in list(1:3, 3:2, 1)) stopifnot(all.equal(rh$declare(types[rows, ]), types[rows, ]))
fails(rh$declare(transform(types, text = I(list(1, 2, 3)))), "'text' holds a list")

births <- transform(MASS::birthwt, race = factor(race), smoke = smoke == 1, low = factor(low))
births$ftv[1:9] <- NA
births$smoke[10:12] <- NA
formula <- low ~ age + race + smoke + ftv
model <- rh$fit(formula, births, missing = "drop")
theirs <- glm(formula, binomial, births)
same(model$tidy()$estimate, unname(coef(theirs)))
same(model[["n"]], 177)
same(coef(model), coef(theirs))
stopifnot(identical(names(coef(model)), names(coef(theirs))), is.data.frame(as.data.frame(model)))
same(predict(model, newdata = births, type = "response"), predict(theirs, births, type = "response"))
stopifnot(!grepl("Answer(", capture.output(model$answer()), fixed = TRUE))
spelt <- low ~ splines::ns(age, 2) + poly(lwt, 2, raw = T) + I(ptl %in% 1:2) + I(ui > 0L)
same(rh$fit(spelt, births)$predict_proba(births), fitted(glm(spelt, binomial, births)))
same(model$predict_proba(list(age = 30, race = "2", smoke = TRUE, ftv = 1)),
     unname(predict(theirs, list(age = 30, race = "2", smoke = TRUE, ftv = 1), type = "response")))
same(rh$roc(theirs$y, fitted(theirs))$auc,
     wilcox.test(fitted(theirs) ~ I(1 - theirs$y), exact = FALSE)$statistic / prod(table(theirs$y)))
same(rh$roc(births$low, -births$lwt)$auc, rh$roc(births$low == 1, -births$lwt)$auc)
same(nrow(model$effects(c(age = 10))$tidy()), nrow(model$effects(list(age = c(20, 30)))$tidy()))
stopifnot(nrow(model$optimism(times = 5, seed = 2, n_jobs = 1)$tidy()) > 0)
published <- rh$published_model(low ~ age, c("(Intercept)" = 1, age = -1))
same(published$predict_proba(data.frame(age = 1:2)), plogis(0:-1))
fails(rh$fit(low ~ bwt, births), "bwt")  # A warning, of separation.
fails(rh$fit(low ~ weight, births), "no column 'weight'")
fails(rh$kfold(2.5), "whole number")

set.seed(5)
same(rh$RRandom(5)$sample(10, 4), sample(10, 4))
set.seed(3)
forest <- randomForest::randomForest(low ~ age + lwt + race, births, ntree = 20, mtry = 2)
ours <- rh$fit(low ~ age + lwt + race, births, rh$RandomForest(ntree = 20, mtry = 2), seed = 3)
same(ours$predict_proba(births), predict(forest, births, type = "prob")[, 2])
x <- unname(as.matrix(births[c("age", "lwt")]))
same(rh$LDA()$fit(x, births$low)$predict_proba(x), predict(MASS::lda(x, births$low))$posterior)

checked <- rh$validate(low ~ age + lwt, births, c("logistic", "knn"), splits = rh$kfold(3),
                       tune = rh$kfold(2), grids = list(knn = list(n_neighbors = c(5, 15))))
stopifnot(is.data.frame(checked$tidy()), length(capture.output(summary(checked))) > 5)

lung <- transform(survival::lung, time = as.difftime(time, units = "days"))
cox <- rh$fit(Surv(time, status == 2) ~ age + sex, lung, at = 365)
same(cox$tidy()$estimate, unname(coef(survival::coxph(survival::Surv(time, status) ~ age + sex, survival::lung))))
same(dim(cox$predict_proba(lung, at = c(100, 200))), c(228, 2))

attr(births$lwt, "label") <- "Weight of the mother"
stopifnot(any(grepl("Weight of the mother", capture.output(rh$table_one(births[c("low", "lwt")], by = "low")))))
same(rh$scores$das28_esr(tjc28 = c(4, NA), sjc28 = c(1, 1), esr = c(20, 20), global_mm = c(50, 50)),
     c(0.56 * 2 + 0.28 + 0.7 * log(20) + 0.7, NA))

items <- data.frame(id = paste0("p", 1:699), MASS::biopsy[2:10] > 3)
classes <- rh$lca(items, k = c(2, 3), id = "id", starts = 10, seed = 1)
stopifnot(identical(classes$labels$id, items$id), classes$k %in% 2:3)
malignant <- data.frame(id = items$id, share = as.numeric(MASS::biopsy$class == "malignant"))[699:1, ]
joined <- merge(malignant, classes$labels)
stopifnot(identical(rh$table_one(malignant, by = classes$labels)$tidy(),
                    rh$table_one(joined[-1], by = "class")$tidy()))

visits <- rh$datasets$ra_courses(60)$visits
visits$date <- as.Date("2020-01-01") + round(30 * visits$month)
paths <- rh$trajectory_classes(visits, "das28", id = "patient", time = "date", k = 1, degree = 1,
                               random = "intercept")
same(nrow(paths$posterior), 60)

# A model goes out as a script, and one of R's comes in, from within R.
source(rh$to_r(model, "model.R"))
same(predict_pyrheum(births), model$predict_proba(births), 1e-8)
saveRDS(theirs, "fit.rds")
same(rh$from_r("fit.rds")$tidy()$estimate, unname(coef(theirs)))

# Any other package is as reticulate makes it.
stopifnot(inherits(reticulate::import("json")$dumps, "python.builtin.object"))
