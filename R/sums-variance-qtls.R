#' Test each SNP for an effect on a trait's spread
#'
#' A SNP that interacts with anything, measured or not, makes the trait vary more in some of its
#' genotypes than in others. So one test for each SNP finds those whose partners are worth seeking.
#'
#' It is Brown and Forsythe's test: a regression, on the allele count and the covariates, of each
#' residual's absolute deviation from the median. The model has already taken out each genotype's
#' mean for the SNPs with an effect on that. The best SNPs get a saddlepoint tail.
#'
#' On a skewed trait, a SNP that changes the mean on one scale changes the spread on every other. So
#' a SNP with an effect on the mean gets the larger of two p-values, that of the ranks and that of
#' the untransformed trait, unless the model is `classic`. Where other SNPs show that the spread
#' follows the mean, as in counts, it must also stand out from that. So `p_value` may be far larger
#' than `beta` and `se` suggest. A lone SNP whose effect adds on neither scale can still pass.
#'
#' @inheritParams snp_by_exposure
#' @return A [result][epituple_result] with a row for each SNP and trait, best first, which has a
#'   `plot()` and serves as `snps` or `with` of a search:
#'
#'   * `snp`, `index`, `chr`, `pos`.
#'   * `beta`, `se`: how much the mean absolute deviation grows with each copy of `allele1`, on the
#'     scale of the model's `transform`. That of ranks is 0.8 on average.
#'   * `p_value`, its logarithm `log10_p`, and `p_bonferroni`, for the study's SNPs and the traits.
#'     They are `NA` for a SNP that doesn't vary.
#' @family tests that add up
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 200, samples = 1000, maf = c(0.2, 0.5))
#' model <- null_model(study, rnorm(1000, sd = 1 + as.matrix(study)[, "snp7"] / 2))
#' head(variance_qtls(study, model), 3)
#' @export
variance_qtls <- function(x, model = NULL, ..., snps = NULL, backend = "auto", device = 0,
                          threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  x <- genotypes_of(x)
  check_flag(progress)
  scanned <- scanned_snps(x, resolve_snps(x, snps))
  settings <- resolve_settings(backend, device, threads, progress)
  model <- find_model(x, given, settings = settings)
  for (outcome in model$outcomes) {
    if (length(unique(outcome$phenotype[!is.na(outcome$groups)])) < 3) {
      abort(
        outcome$label, " has only two values, as cases and controls do, so its variance follows ",
        "from its mean. Variance QTLs need a quantitative trait."
      )
    }
  }
  tests <- as.double(length(scanned$index)) * length(model$outcomes)
  tick <- local_progress(tests, progress, doing = "Testing")
  run_sums(x, model, "spread", settings, function(outcome) {
    null <- refittable_null(x, outcome, settings)
    list(columns = test_spread(x, scanned, outcome, null, settings, tick), null = null)
  })
}

test_spread <- function(x, scanned, outcome, null, settings, tick) {
  threads <- settings$threads
  y <- outcome$phenotype[null$used]
  fit_deviations <- function(eta, transform) {
    deviations <- if (transform == "rank") rank_deviations(y, eta, null$base, threads) else
      abs(y - eta - stats::median(y - eta))
    fit <- fit_null(x, deviations, null$used, null$base, "none", settings, select = FALSE)
    if (outcome$classic) fit$sd[] <- 1
    fit
  }
  spread <- fit_deviations(null$eta, outcome$transform)
  fit <- own_fit(x, spread, threads)
  found <- over_centred(
    x, scanned$index, null$used, nrow(fit$axes) + 3, settings, tick, function(z) own_effects(z, fit)
  )
  ratio <- 1
  log_p <- log_chisq_tail(found$chisq, 1)
  if (!outcome$classic) {
    is_mixed <- !is.null(null$heritability)
    ratio <- gauged_ratio(x, scanned, found$chisq, 1 - is.na(found$chisq), is_mixed)
    best <- which(is_refitted(x, scanned, log_chisq_tail(found$chisq / ratio, 1)))
    log_p <- own_log_p(x, scanned, found, spread, fit, ratio)
    rows <- best[moves_mean(x, scanned$index[best], null, threads)]
    if (length(rows) > 0) {
      beside <- beside_mean(x, scanned$index[rows], found$chisq[rows], null, spread, fit, settings)
      log_p[rows] <- pmax(log_p[rows], log_chisq_tail(beside / ratio, 1), na.rm = TRUE)
      other <- setdiff(transforms, outcome$transform)
      spread <- fit_deviations(other_scale(x, outcome, null, settings, is_mixed = FALSE)$eta, other)
      fit <- weighted_fit(spread, threads)
      tests <- refit_snps(x, scanned$index[rows], spread, fit, ratio * error_ratio(fit))
      log_p[rows] <- pmax(log_p[rows], tests$log_p, na.rm = TRUE)
    }
  }
  columns <- list(
    index = scanned$index, beta = found$beta, se = found$se * sqrt(ratio), log_p = log_p
  )
  lapply(columns, `[`, scanned$is_chosen)
}

# The expected size of each sample's normal error, given its interval of ranks (see fit_ranks()).
# With ties a shift changes that too, so what the errors' own values explain of it is taken out.
rank_deviations <- function(y, eta, base, threads) {
  intervals <- rank_intervals(y)(eta)
  from <- intervals$from
  to <- intervals$to
  errors <- .Call(C_truncated_means, from, to, threads)
  across <- which(from < -1e-4 & to > 1e-4)
  sizes <- abs(errors)
  sizes[across] <- (2 * stats::dnorm(0) - stats::dnorm(from[across]) - stats::dnorm(to[across])) /
    (stats::pnorm(to[across]) - stats::pnorm(from[across]))
  errors <- errors - part_in(base, errors, threads)
  sizes - errors * sum(sizes * errors) / sum(errors^2)
}

# The SNPs' chi-squares beside the strong SNPs' total effect on the mean, where the other SNPs show
# at p < 0.05 that the spread follows that, as it does in counts. Otherwise NA. `chisq` is without
# it.
beside_mean <- function(x, snps, chisq, null, spread, fit, settings) {
  if (length(null$strong) < 2) {
    return(NA)
  }
  spread$base <- cbind(spread$base, null$eta)
  wider <- own_fit(x, spread, settings$threads)
  beside <- own_effects(local_centred(x, snps, null$used, settings), wider)$chisq
  slope <- sum(fit$errors^2 - wider$errors^2) / mean(fit$errors^2)
  replace(beside, which(slope + beside - chisq < stats::qchisq(0.95, 1)), NA)
}

# Whether each SNP's genotypes differ in their means, at p < 0.05.
moves_mean <- function(x, snps, null, threads) {
  values <- genetic_fit(null, threads) + null$residual
  squares <- explained_squares(calls_of(x, null$used, snps), values, threads)
  c(squares) > stats::qchisq(0.95, 2) * mean(null$residual^2)
}
