# A fit's formula in plain data, and made-up rows on which R's answers can be compared with ours.

factor_makers <- c("factor", "as.factor", "ordered", "as.ordered", "relevel", "C")
comparisons <- c("<", "<=", ">", ">=", "==", "!=", "%in%", "&", "|", "!")
function_of <- function(call) if (is.call(call)) sub(".*:", "", deparse1(call[[1]])) else ""
written <- function(code) {
  exact <- deparse1(code, backtick = TRUE, control = c("keepNA", "digits17"))
  gsub("\\b(splines|survival|rms|stats|base)::", "", exact)
}

# The part of a variable that comes from the patient, without options such as knots and labels.
core <- function(code) {
  has_options <- function_of(code) %in% c(factor_makers, "cut", "ns", "bs", "rcs")
  if (has_options || function_of(code) == "poly" && !is.null(code$coefs)) core(code[[2]]) else code
}
columns_of <- function(code) all.vars(core(spelt_out(code)))

# As an option, T is TRUE. Anywhere else it may be a column.
spelt_out <- function(code) {
  for (name in if (is.call(code)) setdiff(names(code), "")) {
    if (deparse1(code[[name]]) %in% c("T", "F")) code[[name]] <- deparse1(code[[name]]) == "T"
  }
  code
}

# `levels` has the factors' levels by variable, and `rows` is what training_rows found.
described_terms <- function(fit, levels, rows, width, pools = list()) {
  terms <- delete.response(fit$terms)
  variables <- as.list(attr(terms, "variables"))[-1]
  fitted <- as.list(attr(terms, "predvars"))[-1]  # With their knots and centres.
  if (!length(fitted)) fitted <- variables
  labels <- variable_labels(attr(terms, "variables"))
  members <- lapply(seq_along(attr(terms, "term.labels")), function(j) {
    unname(which(attr(terms, "factors")[, j] > 0))
  })
  used <- sort(c(unique(unlist(members)), attr(terms, "offset")))
  if (!is.null(fit$call$offset)) {
    variables <- c(variables, call("offset", fit$call$offset))
    fitted <- c(fitted, variables[length(variables)])
    labels <- c(labels, deparse1(variables[[length(variables)]]))
    used <- c(used, length(variables))
  }
  for (i in used) {
    if (any(c("$", "[", "[[") %in% all.names(core(variables[[i]])))) {
      refuse("its term ", labels[i], " names no column. Fit it with data= and plain column names")
    }
    table <- Find(is.data.frame, list(rows$table, if (!is.name(fitted[[i]])) fit[["data"]]))
    absent <- setdiff(columns_of(fitted[[i]]), names(table))
    if (!is.null(table) && length(absent)) {
      refuse("its term ", labels[i], " uses ", listed(absent), ", which is no column of its table")
    }
  }
  types <- attr(terms, "dataClasses")
  values <- column_values(fitted[used], labels[used], types, levels, rows$table)
  numbers <- setdiff(unlist(lapply(fitted[used], columns_of)), names(values))
  seen <- if (is.null(rows$table)) rows$frame else rows$table
  for (name in numbers) {
    if (is.null(pools[[name]])) pools[[name]] <- likely_numbers(name, fitted[used], seen[[name]])
  }
  made_up <- made_up_rows(c(values, pools[numbers]), fitted[used], levels[labels[used]], width,
                          environment(terms))
  # A column that the formula names only to take it away must be there too.
  for (name in setdiff(unlist(lapply(fitted, columns_of)), names(made_up))) {
    made_up[[name]] <- if (is.null(levels[[name]])) 0 else factor(levels[[name]][1], levels[[name]])
  }
  outcome <- if (length(fit$terms[[2]]) == 2) factor_column(fit$terms[[2]])  # As in factor(low).
  response <- if (is.null(outcome)) fit$terms[[2]] else as.name(outcome)
  if (function_of(response) == "Surv" && isTRUE(response$type %in% c("right", "counting"))) {
    response$type <- NULL
  }
  mentioned <- c(all.vars(fit$terms[[2]]), names(made_up))
  labelled <- rows$whole[intersect(mentioned, names(rows$whole))]
  list(
    variables = lapply(used, function(i) described_variable(variables[[i]], fitted[[i]])),
    terms = lapply(members, match, used),
    intercept = attr(terms, "intercept") == 1,
    levels = lapply(values, function(x) if (is.logical(x)) x else as.character(x)),
    ordered = as.character(names(Filter(is.ordered, values))),
    made_up = made_up,
    response = written(response),
    rows = rows$table[intersect(mentioned, names(rows$table))],
    column_labels = Filter(length, lapply(labelled, label_of)),
    value_labels = Filter(length, lapply(labelled, meanings_of))
  )
}

