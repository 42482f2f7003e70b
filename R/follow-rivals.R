# Tests one tuple again under each rival explanation. P-values are natural logarithms.

neighbours_a_side <- 40

# What the rivals of all one outcome's tuples share. Its vectors are of the samples `used`.
vetting_model <- function(x, outcome, method, settings) {
  used <- !is.na(outcome$groups)
  stratum <- stratum_numbers(outcome$groups[used] %/% 2)
  c(linear_model(x, outcome, settings), list(
    outcome = outcome, method = method, settings = settings, used = used,
    modifiers = effect_modifiers(outcome, used, stratum),
    rescaled = if (is.null(outcome$case)) on_other_scale(outcome)
  ))
}

# What a SNP's effect may differ by: a matrix for each covariate, and one for the strata. The SNPs
# of `condition`, which are the last covariates, are none: a product with one is an interaction.
effect_modifiers <- function(outcome, used, stratum) {
  columns <- seq_len((length(outcome$covariates) - length(outcome$condition)) / length(used))
  modifiers <- lapply(columns, function(column) {
    values <- outcome$covariates[used, column]
    matrix(values - mean(values))
  })
  names(modifiers) <- sprintf("the covariate %s", colnames(outcome$covariates)[columns])
  if (max(stratum) > 1) modifiers$stratum <- outer(stratum, 2:max(stratum), `==`) + 0
  modifiers
}

# The rivals that many tuples can share a call for, as a list for each tuple: `log_p` for those that
# apply, and for a doubt the `modifier` that the effects differ by. `own` are the tuples' `log_p`.
shared_rivals <- function(x, indices, own, model) {
  scale <- if (!is.null(model$rescaled)) retested(x, indices, model, outcome = model$rescaled)
  modifiers <- lapply(seq_along(own), function(row) modifiers_of(x, indices[row, ], model))
  with_modifiers <- function(rows, chosen) {
    modified_tests(x, indices[rows, , drop = FALSE], own[rows], model, model$modifiers[chosen])
  }
  covariates <- NA * own
  modifier <- character(length(own))
  for (chosen in Filter(length, unique(modifiers))) {
    rows <- which(vapply(modifiers, identical, NA, chosen))
    covariates[rows] <- with_modifiers(rows, chosen)
    rows <- rows[which(explains_away(covariates[rows], "covariates", own[rows]))]
    if (length(rows) == 0) next
    each <- matrix(vapply(chosen, with_modifiers, own[rows], rows = rows), length(rows))
    modifier[rows] <- names(model$modifiers)[chosen[apply(each, 1, function(p) order(-p)[1])]]
  }
  Map(function(row, chosen) {
    list(
      log_p = c(covariates = if (length(chosen) > 0) covariates[row], scale = scale[row]),
      modifier = modifier[row]
    )
  }, seq_along(own), modifiers)
}

retested <- function(x, indices, model, extra = NULL, outcome = model$outcome) {
  unname(fit_tuples(x, indices, outcome, model$method, model$settings, NULL, extra, "model")$log_p)
}

# One tuple's, with a list of further `columns`.
retested_with <- function(x, tuple, own, model, columns) {
  extra <- unit_columns(do.call(cbind, columns))
  if (ncol(extra) == 0) own else retested(x, rbind(tuple), model, extra)
}

# An exposure that is also a covariate is the very thing that is tested.
modifiers_of <- function(x, tuple, model) {
  is_exposure <- is_exposure(x$snps)[tuple]
  if (!any(is_exposure)) {
    return(seq_along(model$modifiers))
  }
  copies <- rival_copies(x, tuple, model)
  called <- stats::complete.cases(copies)
  exposures <- copies[called, is_exposure, drop = FALSE]
  follows <- function(values) follows_from(values[called, ], exposures)
  which(!vapply(unname(model$modifiers), follows, NA))
}

# With the products of the `modifiers` and the SNPs' effects. The model's test fits those cell by
# cell, which spares a column for each.
modified_tests <- function(x, indices, own, model, modifiers) {
  values <- do.call(cbind, modifiers)
  effects <- function(copies) {
    c(tested_terms(copies, model)$main, tuple_terms(copies, allele_count)$between)
  }
  if (!model$outcome$classic && !uses_dosages(x, model$method)) {
    attr(values, "by_cell") <- do.call(cbind, effects(cell_copies(ncol(indices))))
    return(retested(x, indices, model, values))
  }
  vapply(seq_along(own), function(row) {
    copies <- rival_copies(x, indices[row, ], model)
    copies[!stats::complete.cases(copies), ] <- 0L
    retested_with(x, indices[row, ], own[row], model, lapply(effects(copies), `*`, values))
  }, 0)
}

# Of the samples used.
rival_copies <- function(x, snps, model) {
  unpack <- if (uses_dosages(x, model$method)) unpack_dosages else unpack_snps
  unpack(x, snps)[model$used, , drop = FALSE]
}

