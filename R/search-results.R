#' Search results
#'
#' A result is a data frame that also remembers its search. It prints with a line on what was
#' searched. Subsetting keeps that memory. `rbind()` keeps the first result's if all used the same
#' phenotype and model, with the largest `study_snps` of any, and otherwise gives a plain data
#' frame. `all.equal()` ignores where two searches ran, and for how long.
#'
#' # The phenotype and the model
#'
#' On the study that was searched, functions that take a result default to the search's phenotype,
#' strata, covariates, kinship and transform, even if `phenotype(x)` has changed. `FALSE` leaves out
#' the strata, covariates or kinship. Each row of a result of several traits gets its own. The study
#' is known by its calls at a few SNPs, so its samples and SNPs may have been subset or reordered,
#' and its alleles swapped. Another study gets its own phenotype and no adjustment, with a message.
#' Where the calls can't tell, and the ids are mere serial numbers, an error asks for both.
#'
#' `cbind()`, `merge()` and a CSV file lose the memory. A warning then says if the columns `n` and
#' `g` aren't what the data give. Pass `phenotype` and the others again.
#'
#' # The SNPs
#'
#' SNPs are found by id, and where ids repeat or are `"."`, by position and alleles. If those don't
#' tell them apart either, the `index` columns are used, and checked against `n` and `g`.
#'
#' # The record
#'
#' `attr(result, "search")` is a list:
#'
#' * `format`: the version of this list. Later releases read every earlier one.
#' * `order`, `score`, `top`, `candidates`, `min_distance`, `permutations`: as they were asked.
#' * `snps`, `study_snps`, `tuples`: how many SNPs were searched, of how many, and how many tuples
#'   were scored or ruled out.
#' * `ranked`: how many of those tuples `min_distance` allows. Older results lack it.
#' * `phenotype` (`TRUE` for a case, or a trait as it was given; a data frame for several),
#'   `strata`, `sample_ids`: a value for each sample.
#' * `witness`: what the study and its SNPs are known by. It holds every sample's calls at up to 8
#'   SNPs, so share a saved result only as you would the data. Older results lack it.
#' * `null_maxima`: the best score of each permuted search, in a column for each of several traits.
#' * `backend`, `kernel`, `seconds`: where it ran, and for how long.
#' * `inflation`, `inflation_tuples`: for a score that is a test, each trait's inflation factor, and
#'   how many tuples it rests on. It is `NA` with under 10.
#'
#' A search of a kind that version 0.1.0 lacked has `format` 2, and those of these that apply:
#'
#' * `trait`, `trait_name`, `transform`: `"binary"` or `"quantitative"`, the phenotype's column, and
#'   how it was prepared.
#' * `covariates`, `kinship`: the model matrix, and the relationships among the samples `known`.
#' * `samples`, `heritability`, `ranked_by_trait`: for each trait, how many samples were used, the
#'   mixed model's estimate, and `ranked`. The fields `snps`, `tuples` and `ranked` are the largest
#'   of any trait.
#' * `refitted`: how many tuples a second stage refitted.
#' * `threshold`: the argument `p`.
#' * `with_snps`, `tests`: the size of `with`, and the number of tuples for Bonferroni's correction.
#' * `with_ids`: the ids of up to 200 of `with`, evenly spread.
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

