# Which of a model's covariates are SNPs of the study.

# The SNP of each covariate, or NA. The last are the model's `condition`.
covariate_snps <- function(x, outcome, used, threads) {
  named <- condition_snps(x, outcome$condition)
  others <- seq_len(max(0L, ncol(outcome$covariates)) - length(named))
  found <- vapply(others, function(column) {
    if (outcome$classic) NA_integer_ else
      determining_snp(x, outcome$covariates[used, column], used, threads)
  }, 0L)
  c(found, named)
}

# Where `x` has the SNP of each column, or NA. Its calls decide, since ids may repeat.
condition_snps <- function(x, condition) {
  vapply(seq_along(colnames(condition)), function(column) {
    named <- which(x$snps$snp == colnames(condition)[column])
    has_calls <- function(snp) {
      copies <- c(unpack_dosages(x, snp))
      is_near <- function(copies) all(abs(copies - condition[, column]) < 1e-6, na.rm = TRUE)
      !all(is.na(copies)) && (is_near(copies) || is_near(2 - copies))
    }
    tried <- c(intersect(attr(condition, "snps")[column], named), utils::head(named, 100))
    c(Find(has_calls, tried), NA_integer_)[1]
  }, 0L)
}

# The SNP whose genotypes give these `values`, as they give its allele count or its carriers, or NA.
# One that marks a population or a sex is not meant, and shows by its lack of heterozygotes.
determining_snp <- function(x, values, used, threads) {
  some <- seq_len(min(length(used), 256))
  if (min(values) < 0 || max(values) > 2 || !isTRUE(stats::var(values[some]) > 0.04)) {
    return(NA_integer_)
  }
  shares <- function(snps, rows) {
    squares <- explained_squares(calls_of(x, used[rows], snps), values[rows], threads)
    c(squares) / stats::var(values[rows]) / (length(rows) - 1)
  }
  snps <- which(shares(NULL, some) > 0.7 & !is_exposure(x$snps))
  if (length(snps) == 0) {
    return(NA_integer_)
  }
  counts <- count_calls(x, replace(logical(nrow(x)), used, TRUE), snps, threads)
  called <- colSums(counts[c("none", "one", "two"), , drop = FALSE])
  frequency <- (counts["one", ] / 2 + counts["two", ]) / called
  share <- shares(snps, seq_along(used))
  share[counts["one", ] < called * frequency * (1 - frequency)] <- 0
  if (max(share) > 0.95 && length(used) >= 50) snps[which.max(share)] else NA_integer_
}
