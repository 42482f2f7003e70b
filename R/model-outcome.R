# An outcome is one trait of a model, as fits take it. Its vectors have an element for each sample.
#
#   name            the phenotype's column, or NULL
#   phenotype       as given: TRUE for a case, or a trait's raw numbers
#   case            `phenotype` if it is cases and controls, and otherwise NULL
#   family          "logistic", or "linear" for a trait and for cases and controls with a kinship
#   strata          a factor, or NULL; `stratum_count` is at least 1
#   groups          2 x stratum + class, from 0, where a trait's class is 0; NA if left out
#
# model_outcome() adds what the traits share, and for the linear family the `prepared` trait.

# Past this many numbers, a model's fits are made again each time, and not kept.
max_kept_values <- 2^28

# Which samples have all that the model needs beside a phenotype.
known_samples <- function(inputs, ids) {
  known <- rep(TRUE, length(ids))
  for (part in Filter(anyNA, inputs[c("strata", "covariates", "condition")])) {
    known <- known & stats::complete.cases(part)
  }
  if (is.null(inputs$kinship)) {
    return(known)
  }
  has_phenotype <- Reduce(`|`, lapply(inputs$phenotype, Negate(is.na)))
  with_kinship(known & has_phenotype, inputs$kinship$known, ids)
}

new_outcome <- function(trait, inputs, known) {
  values <- inputs$phenotype[[trait]]
  name <- names(inputs$phenotype)[trait]
  is_binary <- is.logical(values)
  label <- paste_all(
    if (is_binary) "The phenotype" else "The trait",
    if (length(inputs$phenotype) > 1) c(" `", name, "`")
  )
  # Cases alone will do for the case-only test.
  if (all(is.na(values)) || (is_binary && !any(values, na.rm = TRUE))) {
    check_classes(values, "", isTRUE(inputs$sources$is_stored), label)
  }
  groups <- if (is_binary) as.integer(values) else 0L * (values == 0)
  if (!all(known)) {
    groups[!known] <- NA
    needs <- c(
      strata = "in the strata", covariates = "with all the covariates",
      condition = "with calls at `condition`", kinship = "in the kinship"
    )
    where <- paste0(" ", paste(needs[lengths(inputs[names(needs)]) > 0], collapse = " and "))
    if (is_binary && !all(values, na.rm = TRUE)) check_classes(groups == 1L, where, name = label)
  }
  strata <- if (!is.null(inputs$strata)) used_strata(inputs$strata, groups)
  if (!is.null(strata)) groups <- 2L * (as.integer(strata) - 1L) + groups
  list(
    name = name, label = label, phenotype = values, case = if (is_binary) values,
    family = if (is_binary && is.null(inputs$kinship)) "logistic" else "linear", strata = strata,
    stratum_count = max(1L, nlevels(strata)), groups = groups, transform = if (!is_binary) {
      inputs$transform
    }
  )
}

# `trait` is a name or a number. The `settings` serve a mixed model that isn't fitted yet.
model_outcome <- function(model, trait = 1, settings = cpu_settings(NULL)) {
  inputs <- model$inputs
  outcome <- model$outcomes[[trait]]
  covariates <- if (is.null(inputs$condition)) inputs$covariates else
    cbind(inputs$covariates, inputs$condition)
  values <- length(model$outcomes) * (length(covariates) + 10 * length(outcome$groups))
  is_kept <- length(model$outcomes) == 1 || values <= max_kept_values
  with_prepared(c(outcome, list(
    covariates = covariates, kinship = inputs$kinship, classic = inputs$classic,
    condition = inputs$condition, is_unrelated = isTRUE(inputs$is_unrelated),
    sex = model$study$sex, fits = if (is_kept) model$fits else new.env(parent = emptyenv())
  )), settings)
}

with_prepared <- function(outcome, settings = cpu_settings(NULL)) {
  if (outcome$family == "linear") {
    outcome$prepared <- remembered(outcome, "prepared", prepare_trait(
      replace(as.double(outcome$phenotype), is.na(outcome$groups), NA), outcome$covariates,
      outcome$strata, c(outcome$transform, "none")[1], outcome$kinship, outcome$label,
      binary = !is.null(outcome$case), classic = outcome$classic, basis = used_basis(outcome),
      settings = settings
    ))
  } else if (!is.null(outcome$covariates)) {
    remembered(outcome, "checked", warn_of_collinearity(
      outcome$covariates, outcome$strata, attr(used_basis(outcome), "redundant")
    ))
  }
  outcome
}

fit_key <- function(outcome, what) paste(what, outcome$transform, outcome$name)

