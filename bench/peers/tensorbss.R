# Times RMT (isva) and tensor PCA, FOBI or JADE (tensorBSS), as the paper chains them.
# usage: Rscript tensorbss.R {tpca,twfobi,twjade} BLOCK.npy...
# Prints one JSON line. "seconds" covers computing only.

suppressMessages({
  library(tensorBSS)
  library(isva)
})
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[1]

# Enough for make_inputs.py's files: version 1, float64, C order.
read_npy <- function(file) {
  input <- file(file, "rb")
  on.exit(close(input))
  readBin(input, "raw", 8)
  header <- readChar(input, readBin(input, "integer", size = 2))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ",")[[1]])
  matrix(readBin(input, "double", prod(shape)), shape[1], byrow = TRUE)
}
blocks <- lapply(arguments[-1], read_npy)

seconds <- system.time({
  dimension <- function(block) EstDimRMT(block - rowMeans(block), plot = FALSE)$dim
  components <- max(sapply(blocks, dimension))
  x <- aperm(simplify2array(blocks), 3:1)
  pca <- tPCA(x, d = c(length(blocks), components))
  if (method == "twfobi") tFOBI(pca$S)
  if (method == "twjade") tJADE(pca$S, maxiter = 1000)
})[["elapsed"]]
cat(sprintf('{"seconds": %f, "components": %d}\n', seconds, components))
