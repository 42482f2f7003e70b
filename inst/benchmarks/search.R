# Usage: Rscript search.R [--classic] [CASE...]
#
# Times searches and prints a table. A CASE is a name, or a pattern such as 'pairs.*'; the default
# is all that this machine can run. A time is the whole R call on genotypes in memory, the median of
# three runs or half a second's, after a first. The rate is tera (tuples x samples) a second.
# --classic times the textbook's tests, which need no null model and no second stage.
library(epituple)
classic <- if ("--classic" %in% commandArgs()) list(classic = TRUE)
folder <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(folder, "studies.R"))

# `study` holds more arguments for `make`, and `...` more for `search`.
case <- function(order, snps, samples, ..., make = plain, study = list(), backend = "cuda",
                 kernel = "auto", search = function(x, ...) search_interactions(x, order, ...)) {
  list(
    size = list(snps, samples, order), make = make, study = study, backend = backend,
    kernel = kernel,
    run = function(x) {
      arguments <- list(x, ..., backend = backend, progress = FALSE)
      suppressMessages(do.call(search, c(arguments, classic)))
    }
  )
}

trait_case <- function(..., score = "anova") case(..., score = score, make = plain_trait)

cohort_case <- function(..., study = list(case_fraction = 0.03)) {
  case(..., make = cohort, study = study)
}

# A set that has one of the planted SNPs, against the others.
against_a_set <- function(x, ..., set_size = 4096) {
  set <- utils::head(c(which(x$snps$causal)[1], which(!x$snps$causal)), set_size)
  search_interactions(x, sum(x$snps$causal), with = set, snps = seq_len(ncol(x))[-set], ...)
}

# A plain case, and the ways in which real data differs from it.
with_variants <- function(name, ...) {
  variants <- list(
    case(...),
    "-mma" = case(..., kernel = "mma"),
    "-top" = case(..., top = 100000),
    "-strata" = case(..., strata = rep_len(1:4, 16384)),
    "-few-cases" = case(..., study = list(case_fraction = 0.1)),
    "-linked" = case(..., make = linked),
    "-best-last" = case(..., make = best_last),
    "-some-missing" = case(..., make = some_missing),
    "-missing" = case(..., study = list(missing = 0.01))
  )
  setNames(variants, paste0(name, names(variants)))
}

cases <- c(with_variants("pairs", 2, 262144, 16384), with_variants("triples", 3, 4096, 16384), list(
  "triples-biobank" = case(3, 4096, 262144),
  "triples-few-snps" = case(3, 512, 16384),
  "quads" = case(4, 512, 16384),
  "quads-biobank" = case(4, 512, 262144),
  "quints" = case(5, 64, 16384),
  "score-mi" = case(2, 65536, 16384),
  "score-mi-8bit" = case(2, 65536, 16384, kernel = "mma-8bit"),
  "score-mi-scalar" = case(2, 65536, 16384, kernel = "scalar"),
  "score-gain" = case(2, 65536, 16384, score = "gain"),
  "score-boost" = case(2, 65536, 16384, score = "boost"),
  "score-logistic" = case(2, 65536, 16384, score = "logistic"),
  "score-case-only" = case(2, 65536, 16384, score = "case-only"),
  "partners" = case(2, 65536, 16384, top = 10, search = best_partners),
  "sets" = case(2, 65536, 16384, search = against_a_set),
  "sets-4096" = case(2, 8192, 16384, search = against_a_set),
  "sets-halves" = case(2, 65536, 16384, set_size = 32768, search = against_a_set),
  "sets-triples" = case(3, 8192, 16384, search = against_a_set),
  "grow-snps-8192" = case(2, 8192, 16384),
  "permutations" = case(2, 50000, 5000, permutations = 1000),
  "small" = case(2, 100, 1000),
  "grow-snps-16384" = case(2, 16384, 16384),
  "grow-samples-1024" = case(2, 262144, 1024),
  "grow-samples-4096" = case(2, 262144, 4096),
  "grow-samples-65536" = case(2, 262144, 65536),
  "trait-pairs" = trait_case(2, 262144, 16384),
  "trait-pairs-mi" = trait_case(2, 262144, 16384, score = "mi"),
  "trait-pairs-gain" = trait_case(2, 262144, 16384, score = "gain"),
  "trait-pairs-linear" = trait_case(2, 262144, 16384, score = "linear"),
  "trait-pairs-missing" = trait_case(2, 262144, 16384, study = list(missing = 0.01)),
  "trait-pairs-small" = trait_case(2, 262144, 1024),
  "trait-pairs-biobank" = trait_case(2, 65536, 262144),
  "score-linear" = trait_case(2, 65536, 16384, score = "linear"),
  "pairs-8bit" = trait_case(2, 65536, 16384, score = "linear", kernel = "mma-8bit"),
  "pairs-8bit-biobank" = trait_case(2, 65536, 262144, score = "linear", kernel = "mma-8bit"),
  "trait-triples" = trait_case(3, 4096, 16384, score = "gain"),
  "trait-triples-anova" = trait_case(3, 4096, 16384),
  "trait-cpu" = trait_case(2, 16384, 16384, backend = "cpu"),
  "cohort-boost" = cohort_case(2, 65536, 131072, score = "boost"),
  "cohort-adjusted" = cohort_case(
    2, 65536, 131072,
    score = "boost", covariates = matrix(rnorm(12 * 131072), ncol = 12)
  ),
  "cohort-top" = cohort_case(2, 65536, 131072, score = "boost", top = 1e5, min_distance = 1e6),
  "cohort-triples" = cohort_case(3, 4096, 131072, score = "gain"),
  "cohort-triples-complete" = cohort_case(
    3, 4096, 131072,
    score = "gain", study = list(case_fraction = 0.03, missing = 0)
  ),
  "cohort-quads" = cohort_case(4, 512, 131072, score = "gain"),
  "cohort-logistic" = cohort_case(
    2, 65536, 8192,
    score = "logistic", study = list(case_fraction = 0.25)
  ),
  "cohort-boost-small" = cohort_case(
    2, 65536, 8192,
    score = "boost", study = list(case_fraction = 0.25)
  ),
  "cohort-strata" = cohort_case(
    2, 65536, 8192,
    strata = rep_len(1:16, 8192), study = list(case_fraction = 0.25)
  ),
  "cohort-trait" = cohort_case(2, 65536, 131072, score = "anova", study = list()),
  "cohort-linear" = cohort_case(2, 65536, 131072, score = "linear", study = list()),
  "cohort-8bit" = cohort_case(
    2, 65536, 131072,
    score = "linear", study = list(), kernel = "mma-8bit"
  ),
  "cpu-small" = case(2, 100, 1000, backend = "cpu"),
  "cpu-pairs" = case(2, 16384, 16384, backend = "cpu"),
  "cpu-boost" = case(2, 24576, 16384, score = "boost", backend = "cpu"),
  "cpu-triples" = case(3, 512, 16384, backend = "cpu"),
  "cpu-quads" = case(4, 128, 16384, backend = "cpu"),
  "cpu-threads-1" = case(2, 6144, 16384, backend = "cpu", threads = 1),
  "cpu-threads-all" = case(2, 6144, 16384, backend = "cpu")
))