# `value` is evaluated only the first time.
remembered <- function(outcome, what, value) {
  key <- fit_key(outcome, what)
  if (!exists(key, outcome$fits)) assign(key, value, outcome$fits)
  get(key, outcome$fits)
}

# `value` is evaluated unless the latest `what` that the `store` kept was `of` the same.
latest_of <- function(store, what, of, value) {
  if (!identical(store[[what]]$of, of)) store[[what]] <- list(of = of, value = value)
  store[[what]]$value
}

# The trait with the other `transform`.
on_other_scale <- function(outcome) {
  outcome$transform <- setdiff(transforms, outcome$transform)
  suppressWarnings(with_prepared(outcome))
}

lacks_controls <- function(outcome) !is.null(outcome$case) && all(outcome$case, na.rm = TRUE)

are_related_cases <- function(outcome) !is.null(outcome$case) && outcome$family == "linear"

check_controls <- function(outcome) {
  if (lacks_controls(outcome)) check_classes(outcome$case, name = outcome$label)
}

is_adjusted <- function(outcome) !is.null(outcome$covariates) || outcome$stratum_count > 1

# See covariate_basis(). The latest is kept, since each fit needs it, and most traits share it.
used_basis <- function(outcome, covariates = outcome$covariates) {
  stratum <- outcome$groups %/% 2L
  latest_of(outcome$fits, "basis", list(covariates, stratum), {
    used <- !is.na(stratum)
    covariate_basis(kept_rows(covariates, used), stratum_numbers(stratum[used]))
  })
}

# The intercept, the strata, the covariates and any `more`, as orthonormal columns.
outcome_basis <- function(outcome, more = NULL) {
  terms <- list(stratum = stratum_numbers(outcome$groups[!is.na(outcome$groups)] %/% 2L))
  covariates <- if (is.null(more)) outcome$covariates else cbind(outcome$covariates, more)
  if (length(covariates) > 0) terms$basis <- used_basis(outcome, covariates)
  nuisance_basis(terms)
}

# Each of the model's traits that `result` has rows for, as a list of those rows. It has no names if
# the model has one trait. Tuples that name no trait belong to all.
trait_rows <- function(model, result) {
  names <- names(model$outcomes)
  rows <- seq_len(if (length(dim(result)) == 2) nrow(result) else 1)
  about <- latest_model(result)
  traits <- if (is.data.frame(result) && !is.null(result[["trait"]])) as.character(result$trait)
  if (length(model$outcomes) == 1 && (length(about$kinds) <= 1 || length(unique(traits)) <= 1)) {
    return(list(rows))
  }
  if (is.null(traits)) {
    if (identical(about$key, model$about$key)) {
      abort("The result is of several traits, and has lost its column `trait`. Keep that column.")
    }
    return(stats::setNames(rep(list(rows), length(names)), names))
  }
  if (!all(traits %in% names)) {
    abort(
      "The rows are of the traits ", some_of(unique(traits)), ", and there is no phenotype named ",
      some_of(setdiff(traits, names)), ". Pass `phenotype` with a column for each, or keep the ",
      "rows of one trait."
    )
  }
  split(rows, factor(traits, unique(c(traits, if (length(rows) == 0) names[1]))))
}

# Calls `analyse(rows, outcome)` for each of trait_rows().
over_traits <- function(model, result, analyse, settings = cpu_settings(NULL)) {
  rows <- trait_rows(model, result)
  traits <- if (is.null(names(rows))) 1 else names(rows)
  Map(function(rows, trait) analyse(rows, model_outcome(model, trait, settings)), rows, traits)
}

only_outcome <- function(model, result) {
  rows <- trait_rows(model, result)
  if (length(rows) > 1) refuse_columns(names(rows))
  model_outcome(model, if (is.null(names(rows))) 1 else names(rows))
}

check_classes <- function(case, where = "", is_stored = FALSE, name = "The phenotype") {
  if (any(case, na.rm = TRUE) && !all(case, na.rm = TRUE)) {
    return(invisible())
  }
  if (all(is.na(case))) {
    if (grepl("`", name, fixed = TRUE)) abort(name, " is missing in every sample", where, ".")
    abort("No sample", where, " has a phenotype. Pass `phenotype`, or set `phenotype(x)`.")
  }
  abort(
    name, " needs both cases and controls, and has ",
    count_of(sum(case, na.rm = TRUE), "case"), " and ",
    count_of(sum(!case, na.rm = TRUE), "control"), where, ".",
    if (is_stored && anyNA(case) && !any(case, na.rm = TRUE)) {
      c(
        " If the file has only 0 and 1, which PLINK reads as missing and control, ",
        "read it with `coding = \"01\"`."
      )
    }
  )
}
