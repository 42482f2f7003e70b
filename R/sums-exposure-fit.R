# The null model beside an exposure, and the refits of the best SNPs against it.

# The weighted_fit() of a null with an exposure's `terms`, and the error_ratio() of its products.
exposure_fit <- function(null, terms, threads, classic = FALSE) {
  refit <- function() weighted_fit(null, threads, cbind(terms$columns, terms$extra))
  if (classic) {
    null$sd[] <- 1
    return(c(refit(), terms, ratio = 1))
  }
  fit <- refit()
  if (!is.null(terms$groups) && is.null(null$case)) {
    spreads <- c(rowsum(fit$errors^2, terms$groups)) / tabulate(terms$groups) / mean(fit$errors^2)
    null$sd <- null$sd * sqrt(pmax(spreads, 1 / widest_spread))[terms$groups]
    fit <- refit()
  }
  centred <- centred_by(fit$weights, terms$columns)
  # A SNP that goes with the exposure, or with a covariate, would stand for these.
  further <- cbind(
    if (is.null(terms$groups)) exposure_curve(fit, centred[, 1]),
    exposure_slopes(fit, centred, terms$others)
  )
  if (length(further) > 0) {
    terms$extra <- cbind(terms$extra, further)
    fit <- refit()
  }
  axes <- regression_on(list(centred), fit$weights, threads)$axes
  c(fit, terms, ratio = error_ratio(fit, combined(centred, axes, threads, squares = TRUE)))
}

# What a parabola leaves of the exposure's effect, if that shows at p < 0.05: a line through the
# mean residuals of bins, which are narrower in the tails and hold about 50 samples or more.
exposure_curve <- function(fit, values) {
  ranks <- 50 * unique(round(stats::pnorm(seq(-4, 4, 0.25)) * length(values) / 50))
  bin <- findInterval(values, sort(values)[ranks[ranks < length(values) - 25]])
  scores <- fit$weights * fit$residual
  sums <- rowsum(cbind(fit$weights, fit$weights * values, scores, scores^2), bin)
  df <- nrow(sums) - 3
  if (df > 0 && isTRUE(sum(sums[, 3]^2 / sums[, 4]) > stats::qchisq(0.95, df))) {
    curve <- stats::approx(sums[, 2] / sums[, 1], sums[, 3] / sums[, 1], values, rule = 2)$y
    curve / sqrt(mean(curve^2))
  }
}

# Each of the exposure's `columns` times the combination of the `others` by which its effect
# differs, if it does at p < 0.05.
exposure_slopes <- function(fit, columns, others) {
  if (length(others) == 0) {
    return(NULL)
  }
  others <- regression_on(list(others), fit$weights, fit$threads)
  do.call(cbind, lapply(seq_len(ncol(columns)), function(column) {
    weighted <- columns[, column] * fit$residual
    scores <- on_axes(others, weighted)
    variance <- on_axes(others, others$regressors, (fit$weights * weighted)^2) %*% others$axes
    if (isTRUE(sum(scores^2 / diag(variance)) > stats::qchisq(0.95, length(scores)))) {
      slope <- combined(others$regressors, c(others$axes %*% scores), fit$threads)
      slope <- slope * columns[, column]
      slope / sqrt(mean(slope^2))
    }
  }))
}

# The natural log of the p-values of `snps`, the best, with the inflation `ratio`.
refit_exposure <- function(x, snps, design, fit_of, outcome, ratio, settings) {
  threads <- settings$threads
  on_scale <- function(null, snps, fit_of) {
    log_p <- numeric(length(snps))
    for (fold in unique(design$fold[snps])) {
      rows <- which(design$fold[snps] == fold)
      log_p[rows] <- refit_products(x, snps[rows], null, fit_of(fold), ratio)
    }
    log_p
  }
  null <- design$null
  log_p <- on_scale(null, snps, fit_of)
  if (!identical(outcome$transform, "rank") || length(snps) == 0) {
    return(log_p)
  }
  rows <- which(exposure_can_bend(x, snps, null, design$terms(design$fold[snps[1]]), threads))
  if (length(rows) > 0) {
    rescaled <- other_scale(x, outcome, null, settings)
    fit_of <- function(fold) exposure_fit(rescaled, design$terms(fold), threads)
    log_p[rows] <- pmax(log_p[rows], on_scale(rescaled, snps[rows], fit_of), na.rm = TRUE)
  }
  log_p
}

# As in can_bend(): effects that add on the trait's own scale needn't on its ranks. How far one
# moves the ranks depends on the trait's whole law, so a change of spread or shape counts too.
exposure_can_bend <- function(x, snps, null, terms, threads) {
  calls <- calls_of(x, null$used, snps)
  squares <- explained_squares(calls, genetic_fit(null, threads), threads) +
    explained_squares(calls, abs(null$errors) / mean(abs(null$errors)), threads)
  columns <- cbind(terms$columns, terms$extra)
  exposure <- regression_on(list(less_by_column(columns, colMeans(columns))), NULL, threads)
  ranks <- (null$eta + null$residual) / sqrt(length(null$used))
  shapes <- wider_base(outer(null$residual, 0:4, `^`), NULL, threads)
  squares * sum(on_axes(exposure, list(ranks, shapes))^2) >= bending
}

# A SNP whose effect differs by the covariates would pass for an interaction with any exposure that
# goes with them. Where its data show that, only the rest of the exposure is tested (Keller 2014).
refit_products <- function(x, snps, null, fit, ratio) {
  refit <- function(snps, columns, tail = TRUE) {
    refit_snps(x, snps, null, fit, ratio * fit$ratio, columns, fit$extra, tail)
  }
  tests <- refit(snps, fit$columns)
  if (length(fit$others) == 0) {
    return(tests$log_p)
  }
  others <- regression_on(list(1 + 0 * fit$weights, fit$others), fit$weights, fit$threads)
  rest <- left_by(others, fit$columns)
  predicted <- centred_by(fit$weights, fit$columns) - rest
  chisq <- nrow(rest) * colSums(fit$weights * predicted^2) / colSums(fit$weights * rest^2)
  shown <- which(chisq > stats::qchisq(modifier_p, ncol(fit$others), lower.tail = FALSE))
  if (length(shown) == 0) {
    return(tests$log_p)
  }
  both <- refit(snps, cbind(fit$columns, predicted[, shown]), tail = FALSE)
  added <- log_chisq_tail(both$chisq - tests$chisq, both$df - tests$df)
  rows <- which(both$df > tests$df & added < log(0.05))
  if (length(rows) > 0) {
    tests$log_p[rows] <- pmax(tests$log_p[rows], refit(snps[rows], rest)$log_p, na.rm = TRUE)
  }
  tests$log_p
}
