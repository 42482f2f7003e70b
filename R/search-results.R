#' Search results
#'
#' A result is a data frame that also remembers its search. It prints with a line on what was
#' searched, and once it is clumped, by locus.
#' Subsetting keeps that memory. `rbind()` keeps the first result's if all used the same
#' phenotype, model and exposure, with the largest `study_snps` of any, and otherwise gives a plain
#' data frame. `all.equal()` ignores where two searches ran, and for how long.
#'
#' # The model
#'
#' Functions that take a result use the model and the test of its latest p-values, or else of its
#' search; see [null_model()]. A result holds nothing about any person, so it may be shared.
#'
#' `cbind()`, `merge()` and a CSV file lose the memory. A warning then says if the table's numbers
#' aren't what the data give. Pass `model` again.
#'
#' # The SNPs
#'
#' SNPs are found by id, and where ids repeat or are `"."`, by position and alleles. If those don't
#' tell them apart either, the `index` columns are used, and checked against the row's numbers.
#'
#' # The record
#'
#' `attr(result, "search")` is a list:
#'
#' * `format`: the version of this list. Later releases read every earlier one.
#' * `order`, `score`, `top`, `candidates`, `min_distance`, `permutations`: as they were asked.
#'   `distance_unit` is `"cM"` if `min_distance` is in centimorgans.
#' * `snps`, `study_snps`, `tuples`: how many SNPs were searched, of how many, and how many tuples
#'   were scored or ruled out.
#' * `ranked`: how many of those tuples `min_distance` allows. These counts are the largest of any
#'   trait, and `ranked_by_trait` has each one's.
#' * `method`, `ranked_by`: the score's test, if it has one, and the column that the rows go by.
#' * `model`: the model's description, with a checksum of each part.
#' * `trait`, `trait_name`, `transform`: `"binary"` or `"quantitative"`, the phenotype's column, and
#'   its scale.
#' * `samples`, `heritability`, `strong`, `ratio`: for each trait, how many samples were used, the
#'   mixed model's estimate, how many SNPs the model took in, and what tests were divided by.
#' * `witness`: the places and alleles of the result's SNPs.
#' * `null_maxima`: the best score of each permuted search, in a column for each of several traits.
#'   If `by_p`, it is the chi-square on 1 degree of freedom that has the best p-value.
#' * `backend`, `kernel`, `seconds`: where it ran, and for how long.
#' * `inflation`, `inflation_tuples`: for a score that is a test, each trait's inflation factor, and
#'   how many tuples it rests on. It is `NA` with under 10.
#' * `refitted`: how many tuples a second stage refitted.
#' * `threshold`: the argument `p`.
#' * `with_snps`, `tests`: the size of `with`, and the number of tuples for Bonferroni's correction.
#' * `with_ids`: the ids of up to 200 of `with`, evenly spread.
#' * `sums`: which of the tests that add up gave the result, if one did.
#' * `ancestry`: for each trait, how many components [variance_components()] took as covariates.
#' * `members`: for pairs of genes, the SNPs of each gene in the result.
#'
#' @param x,target,current A result.
#' @param ... As for a data frame.
#' @param deparse.level As in [rbind()].
#' @return `[` and `rbind()` return a data frame; `print()` returns `x`, invisibly;
#'   `all.equal()` returns `TRUE`, or the differences.
#' @examples
#' set.seed(1)
#' pairs <- search_interactions(simulate_genotypes(snps = 50, samples = 500))
#' pairs[1:3, c("snp1", "snp2", "g")]
#' attr(pairs, "search")$tuples
#' @name epituple_result
NULL

# Each trait has a part: its `columns`, its layout_size(), and what else was measured. It also has a
# column of `maxima`. `ran` says where the search ran, and for how long.
new_result <- function(question, parts, ran, class, maxima = matrix(0, 0, 1)) {
  x <- question$x
  columns <- parts[[1]]$columns
  traits <- names(question$traits)
  if (!is.null(traits)) {
    own <- lapply(unname(parts), `[[`, "columns")
    rows <- vapply(own, function(columns) length(columns$n), 0L)
    columns <- c(joined_vectors(own), list(trait = rep(traits, rows)))
  }
  indices <- columns[startsWith(names(columns), "index")]
  model <- question$model
  # A user is likely to keep the SNPs of the best rows.
  if (question$order > 1) model$study$witness <- new_witness(x, unlist(lapply(indices, `[`, 1:2)))
  search <- c(
    describe_search(question, parts, maxima), ran,
    list(model = model_record(model), witness = list(snps = snp_record(x, indices)))
  )
  class <- c(class, "epituple_result", "data.frame")
  result <- structure(list2DF(columns), search = search, class = class)
  if (is.null(question$method)) {
    return(result)
  }
  if (question$order > 1) {
    result$p_bonferroni <- bonferroni(result$log10_p, count_tests(x, result, question$order, model))
    result$test <- rep(question$method, nrow(result))
  }
  structure(result, test = list(method = question$method, model = search$model))
}

