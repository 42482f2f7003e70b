# Inflation: how much larger the statistics of ordinary tuples are than chance makes them.

inflation_tuples <- 2000
least_inflation_tuples <- 10
# Sparse tables account for a little by themselves.
harmless_inflation <- 1.1

# Up to `count` distinct tuples of unlinked SNPs from the indices `snps`, each an ascending row.
# They are on different chromosomes if enough are, and otherwise far apart.
unlinked_tuples <- function(x, snps, order, count = inflation_tuples) {
  if (length(snps) < order) {
    return(matrix(0L, 0, order))
  }
  starts <- .Call(C_run_starts, x$snps$chr)
  chromosomes <- chromosome_keys(x$snps$chr[starts], x$species)
  draw <- function(positions) {
    .Call(C_spread_tuples, as.integer(snps), order, count, starts, chromosomes, positions)
  }
  drawn <- draw(NULL)
  kept <- drawn$gaps == Inf
  if (sum(kept) < 0.1 * length(kept)) {
    is_placed <- isTRUE(all(x$snps$pos[snps] > 0 | is_exposure(x$snps)[snps]))
    gaps <- if (is_placed) draw(as.double(x$snps$pos))$gaps else drawn$gaps
    kept <- gaps >= stats::median(gaps)
  }
  matrix(drawn$tuples, ncol = order)[kept & cumsum(kept) <= count, , drop = FALSE]
}

# The same for a search `with` a set, whose tuples may be inflated when others aren't, as by an
# exposure that changes the variance. They have the attribute `of_set`.
unlinked_set_tuples <- function(x, snps, with, order, count = inflation_tuples) {
  if (length(with) == 0) {
    return(unlinked_tuples(x, snps, order, count))
  }
  others <- unlinked_tuples(x, snps, order - 1, count)
  if (nrow(others) == 0) {
    return(matrix(0L, 0, order))
  }
  leads <- rep_len(set_sample(with), nrow(others))
  apart <- function(pair) {
    distance <- pair_distance(pair, x$snps, snp_chromosome_keys(x))
    ifelse(pair[, 1] == pair[, 2], -1, replace(distance, is.na(distance), Inf))
  }
  gaps <- do.call(pmin, lapply(seq_len(order - 1), function(i) apart(cbind(leads, others[, i]))))
  kept <- gaps >= 0 & gaps >= if (mean(gaps == Inf) >= 0.1) Inf else stats::median(gaps)
  tuples <- sort_members(cbind(leads, others)[kept, , drop = FALSE])
  structure(unique(tuples), of_set = TRUE)
}

# Evenly spread, and few enough for a result to record.
set_sample <- function(with) evenly(with, 200)

# From the natural logarithms of those tuples' p-values: the `factor`, which is NA if too few have
# one, and whether it is `high` beyond doubt. `interaction` is FALSE for a test of association.
inflation_of <- function(x, tuples, log_p, interaction = TRUE) {
  tested <- !is.na(log_p)
  if (sum(tested) < least_inflation_tuples) {
    return(list(factor = NA_real_, high = FALSE))
  }
  ranks <- (sum(tested) + 1:2) %/% 2
  middle <- sort.int(log_p[tested], partial = ranks)[ranks]
  factor <- mean(stats::qchisq(middle, 1, lower.tail = FALSE, log.p = TRUE)) / stats::qchisq(0.5, 1)
  stands_out <- function(n) is_beyond_chance(factor, n)
  if (!stands_out(sum(tested))) {
    return(list(factor = factor, high = FALSE))
  }
  # Tuples of linked SNPs repeat each other, and tests of association share each SNP's main effect.
  loci <- independent_loci(x, unique(c(t(tuples[tested, , drop = FALSE]))))
  distinct <- max(1, choose(floor(loci), if (interaction) ncol(tuples) else 1) / 2)
  # A set's members may all be linked to each other.
  if (isTRUE(attr(tuples, "of_set"))) distinct <- max(1, choose(floor(loci), ncol(tuples) - 1))
  list(factor = factor, high = stands_out(min(sum(tested), distinct)))
}

# The logarithm of the median of n chi-squares has a standard error of 2.33 / sqrt(n).
is_beyond_chance <- function(factor, n) factor > harmless_inflation * exp(3.5 * 2.33 / sqrt(n))

# How many independent SNPs the first 128 of `snps` are worth, by their correlations.
independent_loci <- function(x, snps) {
  samples <- unique(round(seq(1, nrow(x$samples), length.out = 512)))
  copies <- scale(unpack_snps(x[samples, utils::head(snps, 128)]))
  copies[is.na(copies)] <- 0
  norms <- sqrt(colSums(copies^2))
  copies <- copies[, norms > 0, drop = FALSE] / rep(norms[norms > 0], each = length(samples))
  count <- ncol(copies)
  by_chance <- count * (count - 1) / (length(samples) - 1)
  count^2 / max(1, count, sum(crossprod(copies)^2) - by_chance)
}

# fit_tuples(), for a table. What the classic fit leaves out can turn its `beta` against a
# significant test, and then the test's own stands in.
reported_fits <- function(x, indices, outcome, method, settings, tick) {
  fits <- fit_tuples(x, indices, outcome, method, settings, tick)
  if (is.null(fits[["z"]]) || outcome$classic) {
    return(fits)
  }
  if (!is_generalised(outcome)) {
    fits$se <- fits$se * sqrt(classic_ratio(x, outcome, method, ncol(indices), settings))
  }
  turned <- which(is_turned(fits$beta, fits$z))
  fits$beta[turned] <- (fits$z * fits$se)[turned]
  effect <- test_fact(method, "effect")
  if (!is.na(effect)) fits[[effect]] <- exp(fits$beta)
  fits
}

# A classic `se` that ignores the relatives which the model allows for is too small, and so would a
# pooled one be. This is the classic test's own inflation.
classic_ratio <- function(x, outcome, method, order, settings) {
  null <- tested_null(x, outcome, method, order, settings)
  snps <- which(!is_exposure(x$snps))
  ratio <- max(1, null$ratio)
  if ((ratio == 1 && is.null(null$heritability)) || length(snps) < fewest_loci) {
    return(ratio)
  }
  remembered(outcome, paste("classic ratio", method, order), {
    drawn <- unlinked_tuples(x, snps, order)
    classic <- fit_tuples(x, drawn, outcome, method, settings, only = "classic")
    squares <- (classic$beta / classic$se)^2
    found <- mean_chisq(rbind(is.finite(squares), squares))
    if (isTRUE(log(found$ratio) > 2 * found$se)) found$ratio else ratio
  })
}
