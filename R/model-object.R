#' The model without interactions
#'
#' Joins a phenotype to the genotypes, with all that must be allowed for, and fits it once. Give it
#' as `model` to searches, tests, plots and the report. They also take the arguments below, as a
#' shorthand for this call.
#'
#' # What the model takes in
#'
#' Beside what you give, it holds every SNP with a significant effect of its own, and sex if the
#' study has SNPs on X, Y or MT. The mean may be curved in the covariates, and a trait's variance
#' may differ from sample to sample. Where tests of unlinked SNPs are inflated, as relatives make
#' them, they are rescaled. Without these, a search's best p-values are often false. `print()` names
#' the SNPs that were taken in, and [test_interactions()] describes the tests.
#'
#' With `classic = TRUE` it holds only what you give, tests are the textbook's, and a search's rows
#' are in PLINK's order. Use that to reproduce other programs, and not to claim a discovery.
#'
#' # Results and their model
#'
#' A result names its model, and keeps it alive in this R session, so that what follows needs no
#' `model`. An argument that you do give replaces that part of it, and `FALSE` leaves a part out.
#' The samples may have been subset or reordered since. Another study gets its own phenotype and no
#' adjustment, with a message.
#'
#' A saved result holds nothing about any person. After [readRDS()], the model is fitted again if
#' its parts are in [sample_info()] and their checksums agree. Otherwise an error asks for `model`.
#' **A model does hold personal data**, as genotypes and plans do: share it only as you would them.
#'
#' @param x Genotypes, or anything that [as_genotypes()] takes. For `print()`, a model.
#' @param phenotype `NULL` for the one in `x`, or another; see [phenotype()] for its forms. Several
#'   are given as columns, and each has its own missing values.
#' @param ... Must be empty; the arguments after it must be named.
#' @param covariates What to adjust for: a vector, matrix or data frame, or names of columns of
#'   [sample_info()]; see [joins]. Samples with a missing value are left out.
#' @param strata Up to 64 groups of samples, such as ancestries, each with its own baseline.
#' @param kinship Allows for relatives by a mixed model: a relationship matrix of up to 10,000
#'   samples or the path of PLINK's or GCTA's file of one, `TRUE` for the study's own SNPs at any
#'   size, or `FALSE` for none. By default, tests take the study's own if relatives or ancestry
#'   inflate them. Given a kinship, tests take cases as 1 and controls as 0, as if they were a
#'   trait. `p_classic`, `beta` and `se` are by generalised least squares, which needs the matrix.
#'   So for `TRUE` with over 3,000 samples they don't allow for relatives, but `se` is widened for
#'   them. `classic = TRUE` always makes the matrix. Past 10^11 calls, `TRUE` thins the SNPs evenly.
#' @param condition SNPs whose allele counts are covariates, such as known hits, as ids or indices.
#'   Give a SNP here and not in `covariates`, where it is recognised only by its heterozygotes and
#'   would otherwise hide its own interactions.
#' @param trait What the phenotype's numbers are: `"binary"`, `"quantitative"`, or `"auto"` to tell
#'   by their values, as [phenotype()] describes. Counts of 0, 1 and 2 need `"quantitative"`.
#' @param transform `"rank"` takes a quantitative trait by its ranks, and `"none"` on its own scale.
#' @param classic Whether to use the textbook's tests; see below.
#' @inheritParams search_interactions
#' @param object A model.
#' @return A model. `residuals()` and `fitted()` give a value for each sample, with `NA` for those
#'   left out, and a column for each of several traits. They are risks for cases and controls, and
#'   otherwise on the scale of `transform`. `nobs()` counts the samples used.
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(100, 1000, maf = c(0.3, 0.5), means = outer(0:2, 0:2) / 2)
#' model <- null_model(study, covariates = data.frame(age = runif(1000, 40, 70)))
#' model
#' search_interactions(study, model = model, score = "linear", top = 3)
#' @export
null_model <- function(x, phenotype = NULL, ..., covariates = NULL, strata = NULL, kinship = NULL,
                       condition = NULL, trait = "auto", transform = "rank", classic = FALSE,
                       backend = "auto", device = 0, threads = NULL, progress = TRUE) {
  check_no_dots(...)
  x <- genotypes_of(x)
  check_flag(progress)
  settings <- resolve_settings(backend, device, threads, progress)
  model <- find_model(x, settings = settings, model_arguments(
    phenotype = phenotype, covariates = covariates, strata = strata, kinship = kinship,
    condition = condition, trait = trait, transform = transform, classic = classic
  ))
  tick <- local_progress(length(model$outcomes), progress, doing = "Fitting")
  model$fitted <- lapply(seq_along(model$outcomes), function(trait) {
    on.exit(tick(1))
    fitted_trait(x, model_outcome(model, trait, settings), settings)
  })
  model
}

