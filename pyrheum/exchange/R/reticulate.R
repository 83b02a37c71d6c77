# What reticulate's import("pyrheum") defines. reticulate.py is the other half.

# Call a Python function with R's values, and return its value as one of R's.
calling <- function(python, arguments) {
  names <- if (is.null(names(arguments))) character(length(arguments)) else names(arguments)
  half <- reticulate::import("pyrheum.exchange.reticulate", convert = FALSE)
  nodes <- unname(lapply(arguments, node_of))
  reply <- reticulate::py_call(half$answer, python, nodes, as.list(names))
  answer <- reticulate::py_to_r(reticulate::py_get_item(reply, 0L))
  for (message in answer$warnings) warning(message, call. = FALSE)
  value <- taken(answer$value, reticulate::py_get_item(reply, 1L))
  if (is.null(value)) invisible() else value
}

builtin <- function(name, ...) {
  calling(reticulate::py_get_attr(reticulate::import_builtins(convert = FALSE), name), list(...))
}

held <- function(object) structure(list(object), class = "pyrheum_object")
python_of <- function(x) unclass(x)[[1]]

# To Python

node_of <- function(x) {
  if (inherits(x, "pyrheum_object")) x <- python_of(x)
  if (inherits(x, "formula")) x <- paste(trimws(deparse(x, width.cutoff = 500)), collapse = " ")
  if (is.null(x) || is.function(x) || inherits(x, "python.builtin.object")) {
    return(list(kind = "object", value = x))
  }
  if (is.matrix(x) && !is.null(colnames(x))) x <- as.data.frame(x)
  if (is.data.frame(x)) return(table_node(x))
  names <- names(x)
  if (is.list(x) && !inherits(x, "POSIXlt")) {
    node <- list(kind = "list", values = unname(lapply(x, node_of)))
  } else {
    node <- vector_node(x)
    if (length(dim(x)) > 1) node$shape <- as.list(dim(x))
    # Such names are row numbers, as predict() gives them.
    if (!is.character(x) && all(grepl("^[0-9]+$", names))) names <- NULL
  }
  if (length(names) && all(nzchar(names))) node$names <- as.list(enc2utf8(names))
  node
}

table_node <- function(table) {
  is_column <- function(x) (is.atomic(x) || inherits(x, "POSIXlt")) && NCOL(x) == 1
  is_plain <- vapply(table, is_column, NA)
  if (!all(is_plain)) {
    stop("The column '", names(table)[!is_plain][1], "' holds a list or a matrix. Give each cell ",
         "one value, or leave the column out.", call. = FALSE)
  }
  list(
    kind = "table", names = as.list(enc2utf8(names(table))),
    values = unname(lapply(table, vector_node)), rows = vector_node(attr(table, "row.names")),
    declared = if (!is.null(attr(table, "pyrheum"))) python_of(attr(table, "pyrheum"))
  )
}

vector_node <- function(x) {
  node <- list(kind = "numbers", whole = is.integer(x))
  # As haven and Hmisc keep them.
  label <- attr(x, "label", exact = TRUE)
  meanings <- attr(x, "labels", exact = TRUE)
  meanings <- meanings[!is.na(meanings)]
  if (is.character(label) && length(label) == 1) node$label <- enc2utf8(unname(label))
  if (length(names(meanings))) {
    node$meanings <- list(as.list(enc2utf8(names(meanings))), as.list(unname(meanings)))
  }
  if (inherits(x, c("haven_labelled", "labelled")) && !is.factor(x) && !inherits(x, "Date")) {
    x <- as.vector(unclass(x))
  }
  if (is.factor(x) || is.character(x)) {
    levels <- setdiff(if (is.factor(x)) levels(x) else x, NA)
    node$kind <- if (is.factor(x)) "factor" else "texts"
    node[c("levels", "ordered")] <- list(as.list(enc2utf8(levels)), is.ordered(x))
    x <- match(as.character(x), levels)
  } else if (inherits(x, c("Date", "POSIXt"))) {
    node$kind <- "dates"  # By the local clock.
    x <- as.POSIXct(format(x, "%Y-%m-%d %H:%M:%OS6"), "UTC", format = "%Y-%m-%d %H:%M:%OS")
  } else if (inherits(x, "difftime")) {
    node$kind <- "durations"
    x <- as.numeric(x, units = "secs")
  } else if (is.logical(x)) {
    node$kind <- "logicals"
  }
  c(node, list(numbers = writeBin(as.double(x), raw())))
}

