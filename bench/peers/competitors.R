# Times r.jive, PMA or iCluster, with the settings of Teschendorff et al. 2018.
# usage: Rscript competitors.R PACKAGE OPTIONS BLOCK.npy..., with tensomics' options in JSON
# Prints one JSON line. "seconds" covers computing only.

arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
settings <- jsonlite::fromJSON(arguments[2])
source("bench/peers/read_npy.R")
blocks <- lapply(arguments[-(1:2)], read_npy)
set.seed(1)

run_jive <- function() {
  fit <- r.jive::jive(
    blocks, rankJ = settings$components, rankA = unlist(settings$individual), method = "given",
    orthIndiv = settings$orthogonal, showProgress = FALSE
  )
  residual <- function(x, joint, own) sum((x - joint - own)^2) / sum(x^2)
  1 - mean(mapply(residual, fit$data, fit$joint, fit$individual))
}

run_cca <- function() {
  sides <- if (settings$match == "samples") lapply(blocks, t) else blocks
  penalty <- settings$penalty
  if (settings$isTuned) {
    # Its choice is random. Going on with ours keeps the objectives comparable.
    PMA::CCA.permute(sides[[1]], sides[[2]], "standard", "standard", nperms = 25, trace = FALSE)
  }
  covariances <- function(x, steps) {
    PMA::CCA(
      x, sides[[2]], "standard", "standard", penaltyx = penalty, penaltyz = penalty,
      K = settings$components, niter = steps, trace = FALSE
    )$d
  }
  for (i in seq_len(settings$permutations)) covariances(sides[[1]][sample(nrow(sides[[1]])), ], 15)
  sum(covariances(sides[[1]], 50))
}

run_icluster <- function() {
  fit <- iCluster::iCluster(
    lapply(blocks, t), k = settings$clusters, lambda = unlist(settings$lambda), max.iter = 100
  )
  1 - iCluster::compute.pod(fit)
}

run <- switch(arguments[1], r.jive = run_jive, PMA = run_cca, iCluster = run_icluster)
seconds <- system.time(capture.output(objective <- run()))[["elapsed"]]
cat(sprintf('{"seconds": %f, "objective": %.12g}\n', seconds, objective))