# As haven and Hmisc keep them.
label_of <- function(column) {
  label <- attr(column, "label", exact = TRUE)
  if (is.character(label) && length(label) == 1 && !is.na(label)) label
}

meanings_of <- function(column) {
  codes <- attr(column, "labels", exact = TRUE)
  if (!is.factor(column) && length(names(codes))) list(unname(codes), names(codes))
}

# The spellings to try, R's own first, and whatever the variable learnt from the training rows.
described_variable <- function(variable, fitted) {
  if (is.name(variable)) return(list(columns = as.character(variable)))
  name <- function_of(fitted)
  x <- if (length(fitted) > 1) fitted[[2]]
  plain <- NULL
  state <- list()
  if (name %in% c("ns", "bs") && !is.null(fitted$Boundary.knots)) {
    state$knots <- unname(c(fitted$Boundary.knots[1], sort(fitted$knots), fitted$Boundary.knots[2]))
    degree <- if (name == "bs") as.numeric(fitted$degree)
    df <- length(fitted$knots) + max(degree, 1)
    plain <- as.call(c(as.name(name), x, df = df, degree = degree))
  } else if (name == "rcs" && is.numeric(fitted$parms)) {
    state$knots <- fitted$parms
    plain <- call("rcs", x, as.numeric(length(fitted$parms)))
  } else if (name == "poly" && is.numeric(fitted$coefs$alpha)) {
    state <- list(alpha = fitted$coefs$alpha, norms2 = fitted$coefs$norm2[-1])
    plain <- call("poly", x, as.numeric(length(state$alpha)))
  } else if (name == "scale") {
    learnt <- Filter(is.numeric, as.list(fitted)[c("center", "scale")])
    if (length(learnt)) state <- modifyList(list(center = 0, scale = 1), learnt)
    plain <- call("scale", x)
  } else if (name %in% c("as.numeric", "as.integer") && function_of(x) %in% comparisons) {
    plain <- call("ifelse", x, 1, 0)
  } else if (name == "cut") {
    plain <- plain_cut(match.call(cut.default, spelt_out(fitted)))
  } else if (!is.null(column <- factor_column(fitted))) {
    plain <- call("factor", as.name(column))
  }
  spellings <- vapply(c(spelt_out(variable), plain, spelt_out(fitted)), written, "")
  list(columns = columns_of(fitted), spellings = spellings, state = state)
}

plain_cut <- function(cut) {
  breaks <- try(sort(as.numeric(eval(cut$breaks, baseenv()))), silent = TRUE)
  if (!is.numeric(breaks) || length(breaks) < 3) return(NULL)
  right <- !isFALSE(cut$right)
  if (isTRUE(cut$include.lowest)) {  # The closed end is moved out, by less than any measurement.
    end <- if (right) 1 else length(breaks)
    margin <- (if (right) -1e-9 else 1e-9) * max(abs(breaks[end]), 1)
    breaks[end] <- signif(breaks[end] + margin, 12)
  }
  as.call(c(as.name("cut"), cut$x, list(breaks), if (!right) list(right = FALSE)))
}

factor_column <- function(code) {
  if (!function_of(code) %in% factor_makers) return(NULL)
  if (is.name(code[[2]])) as.character(code[[2]]) else factor_column(code[[2]])
}

# The values that each categorical column can take, in the type that the formula expects.
column_values <- function(fitted, labels, types, levels, table) {
  values <- list()
  for (i in order(!vapply(fitted, is.name, NA))) {
    code <- fitted[[i]]
    known <- levels[[labels[i]]]
    if (is.name(code)) {
      found <- setNames(list(bare_values(labels[i], types[labels[i]], known)), labels[i])
    } else if (function_of(code) == "strata") {
      found <- strata_values(code, known, table)
    } else if (!is.null(column <- factor_column(code))) {
      found <- setNames(list(factor_values(code, column, known, table[[column]])), column)
    } else {
      found <- lapply(table[columns_of(code)], function(x) if (!is.numeric(x)) sort(unique(x)))
    }
    values <- c(values, Filter(Negate(is.null), found[setdiff(names(found), names(values))]))
  }
  for (i in which(is.null(table) & grepl("\"", labels) & !vapply(fitted, is.name, NA))) {
    unknown <- setdiff(columns_of(fitted[[i]]), names(values))
    if (length(unknown) && is.null(levels[[labels[i]]])) {
      refuse("the file lacks the levels of ", listed(unknown), " in ", labels[i], ". ", give_data)
    }
  }
  values
}

