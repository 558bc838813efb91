# usage: limma_sva.R {limma,sva} SHEET COVARIATES ROWS BLOCK.npy [OUT]
# Tests the sheet's "exposure" in the first ROWS features. Prints JSON; OUT gets the q-values.
suppressMessages(library(limma))
source("bench/peers/read_npy.R")

arguments <- commandArgs(TRUE)
with_sva <- arguments[1] == "sva"
if (with_sva) invisible(suppressMessages(loadNamespace("sva")))
sheet <- read.delim(arguments[2])
covariates <- c("1", sprintf("x%d", seq_len(as.integer(arguments[3]))))
values <- head(read_npy(arguments[5]), as.numeric(arguments[4]))

began <- proc.time()[["elapsed"]]
null <- model.matrix(reformulate(covariates), sheet)
design <- cbind(null, exposure = sheet$exposure)
hidden <- 0
if (with_sva) {
  invisible(capture.output(found <- sva::sva(values, design, null)))
  hidden <- found$n.sv
  if (hidden > 0) design <- cbind(design, found$sv)
}
q_values <- p.adjust(eBayes(lmFit(values, design))$p.value[, "exposure"], "BH")
seconds <- proc.time()[["elapsed"]] - began

if (length(arguments) > 5) writeLines(format(q_values), arguments[6])
cat(sprintf('{"seconds": %f, "components": %d}\n', seconds, hidden))
