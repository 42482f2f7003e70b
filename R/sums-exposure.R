#' Test each SNP for interaction with an exposure
#'
#' Asks whether a SNP's effect differs by a measurement such as age, by groups such as smoking, or
#' by the trait's own polygenic score. It is a score test of the SNP's allele count times the
#' exposure, beside the effects of both.
#'
#' The exposure and its square join the model's mean and variance, whether or not it is a covariate
#' already, and so does any further curve that its effect shows. The best SNPs are refitted with a
#' saddlepoint tail, a variance for each genotype, and terms for a SNP or an exposure that goes with
#' the covariates. So `p_value` may be larger than `beta` and `se` suggest. Cases are tested on the
#' log odds, and a trait on the scale of the model's `transform`. Where the SNP and the exposure
#' both have large effects, on the mean or on the spread, ranks get the larger of their own p-value
#' and the untransformed trait's.
#'
#' With `classic = TRUE`, `se` is the sandwich estimate and the p-values are Wald's, as in GEM's
#' robust tests.
#'
#' # The polygenic score
#'
#' `"polygenic"` sums each SNP's own effect on the trait, as estimated from all the other samples,
#' and leaves out the tested SNP's chromosome. A SNP that interacts with it amplifies or dampens
#' many others. The score is weak unless the trait is well predicted in a study of this size. Give a
#' score from a larger study as any other exposure.
#'
#' @param x Genotypes, or anything that [as_genotypes()] takes.
#' @param exposure One variable, in any form that a covariate may have (see [joins]), or
#'   `"polygenic"`. Text and factors are categories, of which there may be 16. Samples with a
#'   missing value are left out, and so are categories of under 5 samples.
#' @param model A [null_model()]. By default, that of `phenotype(x)`.
#' @param snps The SNPs to test, as ids, indices or a result. By default, all. Choose by this, and
#'   not by a subset of `x`, which may lack SNPs that the model has taken in.
#' @inheritParams search_interactions
#' @return A [result][epituple_result] with a row for each SNP and trait, best first, which has a
#'   `plot()` and serves as `snps` or `with` of a search:
#'
#'   * `snp`, `index`, `chr`, `pos`.
#'   * `beta`, `se`: how much the effect of a copy of `allele1` grows with each unit of the
#'     exposure, or each standard deviation of the polygenic score. It is one step from the null
#'     model.
#'   * `level`, for categories: the one that differs most surely from the first. `beta` is that
#'     difference, and the test is of them all, on `df` degrees of freedom.
#'   * `p_joint`: the test of the interaction and the SNP's own effect together.
#'   * `p_value`, its logarithm `log10_p`, and `p_bonferroni`, for the study's SNPs and the traits.
#'     They are `NA` for a SNP that doesn't vary.
#' @family tests that add up
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 200, samples = 1000)
#' age <- runif(1000, 40, 70)
#' bmi <- 25 + as.matrix(study)[, "snp7"] * (age - 55) / 10 + rnorm(1000, sd = 2)
#' model <- null_model(study, bmi)
#' head(snp_by_exposure(study, data.frame(age), model), 3)
#' @export
snp_by_exposure <- function(x, exposure, model = NULL, ..., snps = NULL, backend = "auto",
                            device = 0, threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  x <- genotypes_of(x)
  check_flag(progress)
  if (missing(exposure) || is.null(exposure)) abort("Give an `exposure`, or \"polygenic\".")
  exposure <- resolve_exposure(x, exposure)
  scanned <- scanned_snps(x, resolve_snps(x, snps))
  settings <- resolve_settings(backend, device, threads, progress)
  model <- find_model(x, given, settings = settings)
  tests <- as.double(length(scanned$index)) * length(model$outcomes)
  tick <- local_progress(tests, progress, doing = "Testing")
  run_sums(x, model, "exposure", settings, exposure = exposure$name, function(outcome) {
    null <- refittable_null(x, outcome, settings)
    design <- if (is.null(exposure$values)) polygenic_design else exposure_design
    design <- design(x, exposure, outcome, null, settings)
    design$own <- own_null(x, outcome, design$null, given_snps(null), settings)
    list(
      columns = test_exposure(x, scanned, design, outcome, settings, tick), null = null,
      samples = length(design$null$used)
    )
  })
}

