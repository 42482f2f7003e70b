#' Test a result's hits in another study
#'
#' Finds each row's SNPs in a second study, works out which allele there is which, and repeats the
#' row's test on that study's own phenotype. The discovery's genotypes aren't needed.
#'
#' To compare directions, `result` must have a `beta` or, for `"boost"` and `"anova"`, a `pattern`.
#' [vet_interactions()] gives those. A result knows the positions and alleles of its SNPs. For a
#' file, add them by [annotate_interactions()].
#'
#' For several cohorts, give a list of them, or pass the result on. The earlier cohorts' columns are
#' kept, as `p_replication_1` and so on, and `p_meta` pools them all. The latest cohort, tested
#' again, takes its own place.
#'
#' # Matching
#'
#' A SNP is found by its id, or by its chromosome and position, and must have the same two alleles,
#' in either order and on either strand. Positions aren't used if the ids show that the genome
#' builds differ. An [exposure][add_exposure] is found by its name, and must have the same labels.
#'
#' | `status` | Meaning | Has |
#' |---|---|---|
#' | `"tested"` | All is well | Everything |
#' | `"ambiguous strand"` | A SNP is A/T or C/G, so a swap looks like a flip | No direction |
#' | `"unknown alleles"` | One study doesn't name a SNP's alleles | No direction |
#' | `"no fit"` | The model can't be fitted here, as when a SNP doesn't vary | Nothing |
#' | `"ambiguous match"` | Several SNPs of `x` fit one of the row's, or one fits two | Nothing |
#' | `"different alleles"` | What has that id or position is another variant | Nothing |
#' | `"different levels"` | The exposure of that name has other labels | Nothing |
#' | `"absent"` | `x` lacks a SNP | Nothing |
#'
#' Frequencies never settle a strand, since they differ between populations.
#'
#' # Shared samples
#'
#' A warning says if samples of `x` were in the search or an earlier cohort, and `p_meta` is then
#' `NA`. They are known by their ids or order together with their calls at a few SNPs. Relatives,
#' and samples under other ids in another order, escape this check. A saved result names no one, so
#' it shows only whether the whole study is the same.
#'
#' @inheritParams test_interactions
#' @param x The second study: a [genotypes] object, or anything that [as_genotypes()] takes. Or a
#'   list of studies, to test in turn.
#' @param result The first study's hits: a result, a data frame with the columns `snp1`, `snp2` and
#'   so on, or a matrix of SNP ids.
#' @param method As in [test_interactions()]. By default, the test that `result` last had, or else
#'   its search's.
#' @param model The second study's [null_model()], for which its arguments are a shorthand. The
#'   default phenotype is the columns of [sample_info()] that are named as the result's traits, or
#'   else `phenotype(x)`. Only `transform` and `classic` default to the first study's, and a message
#'   says if that had strata, covariates or a kinship. For a list of studies, give a list of
#'   models, or names of columns of [sample_info()] that they all have.
#' @param by What SNPs are matched by.
#' @param same_strand `TRUE` if you know that both studies name every allele on the same strand and
#'   by the same labels, as when both were imputed from one panel. A/T and C/G SNPs then get a
#'   direction. It is an error if other SNPs show this to be untrue.
#' @return `result` as a data frame, with these columns added:
#' * `status`: see below.
#' * `matched1` and so on: each SNP's id in `x`.
#' * `n_replication`, `p_replication`: the samples tested, and the two-sided p-value. It isn't
#'   corrected for the number of rows.
#' * `same_direction`: whether `z`, or the `pattern`, goes the way of the result's own. A small
#'   `p_replication` confirms nothing without it. A table with no `z` gives the sign of its `beta`.
#' * For the tests with a `beta`, `beta_replication`, `se_replication` and `z_replication`, for the
#'   result's own effect alleles; and `p_meta`, from each study's `z`, weighted as in an
#'   inverse-variance mean. That needs one scale, and so for an untransformed trait, one unit.
#'   It includes the discovery, so it has to pass the search's own threshold.
#' @family follow-up
#' @examples
#' set.seed(1)
#' both <- simulate_genotypes(snps = 30, samples = 2000, maf = c(0.3, 0.5))
#' copies <- as.matrix(both)
#' phenotype(both) <- runif(2000) < plogis(-1 + 0.8 * copies[, 3] * copies[, 20])
#' first <- both[1:1000, ]
#' second <- both[1001:2000, ]
#'
#' hits <- vet_interactions(first, search_interactions(first, score = "logistic", top = 3))
#' again <- replicate_interactions(second, hits)
#' again[c("snp1", "snp2", "beta", "status", "beta_replication", "p_replication", "p_meta")]
#' @export
replicate_interactions <- function(x, result, method = NULL, ..., model = NULL,
                                   by = c("either", "id", "position"), same_strand = FALSE,
                                   threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = if (!is_cohort_list(x)) model)
  if (is_cohort_list(x)) {
    check_cohorts(x, model, given)
    for (cohort in seq_along(x)) {
      result <- replicate_interactions(
        x[[cohort]], result, method, ...,
        model = model[[cohort]], by = by, same_strand = same_strand, threads = threads,
        progress = progress
      )
    }
    return(result)
  }
  x <- genotypes_of(x)
  method <- check_method(method)
  by <- check_choice(by, c("either", "id", "position"))
  check_flag(same_strand)
  check_flag(progress)
  settings <- cpu_settings(threads, progress)
  result <- table_of_ids(upgrade(result))
  model <- replication_model(x, result, given)
  matched <- match_tuples(x, result, by, same_strand)

  tick <- local_progress(sum(matched$testable), progress, doing = "Replicating")
  phenotypes <- phenotype_of_rows(result, names(model$outcomes), length(model$outcomes))
  fits <- list2DF(lapply(replication_fit, rep, nrow(result)))
  used <- FALSE
  for (which in unique(c(phenotypes, if (nrow(result) == 0) 1))) {
    outcome <- model_outcome(model, which)
    chosen <- method_for(outcome, method, result)
    rows <- which(phenotypes == which & matched$testable)
    indices <- sort_members(matched$indices[rows, , drop = FALSE])
    found <- reported_fits(x, indices, outcome, chosen, settings, tick)
    found <- found[intersect(names(replication_fit), names(found))]
    fits[rows, names(found)] <- found
    fits$same_scale[rows] <- is_same_scale(result, chosen, outcome)
    is_compared <- !is_product_test(chosen) && has_direction(result, "pattern")
    for (row in rows[is_compared]) {
      fits$agreement[row] <- pattern_agreement(
        as.character(result$pattern[row]), matched$signs[row, ], x, matched$indices[row, ], outcome,
        settings
      )
    }
    used <- used | !is.na(outcome$groups)
  }
  note_likeliest_calls(x, chosen)
  cohorts <- replication_models(result)
  is_again <- is_latest_cohort(result, model$about, fits)
  earlier <- utils::head(cohorts, max(0, length(cohorts) - is_again))
  shared <- shared_samples(x, c(list(latest_model(result)), earlier), used, by, same_strand)
  result <- shelve_cohort(result, is_again)

  is_product <- is_product_test(chosen)
  has_beta <- "beta" %in% names(result)
  status <- replace(matched$status, matched$testable & !is_product & !is_compared, "tested")
  if (is_product) is_compared <- has_direction(result, "beta")
  report_directions(status, if (!same_strand) matched$trusted, is_compared)
  columns <- c(
    list(status = replace(status, matched$testable & is.na(fits$log_p), "no fit")),
    member_list("matched", array(x$snps$snp[matched$indices], dim(matched$indices))),
    list(n_replication = fits$n, p_replication = exp(fits$log_p)),
    if (is_product && !has_beta) member_list("effect_allele", matched$effect_alleles),
    if (is_product) compare_effects(result, matched, fits, shared == 0) else
      list(same_direction = fits$agreement > 0)
  )
  result[names(columns)] <- columns
  record_step(result, "replicate", list(
    method = chosen, samples = sum(used), shared = shared, same_strand = same_strand,
    model = model_record(model), earlier = earlier
  ))
}

