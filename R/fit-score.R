# The test behind `p_value`: a score test against the null model, with a saddlepoint tail.
# docs/statistics.md has the method.

modifier_p <- 1e-3 # a SNP goes with the covariates
outlying_leverage <- 0.05
most_strata_summed <- 32
directed_p <- 1e-3 # a product's sign is beyond chance

# Each row's `df`, `chisq` and natural `log_p`, or NA if it has no test, and a product's `sign`.
# `method` is "genotypic", "product", "case-only", "association" or "additive association". `extra`
# has further nuisance terms, with a row for each sample used. If it has `by_cell`, with a row for
# each cell, the terms are the products of its columns with those, which must treat all the members
# alike. If it is a list, its `beside` has a row for each tuple of SNPs whose allele counts are the
# terms; a member stands for none. Tuples that many traits test may have a `store` for what those
# share, and a `null` may have one for what a search's calls share.
score_tuples <- function(x, indices, null, method, threads, tick = function(n) NULL, extra = NULL) {
  store <- attr(indices, "store")
  indices <- latest_of(store, "turns", null$used, commonest_first(x, indices, null$used, threads))
  terms <- latest_of(
    store, "terms", list(null[c("used", "base")], method, extra),
    nuisance_terms(x, indices, null, method, threads, extra)
  )
  tests <- with_tails(score_on_scale(x, indices, null, method, terms, threads, tick), null$ratio)
  if (is.null(null$rescaled) || is_association(method)) {
    return(tests)
  }
  rows <- which(can_bend(x, indices, null, threads))
  if (is.list(extra)) terms$beside <- terms$beside[rows, , drop = FALSE]
  rescaled <- c(null$rescaled, null[c("used", "base")], store = null$store, is_rescaled = TRUE)
  other <- score_on_scale(x, indices[rows, , drop = FALSE], rescaled, method, terms, threads)
  other <- with_tails(other, pmax(1, rep_len(null$ratio, nrow(indices))[rows]))
  # Where both scales show an interaction, its direction is that on the model's own.
  other$sign <- ifelse(other$log_p < log(directed_p), tests$sign[rows], other$sign)
  larger <- which(other$log_p > tests$log_p[rows])
  Map(function(own, other) replace(own, rows[larger], other[larger]), tests, other)
}

# The members' variances and sparse terms are taken in turn, so the calls must decide the turns, and
# not the order in which SNPs were named or stored.
commonest_first <- function(x, indices, used, threads) {
  snps <- unique(as.integer(indices))
  counts <- count_calls(x, replace(logical(nrow(x$samples)), used, TRUE), snps, threads)
  rarer <- pmin(counts["two", ], counts["none", ])
  turns <- snps[order(-rarer, -counts["one", ], x$snps$snp[snps], snps, method = "radix")]
  array(turns[sort_members(array(match(indices, turns), dim(indices)))], dim(indices))
}

is_association <- function(method) method %in% c("association", "additive association")

no_nuisance <- function(null, method) {
  none <- matrix(0, if (method == "case-only") sum(null$case) else length(null$used), 0)
  list(
    covariates = none, loadings = matrix(0, 0, 0), snps = NULL, extra = none,
    by_cell = matrix(0, 0, 0), beside = matrix(0L, 0, 0), exposures = 0L, genome = list()
  )
}

# What is fitted beside the members' lower terms. The case-only test has only its strata.
nuisance_terms <- function(x, indices, null, method, threads, extra = NULL) {
  terms <- no_nuisance(null, method)
  if (method == "case-only") {
    return(terms)
  }
  if (is.list(extra)) {
    terms$beside <- extra$beside
  } else if (!is.null(attr(extra, "by_cell"))) {
    terms[c("extra", "by_cell")] <- list(extra, attr(extra, "by_cell"))
  } else if (!is.null(extra)) {
    terms$extra <- less_by_column(extra, colMeans(extra))
  }
  # An association has up to 3^order such terms, which would overfit a few cases.
  fewer <- if (is.null(null$case)) Inf else min(sum(null$case), sum(!null$case))
  if (ncol(null$base) > 1 && (!is_association(method) || fewer >= 2 * 3^ncol(indices))) {
    terms$snps <- unique(c(indices))
    terms$covariates <- null$base
    terms$loadings <- covariate_loadings(x, terms$snps, null, method, threads)
  }
  if (!is_association(method)) {
    terms$genome <- latest_of(null$store, "genome", x$snps, {
      genome <- genome_map(x, Inf)
      c(genome, list(place = order(genome$index)))
    })
  }
  terms
}

