# The results of the five tests that add up. `unit` is what each counts, and `by` its test.
sums_kinds <- list(
  marginal = c(unit = "SNP", by = "for marginal epistasis"),
  genes = c(unit = "gene pair", by = "for epistasis"),
  components = c(unit = "variance component", by = ""),
  exposure = c(unit = "SNP", by = "for interaction with"),
  spread = c(unit = "SNP", by = "for an effect on the variance")
)

# Runs a test on each of the model's traits, and gives a result of the classes `epituple_<kind>` and
# `epituple_sums`. One with a row a SNP is also `epituple_snps`, which has the Manhattan plot.
#
#   kind      one of `sums_kinds`
#   model     from find_model()
#   settings  from resolve_settings()
#   test      a function of a model_outcome(), which gives a list of
#               columns  with the natural `log_p`, which becomes `p_value` and `log10_p`. `index`
#                        brings `snp`, `chr` and `pos`. A pair of SNPs is `snp1`, `index1` and so on
#               null     the fit that it started from, if any, as from outcome_null()
#               tested   how many rows it tested, if it gives only the best
#               members  for rows that name genes, a list of each `gene`, `snp` and `index` in them
#               samples  how many it used, if not all the model's
#               ancestry how many components of ancestry it added to the covariates
#   ...       what else the record keeps, such as `top`, or the `exposure`'s name. No one's data
#
# Each trait's rows go by their p-values, and get `p_bonferroni`, except for the components.
run_sums <- function(x, model, kind, settings, test, ...) {
  started <- now()
  report_left_out(model)
  parts <- over_traits(model, NULL, settings = settings, function(rows, outcome) {
    check_controls(outcome)
    part <- test(outcome)
    null <- part$null
    list(
      columns = sums_columns(x, part$columns, kind),
      ranked = c(part$tested, length(part$columns$log_p))[1],
      samples = c(part$samples, sum(!is.na(outcome$groups)))[1],
      heritability = null$heritability, strong = null$taken, members = part$members,
      ancestry = part$ancestry
    )
  })
  columns <- lapply(unname(parts), `[[`, "columns")
  traits <- rep(names(parts), vapply(columns, function(own) length(own$p_value), 0L))
  columns <- joined_vectors(columns)
  is_by_snp <- sums_kinds[[kind]][["unit"]] == "SNP"
  question <- list(
    x = x, model = model, order = 1L, score = kind, top = Inf, min_distance = 0,
    ranked_by = "p_value", by_p = TRUE, traits = trait_rows(model, NULL)
  )
  search <- describe_search(question, parts, matrix(0, 0, 1))
  if (kind != "components") {
    tests <- as.double(length(parts)) * if (is_by_snp) nrow(x$snps) else search$ranked
    columns$p_bonferroni <- bonferroni(columns$log10_p, tests)
  }
  columns$trait <- traits
  members <- lapply(unname(parts), `[[`, "members")
  if (!is.null(members[[1]])) search$members <- joined_vectors(members)
  search$ancestry <- unlist(lapply(parts, `[[`, "ancestry"))
  indices <- c(columns[startsWith(names(columns), "index")], search$members["index"])
  warn_of_haploid_snps(question, unique(as.integer(unlist(indices, use.names = FALSE))))
  more <- list(
    sums = kind, tuples = search$ranked, snps = if (is_by_snp) search$ranked,
    samples = stats::setNames(vapply(parts, `[[`, 0L, "samples"), names(parts)),
    backend = settings$backend, seconds = now() - started, model = model_record(model),
    witness = list(snps = snp_record(x, indices)), ...
  )
  class <- c(paste0("epituple_", c(kind, if (is_by_snp) "snps", "sums", "result")), "data.frame")
  structure(list2DF(columns), search = replace(search, names(more), more), class = class)
}

sums_columns <- function(x, columns, kind) {
  log_p <- columns$log_p
  columns$log_p <- NULL
  columns <- c(columns, list(p_value = exp(log_p), log10_p = log_p / log(10)))
  if (kind != "components") columns <- lapply(columns, `[`, order(log_p))
  index <- columns[["index"]]
  if (is.null(index)) {
    return(columns)
  }
  columns$index <- NULL
  c(list(snp = snp_ids(x, index), index = index), place_columns(x$snps, index), columns)
}

# Another test's p-values are not those of the sums, so nothing may print, plot or report them so.
without_sums <- function(result) {
  if (!is_sum(result)) result else
    structure(result, search = NULL, class = c("epituple_result", "data.frame"))
}

# The start of a result's first line.
sums_summary <- function(search) {
  kind <- sums_kinds[[search$sums]]
  words <- c(
    if (search$sums == "components") "Estimated" else "Tested",
    count_of(search$ranked, kind[["unit"]]), kind[["by"]], search[["exposure"]],
    sprintf("beside %s", ancestry_taken(search))
  )
  paste(words[nzchar(words)], collapse = " ")
}

ancestry_taken <- function(search) {
  counts <- c(search[["ancestry"]])
  if (any(counts > 0)) {
    paste0(if (any(counts < max(counts))) "up to ", count_of(max(counts), "ancestry component"))
  }
}
