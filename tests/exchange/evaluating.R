# Run code in a workspace of its own, which holds the values given.
evaluated <- function(code, values) {
  eval(parse(text = code, encoding = "UTF-8"), list2env(values, parent = globalenv()))
}
