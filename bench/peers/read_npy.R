# Enough for make_inputs.py's files: version 1, float64, C order.
read_npy <- function(file) {
  input <- file(file, "rb")
  on.exit(close(input))
  readBin(input, "raw", 8)
  header <- readChar(input, readBin(input, "integer", size = 2))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ",")[[1]])
  matrix(readBin(input, "double", prod(shape)), shape[1], byrow = TRUE)
}
