# From an exposure, given or polygenic, to the terms and null models that test_exposure() takes.

most_exposure_levels <- 16
fewest_at_level <- 5
most_folds <- 40

# Its `name`, and each sample's `values` as numbers or a factor. The polygenic score has none yet.
resolve_exposure <- function(x, exposure) {
  if (identical(exposure, "polygenic")) {
    if (!"polygenic" %in% names(x$samples)) {
      return(list(name = "the polygenic score"))
    }
    message("Using the column `polygenic` of `sample_info()`. Rename it for the trait's own score.")
  }
  given <- sample_values(x, exposure, "exposure")
  if (length(given$columns) > 1) {
    abort(
      "`exposure` has ", length(given$columns), " columns of values (",
      some_of(names(given$columns)), "). Test one exposure at a time."
    )
  }
  name <- c(setdiff(names(given$columns), ""), "exposure")[1]
  values <- line_up(given$columns[[1]], given$rows)
  if (is.character(exposure) && name == "sex") values <- labelled_sex(values, x$samples)
  if (is_text(values)) values <- numbers_or_labels(values, name, x$samples$id)
  if (!is.factor(values)) values <- c(covariate_columns(values, name, x$samples$id))
  list(name = if (name == "exposure") "an exposure" else name, values = values)
}

# Which of the model's samples can be tested.
exposed_samples <- function(exposure, outcome, used) {
  values <- exposure$values[used]
  is_kept <- !is.na(values)
  if (!all(is_kept)) {
    message("Leaving out ", count_of(sum(!is_kept), "sample"), " with no exposure.")
  }
  distinct <- unique(values[is_kept])
  sizes <- tabulate(match(values, distinct), length(distinct))
  if (length(distinct) < 2 || sum(sizes) - max(sizes) < fewest_at_level ||
        (is.factor(values) && sum(sizes >= fewest_at_level) < 2)) {
    abort(
      "The exposure is constant, or nearly, among the ", count_of(sum(sizes), "sample"),
      " that have it and the phenotype. Give one that varies: it needs two values or categories ",
      "with at least ", fewest_at_level, " samples each."
    )
  }
  if (is.factor(values)) {
    rare <- distinct[sizes < fewest_at_level]
    if (length(distinct) - length(rare) > most_exposure_levels) {
      abort_limit(
        "The exposure has ", length(distinct), " categories, and the limit is ",
        most_exposure_levels, ". Merge some, or give a measurement as numbers."
      )
    }
    report_absent(as.character(rare), "level", paste("of under", fewest_at_level, "samples"))
    is_kept <- is_kept & !values %in% rare
  }
  if (!isTRUE(abs(log10(stats::var(as.double(values[is_kept])))) < 250)) {
    abort("The exposure has values too large or too small to square. Give it in other units.")
  }
  y <- outcome$phenotype[used[is_kept]]
  if (length(unique(y)) < 2) abort(outcome$label, " is constant where the exposure is known.")
  if (abs(stats::cor(y, as.double(values[is_kept]))) > 1 - 1e-8) {
    abort("The exposure is the phenotype itself. Give another.")
  }
  is_kept
}

# The `columns` whose products with a SNP are tested, and any `extra` terms of the mean. `groups`
# get a variance each. `others` are the centred `covariates` that aren't the exposure by another
# name.
exposure_terms <- function(values, covariates, classic, threads) {
  if (is.factor(values)) {
    groups <- as.integer(values)
    terms <- list(columns = outer(groups, 2:nlevels(values), `==`) + 0, groups = groups)
  } else {
    terms <- list(columns = cbind((values - mean(values)) / stats::sd(values)))
    if (all(values %in% range(values))) terms$groups <- 1L + (values > min(values)) else
      if (!classic) terms$extra <- terms$columns^2
  }
  own <- regression_on(list(rep(1, length(values)), terms$columns, terms$extra), NULL, threads)
  is_other <- colSums(on_axes(own, covariates)^2) < 0.99 * diag(crossed(covariates, NULL, threads))
  c(terms, list(others = covariates[, is_other, drop = FALSE]))
}

# An orthonormal basis of `base` and some further columns.
wider_base <- function(base, columns, threads) {
  fit <- regression_on(list(base, columns), NULL, threads)
  combined(fit$regressors, fit$axes, threads)
}

exposure_design <- function(x, exposure, outcome, null, settings) {
  is_kept <- exposed_samples(exposure, outcome, null$used)
  used <- null$used[is_kept]
  values <- exposure$values[used]
  if (is.factor(values)) values <- droplevels(values)
  covariates <- centred_covariates(outcome, used)
  terms <- exposure_terms(values, covariates, outcome$classic, settings$threads)
  base <- if (all(is_kept)) null$base else null$base[is_kept, , drop = FALSE]
  base <- wider_base(base, cbind(terms$columns, terms$extra), settings$threads)
  if (length(used) < ncol(base) + 2 * ncol(terms$columns) + 10) {
    abort("Only ", count_of(length(used), "sample"), " have the exposure, too few for this model.")
  }
  list(
    null = refit_null(x, outcome, null, settings, used, base), fold = rep(1L, ncol(x)),
    terms = function(fold) terms, levels = levels(values),
    unit = if (is.factor(values)) 1 else stats::sd(values)
  )
}

