# Each SNP's score test against a null model, from thin products of the genotypes. Exposures and
# variance QTLs share it. docs/exposures.md has the method.

most_sums <- 2^25 # of a block of SNPs
gauge_size <- 2e4 # the SNPs that measure inflation

# The `snps` and the `gauge`, which is the same whichever are chosen.
scanned_snps <- function(x, snps) {
  if (length(snps) == 0) abort("There are no SNPs to test.")
  gauge <- evenly(which(!is_exposure(x$snps)), gauge_size)
  index <- which(tabulate(c(snps, gauge), ncol(x)) > 0)
  list(index = index, is_chosen = index %in% snps, is_gauge = index %in% gauge)
}

# Joins the vectors that `measure(z)` gives for blocks of `snps`, each of which has `width` sums.
over_centred <- function(x, snps, used, width, settings, tick, measure) {
  blocks <- split(snps, as.integer(seq_along(snps) * width / most_sums))
  parts <- lapply(unname(blocks), function(block) {
    on.exit(tick(length(block)))
    measure(local_centred(x, block, used, settings))
  })
  joined_vectors(parts)
}

# The model's `null` again, with whichever of its parts are given.
refit_null <- function(x, outcome, null, settings, used = null$used, base = null$base,
                       snps = null$strong, transform = outcome$transform,
                       is_mixed = !is.null(null$heritability)) {
  mixed <- if (is_mixed) {
    kinship <- outcome$kinship
    if (is.null(kinship)) {
      kinship <- remembered(outcome, "kinship", unasked_kinship(x, settings))
    }
    is_used <- seq_len(nrow(x)) %in% used
    function(errors) solve_kinship(kinship, is_used, base, errors, settings)
  }
  y <- outcome$phenotype[used]
  fit_null(x, y, used, base, c(transform, "none")[1], settings, FALSE, mixed, snps)
}

# The same with the other `transform`.
other_scale <- function(x, outcome, null, settings, ...) {
  if (!is.null(null$rescaled)) c(null$rescaled, null[c("used", "base")]) else
    refit_null(x, outcome, null, settings, transform = setdiff(transforms, outcome$transform), ...)
}

# The SNPs that the user put in the model.
given_snps <- function(null) utils::head(null$strong, length(null$strong) - length(null$taken))

# Relatives, and structure that the covariates miss, multiply all SNPs' chi-squares by about one
# number. As in measured_ratio(), only a mixed model can make it less than 1.
gauged_ratio <- function(x, scanned, chisq, df, is_mixed) {
  rows <- which(scanned$is_gauge & df > 0)
  if (length(rows) < fewest_loci) {
    return(1)
  }
  found <- mean_chisq(rbind(df[rows], chisq[rows]))
  size <- if (is_mixed) abs(log(found$ratio)) else log(found$ratio) / 3
  if (!isTRUE(size > found$se)) {
    return(1)
  }
  loci <- effective_snps(x, scanned$index[rows])
  is_shown <- loci >= fewest_loci && size > found$se * sqrt(max(1, length(rows) / loci))
  # A ratio that is too low by chance would make hits.
  if (is_shown) max(found$ratio, min(1, found$ratio * exp(found$se))) else 1
}

# Every p-value under 0.001 is refitted, and in a small study those up to 0.05.
is_refitted <- function(x, scanned, log_p) {
  bar <- min(0.05, max(refitted_snp_p, 2e5 / nrow(x) / ncol(x)))
  scanned$is_chosen & !is.na(log_p) & log_p < log(bar)
}

# The saddlepoint test of the SNPs' counts, or of their products with `exposures`. The variance is
# `ratio` times that which the `fit` gives.
refit_snps <- function(x, snps, null, fit, ratio, exposures = NULL, extra = NULL, tail = TRUE) {
  if (is.null(null$case)) {
    null$sd <- 1 / sqrt(fit$weights)
    null$errors <- fit$errors / sqrt(mean(fit$errors^2))
    ratio <- ratio / mean(fit$errors^2)
  } else {
    null[c("eta", "risk")] <- list(fit$eta, stats::plogis(fit$eta))
  }
  # As for a pair, the covariates are fitted only beside SNPs that go with them.
  terms <- nuisance_terms(x, cbind(snps), null, "product", fit$threads, cbind(exposures, extra))
  terms$genome <- list()
  if (!is.null(exposures)) terms$exposures <- ncol(exposures)
  method <- "additive association"
  with_tails(score_on_scale(x, cbind(snps), null, method, terms, fit$threads, tail = tail), ratio)
}

# The weighted_fit() for SNPs' own effects, with its error_ratio() and the shape of its scores.
own_fit <- function(x, null, threads) {
  fit <- weighted_fit(null, threads)
  scores <- fit$weights * fit$residual
  squares <- scores^2 / mean(scores^2)
  c(fit, list(
    ratio = error_ratio(fit), skew = mean(squares * scores) / sqrt(mean(scores^2)),
    kurtosis = mean(squares^2) - 3,
    uneven = if (has_dosages(x)) uneven_variances(x, null$used, fit$errors^2, threads)
  ))
}

# Where a trait's extremes were typed most fully, the samples whose dosages say most also vary most.
# If that shows at p < 0.01, gives each sample's variance over the mean, by a line.
uneven_variances <- function(x, used, squares, threads) {
  z <- local_centred(x, evenly(seq_len(ncol(x)), 200), used, cpu_settings(threads))
  said <- drop(centred_product(z, rep(1, length(z$snps)), power = 2))
  said <- said - mean(said)
  line <- said * sum(said * squares) / sum(said^2)
  if (isTRUE(sum(line^2) > stats::qchisq(0.99, 1) * stats::var(squares))) 1 + line / mean(squares)
}

# Each SNP's own effect, and whether it has too few copies or calls for a normal tail to do.
own_effects <- function(z, fit) {
  step <- one_step(z, fit)
  variance <- replace(step$variance[, 1], step$variance[, 1] == 0, NA) * fit$ratio
  if (!is.null(fit$uneven)) {
    sums <- centred_product(z, fit$weights * cbind(fit$uneven, 1), by_snp = TRUE, power = 2)
    variance <- variance * pmax(1, sums[, 1] / sums[, 2])
  }
  chisq <- step$beta[, 1]^2 / variance
  copies <- mean(fit$weights) * step$variance[, 1] # 1 over those of the rarer allele, nearly
  # The first terms of Edgeworth's series.
  departure <- abs(fit$skew) * sqrt(chisq^3 * copies) / 6 +
    abs(fit$kurtosis) * chisq^2 * copies / 24
  list(
    beta = replace(step$beta[, 1], is.na(variance), NA), se = sqrt(variance), chisq = chisq,
    is_rough = departure > 0.1 | z$sizes[2, ] > z$samples / 10
  )
}

own_log_p <- function(x, scanned, effects, null, fit, ratio) {
  log_p <- log_chisq_tail(effects$chisq / ratio, 1)
  rows <- which(is_refitted(x, scanned, log_p) & effects$is_rough)
  if (length(rows) > 0) {
    refitted <- refit_snps(x, scanned$index[rows], null, fit, ratio * fit$ratio)$log_p
    log_p[rows] <- pmax(refitted, if (is.null(fit$uneven)) -Inf else log_p[rows])
  }
  log_p
}
