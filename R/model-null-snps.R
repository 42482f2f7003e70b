# SNPs' main effects in the null model. They stay packed, since a biobank has hundreds.

calls_of <- function(x, used, snps = NULL) {
  view_calls(x, snps, if (length(used) != nrow(x$samples) || is.unsorted(used)) used)
}

# The sums of 1 and of each of the `columns` x the calls (two copies, missing, one, none) x SNPs.
call_sums <- function(calls, columns, threads, weights = NULL) {
  .Call(C_sum_by_calls, calls, as_columns(columns), weights, threads)
}

# Each SNP's indicators of one copy and of two, less their means, and 0 where the call is missing: a
# list of two matrices of the four calls x SNPs. `sizes` is such a matrix.
centred_codes <- function(sizes) {
  called <- pmax(1, colSums(sizes[-2, , drop = FALSE]))
  lapply(c(3, 1), function(call) outer(1:4 == call, sizes[call, ] / called, "-") * (1:4 != 2))
}

# The products of the summed columns with one of those codes, as columns x SNPs.
coded_sums <- function(sums, code) {
  columns <- nrow(sums) - 1
  of_call <- function(call) sums[-1, call, ] * rep(code[call, ], each = columns)
  matrix(of_call(1) + of_call(3) + of_call(4), columns)
}

first_row <- function(sums) matrix(sums[1, , ], 4)

# `known` is as for design_products().
main_effect_design <- function(x, used, snps, base, threads, known = NULL) {
  calls <- .Call(C_copy_calls, calls_of(x, used, snps), length(used), threads)
  sizes <- .Call(C_count_calls, calls, rep(TRUE, length(used)), seq_along(snps), threads)
  codes <- centred_codes(sizes)
  design <- list(base = base, snps = snps, calls = calls, codes = codes, threads = threads)
  with_projector(design, known)
}

# A main effect is fitted by the likeliest calls. What the dosages say beyond those would stay in
# the residuals, and differ with the quality of imputation. This design has that too, for the
# strongest SNPs, or is NULL if there is none.
with_dosage_remainders <- function(x, used, design) {
  snps <- utils::head(design$snps, few_strong)
  left <- if (has_dosages(x)) (unpack_dosages(x, snps) - unpack_snps(x, snps))[used, ]
  if (any(left != 0, na.rm = TRUE)) {
    base <- wider_base(design$base, replace(left, is.na(left), 0), design$threads)
    with_projector(replace(design, "base", list(base)))
  }
}

# Adds `gram()` and `project()`: the design's products and projector() with no weights, which are
# made when they are first needed.
with_projector <- function(design, known = NULL) {
  force(known)
  delayedAssign("gram", design_products(design, known = known))
  delayedAssign("solve", projector(design, gram))
  project <- function(values) {
    if (ncol(design$calls) == 0) part_in(design$base, values, design$threads) else solve(values)
  }
  replace(design, c("gram", "project"), list(function() gram, project))
}

# `effects` are of the four calls x the design's SNPs, or its one `snp`.
sample_totals <- function(design, effects, snp = NULL) {
  calls <- if (is.null(snp)) design$calls else design$calls[, snp, drop = FALSE]
  .Call(C_total_by_calls, calls, nrow(design$base), effects, design$threads)
}

# The products of the SNPs' codes with some columns, as codes x columns.
code_sums <- function(design, columns, weights = NULL) {
  sums <- call_sums(design$calls, columns, design$threads, weights)
  t(matrix(do.call(rbind, lapply(design$codes, coded_sums, sums = sums)), nrow(sums) - 1))
}

# X'WX, where X is the design's `base` and then each SNP's codes. It may be `known` for the first
# SNPs.
design_products <- function(design, weights = NULL, known = NULL) {
  if (is.null(known)) known <- crossed(design$base, NULL, design$threads, weights)
  done <- max(0L, attr(known, "snps"))
  if (ncol(design$calls) == done) {
    return(known)
  }
  samples <- NROW(as_columns(design$base)[[1]])
  codes <- do.call(rbind, design$codes)
  among <- .Call(C_code_products, design$calls, samples, codes, done, weights, design$threads)
  if (done > 0) {
    design$calls <- design$calls[, -seq_len(done), drop = FALSE]
    design$codes <- lapply(design$codes, function(code) code[, -seq_len(done), drop = FALSE])
  }
  rows <- cbind(code_sums(design, design$base, weights), among)
  gram <- rbind(cbind(known, t(rows[, seq_len(nrow(known)), drop = FALSE])), rows)
  structure(gram, snps = ncol(codes))
}

# A function that gives X G^-1 X'v, where G is the `gram` of design_products().
projector <- function(design, gram) {
  base <- design$base
  has_snps <- ncol(design$calls) > 0
  root <- kept_factor(gram)
  solve <- function(b, ...) backsolve(root$factor, b, length(root$kept), ...)
  function(values) {
    products <- c(crossed(base, values, design$threads), if (has_snps) code_sums(design, values))
    solved <- solve(solve((products / root$scales)[root$kept], transpose = TRUE))
    beta <- replace(0 * products, root$kept, solved) / root$scales
    of_snps <- matrix(rep(beta[-seq_len(ncol(base))], each = 4), 8)
    effects <- design$codes[[1]] * of_snps[1:4, ] + design$codes[[2]] * of_snps[5:8, ]
    combined(base, beta[seq_len(ncol(base))], design$threads) + sample_totals(design, effects)
  }
}

