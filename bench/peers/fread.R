# Times data.table's fread on a table, to a data.table, on every core. usage: Rscript fread.R FILE

data.table::setDTthreads(0)
timing <- system.time(data.table::fread(commandArgs(trailingOnly = TRUE), showProgress = FALSE))
cat(sprintf('{"seconds": %f}\n', timing[["elapsed"]]))