# snpStats gives one study as a list.
is_cohort_list <- function(x) is.list(x) && !is.object(x) && !isS4(x[["genotypes"]])

# One cohort's values would pass for another's of the same size.
check_cohorts <- function(cohorts, models, given) {
  if (length(cohorts) == 0) abort("`x` is an empty list. Give one or more cohorts.")
  if (!is.null(models) && (is.object(models) || length(models) != length(cohorts))) {
    abort("For a list of cohorts, `model` must be a list with a `null_model()` for each.")
  }
  for (part in setdiff(intersect(model_parts, names(given)), "condition")) {
    value <- given[[part]]
    has_columns <- function(x) is.character(value) && all(value %in% names(genotypes_of(x)$samples))
    if (!isTRUE(value) && !isFALSE(value) && !all(vapply(cohorts, has_columns, NA))) {
      abort(
        "For a list of cohorts, `", part, "` must name columns of each one's `sample_info()`. Or ",
        "give `model`, a list with a `null_model()` for each."
      )
    }
  }
}

replication_fit <- list(
  n = NA_integer_, log_p = NA_real_, beta = NA_real_, se = NA_real_, z = NA_real_,
  same_scale = NA, agreement = NA_real_
)

replication_models <- function(result) {
  latest <- attr(result, "follow")$replicate
  c(latest$earlier, if (!is.null(latest$model$digests)) list(latest$model))
}