# What each SNP's genotypes explain of `values`, as a sum of squares. Each genotype counts as at
# least `fewest` samples, so that no few can decide.
explained_squares <- function(calls, values, threads, fewest = 1) {
  sums <- call_sums(calls, values, threads)
  sizes <- first_row(sums)[-2, , drop = FALSE]
  totals <- matrix(sums[2, -2, ], 3)
  totals <- totals - sizes * rep(colSums(totals) / pmax(1, colSums(sizes)), each = 3)
  structure(colSums(totals^2 / pmax(sizes, fewest)), called = colSums(sizes))
}

# Where many calls are missing, the rest may be those of a trait's extremes.
main_effect_statistics <- function(x, used, snps, residual, threads) {
  squares <- explained_squares(calls_of(x, used, snps), residual, threads, fewest = 30)
  called <- attr(squares, "called")
  variance <- rep(mean(residual^2), length(snps))
  if (length(few <- which(called < 0.9 * length(residual))) > 0) {
    sums <- call_sums(calls_of(x, used, snps[few]), residual^2, threads)
    variance[few] <- pmax(variance[few], colSums(matrix(sums[2, -2, ], 3)) / pmax(1, called[few]))
  }
  c(squares) / variance
}

strong_bar <- function(snps) stats::qchisq(strong_p / max(1, snps), 2, lower.tail = FALSE)

# A mixed model's residuals understate main effects, by about one factor.
strong_among_relatives <- function(x, used, residual, threads) {
  statistics <- main_effect_statistics(x, used, seq_len(ncol(x)), residual, threads)
  factor <- min(1, max(0.2, stats::median(statistics) / stats::qchisq(0.5, 2)))
  which(statistics / factor > strong_bar(ncol(x)))
}

# Forward selection among the SNPs `allowed`, or all. A round takes the best of each unlinked
# signal. Only those that passed are tried again, and all once more when none of them is left.
# Once there are many, a round only projects them out, and the model is refitted at the end.
take_in_strong <- function(x, used, fit, refit, allowed, settings, tick) {
  threads <- settings$threads
  bar <- strong_bar(ncol(x))
  # A GPU screens the SNPs by the engine's `g`, which is never far under the statistic.
  is_screened <- is.null(allowed) && settings$backend != "cpu"
  if (is_screened) engine <- local_engine(x, find_score("mi", "QUANTITATIVE"), settings)
  if (is.null(allowed)) allowed <- seq_len(ncol(x))
  candidates <- function(residual) {
    if (!is_screened) {
      return(allowed)
    }
    assign_samples(engine, replace(rep(NA_real_, nrow(x)), used, residual))
    ranked <- rank_on_engine(engine, allowed)
    sort(ranked$index[ranked$g > bar / 2])
  }
  pool <- NULL
  design <- fit$design
  residual <- fit$residual
  known <- NULL
  while ((room <- min(most_strong, length(used) %/% 20) - length(design$snps)) > 0) {
    tick()
    tried <- if (is.null(pool)) candidates(residual) else pool
    statistics <- main_effect_statistics(x, used, tried, residual, threads)
    best <- utils::head(order(-statistics), sum(statistics > bar, na.rm = TRUE))
    passing <- setdiff(tried[best], design$snps)
    if (length(passing) == 0 && is.null(pool)) break
    if (length(passing) > 0) {
      strong <- c(design$snps, unlinked_leaders(x, used, passing, room))
      design <- main_effect_design(x, used, strong, design$base, threads, known)
      if (length(strong) <= few_strong) {
        fit <- refit(design, fit$eta)
        residual <- fit$residual
      } else {
        known <- design$gram()
        residual <- residual - design$project(residual)
      }
    }
    pool <- if (length(passing) > 0) sort(passing)
  }
  if (length(design$snps) > length(fit$strong)) refit(design, fit$eta) else fit
}

# Up to `most` of `snps`, which are best first, that aren't correlated with a better one.
unlinked_leaders <- function(x, used, snps, most) {
  snps <- utils::head(snps[!duplicated(snps %/% 10)], most)
  linked <- sampled_correlations(x, used, snps, 2000)^2 > 16 / min(length(used), 2000)
  snps[colSums(linked & upper.tri(linked)) == 0]
}

# Among up to `most` of the samples `used`.
sampled_correlations <- function(x, used, snps, most) {
  samples <- evenly(used, most)
  copies <- .Call(C_unpack_calls, view_calls(x, snps, samples), length(samples))
  is_missing <- is.na(copies)
  copies <- copies - rep(colMeans(copies, na.rm = TRUE), each = length(samples))
  products <- crossed(replace(copies, is_missing, 0))
  shares <- pmax(0, 1 - colSums(is_missing) / (length(samples) - 1))
  products * tcrossprod(sqrt(shares / pmax(diag(products), 1e-8)))
}
