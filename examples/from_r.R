# Runs tensomics from R. It needs jsonlite.
# usage: Rscript from_r.R METHOD OUT NAME=FILE... [FLAG...]

# Gives the command's JSON document as a list, or stops with its error.
tensomics <- function(...) {
  document <- tempfile()
  events <- tempfile()
  on.exit(unlink(c(document, events)))
  # system2 hands its arguments to a shell.
  status <- system2("tensomics", shQuote(c(..., "--json")), stdout = document, stderr = events)
  if (status == 0) {
    return(jsonlite::fromJSON(document))
  }
  error <- jsonlite::fromJSON(tail(readLines(events, encoding = "UTF-8"), 1))
  stop(errorCondition(paste0(error$code, ": ", error$message), code = error$code))
}

arguments <- commandArgs(trailingOnly = TRUE)
out <- arguments[2]
result <- tensomics(arguments[1], arguments[-(1:2)], "--out", out)
cat(sprintf("%s %.4f\n", result$componentNames, result$varianceExplained), sep = "")
leading <- tensomics("features", out, "--top", "1", "--only", "1")$rows
cat(sprintf("%s %s\n", leading$block, leading$feature), sep = "")
