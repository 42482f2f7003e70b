#' Test for interaction
#'
#' Does a tuple explain more than its parts do? Tests the highest term of a model that holds all the
#' lower ones. To ask whether it is related to the phenotype at all, use [test_association()].
#'
#' # Methods
#'
#' | Genotypes are | Cases and controls | Quantitative trait | `df` for a pair |
#' |---|---|---|---|
#' | Categories | `"boost"` | `"anova"` | 4 |
#' | Copies of `allele1` | `"logistic"` | `"linear"` | 1 |
#'
#' `"case-only"`, for pairs, asks whether the two SNPs' alleles go together among the cases; see
#' [search_interactions()] for what it assumes. `n_tested` and `sparse_cells` then count cases.
#'
#' # The p-value
#'
#' `p_value` is from a score test of the highest terms against the [null_model()]. Its tail comes
#' from the errors' own distribution, by a saddlepoint, so rare alleles, few cases, ties and skew
#' don't make it too small. The lower terms always take genotypes as categories. Where the data show
#' them, the test also holds each SNP's products with the covariates and a variance for each
#' genotype, and for linked SNPs their neighbours. A pair of strong effects on a ranked trait's
#' mean or spread gets the larger of its p-values on the two scales.
#'
#' **Scale is a choice.** Cases and controls are tested on the log odds. To test the risk, give
#' cases as 1 and controls as 0, with `trait = "quantitative"` and `transform = "none"`.
#' `vignette("choosing")` shows how much that can matter.
#'
#' # The classic tests
#'
#' `statistic`, `beta`, `se` and `p_classic` are the textbook's, with the model's covariates and a
#' baseline for each stratum. With `classic = TRUE`, `p_value` is too. Where the model allows for
#' relatives and these fits can't, `se` alone is widened, by their inflation at unlinked tuples.
#' What they leave out, such as a linked SNP or the bend that ranks give to strong main effects, can
#' turn `beta` against `z`. Where it does and `p_value` is under 0.001, `beta` is `z * se` instead.
#'
#' `"boost"` compares likelihoods, and for a pair is `plink --fast-epistasis boost` (Wan et al.
#' 2010). `"anova"` is the F test of the same terms, as by [anova()] of two [lm()] fits.
#' `"logistic"` and `"linear"` regress the phenotype on the copies of each SNP's `allele1` and all
#' their products. For a pair they are `plink --epistasis`, the latter with `transform = "none"`.
#' As in PLINK, `"case-only"` adds half a case to every cell if one is empty.
#'
#' With a kinship that has a matrix (see [null_model()]) they are by generalised least squares, with
#' the heritability that REML gives the model without the SNPs. Given any kinship, cases and
#' controls are fitted as 1 and 0, so `"boost"` means `"anova"`, `"logistic"` means `"linear"`, and
#' `beta` is a difference in risk. `p_value` is of the risk too; if a member has a strong effect of
#' its own, it is the larger of that and the log odds'.
#'
#' # Fits that don't exist
#'
#' The classic numbers are `NA`:
#' * by any method, a tuple with a SNP that shows one genotype, or whose samples all have one
#'   phenotype;
#' * by all but `"boost"`, a tuple whose genotype combinations are too few to tell the terms apart,
#'   or whose interaction the covariates already determine. Identical SNPs are such a tuple, but for
#'   `"linear"`, where as in [lm()] their product tests dominance;
#' * by `"logistic"`, a tuple whose genotypes separate some cases from the controls perfectly. A
#'   coefficient is then infinite, and PLINK prints wherever its iterations stopped. `"boost"`
#'   still works for such a tuple.
#'
#' A stratum, or a level of a covariate, with only cases or only controls does no harm.
#'
#' @inheritSection test_association Columns that describe each tuple
#' @inheritParams test_association
#' @param tuples A result of a search, or a matrix or data frame of SNP ids or indices with a row
#'   for each tuple, of 2 to 4 SNPs. A vector is one tuple.
#' @param method `"boost"`, `"logistic"` or `"case-only"` for cases and controls, and `"anova"` or
#'   `"linear"` for a trait. By default, the test that a result last had, or else the first.
#' @return `tuples` as a data frame, with the columns that describe each tuple (see below) and:
#' * `statistic`: the classic chi-square; or for a trait, or with a kinship, F, which has `df2`.
#' * `df`: the degrees of freedom of `p_value`, which are fewer where genotypes are absent.
#' * For `"logistic"` and `"linear"`, the interaction's coefficient `beta` and its standard error
#'   `se`. They are for copies of `effect_allele1` to `effect_allelek`, the `allele1` in `x` of each
#'   of the row's SNPs. Counting one SNP's other allele changes the sign of `beta`. For a trait,
#'   `beta` is in its units with `transform = "none"`, and otherwise in standard deviations.
#'   `"logistic"` adds `odds_ratio`, which is `exp(beta)`.
#' * For `"case-only"`, the same columns with `case_odds_ratio` for `odds_ratio`. It is the odds
#'   ratio of the two effect alleles among the cases, and not the logistic model's product term.
#' * For those three tests, `z`: the normal deviate of `p_value`, with that test's own sign, for the
#'   same effect alleles. Replication and pooling take their directions from it. If you change an
#'   effect allele by hand, change the signs of both `beta` and `z`.
#' * `p_value`, `p_classic`, `log10_p`, `p_bonferroni` and `test`, as in [test_association()].
#'
#' These replace an earlier test's columns. If the p-values or effect alleles change, as in another
#' study, the columns of vetting, replication and pooling go too. Where `x` has other places or
#' alleles than `tuples` had, `chr1`, `pos1`, `counted_allele1`, `other_allele1` and so on give
#' those of `x`.
#' @references Wan X. et al. (2010) BOOST: a fast approach to detecting gene-gene interactions in
#'   genome-wide case-control studies. *American Journal of Human Genetics* 87, 325-340.
#' @examples
#' set.seed(1)
#' risk <- outer(0:2, 0:2, function(a, b) plogis(-2 + 0.6 * a * b))
#' study <- simulate_genotypes(50, 1000, maf = c(0.3, 0.5), penetrance = risk)
#' planted <- which(snp_info(study)$causal)
#' test_interactions(study, planted)
#' test_interactions(study, planted, "logistic", covariates = data.frame(age = rnorm(1000, 50, 10)))
#'
#' heights <- simulate_genotypes(50, 1000, maf = 0.4, means = 170 + 2 * outer(0:2, 0:2), sd = 7)
#' test_interactions(heights, which(snp_info(heights)$causal), "linear", transform = "none")
#' @export
test_interactions <- function(x, tuples, method = NULL, ..., model = NULL, tests = NULL,
                              threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  test_for_interaction(x, tuples, method, given, tests, threads, progress, "test_interactions")
}

# `more(x, indices, settings)` gives the `more` of test_tuples().
test_for_interaction <- function(x, tuples, method, given, tests, threads, progress, caller,
                                 more = function(...) NULL) {
  check_flag(progress)
  x <- genotypes_of(x)
  method <- check_method(method)
  tuples <- upgrade(tuples)
  indices <- resolve_tuples(x, tuples, given)
  check_interaction_order(ncol(indices), caller)
  settings <- cpu_settings(threads, progress)
  method_of <- function(outcome) method_for(outcome, method, tuples)
  model <- find_model(x, given, tuples, settings)
  more <- more(x, indices, settings)
  test_tuples(x, tuples, indices, model, tests, settings, progress, method_of, more)
}

check_interaction_order <- function(order, caller) {
  if (!order %in% 2:4) {
    abort(
      "`", caller, "()` takes tuples of 2 to 4 SNPs, not ", order,
      ". `test_association()` takes 1 to 8."
    )
  }
}
