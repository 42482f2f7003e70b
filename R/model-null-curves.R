# Curves of the mean in the covariates, which the null model takes in where the data show them.

ranks_p <- 0.05

# A line through a covariate with long tails or outliers fits neither them nor the rest, and a tuple
# that singles out one such sample would pass for an interaction. These are the normal scores of
# such `covariates`, or NULL.
long_tailed_scores <- function(covariates) {
  furthest <- sqrt(2 * log(nrow(covariates))) + 1
  do.call(cbind, lapply(seq_len(ncol(covariates)), function(column) {
    values <- covariates[, column]
    is_long <- max(abs(range(values) - mean(values))) > furthest * stats::sd(values)
    if (is_long) normal_scores(ranking_of(values))
  }))
}

# The product of two allele counts is curved in ancestry, and would stand for any curve in the mean.
# These are the squares of the few combinations of covariates that are likeliest to show one.
covariate_squares <- function(residual, base, threads) {
  bends <- eigen(crossed(base, NULL, threads, residual), symmetric = TRUE)
  combined(base, bends$vectors[, utils::head(order(-abs(bends$values)), 3)], threads)^2
}

# What the `curves` whose chi-square is over the `bar` add to the `base`, as orthonormal columns.
shown_curves <- function(curves, bar, residual, base, threads) {
  own <- curves - part_in(base, curves, threads)
  statistics <- crossprod(own, residual)^2 / colSums(own^2) / mean(residual^2)
  is_new <- colSums(own^2) > 1e-8 * colSums(curves^2)
  kept <- qr(own[, which(is_new & statistics > bar), drop = FALSE])
  qr.Q(kept)[, seq_len(kept$rank), drop = FALSE]
}

# The `fit` again, by `refit(design)`, with those of the `scores` that it needs, and then with any
# `squares`. It starts afresh, since log odds that reached their limit would not come back aright.
with_curves <- function(fit, refit, scores, squares) {
  threads <- fit$design$threads
  widened <- function(fit, curves, p, df) {
    base <- fit$design$base
    bar <- stats::qchisq(p, df, lower.tail = FALSE)
    shown <- shown_curves(curves, bar, fit$residual, base, threads)
    if (ncol(shown) == 0) fit else
      refit(with_projector(replace(fit$design, "base", list(cbind(base, shown)))))
  }
  if (!is.null(scores)) fit <- widened(fit, scores, ranks_p, 1)
  base <- fit$design$base
  if (!squares || ncol(base) == 1) fit else
    widened(fit, covariate_squares(fit$residual, base, threads), modifier_p, 3 * ncol(base))
}