# For new_result(), which puts a witness in the place of `study`. Each trait has a layout_size() in
# `sizes`, with how many hits were `kept`; a column of `maxima`, and perhaps an inflation. `ran`
# says where the search ran, and for how long.
describe_search <- function(question, sizes, ran, maxima = matrix(0, 0, 1), inflations = NULL) {
  traits <- names(question$traits)
  each <- function(parts, name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  by_trait <- function(values) if (!is.null(values)) stats::setNames(values, traits)
  outcome <- question_record(question)
  search <- list(
    format = question_format(question), order = question$order, score = question$score,
    top = question$top, candidates = question$candidates, min_distance = question$min_distance,
    permutations = nrow(maxima), snps = max(each(sizes, "snps")),
    study_snps = nrow(question$x$snps), tuples = as.double(max(each(sizes, "tuples"))),
    phenotype = outcome$phenotype,
    strata = outcome$strata, sample_ids = question$x$samples$id, null_maxima = c(maxima),
    backend = ran$backend, kernel = ran$kernel, seconds = ran$seconds, species = question$x$species,
    ranked = as.double(max(each(sizes, "ranked"))), study = question$x
  )
  search$inflation <- by_trait(each(inflations, "factor"))
  search$inflation_tuples <- by_trait(each(inflations, "tuples"))
  if (search$format == 1) {
    return(search)
  }
  outcomes <- outcomes_of(question)
  more <- c(outcome[-(1:2)], list(
    trait = question$outcome$kind,
    samples = by_trait(vapply(outcomes, function(outcome) sum(!is.na(outcome$groups)), 0L)),
    heritability = by_trait(each(lapply(outcomes, `[[`, "prepared"), "heritability")),
    refitted = if (has_two_stages(question)) max(each(sizes, "kept")),
    threshold = question$p, with_snps = if (!is.null(question$with)) length(question$with),
    with_ids = if (!is.null(question$with)) question$x$snps$snp[set_sample(question$with)],
    tests = if (!is.null(question$with)) {
      count_set_tuples(question$with, question$snps, question$order)
    }
  ))
  if (!is.null(traits)) {
    search$null_maxima <- matrix(maxima, ncol = length(traits), dimnames = list(NULL, traits))
    more$ranked_by_trait <- by_trait(as.double(each(sizes, "ranked")))
  }
  c(search, more[lengths(more) > 0])
}

new_result <- function(columns, search, class) {
  search$witness <- new_witness(search[["study"]], columns[startsWith(names(columns), "index")])
  search[["study"]] <- NULL
  result <- list2DF(columns)
  attr(result, "search") <- search
  class(result) <- c(class, "epituple_result", "data.frame")
  result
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
    reaching <- length(maxima) - findInterval(hits$score, maxima, left.open = TRUE)
    columns$p_fwer <- (1 + reaching) / (1 + length(null_maxima))
  }
  columns$first_score <- hits$first_score
  c(columns, if (!is.null(question$p)) hits[c("df", "p_value")])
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
  search <- attr(x, "search")
  if (!is.null(search)) cat("# ", search_summary(search), "\n", sep = "")
  NextMethod()
}

search_summary <- function(search) {
  noun <- c("SNP", "pair", "triple", paste0(4:8, "-tuple"))[search$order]
  paste0(
    "Searched ", count_of(ranked_tuples(search), noun),
    if (search$order > 1) paste(" of", count_of(search$snps, "SNP")),
    if (is.null(search$ranked) && search$min_distance > 0) {
      paste0(", less those within ", big_number(search$min_distance), " bp,")
    },
    " by ", search$score, " in ",
    count_of(max(if (search$format == 1) sum(!is.na(search$phenotype)), search$samples), "sample"),
    if (!is.null(search$strata)) paste(" and", count_strata(nlevels(search$strata))),
    if (search$format > 1) model_summary(search),
    if (search$permutations > 0) paste(", with", count_of(search$permutations, "permutation")),
    if (isTRUE(any(!is.na(search$inflation)))) {
      factors <- unique(sprintf("%.2f", range(search$inflation, na.rm = TRUE)))
      paste("; inflation", paste(factors, collapse = " to "))
    },
    " (", search$backend, ", ", format(signif(search$seconds, 2), scientific = FALSE), " s)"
  )
}

model_summary <- function(search) {
  given <- c(
    if (!is.null(search$covariates)) {
      count_of(length(attr(search$covariates, "covariates")), "covariate")
    },
    if (!is.null(search$kinship)) "a kinship"
  )
  paste_all(
    if (is.data.frame(search$phenotype)) c(" at most, for ", ncol(search$phenotype), " traits"),
    if (identical(search$transform, "rank")) ", rank-normalised",
    if (length(given) > 0) c(", given ", paste(given, collapse = " and ")),
    if (!is.null(search$with_snps)) c(", each with one of ", count_of(search$with_snps, "SNP")),
    if (!is.null(search$refitted)) {
      c(", in two stages (", big_number(search$refitted), " refitted)")
    },
    if (!is.null(search$threshold)) c(", for p < ", format(search$threshold))
  )
}

ranked_tuples <- function(search) if (is.null(search$ranked)) search$tuples else search$ranked

inflation_fields <- c("inflation", "inflation_tuples")

count_strata <- function(count) paste(count, if (count == 1) "stratum" else "strata")

#' @rdname epituple_result
#' @export
all.equal.epituple_result <- function(target, current, ...) {
  comparable <- function(result) {
    search <- attr(result, "search")
    if (!is.null(search)) {
      search$ranked <- ranked_tuples(search)
      kept <- setdiff(names(search), c("backend", "kernel", "seconds", "witness", inflation_fields))
      attr(result, "search") <- search[sort(kept)]
    }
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
  bound <- rbind.data.frame(..., deparse.level = deparse.level)
  results <- Filter(function(part) !is.null(attr(part, "search")), list(...))
  searches <- lapply(results, attr, "search")
  outcomes <- unique(lapply(searches, `[`, c(names(heritable), "transform", "sample_ids")))
  tests <- unique(lapply(Filter(NROW, list(...)), attr, "test"))
  if (length(tests) != 1) attr(bound, "test") <- NULL
  if (length(outcomes) != 1) {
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
