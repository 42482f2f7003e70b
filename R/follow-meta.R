#' Pool studies without their genotypes
#'
#' A fixed-effect meta-analysis of the product tests `"linear"`, `"logistic"` or `"case-only"`. Each
#' study tests one list of tuples, by [test_interactions()] or `epituple test`, and shares that.
#' The other tests have no one effect, so opposite interactions would add up: they are refused.
#'
#' The studies must share no samples, and an untransformed trait must have one unit. Nothing in a
#' table can show either. Don't pool only each study's own best rows: a study that is missing
#' because its effect was small makes the pooled one too large.
#'
#' # Matching
#'
#' A variant is its chromosome, position and two alleles, in either order and on either strand. One
#' with no position, and an [exposure][add_exposure], goes by its name. A tuple's members may come
#' in any order. Tables with a column `trait` are pooled trait by trait.
#'
#' These rows are left out, and a message names them:
#'
#' | `reason` | Meaning |
#' |---|---|
#' | `"ambiguous strand"` | A SNP is A/T or C/G, and `same_strand` is `FALSE` |
#' | `"unknown alleles"` | A SNP's alleles are missing, or mere labels without `same_strand` |
#' | `"ambiguous match"` | A SNP has no position or id, or a study has two answers for the tuple |
#' | `"different levels"` | An exposure has other labels than in the first study |
#' | `"no fit"` | The row has no `beta`, `se` or p-value |
#'
#' It is an error if the studies name different tests or scales, if their ids show that the genome
#' builds differ, if one is given twice, or if a table is from [replicate_interactions()], and so of
#' several studies. A table that names no test or scale is taken on trust.
#'
#' @param results A list of two or more results, data frames or paths of the command line's tables,
#'   whose names label the studies. Each needs `beta`, `se` and `effect_allele1` and so on. One that
#'   isn't from a search needs its SNPs' places and alleles too, from [annotate_interactions()].
#' @param ... Must be empty.
#' @inheritParams replicate_interactions
#' @return `meta_analyse()` gives a data frame with a row for each tuple, best first. Its SNPs and
#'   effect alleles are as in the first study that has it. The other columns are:
#' * `studies`, `n`: how many studies and samples were pooled.
#' * `beta`, `se`: the inverse-variance mean of the classic fits, and its standard error. As in
#'   [test_interactions()], a `beta` that points against a `z` with p < 0.001 is `z * se` instead.
#' * `z`, `p_value`, `log10_p`: from each study's `z`, with the same weights. So they hold in the
#'   far tail, where `beta / se` doesn't. A table with no `z` gives its p-value with the sign of its
#'   `beta`, or else its `beta / se`.
#' * `direction`: the sign of each study's `z`, such as `"++-"`, with `?` where it has none.
#' * `p_heterogeneity`, `i2`: Cochran's test that the studies' `beta` differ, and the share of their
#'   variation that is beyond chance, from 0 to 1.
#' * `beta_` and `se_` with each study's label: its own effect, for the row's effect alleles.
#'
#' Its attribute `"left_out"` has the `study`, `row`, `tuple` and `reason` of each row left out.
#'
#' `plot_forest()` gives a ggplot of the effects, with their 95% intervals.
#' @family follow-up
#' @examples
#' set.seed(1)
#' copies <- as.matrix(simulate_genotypes(snps = 4, samples = 1500, maf = c(0.3, 0.5)))
#' map <- data.frame(chr = 1:4, pos = 1e6, allele1 = "A", allele2 = "G")
#' study <- as_genotypes(copies, phenotype = rnorm(1500, copies[, 1] * copies[, 2] / 4), map = map)
#' tables <- lapply(list(north = 1:500, south = 501:1500), function(rows) {
#'   cohort <- study[rows, ]
#'   annotate_interactions(cohort, test_interactions(cohort, rbind(1:2, 3:4), "linear"))
#' })
#' pooled <- meta_analyse(tables)
#' pooled[c("snp1", "snp2", "n", "beta", "se", "p_value", "direction", "i2")]
#' if (requireNamespace("ggplot2", quietly = TRUE)) plot_forest(pooled)
#' @export
meta_analyse <- function(results, ..., same_strand = FALSE) {
  check_no_dots(...)
  check_flag(same_strand)
  if (is.data.frame(results) || !is.vector(results) || length(results) < 2) {
    abort("`results` must be a list of two or more results, data frames or paths.")
  }
  labels <- study_labels(results)
  studies <- unname(Map(meta_study, results, labels))
  shared <- lapply(c(order = "order", test = "test", transform = "scale"), agreed, studies)
  check_one_build(studies)
  snps <- do.call(rbind, lapply(studies, `[[`, "snps"))
  rows <- align_studies(studies, snps, same_strand)
  is_left <- rows$reason != "tested"
  left_out <- take_rows(rows[c("study", "row", "tuple", "reason")], which(is_left))
  left_out$study <- labels[left_out$study]
  for (reason in unique(left_out$reason)) {
    message(
      "Left out for ", reason, ": ",
      some_of(unique(left_out$tuple[left_out$reason == reason])), ".",
      if (reason %in% c("ambiguous strand", "unknown alleles") && !same_strand) {
        " If all studies name their alleles alike, pass `same_strand = TRUE`."
      }
    )
  }
  rows <- rows[!is_left, ]
  if (!anyDuplicated(rows$key)) {
    abort("No tuple is left that two studies have. Did they test one list, on one genome build?")
  }
  firsts <- rows[!duplicated(rows$key), ]
  pooled <- c(meta_members(snps, firsts), pool_effects(rows, labels))
  pooled$test <- rep(shared$test, nrow(firsts))
  pooled$transform <- rep(intersect(shared$transform, transforms), nrow(firsts))
  pooled <- list2DF(pooled[lengths(pooled) > 0])
  structure(take_rows(pooled, best_first(pooled)), left_out = left_out)
}

