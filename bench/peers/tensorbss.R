# Times RMT (isva) and tensor PCA, FOBI or JADE (tensorBSS), as the paper chains them.
# usage: Rscript tensorbss.R {tpca,twfobi,twjade} BLOCK.npy...
# Prints one JSON line. "seconds" covers computing only.

suppressMessages({
  library(tensorBSS)
  library(isva)
})
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[1]

source("bench/peers/read_npy.R")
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