# Two columns for each SNP, which give what the covariates predict of its allele count and of its
# heterozygotes. For an interaction they are 0 where that is no more than chance, and for an
# exposure, which as a covariate is the very thing that is tested.
covariate_loadings <- function(x, snps, null, method, threads) {
  base <- null$base
  is_additive <- method %in% c("product", "additive association")
  bar <- stats::qchisq(modifier_p, ncol(base) - 1, lower.tail = FALSE)
  # One outlier with a rare genotype would pass, and its prediction would lie far beyond the rest.
  outlying <- latest_of(null$store, "outlying", base, {
    leverage <- combined(base, diag(ncol(base)), threads, squares = TRUE)
    c(leverage * (leverage > outlying_leverage)) / (ncol(base) - 1)
  })
  loadings <- function(products, squares, by_outliers) {
    explained <- colSums(products^2)
    by_chance <- pmax(squares / nrow(base), by_outliers)
    stands_out <- explained > bar * by_chance & !is_exposure(x$snps)[snps]
    is_used <- squares > 1e-6 & explained > 1e-12 & (is_association(method) | stands_out)
    products * rep(ifelse(is_used, sqrt(nrow(base) / explained), 0), each = ncol(base))
  }
  if (is_additive && has_dosages(x)) {
    z <- local_centred(x, snps, null$used, cpu_settings(threads))
    squares <- centred_product(z, cbind(1, outlying), by_snp = TRUE, power = 2)
    of_count <- loadings(t(centred_product(z, base, by_snp = TRUE)), squares[, 1], squares[, 2])
  } else {
    sums <- call_sums(calls_of(x, null$used, snps), list(outlying, base), threads)
    sizes <- first_row(sums)
    codes <- centred_codes(sizes)
    of_code <- function(code) {
      products <- coded_sums(sums, code)[-1, , drop = FALSE]
      loadings(products, colSums(sizes * code^2), coded_sums(sums, code^2)[1, ])
    }
    count <- codes[[1]] + 2 * codes[[2]]
    slope <- colSums(sizes * count * codes[[1]]) / pmax(colSums(sizes * count^2), 1e-8)
    of_count <- of_code(count)
  }
  others <- if (is_additive) 0 * of_count else of_code(codes[[1]] - count * rep(slope, each = 4))
  matrix(rbind(of_count, others), ncol(base))
}

# The samples as C takes them. Those of a `class` are alike, so they can be summed in each cell.
# Where the covariates are a few strata, a class lies in one, and has one of the `examples`.
scored_samples <- function(null, method, threads) {
  rows <- if (method == "case-only") which(null$case) else seq_along(null$used)
  strata_of <- function(base) round(combined(base, 1e12 * sqrt(1 + seq_len(ncol(base))), threads))
  delayedAssign("stratum", strata_of(null$base)[rows])
  are_few <- function(strata) length(unique(strata)) <= most_strata_summed
  has_strata <- method == "case-only" || ncol(null$base) == 1 ||
    (are_few(strata_of(utils::head(null$base, 200))) && are_few(stratum))
  samples <- if (method == "case-only") {
    list(family = "counts", values = 0 * rows, like = 0 * rows)
  } else if (!is.null(null$case)) {
    list(family = "cases", values = null$case + 0, like = round(null$eta * 10), log_odds = null$eta)
  } else {
    list(family = "trait", values = null$errors, like = mean(null$sd) / null$sd)
  }
  class <- samples$like
  if (has_strata && ncol(null$base) > 1) {
    class <- match(class, unique(class)) + match(stratum, unique(stratum)) * 1e4
  }
  firsts <- which(!duplicated(class))
  c(samples, list(
    used = null$used[rows], class = match(class, class[firsts]),
    class_weights = samples$like[firsts], examples = firsts[has_strata]
  ))
}

# A column for each tuple, of the fields of a ScoreResult (src/stats/score_test.h).
score_on_scale <- function(x, indices, null, method, terms, threads, tick = NULL, tail = TRUE) {
  delayedAssign("samples", latest_of(
    null$store, paste("samples", isTRUE(null$is_rescaled)),
    list(null[c("used", "base", "eta", "errors")], method), scored_samples(null, method, threads)
  ))
  if (nrow(indices) == 0 || length(samples$used) == 0) {
    return(matrix(0, 5, nrow(indices)))
  }
  test <- c(
    samples, terms,
    additive = !method %in% c("genotypic", "association"), association = is_association(method),
    with_tail = tail
  )
  places <- match(indices, terms$snps, 1L)
  tuples <- tuple_columns(matrix(c(indices, places, terms$beside), nrow(indices)))
  .Call(C_score_tests, calls_of(x, samples$used), length(samples$used), tuples, test, threads, tick)
}

# The ratio of Mills' ratios is Esscher's correction, which stays finite where the score is the
# largest possible. Over many sparse cells the deviance runs high, and the score's mean is right.
with_tails <- function(results, ratio) {
  df <- replace(as.integer(results[1, ]), results[1, ] < 1, NA)
  chisq <- replace(results[2, ], is.na(df), NA) / ratio
  deviance <- pmax.int(results[3, ], 0) / ratio
  log_tail <- function(statistic) stats::pchisq(statistic, df, lower.tail = FALSE, log.p = TRUE)
  log_mills <- function(square) square / 2 + stats::pnorm(-sqrt(square), log.p = TRUE)
  log_p <- pmin.int(0, log_tail(deviance) + log_mills(results[4, ] / ratio) - log_mills(deviance))
  plain <- which(is.na(log_p) | df > 4)
  log_p[plain] <- pmax.int(log_p, log_tail(chisq), na.rm = TRUE)[plain]
  list(df = df, chisq = chisq, log_p = log_p, sign = sign(results[5, ]))
}
