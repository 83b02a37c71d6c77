# Fits of poLCA to simulated answers, which the tests open without that package.
library(poLCA)
set.seed(1)
group <- rbinom(120, 1, 0.4)
answer <- function() 1 + rbinom(120, 1, 0.15 + 0.7 * group)
items <- data.frame(
  hand = answer(), foot = answer(), back = answer(), skin = 1 + group * rbinom(120, 2, 0.6),
  pain = factor(answer(), labels = c("slight", "bad")), age = rnorm(120, 50, 9)
)
items$hand[1:9] <- NA
fit <- function(formula, ...) poLCA(formula, items, nclass = 2, nrep = 2, verbose = FALSE, ...)
with_gaps <- fit(cbind(hand, foot, back, skin, pain) ~ 1, na.rm = FALSE)
complete <- fit(cbind(hand, foot, back, skin) ~ 1)
by_age <- fit(cbind(hand, foot, back, skin) ~ age)
single <- poLCA(cbind(hand, foot, back) ~ 1, items, nclass = 1, verbose = FALSE)
items[1:5, 1:4] <- NA
early <- fit(cbind(hand, foot, back, skin) ~ 1, na.rm = FALSE, maxiter = 2)
early_posterior <- poLCA.posterior(early, replace(as.matrix(early$y), is.na(early$y), 0))
save(with_gaps, complete, by_age, single, early, early_posterior,
     file = "polca.RData", compress = "xz")
