# Usage: Rscript tools/lint.R VERDICTS FILE...
# Needs the package installed. Tests may use testthat and their helpers, and benchmarks their
# studies, so lintr must see those. Passes are remembered in the folder VERDICTS.
library(testthat)
library(epituple)
helpers <- new.env(parent = asNamespace("epituple"))
invisible(source_test_helpers("tests/testthat", helpers))
sys.source("inst/benchmarks/studies.R", helpers)
attach(helpers, warn.conflicts = FALSE)

# Beside a file's own text, its verdict rests on the linters, and on the names that it can see and
# their arguments.
signatures <- function(env) {
  values <- mget(sort(names(env)), env)
  lapply(values, function(value) if (is.function(value)) deparse(args(value)))
}
context <- rlang::hash(list(
  tools::md5sum(c(".lintr", "tools/lint.R", "DESCRIPTION", "NAMESPACE")),
  installed.packages()[, "Version"], signatures(asNamespace("epituple")), signatures(helpers),
  utils::globalVariables(package = "epituple")
))

# lintr's own cache parses a file before it looks for the verdict, which is a third of the time.
lint_file <- function(file) {
  verdict <- file.path(commandArgs(TRUE)[1], rlang::hash(list(context, tools::md5sum(file))))
  if (file.exists(verdict)) {
    return(character())
  }
  lints <- as.data.frame(lintr::lint(file))
  if (nrow(lints) == 0) file.create(verdict)
  sprintf("%s:%d: %s [%s]", lints$filename, lints$line_number, lints$message, lints$linter)
}

lints <- unlist(lapply(commandArgs(TRUE)[-1], lint_file))
writeLines(as.character(lints))
quit(status = as.integer(length(lints) > 0))