describe_search <- function(question, parts, maxima) {
  traits <- names(question$traits)
  about <- question$model$about
  each <- function(name, from = parts) unlist(lapply(from, `[[`, name), use.names = FALSE)
  by_trait <- function(values) if (length(values) == length(parts)) stats::setNames(values, traits)
  largest <- function(name) if (length(each(name)) > 0) max(each(name))
  inflations <- lapply(parts, `[[`, "inflation")
  with <- question$with
  search <- list(
    format = latest_format, order = question$order, score = question$score, top = question$top,
    candidates = question$candidates, min_distance = question$min_distance,
    permutations = nrow(maxima), snps = largest("snps"), study_snps = nrow(question$x$snps),
    tuples = as.double(largest("tuples")), ranked = as.double(largest("ranked")),
    null_maxima = if (is.null(traits)) c(maxima) else
      matrix(maxima, nrow(maxima), length(traits), dimnames = list(NULL, traits)),
    species = question$x$species, trait = about$kinds[1], ranked_by = question$ranked_by,
    by_p = question$by_p
  )
  more <- list(
    method = question$method, trait_name = if (is.null(traits)) about$names,
    transform = about$transform,
    samples = by_trait(about$samples[if (is.null(traits)) 1 else match(traits, about$names)]),
    heritability = if (length(each("heritability")) > 0) {
      by_trait(vapply(parts, function(part) c(part$heritability, NA)[1], 0, USE.NAMES = FALSE))
    }, ratio = by_trait(each("ratio")),
    strong = if (question$ranked_by == "p_value") by_trait(lengths(lapply(parts, `[[`, "strong"))),
    inflation = by_trait(each("factor", inflations)),
    inflation_tuples = by_trait(each("tuples", inflations)), refitted = largest("refitted"),
    ranked_by_trait = if (!is.null(traits)) by_trait(as.double(each("ranked"))),
    distance_unit = question$distance_unit,
    threshold = question$p, with_snps = if (!is.null(with)) length(with),
    with_ids = if (!is.null(with)) question$x$snps$snp[set_sample(with)],
    tests = if (!is.null(with)) count_set_tuples(with, question$snps, question$order)
  )
  c(search, more[lengths(more) > 0])
}

# A trait's hits have their occupied `cells`, from which `g` has Bartlett's correction.
as_bits <- function(hits) {
  if (!is.null(hits$mi)) {
    return(hits$mi)
  }
  if (is.null(hits$cells)) {
    return(hits$g / (2 * log(2) * pmax(hits$n, 1L)))
  }
  hits$g / (log(4) * pmax(0.5, hits$n - hits$cells + (hits$cells - 1) / 2 - 1))
}

# A long column of ids is made only when something needs all of it.
snp_ids <- function(x, indices) {
  if (length(indices) < 1e5) x$snps$snp[indices] else .Call(C_chosen_ids, x$snps$snp, indices)
}

# `hits` is as the engine gives them: list(indices = a list of columns, n, g, gain, score), and
# for partners `owner` and `rank`. The steps after the scan add to it.
interaction_columns <- function(question, hits, null_maxima) {
  x <- question$x
  members <- seq_along(hits$indices)
  columns <- c(
    stats::setNames(lapply(hits$indices, snp_ids, x = x), paste0("snp", members)),
    stats::setNames(hits$indices, paste0("index", members)),
    list(n = hits$n, mi = as_bits(hits)), hits[c("g", "gain", "score")],
    if (!is.null(hits$owner)) list(snp = snp_ids(x, hits$owner), rank = hits$rank)
  )
  if (length(null_maxima) > 0) {
    maxima <- sort(null_maxima)
    reached <- if (question$by_p) scan_score_at(hits$log_p) else hits$score
    reaching <- length(maxima) - findInterval(reached, maxima, left.open = TRUE)
    columns$p_fwer <- (1 + reaching) / (1 + length(null_maxima))
  }
  columns$first_score <- hits$first_score
  c(columns, if (!is.null(question$method)) c(hits["df"], p_columns(hits)))
}

# The engine's order: by score, with NA last, and then by indices.
order_hits <- function(hits) do.call(order, c(list(-hits$score), hits$indices, method = "radix"))

hit_rows <- function(hits, rows) rapply(hits, function(column) column[rows], how = "list")

# The first `top` of hits that are in order, with each tuple once.
best_distinct_hits <- function(hits, top) {
  hit_rows(hits, utils::head(which(starts_anew(hits$indices)), top))
}

