# The classic tests of cases and controls. Pairs without strata or covariates use the search's own
# fits. `groups` is 2 x stratum + class for each sample, from 0, or NA to leave it out.

# See fit_tuples().
fit_logistic <- function(x, indices, outcome, method, settings, tick, extra) {
  design <- if (!is.null(outcome$covariates) || !is.null(extra)) logistic_design(outcome, extra)
  if (method == "association" && is.null(design)) {
    return(fit_exactly(x, indices, outcome, settings, c(tick, identity)[[1]]))
  }
  if (ncol(indices) > 4) {
    given <- covariate_arguments(outcome)[1]
    abort_limit(
      "With `", given, "`, cases and controls are tested on up to 4 SNPs, not ", ncol(indices),
      ". Pass `", given, " = FALSE`, and give groups as `strata`."
    )
  }
  fits <- as.list(refit_tuples(x, indices, method, outcome$groups, design, settings$threads, tick))
  effect <- test_fact(method, "effect")
  if (!is.na(effect)) fits[[effect]] <- exp(fits$beta)
  log_p <- stats::pchisq(fits$statistic, fits$df, lower.tail = FALSE, log.p = TRUE)
  c(fits, list(score = fits$statistic, log_p = log_p))
}

fit_exactly <- function(x, indices, outcome, settings, tick) {
  strata <- outcome$stratum_count
  test <- function(tables, batch) {
    exact <- exact_tests(tables, strata, settings = settings)
    c(list(n = as.integer(colSums(tables)), statistic = exact$g), exact[c("log_p", "converged")])
  }
  # Small batches would leave a GPU idle.
  size <- if (settings$backend == "cpu") 8 * settings$threads else Inf
  as.list(over_tables(x, indices, outcome$groups, strata, settings$threads, test, tick, size))
}

# `effort` scales the work spent on enumerating a table before turning to the transform.
exact_tests <- function(tables, strata = 1L, effort = 1, settings = resolve_settings("cpu")) {
  values <- .Call(C_exact_tests, tables, strata, effort, settings)
  list(
    g = values[1, ], log_p = values[2, ],
    enumerated = values[3, ] == 1, converged = values[4, ] == 1
  )
}

fit_pairs <- function(tables, threads = 1L) {
  fits <- .Call(C_fit_pairs, tables, threads)
  rownames(fits) <- c(
    "boost", "boost_bound", "logistic", "beta", "variance", "case_beta", "case_variance"
  )
  fits
}

# A data frame of `n`, `statistic`, `df` and, for a product, `beta` and `se`.
refit_tuples <- function(x, indices, method, groups, design, threads, tick = NULL) {
  if (uses_dosages(x, method)) {
    return(list2DF(fit_case_dosages(x, indices, groups, design, threads, tick)))
  }
  order <- ncol(indices)
  strata <- as.integer(max(0L, groups, na.rm = TRUE) %/% 2L + 1L)
  are_plain_pairs <- is.null(design) && strata == 1 && order == 2
  fit <- function(tables, batch) {
    if (are_plain_pairs && method == "boost") {
      if (!is.null(tick)) tick(ncol(tables))
      return(.Call(C_boost_pairs, tables, threads))
    }
    fits <- if (is.null(design)) {
      fit_tables(tables, order, method, threads, tick)
    } else {
      fit_samples(x, batch, method, design, threads, tick)
    }
    columns <- if (method == "boost") {
      with_boost_df(fits[1, ], tables, order)
    } else if (method == "association") {
      cells <- rowsum(tables, rep_len(rep(seq_len(3^order), each = 2), nrow(tables))) > 0
      df <- as.integer(colSums(cells) - 1)
      list(statistic = replace(fits[1, ], df < 1, NA), df = df)
    } else {
      list(
        statistic = fits[1, ]^2 / fits[2, ], df = rep(1L, ncol(fits)), beta = fits[1, ],
        se = sqrt(fits[2, ])
      )
    }
    columns$df[is.na(columns$statistic)] <- NA
    columns
  }
  over_tables(
    x, indices, as.integer(groups), strata, threads,
    function(tables, batch) c(list(n = as.integer(colSums(tables))), fit(tables, batch)),
    size = if (are_plain_pairs) Inf else 8 * threads
  )
}

with_boost_df <- function(statistic, tables, order) {
  tables <- without_one_class_strata(tables, order)
  copies <- cell_copies(order)
  df <- 1
  for (snp in seq_len(order)) {
    seen <- rowsum(tables, rep_len(rep(copies[, snp], each = 2), nrow(tables))) > 0
    df <- df * pmax(0, colSums(seen) - 1)
  }
  list(statistic = replace(statistic, df == 0, NA), df = as.integer(df))
}

# Such a stratum says nothing about the SNPs.
without_one_class_strata <- function(tables, order) {
  by_stratum <- matrix(tables, 2 * 3^order)
  by_stratum[, colSums(rowsum(by_stratum, rep(1:2, 3^order)) > 0) < 2] <- 0L
  matrix(by_stratum, nrow(tables))
}

# The first row is BOOST's statistic or the coefficient, and the second is the latter's variance.
fit_tables <- function(tables, order, method, threads, tick = NULL) {
  if (nrow(tables) > 18) {
    return(.Call(C_fit_logistic_to_tables, tables, order, method == "logistic", threads, tick))
  }
  fits <- fit_pairs(tables, threads = threads)
  if (!is.null(tick)) tick(ncol(tables))
  rows <- switch(method,
    boost = "boost",
    logistic = c("beta", "variance"),
    `case-only` = c("case_beta", "case_variance")
  )
  unname(fits[rows, , drop = FALSE])
}

# As fit_tables(). `most_lanes` limits the width of the vectors, and so the instruction set.
fit_samples <- function(x, indices, method, design, threads, tick = NULL, most_lanes = 8L) {
  additive <- if (method == "association") NA else method == "logistic"
  with_calls_in_memory(x, indices, threads, function(calls, indices) {
    .Call(
      C_fit_logistic_to_samples, calls, tuple_columns(indices), additive, design$groups,
      design$covariates, most_lanes, threads, tick
    )
  })
}

logistic_design <- function(outcome, extra = NULL) {
  used <- !is.na(outcome$groups)
  basis <- if (!is.null(outcome$covariates)) used_basis(outcome)
  if (!is.null(extra)) basis <- cbind(basis, extra)
  list(groups = outcome$groups, covariates = sample_columns(basis, used))
}