# Whether the result's latest replication was in this very study. A file tells only by its numbers.
is_latest_cohort <- function(result, about, fits) {
  marks <- function(about) c(about$digests[c("samples", "phenotype")], about$genotypes)
  is_same <- function(name, now) {
    isTRUE(stats::median(abs(abs(result[[name]] / now) - 1), na.rm = TRUE) < 1e-5)
  }
  identical(marks(attr(result, "follow")$replicate$model), marks(about)) ||
    is_same("p_replication", exp(fits$log_p)) ||
    (is_same("beta_replication", fits$beta) && is_same("se_replication", fits$se))
}

member_list <- function(stem, values) {
  members <- seq_len(ncol(values))
  stats::setNames(lapply(members, function(member) values[, member]), paste0(stem, members))
}

# Indices mean nothing in another study.
table_of_ids <- function(result) {
  if (is.character(result)) result <- list2DF(member_list("snp", rbind(result, deparse.level = 0)))
  if (!is.data.frame(result) || length(member_columns(result, "snp")) == 0) {
    abort("`result` must name its SNPs by id, in the columns `snp1`, `snp2` and so on.")
  }
  check_interaction_order(length(member_columns(result, "snp")), "replicate_interactions")
  result
}

# Only how the phenotype is read and tested comes from the first study.
replication_model <- function(x, result, given) {
  if (!is.null(given$model)) {
    return(find_model(x, given))
  }
  first <- latest_model(result)
  defaults <- list(
    transform = Find(function(scale) scale %in% transforms, table_transforms(result)),
    trait = first$read_as, classic = first$classic
  )
  names <- traits_named_by(result)
  if (is.null(given$phenotype) && length(names) > 0 && all(names %in% names(x$samples))) {
    message("Taking ", some_of(names), " from `sample_info(x)` as the phenotype.")
    given$phenotype <- names
  }
  model <- find_model(x, utils::modifyList(defaults, given))
  if (is.null(given$phenotype) && !is.null(first)) {
    check_same_kind(c(first$kinds[match(c(names, "")[1], first$names, 1)], model$about$kinds))
  }
  lacking <- setdiff(intersect(model_parts[-1], names(first)), names(given))
  if (length(lacking) > 0) {
    message(
      "The first study had ", paste0("`", lacking, "`", collapse = " and "), ", and this test has ",
      "none. Pass this study's own, or `FALSE`."
    )
  }
  model
}

traits_named_by <- function(result) {
  traits <- result[["trait"]]
  if (is.null(traits)) latest_model(result)$names else unique(as.character(traits))
}

check_same_kind <- function(kinds) {
  kinds <- ifelse(kinds == "binary", "cases and controls", "a quantitative trait")
  if (kinds[1] != kinds[2]) {
    abort(
      "The result is of ", kinds[1], ", and `phenotype(x)` is ", kinds[2], ". Pass this study's ",
      "`phenotype`."
    )
  }
}

# Which of the model's `count` phenotypes each row is tested on.
phenotype_of_rows <- function(result, names, count) {
  wanted <- traits_named_by(result)
  if (nrow(result) == 0 || (count == 1 && length(wanted) <= 1)) {
    return(rep(1L, nrow(result)))
  }
  if (length(wanted) == 0) refuse_columns(names)
  lacking <- setdiff(wanted, names)
  if (length(lacking) > 0) {
    abort(
      "This study has no phenotype named ", some_of(lacking), ". Pass `phenotype` with a column ",
      "for each of the result's traits, or keep the rows of one trait."
    )
  }
  match(wanted, names)[row_traits(result)]
}

# A table from elsewhere, which names no test, is taken on trust.
is_same_scale <- function(result, method, outcome) {
  transforms <- c(table_transforms(result), outcome$transform)
  all(transforms == transforms[1], last_method(result) == method)
}

report_directions <- function(status, trusted, is_compared) {
  if (!is_compared && length(status) > 0) {
    return(message(
      "`result` has no `beta` or `pattern` with effect alleles, so there is no direction to ",
      "compare. Pass it through `vet_interactions()` in its own study first."
    ))
  }
  if (length(trusted) > 0) {
    warn(
      "The alleles of ", some_of(trusted), " are labels and not bases. If both studies gave an ",
      "allele the same label, pass `same_strand = TRUE`. If not, the directions may be wrong: ",
      "give both their alleles, as by `map` in `as_genotypes()`."
    )
  }
  if (any(status == "ambiguous strand")) {
    message("A/T and C/G SNPs have no direction, unless you pass `same_strand = TRUE`.")
  }
}
