#' How much of the variance is epistatic?
#'
#' Splits what the covariates leave of a trait's variance into three shares: that of the SNPs'
#' additive effects, that of the products of all pairs of SNPs, and the residual.
#'
#' With \eqn{K} the [relationship_matrix()] less the covariates, the trait's covariance is taken as
#' \eqn{a K + e K \circ K + r I}, where \eqn{K \circ K} has the square of each entry, and each
#' matrix has a mean diagonal of 1. SNPs with main effects count as additive, unless they are the
#' model's `condition`. A missing call counts as its SNP's mean, and REML takes the likeliest calls
#' of dosages. A matrix given to the model as `kinship` takes the place of \eqn{K}. A study in which
#' the trait's extremes were genotyped more fully than the rest is refused.
#'
#' * `"reml"` is restricted maximum likelihood, for up to 10,000 samples. No share is negative. A
#'   p-value is of the likelihood ratio against the model without that component, halved because 0
#'   is a boundary. Its time grows as the cube of the samples, to about two minutes for 2,500 with
#'   R's own BLAS, and far less with a fast one.
#' * `"moments"` is Haseman and Elston's regression, at any size, from one scan of the pairs of SNPs
#'   on different chromosomes. Its time grows as the square of the SNPs, so thin them by
#'   [prune_ld()]. It is less precise among relatives, and a share may fall outside 0 to 1.
#'   A trait whose residual share is four standard errors under 0 is refused.
#'
#' A difference between ancestries would pass for both kinds of variance. So up to 40 components of
#' ancestry, which unlinked halves of the genome share, join the covariates: always for the moments,
#' and for REML if the trait differs along them by more than its shares explain. The result's first
#' line says so. REML's shares are then those within ancestries, and the moments' are scaled back by
#' the SNPs' variance in the components. `classic = TRUE`, or a matrix as `kinship`, adds none.
#'
#' **Read each share with its `se`.** Among unrelated people the epistatic share is all but unknown
#' until the samples far outnumber the independent SNPs. Among relatives, dominance and a shared
#' environment pass for epistasis, and no method of this kind can tell them apart. Both methods take
#' the effects to be spread over the genome, and a few large ones can mislead the moments: give
#' those SNPs as the model's `condition`. The shares are on the scale of the model's `transform`,
#' and for cases and controls on that of the risk.
#'
#' @inheritParams marginal_epistasis
#' @param x Genotypes, or anything that [as_genotypes()] takes. For `plot()`, a result.
#' @param snps The SNPs to use, as ids, indices or a logical vector; `NULL` for all. Those on X, Y
#'   and MT are left out.
#' @param method `"auto"` takes `"reml"` for up to 2,500 samples or with a matrix as `kinship`, and
#'   otherwise `"moments"`.
#' @return A data frame with three rows for each trait:
#' * `component`: `"additive"`, `"epistatic"` or `"residual"`.
#' * `share`, `se`: its share of the variance, and the standard error.
#' * `lower`, `upper`: its 95% interval, cut at 0 and 1 if the share lies between them.
#' * `method`: `"reml"` or `"moments"`.
#' * `p_value`, `log10_p`: the one-sided test that the share is 0. The residual has none.
#' * `trait`, if there are several.
#'
#' `plot()` gives a ggplot of the shares and their intervals.
#' @family tests that add up
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 30, samples = 300)
#' z <- scale(as.matrix(study))
#' phenotype(study) <- drop(z %*% rnorm(30)) + rowSums(z[, 1:15] * z[, 16:30]) + rnorm(300, sd = 3)
#' variance_components(study)
#' @export
variance_components <- function(x, model = NULL, ..., snps = NULL,
                                method = c("auto", "reml", "moments"), backend = "auto", device = 0,
                                threads = NULL, progress = TRUE) {
  arguments <- model_arguments(..., model = model)
  x <- genotypes_of(x)
  method <- check_choice(method, c("auto", "reml", "moments"))
  check_flag(progress)
  settings <- resolve_settings(backend, device, threads, progress)
  model <- find_model(x, arguments, settings = settings)
  given <- model$inputs$kinship
  if (is.null(given$matrix) || isTRUE(model$inputs$sources$kinship)) given <- NULL
  if (!is.null(given) && (method == "moments" || !is.null(snps))) {
    abort(
      "The model's `kinship` is a matrix, which takes the place of the SNPs. Give a model without ",
      "it to use `snps` or the moments."
    )
  }
  if (is.null(given)) snps <- relating_snps(x, snps)
  store <- new.env(parent = emptyenv())
  related_among <- function(used) {
    latest_of(store, "kinship", used, expected_kinship(x[used, ], snps, settings, progress))
  }

  run_sums(x, model, "components", settings, function(outcome) {
    null <- fit_outcome(x, outcome, NULL, FALSE, settings)
    if (length(null$used) < ncol(null$base) + fewest_component_samples) {
      abort(
        outcome$label, " has ", count_of(length(null$used), "sample"), ". Variance components ",
        "need ", fewest_component_samples, " more than the model has terms."
      )
    }
    if (is.null(given)) check_even_genotyping(x, snps, null, outcome$label)
    if (method == "auto") {
      method <- if (length(null$used) <= most_reml_samples || !is.null(given)) "reml" else "moments"
    }
    if (method == "reml" && length(null$used) > max_kinship_samples) {
      abort_limit("REML takes at most 10,000 samples. Give `method = \"moments\"`.")
    }
    estimate <- function(null, ancestry = NULL) {
      if (method == "moments") {
        return(moment_components(x, snps, null, settings, progress))
      }
      among <- cumsum(given$known)[null$used]
      related <- if (is.null(given)) related_among(null$used) else given$matrix[among, among]
      reml_components(null$errors, null$base, related, ancestry, local_steps(progress, "Fitting"))
    }
    ancestry <- if (is.null(given) && !outcome$classic) {
      latest_of(store, "pcs", null[c("used", "base")], hidden_ancestry(x, snps, null, settings))
    }
    # REML weighs a component by its variance, so only one that it can't explain misleads it.
    found <- if (method == "reml" || is.null(ancestry)) estimate(null, ancestry)
    if (!is.null(found)) {
      ancestry <- NULL
    } else {
      within <- null_beside(x, outcome, null, ancestry, settings)
      found <- estimate(within)
      if (method == "moments") found <- scaled_back(found, x, snps, null, within, settings)
    }
    if (!outcome$classic && found$share[3] < -4 * found$se[3]) {
      abort(
        outcome$label, " doesn't fit the model: the SNPs would explain far more than all of its ",
        "variance. If it differs between families, herds or places, give those as `strata`. Give ",
        "SNPs with large effects as `condition`."
      )
    }
    list(ancestry = c(ncol(ancestry), 0L)[1], columns = c(
      list(component = c("additive", "epistatic", "residual")), found,
      share_interval(found), list(method = rep(method, 3))
    ))
  })
}

