# The one way from R to a tuple's fit, and all that differs between the tests.

# A row for each `method`. `terms` is what it tests, which on the other family is the same question.
# `effect` names the exponent of its `beta`. `words` are for a report's methods.
tuple_tests <- local({
  row <- function(family, terms, label, words, effect = NA) {
    data.frame(family, terms, label, words, effect = as.character(effect))
  }
  rbind(
    boost = row(
      "logistic", "genotypic", "BOOST test",
      "BOOST's likelihood ratio for the highest genotypic terms (Wan et al. 2010)"
    ),
    logistic = row(
      "logistic", "product", "Logistic product test",
      "Wald's test of the highest product of allele counts in a logistic regression", "odds_ratio"
    ),
    `case-only` = row(
      "logistic", "case-only", "Case-only test",
      "the test of the alleles' odds ratio among the cases (Chang et al. 2015)", "case_odds_ratio"
    ),
    anova = row(
      "linear", "genotypic", "ANOVA interaction test",
      "the F test of the highest genotypic terms in a linear model"
    ),
    linear = row(
      "linear", "product", "Linear product test",
      "the F test of the highest product of allele counts in a linear model"
    ),
    association = row(NA, "association", "Test of association", "the test of association"),
    `linear association` = row(
      "linear", "additive association", "Additive test of association",
      "the test of the allele counts and their products"
    )
  )
})

every_method <- rownames(tuple_tests)
test_fact <- function(method, fact) .subset2(tuple_tests, fact)[match(method, every_method)]
interaction_methods <- every_method[!endsWith(tuple_tests$terms, "association")]
is_product_test <- function(method) test_fact(method, "terms") %in% c("product", "case-only")
needs_controls <- function(method) !identical(test_fact(method, "terms"), "case-only")

# The test of these `terms` in a family, or else its first.
test_of <- function(family, terms = NULL) {
  own <- tuple_tests$family %in% family
  every_method[c(which(own & tuple_tests$terms %in% terms), which(own))[1]]
}

usual_test <- function(outcome) test_of(outcome$family)

check_method <- function(method) if (!is.null(method)) check_choice(method, interaction_methods)

# The test of interaction that a table last had, or else its search's; NULL if none.
last_method <- function(table) {
  named <- if (is.data.frame(table)) as.character(table[["test"]][1])
  methods <- c(attr(table, "test")$method, attr(table, "search")$method, named)
  Find(function(method) method %in% interaction_methods, methods)
}

# The test that asks the same as `method`, of this outcome.
in_family <- function(outcome, method) {
  if (!method %in% interaction_methods) {
    return(method)
  }
  if (needs_controls(method)) {
    return(test_of(outcome$family, test_fact(method, "terms")))
  }
  if (!is.null(outcome$case)) check_unadjusted(outcome)
  if (is.null(outcome$case)) test_of("linear", "product") else method
}

# The `method` that was asked for, or else the `result`'s, in the outcome's family.
method_for <- function(outcome, method, result = NULL) {
  wanted <- c(method, last_method(result), usual_test(outcome))[1]
  chosen <- in_family(outcome, wanted)
  if (!is.null(method) && method != chosen && !are_related_cases(outcome)) {
    abort(
      "`method = \"", method, "\"` is not for ", kind_words(outcome), ". Use `method = \"", chosen,
      "\"`."
    )
  }
  chosen
}

kind_words <- function(outcome) {
  if (is.null(outcome$case)) "a quantitative trait" else "cases and controls"
}

# Tests each row of `indices` by `method`. Gives a list of columns: `df` and `log_p`, the natural
# logarithm of the model's p-value; and the classic test's `n`, `score`, `statistic`, `log_classic`
# and what else it has. `only` may ask for the "model"'s or the "classic" alone; without it, a
# product also has the signed deviate `z`. `extra` are further terms to fit, with a row for each
# sample used. `tick` hears each step's number of tuples.
fit_tuples <- function(x, indices, outcome, method, settings, tick = NULL, extra = NULL,
                       only = "") {
  if (needs_controls(method)) check_controls(outcome)
  if (!needs_controls(method) && ncol(indices) > 2) {
    abort_limit("The case-only test is for pairs. Use `method = \"logistic\"`.")
  }
  is_exact <- method == "association" && outcome$family == "logistic" && is.null(outcome$covariates)
  is_classic <- outcome$classic || only == "classic" ||
    (is_exact && !takes_snp_kinship(x, outcome, settings))
  steps <- 1 + (!is_classic && only != "model")
  step_tick <- function(tuples) if (!is.null(tick)) tick(tuples / steps)
  fits <- list()
  if (is_classic || only != "model") {
    fit <- if (outcome$family == "linear") fit_linear else fit_logistic
    fits <- fit(x, indices, outcome, method, settings, step_tick, extra)
    fits$log_classic <- fits$log_p
  }
  if (!is_classic) {
    null <- tested_null(x, outcome, method, ncol(indices), settings)
    if (method == "association" && ncol(indices) == 1 && !is.null(null$heritability)) {
      null$ratio <- snp_ratios(x, indices, outcome, settings)
    }
    terms <- test_fact(method, "terms")
    null$store <- outcome$store
    if (terms == "genotypic") null$ratio <- genotypic_ratios(x, indices, outcome, null, settings)
    scored <- score_tuples(x, indices, null, terms, settings$threads, step_tick, extra)
    fits$df <- as.integer(replace(scored$df, is.na(scored$log_p), NA))
    fits$log_p <- scored$log_p
  }
  if (is_product_test(method) && only == "") {
    fits$z <- signed_deviate(if (is_classic) sign(fits$beta) else scored$sign, fits$log_p)
  }
  fits
}

signed_deviate <- function(sign, log_p) {
  sign * stats::qnorm(log_p - log(2), lower.tail = FALSE, log.p = TRUE)
}