# From Python

taken <- function(node, objects) {
  object <- function(place) reticulate::py_get_item(objects, as.integer(place))
  if (node$kind == "null") return(NULL)
  if (node$kind == "object") return(held(object(node$place)))
  if (node$kind == "function") {
    python <- object(node$place)
    return(function(...) calling(python, list(...)))
  }
  is_list <- node$kind %in% c("list", "table")
  value <- if (is_list) lapply(node$values, taken, objects) else vector_of(node)
  names(value) <- unlist(node[["names"]])
  if (!is.null(node$shape)) dim(value) <- unlist(node$shape)
  if (isTRUE(node$laid_out)) class(value) <- c("pyrheum_text", "character")  # Such as a summary.
  if (node$kind != "table") return(value)
  rows <- if (is.null(node$rows)) seq_len(node[["n"]]) else unlist(node$rows)
  declared <- if (!is.null(node$declared)) held(object(node$declared))
  structure(value, class = "data.frame", row.names = rows, pyrheum = declared)
}

vector_of <- function(node) {
  x <- readBin(node$numbers, "double", length(node$numbers) / 8)
  x[is.na(x)] <- NA
  levels <- as.character(unlist(node$levels))
  switch(node$kind,
    numbers = x,
    logicals = as.logical(x),
    texts = levels[x],
    factor = factor(x, seq_along(levels), levels, ordered = node$ordered),
    durations = as.difftime(x / 86400, units = "days"),
    dates = if (all(x %% 86400 == 0, na.rm = TRUE)) .Date(x / 86400) else .POSIXct(x, "UTC")
  )
}

attribute <- function(x, name) builtin("getattr", x, name)
item <- function(x, name) attribute(x, "__getitem__")(name)
members <- function(x) grep("^_", builtin("dir", x), value = TRUE, invert = TRUE)
shown <- function(x, ...) {
  cat(builtin("str", x), "\n", sep = "")
  invisible(x)
}

predicted <- function(object, newdata, type = c("class", "response", "probs"), ...) {
  method <- if (match.arg(type) == "class") object$predict else object$predict_proba
  method(newdata, ...)
}

estimates <- function(object, ...) {
  table <- object$tidy()
  if (is.null(table[["term"]]) || is.null(table[["estimate"]])) {
    stop("It has no coefficients. See $tidy().", call. = FALSE)
  }
  structure(table$estimate, names = table$term)
}

registerS3method("$", "pyrheum.exchange.reticulate.Package", attribute)
registerS3method("$", "pyrheum_object", attribute)
registerS3method("[", "pyrheum_object", item)
registerS3method("[[", "pyrheum_object", function(x, name) {
  if (is.character(name)) attribute(x, name) else NextMethod()
})
registerS3method("as.data.frame", "pyrheum_object", function(x, ...) x$tidy())
registerS3method("coef", "pyrheum_object", estimates, asNamespace("stats"))
registerS3method("print", "pyrheum_object", shown)
registerS3method("print", "pyrheum_text", function(x, ...) cat(x, "\n", sep = ""))
registerS3method("summary", "pyrheum_object", function(object, ...) object$summary(...))
registerS3method("predict", "pyrheum_object", predicted, asNamespace("stats"))
registerS3method(".DollarNames", "pyrheum_object", function(x, pattern = "") {
  grep(pattern, members(x), value = TRUE)
}, asNamespace("utils"))
registerS3method("r_to_py", "pyrheum_object", function(x, convert = FALSE) python_of(x),
                 asNamespace("reticulate"))