# Neighbouring cases often share a study.
last <- new.env()
study_of <- function(case) {
  recipe <- case[c("size", "make", "study")]
  if (!identical(recipe, last$recipe)) {
    set.seed(1)
    last$x <- do.call(case$make, c(case$size, case$study))
    last$recipe <- recipe
  }
  last$x
}

time_case <- function(name) {
  case <- cases[[name]]
  x <- study_of(case)
  options(epituple.kernel = case$kernel)
  invisible(gc())
  seconds <- c()
  # A run of several seconds needs no warming up, and a brief one needs many repeats.
  while ((length(seconds) < 4 || sum(seconds[-1]) < 0.5) && !isTRUE(seconds[1] > 4)) {
    started <- Sys.time()
    found <- case$run(x)
    seconds <- c(seconds, as.double(Sys.time() - started, "secs"))
  }
  search <- attr(found, "search")
  first <- unlist(found[1, grep("^index", names(found))], use.names = FALSE)
  # The planted pair has no product term for these two to find.
  is_exempt <- search$score %in% c("logistic", "case-only")
  stopifnot(is_exempt || identical(sort(first), which(x$snps$causal)))
  seconds <- if (length(seconds) > 1) median(seconds[-1]) else seconds
  tuples <- search$tuples * (1 + search$permutations)
  cat(sprintf(
    "| %-20s | %d | %7d | %7d | %-8s | %8.5f | %8.3f | %8.2f |\n", name, search$order, ncol(x),
    nrow(x), search$kernel, seconds, tuples / seconds / 1e9, tuples * nrow(x) / seconds / 1e12
  ))
}

found <- backends()
wanted <- setdiff(commandArgs(TRUE), "--classic")
chosen <- if (length(wanted) == 0) {
  names(Filter(function(case) case$backend %in% found$backend[found$available], cases))
} else {
  unlist(lapply(wanted, function(pattern) {
    matching <- grep(paste0("^(", pattern, ")$"), names(cases), value = TRUE)
    if (length(matching) == 0) stop("The cases are: ", toString(names(cases)), call. = FALSE)
    matching
  }))
}
writeLines(paste(found$backend, found$name, sep = ": ")[found$available])
cat("| case | order | SNPs | samples | kernel | seconds | giga tuples/s | rate |\n")
cat("|---|---|---|---|---|---|---|---|\n")
for (name in chosen) time_case(name)
