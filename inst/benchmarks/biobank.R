# Usage: Rscript biobank.R [--folder=DIR] [--size=SNPSxSAMPLES] [--memory=BYTES] [--backend=NAME]
#                          [--release=LIBRARY] [CASE...]
#
# Times whole processes on a cohort left on disk, for a quantitative trait with 12 covariates. The
# default size, 200000x400000, needs 20 GB in `--folder`. `--memory` limits the GPU's. `--release`
# is a library that holds release 0.2.0, to run "search" beside this one. To try it with no GPU:
#
#   Rscript biobank.R --backend=cpu --size=3200x4000
#
# The file is in the page cache. Memory is the peak without the mapped file, which the system can
# take back. It is sampled 20 times a second, on Linux.
library(epituple)
folder <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(folder, "studies.R"))

# What a user would run. `step` times a part, and `...` is the back end.
cases <- list(
  search = function(study, trait, covariates, step, ...) {
    step("search", search_interactions(
      study,
      score = "linear", phenotype = trait, covariates = covariates, ...
    ))
  },
  marginal = function(study, trait, covariates, step, ...) {
    model <- step("model", null_model(study, trait, covariates = covariates, ...))
    step("scan", marginal_epistasis(study, model, ...))
  },
  genes = function(study, trait, covariates, step, ...) {
    model <- step("model", null_model(study, trait, covariates = covariates, ...))
    genes <- split(seq_len(ncol(study)), paste0("gene", (seq_len(ncol(study)) - 1) %/% 20))
    step("scan", search_gene_pairs(study, genes, model, ...))
  },
  "uk-biobank" = function(study, trait, covariates, step, ...) {
    pruned <- step("prune", prune_ld(filter_snps(study, maf = 0.01), r2 = 0.1, ...))
    covariates[-(1:3)] <- step("pcs", ancestry_pcs(pruned, 10, ...))
    model <- step("model", null_model(study, trait, covariates = covariates, kinship = TRUE, ...))
    step("search", search_interactions(study, score = "linear", model = model, ...))
  }
)

run_case <- function(case, prefix, backend, memory) {
  library(epituple)
  options(epituple.memory = memory)
  study <- read_genotypes(paste0(prefix, ".bed"), on_disk = TRUE)
  sheet <- read_samples(paste0(prefix, ".tsv"))
  steps <- c(read = proc.time()[["elapsed"]])
  step <- function(name, work) {
    steps[name] <<- system.time(work, gcFirst = FALSE)[["elapsed"]]
    work
  }
  found <- case(
    study, sheet[c("IID", "trait")], sheet[names(sheet) != "trait"], step,
    backend = backend, progress = FALSE
  )
  list(best = c(found$index1[1], found$index2[1]), steps = steps)
}

measure <- function(name, made, library = NULL) {
  memory <- if (nzchar(option("memory", ""))) as.double(option("memory"))
  peak <- NA
  seconds <- system.time(gcFirst = FALSE, {
    request <- list(cases[[name]], made$prefix, option("backend", "cuda"), memory)
    process <- callr::r_bg(run_case, request, c(library, .libPaths()), stdout = "", stderr = "")
    while (process$is_alive()) {
      peak <- pmax(peak, gigabytes(process$get_pid(), "RssAnon"), na.rm = TRUE)
      process$wait(50)
    }
  })[["elapsed"]]
  ran <- process$get_result()
  stopifnot(!"search" %in% names(ran$steps) || all(ran$best == made$planted))
  cat(sprintf(
    "| %-10s | %6.1f | %5.2f | %s |\n", if (is.null(library)) name else "release", seconds, peak,
    toString(sprintf("%s %.1f", names(ran$steps), ran$steps))
  ))
  ran$steps
}

# The search grows as pairs times samples, and the other steps no faster than the calls.
project <- function(steps, shape) {
  calls <- 805426 * 487000 / prod(shape)
  minutes <- steps * calls * ifelse(names(steps) == "search", 805426 / shape[1], 1) / 60
  cat(sprintf(
    "805,426 x 487,000 would take %.1f minutes, %.1f of them in the search.\n", sum(minutes),
    minutes[["search"]]
  ))
}

release <- option("release", "")
local({
  made <- local_cohort(option("size", "200000x400000"))
  cat("| Case | Seconds | Peak GB | Steps |\n")
  for (name in chosen_cases(cases)) {
    steps <- measure(name, made)
    if (name == "search" && nzchar(release)) measure(name, made, release)
    if (name == "uk-biobank") project(steps, made$shape)
  }
})
