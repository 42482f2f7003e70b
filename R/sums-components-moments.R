# Variance components by moments, at any size. K is the relationship matrix, and H has the products
# of its parts on different chromosomes. Both lose their diagonals. docs/gene-pairs.md has the
# method.

moment_rows <- c(least = 64, most = 256) # of K and H, which stand for all
moment_row_values <- 2.5e7

# As reml_components().
moment_components <- function(x, snps, null, settings, progress) {
  chromosome <- known_chromosomes(x)[snps]
  check_two_chromosomes(chromosome, "The SNPs", "or use `method = \"reml\"`")
  snps <- snps[order(chromosome, na.last = NA)]
  chromosome <- match(sort(chromosome), unique(sort(chromosome)))
  base <- null$base
  errors <- drop(null$errors - base %*% crossprod(base, null$errors))
  plain <- list(used = null$used, base = base, errors = errors, sd = 1)
  pairs <- local_pairs(x, snps, plain, settings)
  sampled <- sampled_rows(x[null$used, ], snps, settings, progress)
  kernels <- kernel_rows(x, pairs, null$used, split(seq_along(snps), chromosome), sampled$rows)

  tick <- local_progress(choose(length(snps), 2), progress)
  scanned <- sum(sum_by_snps(pairs, chromosome, seq_along(snps), seq_along(snps), tick)$sum)
  w <- pairs$weights / sqrt(sum_of_squares(pairs$weights))
  alone <- sum_of_squares(drop(centred_product(pairs$z, cbind(w), TRUE) -
    pairs$loadings %*% crossprod(base, w)) * pairs$inverse_sd)
  forms <- (c(alone, scanned) / kernels$terms - drop(w^2 %*% kernels$diagonals))
  solve_moments(forms * (nrow(base) - ncol(base)), kernels$rows, sampled, base)
}

# Some samples' `rows`, and how many samples each stands for as `weights`. A few twins can outweigh
# all other pairs, so half of the rows go by how closely each sample is related.
sampled_rows <- function(x, snps, settings, progress) {
  snps <- sort(evenly(snps, 2000))
  # Relatives that are common need no seeking, and could be too many to list.
  common <- king_pairs(x[evenly(seq_len(nrow(x)), 300), ], snps, 2^-3.5, settings, FALSE)$kinship
  cutoff <- max(2^-3.5, sort(common, decreasing = TRUE)[10], na.rm = TRUE)
  found <- king_pairs(x, snps, cutoff, settings, progress)
  owners <- c(found$first, found$second, seq_len(nrow(x)))
  load <- c(rowsum(c(rep(found$kinship^4, 2), double(nrow(x))), owners))
  count <- min(moment_rows[["most"]], max(moment_rows[["least"]], moment_row_values %/% nrow(x)))
  chances <- 1 / nrow(x) + load / max(sum(load), count / 16)
  chances <- pmin(1, count * chances / sum(chances))
  ranking <- order(load)
  rows <- ranking[diff(floor(0.5 + cumsum(c(0, chances[ranking])))) > 0]
  list(rows = rows, weights = 1 / chances[rows])
}

# Of K and of H: the `rows` as columns, the whole `diagonals`, and how many `terms` each averages.
kernel_rows <- function(x, pairs, used, chromosomes, rows) {
  base <- pairs$base
  sums <- squares <- own <- own_squares <- 0
  for (places in chromosomes) {
    z <- centred_part(pairs$z, places)
    loadings <- pairs$loadings[places, , drop = FALSE]
    copies <- t(as.matrix(x[used[rows], z$snps])) - z$mean
    copies <- replace(copies, is.na(copies), 0) - tcrossprod(loadings, base[rows, , drop = FALSE])
    copies <- copies * pairs$inverse_sd[places]^2
    part <- centred_product(z, copies) - base %*% crossprod(loadings, copies)
    sums <- sums + part
    squares <- squares + part^2
    part <- sum_squares(pairs, places, by_snp = FALSE)
    own <- own + part
    own_squares <- own_squares + part^2
  }
  sizes <- vapply(chromosomes, function(places) sum(pairs$inverse_sd[places] > 0), 0)
  terms <- c(sum(sizes), sum(sizes)^2 - sum(sizes^2))
  if (terms[2] == 0) abort("No two chromosomes have SNPs that vary, beside the covariates.")
  hollow <- function(kernel) replace(kernel, cbind(rows, seq_along(rows)), 0)
  list(
    rows = list(hollow(sums / terms[1]), hollow((sums^2 - squares) / terms[2])), terms = terms,
    diagonals = cbind(own / terms[1], (own^2 - own_squares) / terms[2])
  )
}