# Whether each row of some columns of indices differs from the one before.
starts_anew <- function(columns) {
  Reduce(`|`, lapply(columns, function(index) diff(c(0L, index)) != 0))
}

#' @rdname epituple_result
#' @export
print.epituple_result <- function(x, ...) {
  search <- attr(upgrade(x), "search")
  if (!is.null(search)) cat("# ", search_summary(search), "\n", sep = "")
  shown <- by_locus(x)
  writeLines(sprintf("# %s", locus_summary(x, shown)))
  print(shown, ...)
  invisible(x)
}

search_summary <- function(search) {
  noun <- c("SNP", "pair", "triple", paste0(4:8, "-tuple"))[search$order]
  done <- if (!is.null(search[["sums"]])) sums_summary(search) else paste0(
    "Searched ", count_of(search$ranked, noun),
    if (search$order > 1) paste(" of", count_of(search$snps, "SNP")),
    if (isTRUE(search$is_ranked_bound)) {
      paste0(", less those within ", big_number(search$min_distance), " bp,")
    },
    " by ", search$score
  )
  paste0(
    done, " in ", count_of(max(search$samples), "sample"),
    if (!is.null(search$model$strata)) paste(" and", count_strata(search$model$strata)),
    model_summary(search),
    if (search$permutations > 0) paste(", with", count_of(search$permutations, "permutation")),
    if (isTRUE(any(!is.na(search$inflation)))) {
      factors <- unique(sprintf("%.2f", range(search$inflation, na.rm = TRUE)))
      paste("; inflation", paste(factors, collapse = " to "))
    },
    if (!is.null(search$seconds)) {
      sprintf(" (%s, %s s)", search$backend, format(signif(search$seconds, 2), scientific = FALSE))
    }
  )
}

model_summary <- function(search) {
  about <- search$model
  covariates <- length(c(about$covariates, about$condition))
  given <- c(
    if (covariates > 0) count_of(covariates, "covariate"),
    if (!is.null(search$heritability)) "a kinship",
    if (max(0, search$strong) > 0) count_of(max(search$strong), "main effect")
  )
  paste_all(
    if (length(search$samples) > 1) c(" at most, for ", length(search$samples), " traits"),
    if (identical(about$transform, "rank")) ", rank-normalised",
    if (about$classic && !is.null(search$method)) ", classic",
    if (length(given) > 0) c(", given ", paste(given, collapse = " and ")),
    if (!is.null(search$with_snps)) c(", each with one of ", count_of(search$with_snps, "SNP")),
    if (!is.null(search$refitted)) {
      c(", in two stages (", big_number(search$refitted), " refitted)")
    },
    if (!is.null(search$threshold)) c(", for p < ", format(search$threshold))
  )
}

#' @rdname epituple_result
#' @export
all.equal.epituple_result <- function(target, current, ...) {
  comparable <- function(result) {
    result <- upgrade(result)
    search <- attr(result, "search")
    asked <- c("order", "score", "top", "candidates", "min_distance", "tuples", "null_maxima")
    if (!is.null(search)) attr(result, "search") <- c(search[asked], search$model["key"])
    attr(result, "test")$model <- attr(result, "test")$model$key
    result
  }
  all.equal.list(comparable(target), comparable(current), ...)
}

#' @rdname epituple_result
#' @export
`[.epituple_result` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    for (memory in c("search", "test", "follow")) attr(part, memory) <- attr(x, memory)
  }
  part
}

#' @rdname epituple_result
#' @export
rbind.epituple_result <- function(..., deparse.level = 1) { # nolint: object_name_linter.
  parts <- lapply(list(...), upgrade)
  bound <- do.call(rbind.data.frame, c(parts, deparse.level = deparse.level))
  results <- Filter(function(part) !is.null(attr(part, "search")), parts)
  searches <- lapply(results, attr, "search")
  tests <- lapply(Filter(NROW, parts), attr, "test")
  if (length(unique(lapply(tests, function(test) c(test$method, test$model$key)))) != 1) {
    attr(bound, "test") <- NULL
  }
  asked <- lapply(searches, function(search) c(search$model$key, search$sums, search[["exposure"]]))
  if (length(unique(asked)) != 1) {
    return(structure(bound, search = NULL, test = NULL, class = "data.frame"))
  }
  search <- searches[[1]]
  # Bonferroni's family must hold every row.
  search$study_snps <- max(unlist(lapply(searches, `[[`, "study_snps")))
  tests <- lapply(searches, `[[`, "tests")
  is_one_family <- length(unique(lapply(searches, `[`, c("tests", "seconds")))) == 1
  if (!is_one_family) search$tests <- if (all(lengths(tests) > 0)) sum(unlist(tests))
  search$witness <- bound_witness(results)
  structure(bound, search = search)
}