# `design` has the `null` for the interaction, and the one that leaves SNPs their `own` effects.
# `terms(fold)` describes the exposure for the SNPs of a `fold`: see exposure_terms().
test_exposure <- function(x, scanned, design, outcome, settings, tick) {
  null <- design$null
  own <- own_fit(x, design$own, settings$threads)
  store <- new.env(parent = emptyenv())
  fit_of <- function(fold) {
    latest_of(store, "fit", fold, {
      exposure_fit(null, design$terms(fold), settings$threads, outcome$classic)
    })
  }
  folds <- split(seq_along(scanned$index), design$fold[scanned$index])
  found <- Map(function(rows, fold) {
    fit <- fit_of(fold)
    width <- (nrow(fit$axes) + ncol(fit$columns)) * (2 + ncol(fit$columns))
    over_centred(x, scanned$index[rows], null$used, width, settings, tick, function(z) {
      c(exposure_effects(z, fit, outcome$classic), own = if (!outcome$classic) own_effects(z, own))
    })
  }, folds, as.integer(names(folds)))
  places <- order(unlist(folds, use.names = FALSE))
  found <- lapply(joined_vectors(unname(found)), `[`, places)

  is_mixed <- !is.null(null$heritability)
  ratio <- if (outcome$classic && !is_mixed) 1 else
    gauged_ratio(x, scanned, found$chisq, found$df, is_mixed)
  log_p <- log_chisq_tail(found$chisq / ratio, found$df)
  joint <- found$joint / ratio
  if (!outcome$classic) {
    best <- which(is_refitted(x, scanned, log_p))
    log_p[best] <- refit_exposure(x, scanned$index[best], design, fit_of, outcome, ratio, settings)
    effects <- list(chisq = found$own.chisq, is_rough = found$own.is_rough)
    own_ratio <- if (is.null(design$own$heritability)) 1 else
      gauged_ratio(x, scanned, effects$chisq, 1 - is.na(effects$chisq), TRUE)
    own_p <- own_log_p(x, scanned, effects, design$own, own, own_ratio)
    if (!is.null(design$tail_df)) {
      best <- which(log_p < 0)
      deviates <- stats::qnorm(log_p[best] - log(2), log.p = TRUE)
      log_p[best] <- log(2) + stats::pt(deviates, design$tail_df, log.p = TRUE)
    }
    # Only a changed p-value needs turning back into a chi-square.
    joint[best] <- stats::qchisq(log_p[best], found$df[best], lower.tail = FALSE, log.p = TRUE)
    joint <- joint + stats::qnorm(own_p - log(2), log.p = TRUE)^2
  }
  unit <- design$unit * min(1, ratio) # a mixed model shrinks effects as it does chi-squares
  columns <- list(
    index = scanned$index, beta = found$beta / unit, se = found$se * sqrt(ratio) / unit,
    level = design$levels[-1][found$level], df = replace(found$df, found$df == 0, NA),
    p_joint = exp(log_chisq_tail(joint, found$df + 1)), log_p = log_p
  )
  lapply(Filter(length, columns), `[`, scanned$is_chosen)
}

exposure_effects <- function(z, fit, classic) {
  step <- one_step(z, fit, fit$columns, sandwich = classic)
  step$variance <- step$variance * fit$ratio
  terms <- seq_len(ncol(fit$columns)) + 1
  test <- wald_test(step, terms)
  beta <- step$beta[, terms, drop = FALSE]
  se <- sqrt(pmax(step$variance[, diagonal_places(max(terms))[terms], drop = FALSE], 0))
  # If a category has no effect of its own, the differences are no longer from the first.
  level <- replace(max.col(abs(beta) / se, "first"), test$df < length(terms), NA)
  place <- cbind(seq_along(level), level)
  joint <- if (classic) wald_test(step, c(1, terms))$chisq else test$chisq
  c(test, list(
    beta = beta[place], se = se[place], level = level, joint = replace(joint, test$df == 0, NA)
  ))
}
