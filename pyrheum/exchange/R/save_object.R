# The bytes of an .rds file that holds the object which some code makes.
saved_object <- function(code) {
  path <- tempfile()
  on.exit(unlink(path))
  saveRDS(eval(parse(text = code, keep.source = FALSE, encoding = "UTF-8"), globalenv()), path)
  as.integer(readBin(path, "raw", file.size(path)))
}