# Adds the other rivals to those `found` by shared_rivals(), and the `neighbours` that
# with_neighbours_fitted() is to condition on. `own` is the tuple's `log_p`.
test_rivals <- function(x, tuple, own, found, near, model) {
  copies <- rival_copies(x, tuple, model)
  called <- stats::complete.cases(copies)
  copies[!called, ] <- 0L
  genotypic <- tuple_terms(copies, genotype_indicators)
  is_product <- is_product_test(model$method)
  robust <- function() {
    sandwich_test(model, called, if (is_product) tested_terms(copies, model) else genotypic)
  }
  log_p <- found$log_p
  if (length(near) > 0) {
    chosen <- choose_neighbours(model, called, genotypic$lower, x, near)
    found$neighbours <- near[chosen]
    log_p["neighbours"] <- own
  }
  # For cases and controls, the linear model is of risk differences.
  is_logistic <- model$outcome$family == "logistic"
  if (is_logistic) log_p["scale"] <- robust()
  # Only the classic tests leave these two out.
  if_classic <- function(log_p) if (model$outcome$classic) log_p else own
  if (is_product) {
    log_p["dominance"] <- if_classic(retested_with(x, tuple, own, model, genotypic$lower))
  }
  if (!is_logistic) log_p["robust"] <- if_classic(robust())
  found$log_p <- log_p[intersect(c("neighbours", "covariates", "scale", rivals), names(log_p))]
  found
}

# Completes what test_rivals() `found` for each tuple. The model's test takes all in one call.
with_neighbours_fitted <- function(x, indices, found, model) {
  neighbours <- lapply(found, `[[`, "neighbours")
  rows <- which(lengths(neighbours) > 0)
  log_p <- if (model$outcome$classic) {
    lapply(rows, function(row) {
      counts <- list(neighbour_counts(x, neighbours[[row]], model))
      retested_with(x, indices[row, ], found[[row]]$log_p[["neighbours"]], model, counts)
    })
  } else if (length(rows) > 0) {
    beside <- matrix(as.integer(indices[, 1]), nrow(indices), max(lengths(neighbours)))
    for (row in rows) beside[row, seq_along(neighbours[[row]])] <- as.integer(neighbours[[row]])
    retested(x, indices[rows, , drop = FALSE], model, list(beside = beside[rows, , drop = FALSE]))
  }
  for (i in seq_along(rows)) found[[rows[i]]]$log_p[["neighbours"]] <- log_p[[i]]
  found
}

tested_terms <- function(copies, model) {
  tuple_terms(copies, if (is_product_test(model$method)) allele_count else genotype_indicators)
}

allele_count <- function(copies) list(as.double(copies))

# Of one copy and of two. A dosage is partly each of its two neighbours.
genotype_indicators <- function(copies) list(1 - abs(copies - 1), pmax.int(0, copies - 1))

# The products of the SNPs' columns by `code`, as lists: those of one SNP (`main`), of all
# (`highest`), those `between`, and all but the highest (`lower`).
tuple_terms <- function(copies, code) {
  terms <- size <- NULL
  for (member in seq_len(ncol(copies))) {
    columns <- code(copies[, member])
    products <- lapply(columns, function(column) c(list(column), lapply(terms, `*`, column)))
    terms <- c(terms, unlist(products, recursive = FALSE))
    size <- c(size, rep(c(1, size + 1), length(columns)))
  }
  below <- seq_len(ncol(copies) - 1)
  sizes <- list(main = 1, between = below[-1], lower = below, highest = ncol(copies))
  lapply(sizes, function(wanted) terms[size %in% wanted])
}

# Whether some exposure's level tells each row of `values`.
follows_from <- function(values, exposures) {
  values <- cbind(values)
  tells <- function(column) all(values == values[match(exposures[, column], exposures[, column]), ])
  any(vapply(seq_len(ncol(exposures)), tells, NA))
}

# A missing call gets the SNP's mean.
neighbour_counts <- function(x, snps, model) {
  copies <- rival_copies(x, snps, model)
  missing <- which(is.na(copies))
  means <- colMeans(copies, na.rm = TRUE)
  copies[missing] <- replace(means, is.na(means), 0)[(missing - 1) %/% nrow(copies) + 1]
  copies
}

# Those that vary, centred and with a norm of 1. The fits skip a column that adds nothing.
unit_columns <- function(columns) {
  columns <- less_by_column(columns, columns[1, ])
  columns <- less_by_column(columns, colMeans(columns))
  norms <- sqrt(colSums(columns^2))
  combined(columns, diag(1 / norms, length(norms))[, norms > 0, drop = FALSE])
}

# A function that gives some SNPs with the `flank` on either side of each, along its chromosome.
# SNPs with no position lie in the order of `x`, and an exposure is alone.
window_finder <- function(x, flank) {
  map <- genome_map(x, Inf)
  places <- order(map$index)
  first <- match(map$last, map$last)
  flanks <- flank * !is_exposure(x$snps)
  function(snps) {
    at <- places[snps]
    from <- pmax(first[at], at - flanks[snps])
    map$index[unlist(Map(seq, from, pmin(map$last[at], at + flanks[snps])))]
  }
}