# `forms` are r'K r and r'H r, for residuals r of variance 1.
solve_moments <- function(forms, kernels, sampled, base) {
  rows <- sampled$rows
  weights <- sampled$weights
  # Fitting the covariates makes different samples' residuals covary.
  fitted <- lapply(kernels, crossprod, base)
  by_base <- vapply(fitted, function(own) rowSums(own * base[rows, , drop = FALSE]), weights)
  kernels[[2]] <- kernels[[2]] - tcrossprod(base, fitted[[2]])
  # The sampled block of each product of two of K, H and I.
  blocks <- lapply(kernels, function(kernel) kernel[rows, ])
  across <- crossprod(kernels[[1]], kernels[[2]])
  products <- list(
    crossprod(kernels[[1]]), t(across), blocks[[1]], across, crossprod(kernels[[2]]), blocks[[2]],
    blocks[[1]], blocks[[2]], diag(length(rows))
  )
  by_row <- vapply(products[c(1, 2, 4, 5)], diag, weights)
  traces <- matrix(weights %*% by_row, 2)
  lost <- drop(weights %*% by_base)
  inverse <- solve(traces + cbind(lost, 0))
  share <- unname(drop(inverse %*% (forms + lost)))

  # The variance of r'A r is 2 tr(A V A V). `a` and `v` say how much of K, H and I is in each.
  of_pairs <- replace(tcrossprod(weights), diag(length(rows)) == 1, weights)
  form_variance <- function(a, v) {
    v <- pmax(v, 0) / max(1, sum(pmax(v, 0)) / 0.99)
    v <- c(v, 1 - sum(v))
    combined <- function(matrices, factors) Reduce(`+`, Map(`*`, matrices, factors))
    whole <- combined(products, outer(a, c(v[1:2], 1)))
    # Few relatives fall in the block, so the part that is a plain sum comes from the whole rows.
    plain <- a[1:2] + a[3] * v[1:2]
    rest <- sum(of_pairs * (whole * t(whole) - combined(blocks, plain)^2))
    2 * max(rest + plain %*% traces %*% plain, v[3]^2 * a[1:2] %*% traces %*% a[1:2])
  }
  row_variance <- function(a, share) {
    terms <- weights * drop(by_row %*% c(outer(a, share)) - (1 - share[1]) * by_base %*% a)
    sum(diff(terms)^2 * (1 - 1 / weights[-1])) / 2
  }
  se_at <- function(which, share) {
    a <- drop(which %*% inverse)
    sqrt(form_variance(c(a, -sum(which * share) / nrow(base)), share) + row_variance(a, share))
  }
  z <- share / c(se_at(1:0, share * 0:1), se_at(0:1, share * 1:0))
  list(
    share = c(share, 1 - sum(share)), se = vapply(list(1:0, 0:1, c(1, 1)), se_at, 0, share),
    log_p = c(stats::pnorm(-z, log.p = TRUE), NA)
  )
}

# The fit `within` ancestries keeps only a part of each SNP's variance, and that part's square of a
# product's. In a pedigree with few sires, the shares would be far too small.
scaled_back <- function(found, x, snps, null, within, settings) {
  z <- local_centred(x, evenly(snps, 2000), null$used, settings)
  squares <- drop(centred_product(z, matrix(1, z$samples), by_snp = TRUE, power = 2))
  left <- function(base) {
    sum(1 - rowSums(centred_product(z, base, TRUE)^2) / squares, na.rm = TRUE)
  }
  gain <- left(null$base) / left(within$base)
  scales <- gain^c(1, 2, 2) / (1 + max(0, found$share[1]) * (gain - 1))
  share <- found$share[1:2] * scales[1:2]
  list(share = c(share, 1 - sum(share)), se = found$se * scales, log_p = found$log_p)
}