study_labels <- function(results) {
  labels <- vapply(seq_along(results), function(study) {
    path <- if (is.character(results[[study]])) basename(results[[study]][1])
    stem <- sub("(\\.[a-z]{3})?(\\.gz)?$", "", path)
    setdiff(c(names(results)[study], stem, study), c("", NA))[1]
  }, "")
  make.unique(labels, "_")
}

# What pooling needs of one study. Its `snps` go a member at a time, as from described_snps().
meta_study <- function(table, label) {
  if (is.character(table) && length(table) == 1) table <- read_table(table)$table
  refuse <- function(...) abort("Study ", label, " ", ...)
  if (!is.data.frame(table)) refuse("is no result, data frame or path.")
  table <- upgrade(table)
  order <- length(member_columns(table, "snp"))
  if (order < 2) refuse("must name its SNPs in the columns `snp1`, `snp2` and so on.")
  if (!is.null(table[["p_replication"]])) {
    refuse(
      "is a replication, whose `beta` is the first study's, and whose `p_meta` pools them. ",
      "Give each cohort's own table, from `test_interactions()` or `epituple test`."
    )
  }
  is_number <- function(name) is.numeric(table[[name]]) || all(is.na(table[[name]]))
  tests <- unique(c(last_method(table), as_text(table[["test"]])))
  advice <- "Test its tuples with `method = \"linear\"` or `method = \"logistic\"`."
  for (test in intersect(tests, rownames(tuple_tests)[!is_product_test(rownames(tuple_tests))])) {
    refuse("has the test \"", test, "\", which has no one effect whose direction to pool. ", advice)
  }
  if (!has_direction(table, c("beta", "se"))) {
    refuse("lacks `beta`, `se` or its effect alleles. ", advice)
  }
  numbers <- c("beta", "se", "z", "p_value", "log10_p", "n", "n_tested")
  for (name in Filter(Negate(is_number), numbers)) {
    refuse("has text in `", name, "`, which must be numbers.")
  }
  first_of <- function(...) Find(Negate(is.null), list(..., rep(NA_real_, nrow(table))))
  p <- table[["p_value"]]
  if (any(p < 0 | p > 1, table[["log10_p"]] > 0, na.rm = TRUE)) {
    refuse("has a `p_value` outside 0 to 1, or a `log10_p` over 0.")
  }
  log_p <- first_of(
    if (!is.null(table[["log10_p"]])) log(10) * table$log10_p, if (!is.null(p)) log(p),
    log(2) + stats::pnorm(-abs(first_of(table[["z"]], table$beta / table$se)), log.p = TRUE)
  )
  z <- study_deviates(table$beta, table$se, first_of(table[["z"]]), log_p)
  snps <- described_snps(table)
  if (nrow(snps) > 0 && all(is.na(snps$allele2))) {
    refuse("doesn't give its SNPs' places and alleles. Add them by `annotate_interactions()`.")
  }
  is_of_cases <- !is.null(latest_model(table)) && is.null(latest_model(table)$transform)
  list(
    label = label, order = order, snps = with_place_keys(snps, attr(table, "search")$species),
    test = tests,
    scale = c(table_transforms(table), if (is_of_cases) "cases and controls"),
    trait = if (!is.null(table[["trait"]])) as_text(table$trait),
    rows = list2DF(list(
      row = seq_len(nrow(table)), n = first_of(table[["n_tested"]], table[["n"]]),
      beta = table$beta, se = table$se, log_p = log_p, z = z
    ))
  )
}

