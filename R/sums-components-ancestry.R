# Ancestry that the covariates miss, which would pass for genetic variance.

most_ancestries <- 40

# The components of ancestry that the covariates leave, or NULL. Linkage makes large components too,
# but only ancestry gives unlinked halves of the genome the same ones.
hidden_ancestry <- function(x, snps, null, settings) {
  halves <- unlinked_halves(x, snps)
  if (min(lengths(halves)) == 0) {
    return(NULL)
  }
  by_id <- order(order(x$samples$id[null$used], method = "radix"))
  count <- as.integer(min(most_ancestries, ceiling(length(by_id) / 50)))
  signs <- .Call(C_random_signs, length(by_id), 2L * count)[by_id, ]
  tick <- local_steps(settings$progress, "Finding ancestry")
  leading <- Map(function(snps, columns) {
    z <- local_centred(x, snps, null$used, settings)
    weights <- ifelse(z$mean > 0 & z$mean < 2, 1 / (z$mean * (2 - z$mean)), 0)
    project <- function(v) v - part_in(null$base, v, settings$threads)
    vectors <- project(signs[, columns, drop = FALSE])
    for (step in 1:10) {
      tick()
      images <- project(centred_product(z, weights * centred_product(z, vectors, TRUE)))
      vectors <- wider_base(images, NULL, settings$threads)
      if (ncol(vectors) == 0) break
    }
    vectors
  }, halves, list(seq_len(count), -seq_len(count)))
  sizes <- vapply(leading, ncol, 0L)
  if (min(sizes) == 0) {
    return(NULL)
  }
  shared <- svd(crossed(leading[[1]], leading[[2]], settings$threads))
  chance <- (sum(sqrt(sizes)) + 2) / sqrt(nrow(null$base) - ncol(null$base))
  # Many small families raise all the correlations, and the largest to 2.5 times the median.
  kept <- which(shared$d > max(chance, min(0.45, 3 * stats::median(shared$d))))
  if (length(kept) > 0) {
    combined(leading, rbind(shared$u, shared$v)[, kept, drop = FALSE], settings$threads)
  }
}

# The `null` with more covariates. They go first, since the last are the model's `condition`.
null_beside <- function(x, outcome, null, columns, settings) {
  rows <- match(seq_len(nrow(x)), null$used)
  outcome$covariates <- cbind(columns[rows, , drop = FALSE], outcome$covariates)
  fit_outcome(x, outcome, NULL, FALSE, settings)
}
