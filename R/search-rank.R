#' Rank single SNPs
#'
#' Ranks by `g`, from each SNP's mutual information with the phenotype. For a quantitative trait,
#' that compares a mean for each genotype with one mean. For cases and controls with covariates, `g`
#' is the deviance that the genotypes remove from a logistic regression.
#'
#' Every `p_value` under 0.001 is that of [test_association()]. So are all the others where the
#' model adjusts for anything, in studies of up to a billion calls. The rest refer `g` to a
#' chi-square, which in larger studies is that of the model's residuals. Where the [null_model()]
#' takes the study's own kinship unasked, every `p_value` allows for it, and `g` doesn't: sort by
#' `p_value`, or give `kinship = TRUE`.
#'
#' @inheritParams search_interactions
#' @param top How many SNPs to return, for each trait.
#' @return A data frame, best first by `g` and then by index: `snp`, `index`, `chr`, `pos`, and
#'   `cm` if the map has only that; `n`, `mi`, `g` and any `first_score` and `trait` as in
#'   [search_interactions()]; `df`, the degrees of freedom of `g`; `p_value`, and its logarithm
#'   `log10_p`.
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 200, samples = 1000)
#' rank_snps(study, top = 5)
#' @export
rank_snps <- function(x, ..., model = NULL, top = Inf, snps = NULL, backend = "auto", device = 0,
                      threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  started <- now()
  x <- genotypes_of(x)
  check_number(top, 1, Inf, whole = TRUE)
  check_flag(progress)
  snps <- resolve_snps(x, snps)
  if (length(snps) == 0) abort("There are no SNPs to rank.")
  settings <- resolve_settings(backend, device, threads, progress)
  model <- find_model(x, given, settings = settings)
  check_one_family(model$outcomes)
  lapply(model$outcomes, check_controls)
  question <- list(
    x = x, model = model, order = 1L, score = "mi", method = "association", top = top,
    min_distance = 0, ranked_by = "score", by_p = FALSE, traits = trait_rows(model, NULL)
  )
  report_left_out(model)
  note_likeliest_calls(x, "mi")
  warn_of_haploid_snps(question, snps)

  about <- model$about
  scans_cases <- about$family == "logistic" && is.null(c(about$covariates, about$condition))
  engine <- local_engine(
    x, find_score("mi", if (scans_cases) "BINARY" else "QUANTITATIVE"), settings,
    strata = if (scans_cases) max(1, about$strata) else 1
  )
  parts <- over_traits(model, NULL, function(rows, outcome) {
    assign_samples(engine, if (scans_cases) outcome$groups else scanned_alone(x, outcome, settings))
    ranked <- rank_on_engine(engine, snps)
    ranked$df <- pmax(0L, ranked$genotypes - 1L) * if (scans_cases) compared_strata(outcome) else 1L
    if (!scans_cases) ranked$cells <- ranked$genotypes
    list(
      columns = ranking_columns(x, ranked, outcome, top, cpu_settings(settings$threads), progress),
      snps = length(snps), tuples = length(snps), ranked = length(snps),
      heritability = outcome$prepared$heritability
    )
  })
  ran <- c(attributes(engine)[c("backend", "kernel")], seconds = now() - started)
  new_result(question, parts, ran, "epituple_snps")
}

scanned_alone <- function(x, outcome, settings) {
  if (outcome$family == "linear") {
    return(outcome$prepared$values)
  }
  used <- !is.na(outcome$groups)
  risk <- outcome_null(x, outcome, FALSE, settings)$risk
  replace(NA_real_ * used, used, outcome$case[used] - risk)
}

refitted_snp_p <- 1e-3
most_refitted_calls <- 1e9

ranking_columns <- function(x, ranked, outcome, top, settings, progress) {
  # Whether the scan's `g` is only near that of the whole model.
  is_rough <- is_generalised(outcome) || (outcome$family == "logistic" && !is.null(ranked$cells))
  kept <- if (is_rough) max(kept_per_row * top, 1000) else top
  if (kept < length(ranked$index)) ranked <- lapply(ranked, utils::head, kept)
  ranked$mi <- as_bits(ranked)
  ranked$log_p <- log_chisq_tail(ranked$g, ranked$df)
  is_residual <- !is.null(ranked$cells) && (is_adjusted(outcome) || !is.null(outcome$kinship))
  refits_all <- is_generalised(outcome) || takes_snp_kinship(x, outcome, settings) ||
    (is_residual && length(ranked$g) <= most_refitted_calls / nrow(x))
  rows <- which(refits_all | ranked$log_p < log(refitted_snp_p))
  if (length(rows) > 0) {
    tick <- local_progress(length(rows), progress, doing = "Testing")
    fits <- fit_tuples(
      x, cbind(ranked$index[rows]), outcome, "association", settings, tick,
      only = if (is_rough) "" else "model"
    )
    ranked$log_p[rows] <- replace(fits$log_p, is.na(fits$log_p), 0)
  }
  if (is_rough && length(rows) > 0) {
    ranked$first_score <- ranked$g
    ranked$g[rows] <- replace(fits$score, is.na(fits$score), 0)
    ranked$mi[rows] <- if (is.null(fits$mi)) as_bits(ranked[c("g", "n")])[rows] else fits$mi
  }
  if (is_rough) ranked <- lapply(ranked, `[`, utils::head(order(-ranked$g, ranked$index), top))
  index <- ranked$index
  c(
    list(snp = x$snps$snp[index], index = index), place_columns(x$snps, index),
    ranked[intersect(c("n", "mi", "g", "df", "first_score"), names(ranked))],
    list(p_value = exp(ranked$log_p), log10_p = ranked$log_p / log(10))
  )
}

# Nearly all SNPs have 1 or 2 degrees of freedom, which are several times as quick as the rest.
log_chisq_tail <- function(g, df) {
  df <- rep_len(df, length(g))
  log_p <- -g / 2 * (df > 0)
  ones <- which(df == 1)
  log_p[ones] <- log(2) + stats::pnorm(-sqrt(pmax(g[ones], 0)), log.p = TRUE)
  others <- which(df > 2)
  replace(log_p, others, stats::pchisq(g[others], df[others], lower.tail = FALSE, log.p = TRUE))
}

# How many strata have both cases and controls.
compared_strata <- function(outcome) {
  sum(colSums(matrix(tabulate(outcome$groups + 1L, 2 * outcome$stratum_count), 2) > 0) == 2)
}
