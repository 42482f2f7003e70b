# The classic tests of the linear family.

# See fit_tuples().
fit_linear <- function(x, indices, outcome, method, settings, tick, extra) {
  trait <- outcome$prepared
  if (is_generalised(outcome)) trait$precision <- trait_precision(trait, outcome$kinship)
  if (!is.null(extra)) trait$basis <- cbind(trait$basis, extra)
  is_additive <- method == "linear association"
  fits <- test_trait(
    x, indices, trait, if (is_additive) "linear" else method, settings$threads, tick, is_additive
  )
  if (is_additive && ncol(indices) > 1) fits[c("beta", "se")] <- NULL
  as.list(fits)
}

# Tests each row of `indices` on a trait from prepare_trait(), by generalised least squares if that
# has a `precision`. `method` is "association" (all cells against one mean; 1 to 8 SNPs), or "anova"
# or "linear" (the highest terms; 2 to 4). `tick` is called with each step's number of tuples. With
# `every_term`, those two test all their terms against one mean.
#
# Gives a data frame of `n`, `statistic` (F), `df`, `df2`, `log_p`, `score` (the likelihood ratio
# with Bartlett's correction), `mi` (in bits) and, for "linear", `beta` and `se`. All from
# `statistic` on are NA if there is nothing to test, or nothing left to test it against.
test_trait <- function(x, indices, trait, method, threads, tick = NULL, every_term = FALSE) {
  additive <- c(association = NA, anova = FALSE, linear = TRUE)[[method]]
  fits <- if (uses_dosages(x, method)) {
    fit_trait_dosages(x, indices, trait, threads, tick, every_term)
  } else {
    design <- c(trait_design(trait), tests_every_term = every_term)
    with_calls_in_memory(x, indices, threads, function(calls, indices) {
      .Call(
        C_fit_least_squares, calls, nrow(x$samples), tuple_columns(indices), additive, design,
        threads, tick
      )
    })
  }
  n <- as.integer(fits[1, ])
  rounding <- 1e-12 * sum_of_squares(trait$response)
  fits[, fits[2, ] < 1 | fits[3, ] < 1 | fits[4, ] <= rounding] <- NA
  df <- fits[2, ]
  df2 <- fits[3, ]
  # A perfect fit gets a large statistic, not one made of rounding errors.
  rss <- pmax(fits[5, ], rounding)
  gain <- pmax(0, fits[4, ] - rss) / rss
  statistic <- gain * df2 / df
  score <- (df2 + df / 2 - 1) * log1p(gain)
  # Far out in a large study, pf() underflows. The score's tail is then the same.
  log_p <- suppressWarnings(stats::pf(statistic, df, df2, lower.tail = FALSE, log.p = TRUE))
  lost <- which(log_p == -Inf)
  log_p[lost] <- stats::pchisq(score[lost], df[lost], lower.tail = FALSE, log.p = TRUE)
  columns <- list(
    n = n, statistic = statistic, df = as.integer(df), df2 = as.integer(df2), log_p = log_p,
    score = score, mi = log1p(gain) / log(4)
  )
  if (method == "linear") columns[c("beta", "se")] <- list(fits[6, ], sqrt(fits[7, ] * rss / df2))
  list2DF(columns)
}

# The parts of a LinearModel in src/stats/least_squares.h.
trait_design <- function(trait) {
  if (is.null(trait$precision)) {
    rows <- t(cbind(1, trait$basis, trait$response))
    stratum <- trait$stratum
    if (!all(trait$used)) {
      rows <- spread_columns(rows, trait$used)
      stratum <- replace(rep(1L, length(trait$used)), trait$used, stratum)
    }
    return(list(generalised = FALSE, strata = max(stratum), stratum = stratum, rows = rows))
  }
  columns <- cbind(nuisance_basis(trait), trait$response)
  rows <- crossprod(columns, trait$precision)
  list(
    generalised = TRUE, used = which(trait$used), precision = trait$precision, rows = rows,
    totals = rows %*% columns
  )
}
