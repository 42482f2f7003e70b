# Usage: Rscript dosages.R [--backend=cpu] [--threads=N] [SNPSxSAMPLES]
#
# Times a search of dosages against one of their likeliest calls. By default that is of 10000x10000,
# with one thread on the CPU and all of them beside a GPU. The SNPs are a multiple of 200.
library(epituple)
folder <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(folder, "studies.R"))

size <- as.integer(strsplit(c(arguments[!startsWith(arguments, "--")], "10000x10000"), "x")[[1]])
samples <- size[2]
backend <- option("backend", "cpu")
threads <- as.integer(option("threads", if (backend == "cpu") 1 else parallelly::availableCores()))
set.seed(1)

# Ten SNPs in linkage, read with errors that leave an imputation r-squared of 0.3 to 1.
imputed_block <- function(snps = 10) {
  by_snp <- function(values) rep(values, each = samples)
  maf <- by_snp(stats::runif(snps, 0.02, 0.5))
  noise <- by_snp(stats::runif(snps, 0.1, 0.5))
  haplotype <- function() {
    draws <- matrix(stats::runif(samples * snps), samples)
    ifelse(stats::runif(length(draws)) < 0.7, draws[, 1], draws) < maf
  }
  read <- haplotype() + haplotype() + stats::rnorm(length(maf), 0, noise)
  odds <- maf / (1 - maf)
  one <- 2 * odds * exp((read - 0.5) / noise^2)
  two <- odds^2 * exp((2 * read - 2) / noise^2)
  matrix((one + 2 * two) / (1 + one + two), samples)
}

# Shuffled copies of one block are as good as new ones, and quicker to make.
block <- do.call(cbind, replicate(20, imputed_block(), simplify = FALSE))
shuffles <- replicate(size[1] / ncol(block), sample(samples), simplify = FALSE)
study_of <- function(values) {
  packed <- as_genotypes(values)
  do.call(cbind, lapply(seq_along(shuffles), function(i) {
    copy <- packed[shuffles[[i]], ]
    dimnames(copy) <- list(rownames(packed), paste0("v", i, "_", seq_len(ncol(values))))
    copy
  }))
}
studies <- list(calls = study_of(round(block)), dosages = study_of(block))
age <- stats::rnorm(samples)
trait <- 0.3 * age + stats::rnorm(samples)
phenotypes <- list(linear = trait, logistic = trait > stats::quantile(trait, 0.7))

for (score in names(phenotypes)) {
  seconds <- vapply(studies, function(x) {
    system.time(search_interactions(
      x, phenotype = phenotypes[[score]], covariates = cbind(age), score = score,
      backend = backend, threads = threads, progress = FALSE
    ))[c("user.self", "elapsed")]
  }, c(0, 0))
  cat(sep = "", sprintf(
    "%s, %s: calls %.1f s, dosages %.1f s, ratio %.2f\n", score, c("CPU", "wall clock"),
    seconds[, 1], seconds[, 2], seconds[, 2] / seconds[, 1]
  ))
}
