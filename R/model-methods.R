# A fitted model, in words and as R's own models give it.

# What null_model() shows of one trait's fit.
fitted_trait <- function(x, outcome, settings) {
  used <- !is.na(outcome$groups)
  if (lacks_controls(outcome)) {
    return(list(fitted = 1, residuals = 0))
  }
  if (outcome$classic && outcome$family == "linear") {
    trait <- outcome$prepared
    return(list(
      fitted = trait$observed - trait$response, residuals = trait$response,
      heritability = trait$heritability
    ))
  }
  null <- outcome_null(x, outcome, TRUE, settings)
  y <- outcome$phenotype[used]
  residuals <- if (outcome$family == "linear") null$residual else y - null$risk
  fitted <- if (identical(outcome$transform, "rank")) null$eta else y - residuals
  facts <- fit_facts(x, outcome, usual_test(outcome), 2, settings)
  # Measured now, since the model may later be used with too few SNPs to show it.
  product <- tested_null(x, outcome, test_of(outcome$family, "product"), 2, settings)
  snp_kinship <- takes_snp_kinship(x, outcome, settings)
  if (snp_kinship) snp_ratios(x, matrix(0L, 0, 1), outcome, settings)
  c(facts, list(
    fitted = fitted, residuals = residuals, product_ratio = product$ratio, snp_kinship = snp_kinship
  ))
}

# What a trait's fit took in and measured, for tests by `method`.
fit_facts <- function(x, outcome, method, order, settings) {
  if (outcome$classic || !method %in% interaction_methods) {
    return(list(heritability = outcome$prepared$heritability))
  }
  null <- tested_null(x, outcome, method, order, settings)
  list(
    heritability = c(outcome$prepared$heritability, null$heritability)[1],
    strong = null$taken, ratio = null$ratio
  )
}

# What a model allows for, as a phrase; "" for nothing.
allowed_for <- function(about) {
  paste(collapse = " and ", c(
    if (!is.null(about$covariates)) paste0("the covariates (", toString(about$covariates), ")"),
    if (!is.null(about$condition)) paste0("the SNPs (", toString(about$condition), ")"),
    if (!is.null(about$strata)) count_strata(about$strata)
  ))
}

count_strata <- function(count) paste(count, if (count == 1) "stratum" else "strata")

#' @rdname null_model
#' @export
summary.epituple_model <- function(object, ...) {
  about <- object$about
  traits <- lapply(seq_along(object$outcomes), function(trait) {
    fit <- object$fitted[[trait]]
    used <- about$samples[trait]
    left_out <- length(object$study$ids) - used
    c(
      paste_all(
        c(about$names[trait], about$sources$stored_from, "The phenotype")[1], ": ",
        if (about$kinds[trait] == "binary") {
          c(count_of(about$cases[trait], "case"), " and ")
        },
        count_of(used - about$cases[trait], c(binary = "control", "sample")[[
          if (about$kinds[trait] == "binary") 1 else 2
        ]]),
        if (left_out > 0) c("; ", big_number(left_out), " left out for missing values")
      ),
      if (!about$classic) {
        paste0(
          "  Takes in ", count_of(length(fit$strong), "SNP"), " with a main effect",
          if (length(fit$strong) > 0) paste0(": ", some_of(fit$strong, 10))
        )
      },
      sprintf(
        "  Heritability %.2f%s", fit$heritability,
        if (is.null(about$kinship)) ", by the study's own kinship, as tests were inflated" else ""
      ),
      sprintf(
        "  Inflation %.2f, by which tests of pairs are divided (%.2f for allele counts)",
        fit$ratio, fit$product_ratio
      ),
      if (isTRUE(fit$snp_kinship)) "  Tests of association allow for the study's own kinship"
    )
  })
  given <- c(
    allowed_for(about), if (isTRUE(about$sex)) "sex", if (isTRUE(about$kinship)) "a kinship"
  )
  lines <- c(
    paste_all(
      if (about$classic) "A classic model" else "A model", " without interactions",
      if (identical(about$transform, "rank")) ", of ranks",
      if (any(nzchar(given))) c(", given ", paste(given[nzchar(given)], collapse = " and "))
    ),
    unlist(traits)
  )
  structure(lines, class = "summary.epituple_model")
}

#' @export
print.summary.epituple_model <- function(x, ...) {
  writeLines(x)
  invisible(x)
}

#' @rdname null_model
#' @export
print.epituple_model <- function(x, ...) {
  print(summary(x))
  invisible(x)
}

sample_results <- function(model, what) {
  values <- mapply(function(outcome, fit) {
    replace(rep(NA_real_, length(outcome$groups)), !is.na(outcome$groups), fit[[what]])
  }, model$outcomes, model$fitted)
  rownames(values) <- model$study$ids
  if (ncol(values) == 1) values[, 1] else values
}

#' @rdname null_model
#' @importFrom stats residuals
#' @export
residuals.epituple_model <- function(object, ...) sample_results(object, "residuals")

#' @rdname null_model
#' @importFrom stats fitted
#' @export
fitted.epituple_model <- function(object, ...) sample_results(object, "fitted")

#' @rdname null_model
#' @importFrom stats nobs
#' @export
nobs.epituple_model <- function(object, ...) {
  counts <- object$about$samples
  if (length(counts) == 1) counts else stats::setNames(counts, object$about$names)
}