# The one value of a `fact` that the studies have, if any names it.
agreed <- function(fact, studies) {
  values <- lapply(studies, function(study) setdiff(study[[fact]], NA))
  labels <- rep(vapply(studies, `[[`, "", "label"), lengths(values))
  values <- unlist(values)
  if (length(unique(values)) > 1) {
    own <- paste0(values, " (study ", labels, ")")[!duplicated(values)]
    abort("Effects can't be pooled across ", fact, "s, and these have ", toString(own), ".")
  }
  values[1]
}

meta_members <- function(snps, firsts) {
  stems <- c(snp = "snp", locus_columns, effect_allele = "allele1")
  columns <- Map(function(stem, name) {
    member_list(stem, array(snps[[name]][firsts$members], dim(firsts$members)))
  }, names(stems), stems)
  c(unlist(unname(columns), recursive = FALSE), list(trait = firsts[["trait"]]))
}

pooled_columns <- "^(studies|n|direction|p_heterogeneity|i2|(beta|se)_.+)$"

# `rows` have a `key` for their tuple, and a `sign` that makes their effects comparable.
pool_effects <- function(rows, labels) {
  first <- match(rows$key, rows$key)
  tuple <- match(first, unique(first))
  total <- function(values) as.vector(rowsum(as.double(values), tuple))
  by_study <- function(values, absent = NA_real_) {
    replace(matrix(absent, max(tuple), length(labels)), cbind(tuple, rows$study), values)
  }
  own <- rows$beta * rows$sign * rows$sign[first]
  twice <- duplicated(data.frame(tuple, signif(own, 10), signif(rows$se, 10)))
  copies <- labels[rows$study[stats::ave(twice, rows$study, FUN = mean) > 0.5]]
  if (length(copies) > 0) {
    abort("Study ", copies[1], " has the numbers of an earlier one. Give each study once.")
  }
  own_z <- rows$z * rows$sign * rows$sign[first]
  se <- 1 / sqrt(total(1 / rows$se^2))
  beta <- total(own / rows$se^2) * se^2
  z <- total(own_z / rows$se) * se
  log_p <- log(2) + stats::pnorm(-abs(z), log.p = TRUE)
  studies <- tabulate(tuple)
  q <- replace(total((own - beta[tuple])^2 / rows$se^2), studies == 1, NA)
  signs <- by_study(c("-", "0", "+")[sign(own_z) + 2], "?")
  labelled <- function(stem, values) {
    stats::setNames(member_list(stem, by_study(values)), paste0(stem, labels))
  }
  c(
    list(
      studies = studies, n = total(rows$n), beta = ifelse(is_turned(beta, z), z * se, beta),
      se = se, z = z, p_value = exp(log_p), log10_p = log_p / log(10),
      direction = do.call(paste0, member_list("study", signs)),
      p_heterogeneity = stats::pchisq(q, studies - 1, lower.tail = FALSE),
      i2 = pmax(0, 1 - (studies - 1) / q)
    ),
    labelled("beta_", own), labelled("se_", rows$se)
  )
}