model_format <- 1L
trait_kinds <- c("auto", "binary", "quantitative")
transforms <- c("rank", "none")
model_parts <- c("phenotype", "strata", "covariates", "kinship", "condition")

# What a user said of the model: `model`, or else those arguments of null_model() that were given.
model_arguments <- function(..., model = NULL) {
  given <- list(...)
  names <- c(names(given), "")[seq_along(given)]
  unknown <- setdiff(names, c(model_parts, "trait", "transform", "classic", "", NA))
  if (length(unknown) > 0) abort("Unknown argument: ", some_of(paste0("`", unknown, "`")), ".")
  if (any(names %in% c("", NA))) check_no_dots(NULL)
  if (anyDuplicated(names)) abort("`", names[anyDuplicated(names)], "` is given twice.")
  given <- given[!vapply(given, is.null, NA)]
  if (!is.null(given$classic)) check_flag(given$classic, "classic")
  if (!is.null(given$trait)) given$trait <- check_choice(given$trait, trait_kinds, "trait")
  if (!is.null(given$transform)) {
    given$transform <- check_choice(given$transform, transforms, "transform")
  }
  if (is.null(model)) {
    return(given)
  }
  if (length(given) > 0) {
    abort("Give `model` or `", names(given)[1], "`, not both: the model already says what it is.")
  }
  if (!inherits(model, "epituple_model")) abort("`model` must be a result of `null_model()`.")
  list(model = upgrade(model))
}

# Joins one of the `model_parts` to the samples of `x`. `trait` says what a phenotype's numbers are.
join_part <- function(x, part, value, trait, settings = cpu_settings(NULL)) {
  if (part == "phenotype") {
    return(own_phenotypes(x, value, trait))
  }
  if (is.null(value) || isFALSE(value)) {
    return(NULL)
  }
  switch(part,
    strata = given_strata(x, value),
    covariates = resolve_covariates(x, value),
    kinship = if (isTRUE(value)) own_kinship(x, settings) else resolve_kinship(x, value),
    condition = {
      snps <- resolve_snps(x, value)
      names <- list(NULL, x$snps$snp[snps])
      if (length(snps) > 0) structure(unpack_dosages(x, snps), dimnames = names, snps = snps)
    }
  )
}

# A list of columns: logical for cases and controls, and doubles for a trait.
own_phenotypes <- function(x, phenotype, trait) {
  if (is.null(phenotype)) list(stored_phenotype(x, trait)) else
    given_phenotypes(x, phenotype, trait)
}

# `inputs` has the joined `model_parts`, `transform`, `classic`, `is_unrelated`, and `sources`: for
# each part, the argument that finds it in the study again, if one does. `study` is from
# study_marks(). Fits are made when first needed, and kept in `fits`.
new_model <- function(inputs, study) {
  if (all(vapply(inputs$phenotype, is.logical, NA))) inputs$transform <- NULL
  known <- known_samples(inputs, study$ids)
  outcomes <- lapply(seq_along(inputs$phenotype), new_outcome, inputs, known)
  names(outcomes) <- names(inputs$phenotype)
  model <- list(
    format = model_format, inputs = inputs, study = study, outcomes = outcomes,
    fits = new.env(parent = emptyenv())
  )
  structure(c(model, list(about = describe_model(model))), class = "epituple_model")
}

# The model of some of its traits, with the same fits.
keep_traits <- function(model, names) {
  if (length(model$outcomes) > 1) {
    model$outcomes <- model$outcomes[names]
    model$inputs$phenotype <- model$inputs$phenotype[names]
    model$fitted <- NULL
    model$about <- describe_model(model)
  }
  model
}