# Cut at 0 and 1, unless it would then leave out the estimate.
share_interval <- function(found) {
  lapply(c(lower = -1, upper = 1), function(side) {
    bound <- found$share + side * stats::qnorm(0.975) * found$se
    ifelse(found$share < 0 | found$share > 1, bound, pmin(1, pmax(0, bound)))
  })
}

# Where only a trait's extremes were genotyped, both methods take their spread for the SNPs' doing.
check_even_genotyping <- function(x, snps, null, label) {
  rows <- evenly(seq_along(null$used), 2e4)
  some <- x[null$used[rows], evenly(snps, 200)]
  doubt <- abs(unpack_dosages(some) - unpack_snps(some))
  doubt <- rowMeans(replace(doubt, is.na(doubt), 0.5))
  sizes <- rank(abs(null$errors[rows]))
  if (stats::sd(doubt) > 0.02 && stats::sd(sizes) > 0 &&
        abs(stats::cor(doubt, sizes)) * sqrt(length(rows)) > stats::qnorm(1 - 0.001 / 2)) {
    abort(
      label, " varies differently in the samples with more missing or uncertain genotypes, as ",
      "after selective genotyping, and that would pass for genetic variance. Give `snps` that ",
      "were typed in nearly all samples."
    )
  }
}

most_reml_samples <- 2500
fewest_component_samples <- 30