bare_values <- function(name, type, known) {
  if (type %in% "logical") return(c(FALSE, TRUE))
  if (anyNA(known)) refuse("its factor '", name, "' has NA as a level. Give that level a name")
  if (!is.null(known)) return(factor(known, known, ordered = type %in% "ordered"))
  if (type %in% c("ordered", "character")) {
    refuse("the file lacks the levels of '", name, "'. ", give_data)
  }
  if (!type %in% "numeric") refuse("its column '", name, "' holds a matrix, dates or the like")
}

factor_values <- function(code, column, known, seen) {
  if (is.null(seen) && "labels" %in% all_arguments(code) && is.null(code$levels)) {
    refuse("the file lacks the values behind the labels of ", deparse1(code), ". ", give_data)
  }
  values <- if (!is.null(seen)) sort(unique(seen)) else if (!is.null(code$levels)) {
    eval(code$levels, baseenv())
  } else if (function_of(code) %in% c("relevel", "C") && is.name(code[[2]])) {
    factor(known, known)
  } else {
    typed_labels(known)
  }
  places <- match(eval(code, setNames(list(values), column), globalenv()), known)
  values[order(places, na.last = NA)]
}

all_arguments <- function(code) if (is.call(code)) c(names(code), all_arguments(code[[2]]))

typed_labels <- function(labels) {
  typed <- type.convert(labels, as.is = TRUE, na.strings = character())
  if (identical(as.character(typed), labels)) typed else factor(labels, labels)
}

# Without the table, a stratum's values are read from its label, such as "sex=1, arm=a".
strata_values <- function(code, known, table) {
  arguments <- as.list(code)[-1]
  parts <- strsplit(known, ", ", fixed = TRUE)
  values <- list()
  for (j in which(vapply(arguments, is.name, NA))) {
    name <- as.character(arguments[[j]])
    labels <- sub(paste0(name, "="), "", vapply(parts, `[`, "", j), fixed = TRUE)
    labels <- unique(if (length(arguments) > 1) trimws(labels) else labels)
    values[[name]] <- if (is.null(table)) typed_labels(labels) else sort(unique(table[[name]]))
  }
  values
}

# Values within the training range or, failing that, of any size; and each side of any threshold.
likely_numbers <- function(name, fitted, seen) {
  constants <- function(code) {
    if (is.numeric(code)) return(c(code))
    if (is.call(code)) unlist(lapply(as.list(code)[-1], constants))
  }
  own <- Filter(function(code) name %in% columns_of(code), fitted)
  marks <- unlist(lapply(own, constants))
  marks <- marks[is.finite(marks)]
  if (!is.numeric(seen)) seen <- unlist(lapply(own, function(x) if (is.call(x)) x$Boundary.knots))
  if (!length(seen)) return(c(runif(200) * c(1, 10, 100, -1), 0:9, rep(c(marks, marks + 1), 3)))
  spread <- runif(200, min(seen), max(seen))
  c(spread, round(spread), range(seen), rep(marks[marks >= min(seen) & marks <= max(seen)], 5))
}

made_up_rows <- function(pools, fitted, levels, width, home) {
  wanted <- 200 + 20 * width  # Enough to meet every cell of every interaction.
  rows <- data.frame(.row = seq_len(5 * wanted))  # A table needs a column to keep its length.
  for (name in names(pools)) {
    rows[[name]] <- pools[[name]][sample.int(length(pools[[name]]), nrow(rows), TRUE)]
  }
  usable <- rep(TRUE, nrow(rows))
  for (i in seq_along(fitted)) {
    value <- tryCatch(eval(fitted[[i]], rows, home), error = function(condition) {
      refuse("R cannot compute its term ", deparse1(fitted[[i]]), " for new rows (",
             conditionMessage(condition), ")")
    })
    if (is.numeric(value)) value <- rowSums(as.matrix(value))
    usable <- usable & !is.na(value) & !is.infinite(value)
    if (!is.null(levels[[i]])) usable <- usable & squeezed(value) %in% squeezed(levels[[i]])
  }
  if (sum(usable) < 10 + 2 * width) refuse("no rows could be made up to check it on. ", give_data)
  rows[head(which(usable), wanted), , drop = FALSE]
}

# strata() pads its labels to the widest that the rows have.
squeezed <- function(labels) gsub(" ", "", labels, fixed = TRUE)