# The `null` with only the SNPs `given`, which leaves the others their own effects. As in a test of
# association, those may need a kinship where interactions don't.
own_null <- function(x, outcome, null, given, settings) {
  was_mixed <- !is.null(null$heritability)
  is_mixed <- was_mixed || takes_snp_kinship(x, outcome, settings)
  if (is_mixed == was_mixed && length(null$strong) == length(given)) {
    null
  } else if (!is_mixed && is.null(null$case) && length(given) == 0) {
    replace(null, "residual", list(null$residual + null$eta)) # weighted_fit() takes out the base
  } else {
    refit_null(x, outcome, null, settings, snps = given, is_mixed = is_mixed)
  }
}

# With the strata. The SNPs of `condition` are left out: their own interactions are to be tested.
centred_covariates <- function(outcome, used) {
  stratum <- outcome$groups[used] %/% 2L
  columns <- outer(stratum, unique(stratum)[-1], `==`) + 0
  if (length(outcome$covariates) > 0) {
    is_snp <- colnames(outcome$covariates, FALSE) %in% colnames(outcome$condition)
    columns <- cbind(columns, outcome$covariates[used, !is_snp, drop = FALSE])
  }
  less_by_column(columns, colMeans(columns))
}

# A fold is a chromosome, or several of very many.
polygenic_design <- function(x, exposure, outcome, null, settings) {
  snps <- which(!is_exposure(x$snps))
  chromosomes <- known_chromosomes(x)
  fold <- match(chromosomes, unique(chromosomes[snps]), 1L)
  if (max(fold) < 2) {
    abort(
      "The polygenic score leaves out each SNP's chromosome, and these genotypes have only one. ",
      "Give all the chromosomes and choose with `snps`, or give a score of your own as `exposure`."
    )
  }
  fold <- as.integer(ceiling(fold / max(1, max(fold) / most_folds)))
  plain <- refit_null(x, outcome, null, settings, snps = given_snps(null), is_mixed = FALSE)
  parts <- vapply(seq_len(max(fold)), function(own) {
    c(polygenic_part(x, snps[fold[snps] == own], plain, cbind(plain$residual), settings))
  }, plain$residual)
  if (sum(colSums(parts^2) > 0) < 2) abort("The polygenic score needs two chromosomes that vary.")
  total <- rowSums(parts)
  # The test is a quadratic form in the trait, whose kurtosis is that of Student's on `tail_df`.
  related <- if (is.null(null$heritability)) 0 else mean_square_kinship(x, snps, plain, settings)
  covariates <- centred_covariates(outcome, null$used)
  list(
    null = if (is.null(outcome$case) || !is.null(null$case)) null else
      refit_null(x, outcome, null, settings),
    fold = fold, unit = 1,
    tail_df = 1 / (4 / length(null$used) + related),
    terms = function(fold) {
      score <- total - parts[, fold]
      score <- score - part_in(plain$base, score, settings$threads)
      exposure_terms(score, covariates, outcome$classic, settings$threads)
    }
  )
}

# Each sample's sum of its standardised `snps`, times their scores in a fit without that sample, for
# each column of `residuals`. Its attribute is how many SNPs vary.
polygenic_part <- function(x, snps, null, residuals, settings) {
  z <- local_centred(x, snps, null$used, settings)
  variance <- z$mean * (1 - z$mean / 2)
  weights <- ifelse(variance > 0, 1 / variance, 0)
  related <- function(columns) centred_product(z, weights * centred_product(z, columns, TRUE))
  base <- null$base
  # A sample's relationship with itself, less what the covariates explain of it.
  own <- drop(centred_product(z, cbind(weights), power = 2)) - rowSums(related(base) * base)
  sums <- related(residuals) - own * residuals / pmax(1 - rowSums(base^2), 1e-6)
  structure(sums, snps = sum(weights > 0))
}

# That of the samples' relationships, from the scores of random signs.
mean_square_kinship <- function(x, snps, null, settings) {
  by_id <- order(order(x$samples$id[null$used], method = "radix"))
  fit <- regression_on(list(null$base), NULL, settings$threads)
  signs <- left_by(fit, .Call(C_random_signs, length(by_id), 16L)[by_id, ])
  scores <- polygenic_part(x, snps, null, signs, settings)
  sum(left_by(fit, scores)^2) / attr(scores, "snps")^2 / sum(signs^2) / nrow(signs)
}
