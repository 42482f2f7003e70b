# The columns `n`, `mi`, `g` and `gain` of given tuples, as a scan of the classic model gives them.

tuple_information <- function(x, indices, outcome, settings, with_gain = TRUE) {
  order <- ncol(indices)
  if (outcome$family == "logistic") {
    strata <- outcome$stratum_count
    return(as.list(over_tables(
      x, indices, outcome$groups, strata, settings$threads, function(tables, batch) {
        n <- colSums(tables)
        g <- pmax(0, g_of_tables(tables, strata))
        subsets <- lapply(without_each(tables, order, 2), g_of_tables, strata)
        list(
          n = as.integer(n), mi = g / (2 * log(2) * pmax(n, 1)), g = g,
          gain = pmax(0, g - do.call(pmax, subsets))
        )
      }
    )))
  }
  fits <- fit_tuples(x, indices, as_scanned(outcome), "association", settings, only = "classic")
  or_zero <- function(values) replace(values, is.na(values), 0)
  columns <- list(n = fits$n, mi = or_zero(fits$mi), g = or_zero(fits$score))
  if (with_gain) columns$gain <- or_zero(trait_gains(x, indices, outcome$prepared$values, settings))
  columns
}

# Tables, which have `classes` rows for a cell, summed over each member in turn.
without_each <- function(tables, order, classes = 1) {
  row <- seq_len(nrow(tables)) - 1
  lapply(classes * 3^(seq_len(order) - 1), function(stride) {
    first <- which(row %/% stride %% 3 == 0)
    of_copies <- function(copies) tables[first + copies * stride, , drop = FALSE]
    of_copies(0) + of_copies(1) + of_copies(2)
  })
}

g_of_tables <- function(tables, strata) {
  row <- seq_len(nrow(tables)) - 1
  stratum <- row %/% (nrow(tables) / strata)
  n_log_n <- function(margin) {
    counts <- rowsum(tables, margin)
    colSums(counts * log(pmax(counts, 1)))
  }
  2 * (n_log_n(row) - n_log_n(row %/% 2) - n_log_n(2 * stratum + row %% 2) + n_log_n(stratum))
}

trait_gains <- function(x, indices, values, settings) {
  order <- ncol(indices)
  cells <- seq_len(3^order)
  sums <- with_calls_in_memory(x, indices, settings$threads, function(calls, indices) {
    .Call(C_sum_trait_cells, calls, tuple_columns(indices), values, settings$threads)
  })
  counts <- sums[cells, , drop = FALSE]
  totals <- sums[3^order + cells, , drop = FALSE]
  squares <- sums[nrow(sums), ]
  fit <- function(counts, totals) {
    list(rss = squares - colSums(totals^2 / pmax.int(counts, 1)), terms = colSums(counts > 0))
  }
  whole <- fit(counts, totals)
  parts <- Map(fit, without_each(counts, order), without_each(totals, order))
  ratios <- lapply(parts, function(part) {
    weight <- colSums(counts) - (whole$terms + part$terms) / 2 - 1
    pmax.int(0, weight) * log(pmax.int(1, part$rss / pmax.int(whole$rss, 1e-12 * squares)))
  })
  do.call(pmin, ratios)
}

# Whether some `rows` of a table have the numbers that a model gives; NA if it has none to compare.
# The classic p-value depends on the whole model, and `g` on most of it.
rows_agree <- function(table, rows, x, indices, model) {
  traits <- if (length(model$outcomes) > 1) as.character(table[["trait"]])[rows]
  trait <- c(intersect(traits, names(model$outcomes)), list(1))[[1]]
  if (!is.null(traits)) rows <- rows[traits == trait]
  has <- function(name) if (is.numeric(table[[name]])) rows[!is.na(table[[name]][rows])]
  method <- intersect(table[["test"]][rows], rownames(tuple_tests))
  outcome <- suppressWarnings(model_outcome(model, trait))
  settings <- cpu_settings(1L)
  if (length(method) == 1 && length(tested <- has("p_classic")) > 0) {
    fits <- tryCatch(
      fit_tuples(
        x, sort_members(indices[tested, , drop = FALSE]), outcome,
        if (method %in% interaction_methods) method_for(outcome, method) else method, settings,
        only = "classic"
      ),
      epituple_error = function(error) list(log_p = NA)
    )
    p <- table$p_classic[tested]
    return(isTRUE(all(abs(exp(fits$log_p) - p) <= rounding_of(p) + 0.01 * p)))
  }
  rows <- intersect(has("n"), has("g"))
  if (length(rows) == 0) {
    return(NA)
  }
  found <- tuple_information(x, indices[rows, , drop = FALSE], outcome, settings, FALSE)
  g <- table[["g"]][rows]
  n <- table[["n"]][rows]
  all(found$n == n & abs(found$g - g) <= rounding_of(g) + 1e-5 * g + 1e-8 * n)
}

# A table that was saved by hand may have been rounded.
rounding_of <- function(values) {
  digits <- Position(function(digits) all(round(values, digits) == values), 0:4)
  if (is.na(digits)) 0 else 0.5 / 10^(digits - 1)
}

first_rows_agree <- function(table, x, model) {
  if (nrow(table) == 0 || !any(grepl("^(snp|index)1?$", tolower(names(table))))) {
    return(NA)
  }
  first <- table[seq_len(min(5, nrow(table))), , drop = FALSE]
  rows_agree(first, seq_len(nrow(first)), x, table_members(first, x)$indices, model)
}
