# Writes files of simulated values beside it. Run here: Rscript make_typed.R
library(haven)
library(data.table)

visits <- data.frame(
  ID = c("007", "a1", "A1"),
  REGION = c("NA", "EU", ""),
  CRP = c(3.5, tagged_na("A"), 0.1),
  SEEN = as.Date(c("2026-03-04", NA, "1955-12-31")),
  ENDED = as.Date(c("9999-12-31", "2026-01-31", NA)),
  TAKEN = as.POSIXct(c("2026-07-01 09:30:15", NA, "2026-01-01 23:00:00"), tz = "UTC")
)
visits$STARTED <- structure(c(22980, NA, 0), format.sas = "MONYY7")
suppressWarnings(write_sas(visits, "visits.sas7bdat"))
write_xpt(visits, "visits.xpt", version = 5)

awkward <- data.table(
  nhs = bit64::as.integer64(c("4857773456", NA, "-5")),
  barcode = bit64::as.integer64(c("9007199254740993", "1", NA)),
  smoker = addNA(factor(c("yes", NA, ""))),
  region = c("NA", NA, "EU"),
  seen = as.IDate(c("2026-03-04", NA, "1955-12-31")),
  ended = structure(c(2932896, Inf, NA), class = "Date"),
  arm = labelled_spss(c("a", "x", "b"), c(active = "a", placebo = "b"), na_values = "x"),
  pain = labelled_spss(c(4, -99, -1), na_range = c(-Inf, -1))
)
awkward <- as.data.frame(awkward)
awkward$scaled <- scale(c(1, 2, 3))
awkward$clock <- strptime(c("2026-07-01 00:30", NA, "2026-01-01 23:00"), "%F %R")
saveRDS(awkward, "awkward.rds")

Sys.setenv(TZ = "Europe/Paris")
saveRDS(data.table(taken = as.POSIXct(c("2026-07-01 00:30", "2026-01-01 23:00"))), "local.rds")

study <- list(data = data.frame(age = 41:44), raw = list(data = data.frame(age = 1:2)))
pilot <- list(doses = data.frame(mg = 150), data.frame(mg = 300))
tidy <- compiler::cmpfun(function(x) x + 1)
plain <- function(x) x
save(study, pilot, tidy, plain, file = "workspace.RData")
bytes <- as.raw(1:3)
save(study, bytes, file = "with_bytes.RData")

plain <- data.frame(crp = c(3.5, 12), age = c(40, 51))
saveRDS(list(
  haven = transform(plain, crp = structure(crp, label = "CRP (mg/L)")),
  spss = structure(plain, variable.labels = c(crp = "CRP (mg/L)", age = "")),
  stata = structure(plain, var.labels = c("CRP (mg/L)", ""))
), "labelled.rds")
