# When a test's answer may rest on the scale. Effects that add on a trait's own scale don't on its
# ranks, unless its errors are normal and of one variance, and those that add on the log odds don't
# on the risk. Where effects are large enough to show that, a test gets the larger of two p-values.

bending <- 5 # samples times two main effects' variances, from which the scale matters

# For each tuple. Ranks need two members with effects, the risk only one.
can_bend <- function(x, indices, null, threads) {
  # The covariates' effects are no SNP's, but an exposure may be one of them.
  explained <- function(indices, beside, whole) {
    snps <- unique(c(indices))
    of <- function(snps, values) explained_squares(calls_of(x, null$used, snps), values, threads)
    squares <- of(snps, beside)
    if (any(is_own <- is_exposure(x$snps)[snps])) squares[is_own] <- of(snps[is_own], whole)
    matrix(squares[match(indices, snps)], ncol = ncol(indices))
  }
  squares <- explained(indices, genetic_fit(null, threads), null$eta)
  if (!is.null(null$rescaled$case)) {
    return(rowSums(squares / mean(null$sd^2) >= 2 * bending) > 0)
  }
  # One member's effect moves the ranks less where another widens the trait.
  if (length(rows <- which(rowSums(squares >= 10 * bending) > 0)) > 0) {
    squares[rows, ] <- squares[rows, ] + explained(
      indices[rows, , drop = FALSE], bending_spread(null$errors), bending_spread(null$residual)
    )
  }
  pairs <- utils::combn(ncol(indices), 2)
  products <- squares[, pairs[1, ], drop = FALSE] * squares[, pairs[2, ], drop = FALSE]
  rowSums(products / length(null$used) >= bending) > 0
}

# An effect on the log of the SD bends the ranks about 0.4 times as much as one on the mean.
bending_spread <- function(errors) 0.4 * abs(errors) / mean(abs(errors))
