# The pair scan by 8-bit products, which the tests that add up rest on (src/product/pairs.h).
#
# With w a sample's weight, and z a SNP less its covariates and scaled to a mean square of 1, a
# pair's score is t = sum(w z_j z_k) / sqrt(sum(w^2)). If unlinked, it is about standard normal.
# Below, `rows` and `columns` are runs of places in the list of SNPs, such as 1:100, and `tick`
# hears how many pairs each block spans.

most_weight <- 127
column_unit <- 63

# `snps` may come in any order, and repeat. Beside what C needs, it gives `z` from local_centred(),
# the `base` of the covariates, the SNPs' `loadings` on it, the `inverse_sd` that scales what is
# left of each SNP, or 0 if nothing is, and `main`, the products of w z with the base.
local_pairs <- function(x, snps, null, settings, frame = parent.frame(), precisions = 1) {
  products <- length(snps)^2 / 2 * length(null$used)
  z <- local_centred(x, snps, null$used, settings, frame, products)
  weighted_pairs(z, null$base, pair_weights(null), precisions)
}

# The residuals over their variances.
pair_weights <- function(null) if (is.null(null$case)) null$errors / null$sd else null$residual

# The weights' variances. Where they follow a SNP, as the risk follows a main effect, its products
# hold some of its partners' own effects, unless the covariates are fitted with these as weights.
pair_precisions <- function(null) {
  precisions <- if (is.null(null$case)) 1 / null$sd^2 else null$sd^2
  pmax(precisions, mean(precisions) / 1000)
}

# The same for any `weights` of the samples. The loadings are fitted with the `precisions`.
weighted_pairs <- function(z, base, weights, precisions = 1) {
  weights <- whole_weights(weights)
  is_even <- all(precisions == precisions[1])
  precise <- if (!is_even) base * precisions
  products <- centred_product(z, cbind(base, base * weights, precise), by_snp = TRUE)
  part <- function(number) products[, (number - 1) * ncol(base) + seq_len(ncol(base)), drop = FALSE]
  loadings <- if (is_even) part(1) else part(3) %*% solve(crossprod(precise, base))
  weighted <- part(2)
  squares <- drop(centred_product(z, matrix(1, z$samples), by_snp = TRUE, power = 2))
  left <- squares - rowSums(part(1)^2)
  inverse_sd <- sqrt(z$samples / pmax(left, 1e-6)) * (left > 1e-3 + 1e-4 * squares)
  fitted <- loadings %*% crossprod(base * weights, base)
  is_adjusted <- ncol(base) > 1 || !is_even
  terms <- if (is_adjusted) list(weighted - fitted / 2, loadings) else list(loadings[, 0])
  list(
    z = z, base = base, weights = weights, loadings = loadings, inverse_sd = inverse_sd,
    main = (weighted - fitted) * inverse_sd, is_adjusted = is_adjusted,
    rounding = if (isTRUE(z$dosages)) .Call(C_undo_rounding, z, weights) else
      rep(1, 2 * length(z$snps)),
    row_terms = column_unit * do.call(cbind, terms), column_terms = do.call(cbind, rev(terms)),
    scales = inverse_sd / sqrt(column_unit * sqrt(max(1, sum_of_squares(weights))))
  )
}

# In a huge study they are smaller, so that no total can overflow.
whole_weights <- function(weights) {
  room <- (2^31 - 1) / (2 * column_unit) - length(weights)
  unit <- max(max(abs(weights)) / most_weight, sum(abs(weights)) / room, .Machine$double.xmin)
  whole <- round(weights / unit)
  # Weights of few values may all round one way, and a score would then take on its SNPs'
  # correlation. So each passes its remainder on.
  if ((sum(whole) - sum(weights) / unit)^2 > sum_of_squares(whole) / 4) {
    whole <- within_size(diff(round(cumsum(c(0, weights / unit)))), most_weight)
  }
  as.integer(whole)
}

# Each SNP's sum over the samples of `values` z^2, or if `by_snp` is FALSE, each sample's sum of z^2
# over the SNPs. Either is of the `places` in the list.
sum_squares <- function(pairs, places, values = NULL, by_snp = TRUE) {
  z <- centred_part(pairs$z, places)
  base <- pairs$base
  loadings <- pairs$loadings[places, , drop = FALSE]
  inverse <- pairs$inverse_sd[places]^2
  threads <- z$settings$threads
  sums <- drop(centred_product(z, if (by_snp) values else inverse, by_snp, power = 2))
  if (pairs$is_adjusted && by_snp) {
    across <- centred_product(z, base * values, TRUE)
    fitted <- loadings %*% crossed(base, NULL, threads, values)
    sums <- sums + rowSums((fitted - 2 * across) * loadings)
  } else if (pairs$is_adjusted) {
    # Only one matrix is made that has a row for each sample.
    gram <- eigen(crossprod(loadings * inverse, loadings), symmetric = TRUE)
    root <- gram$vectors * rep(sqrt(pmax(gram$values, 0)), each = ncol(base))
    sums <- sums + combined(base, root, threads, squares = TRUE) +
      combined(centred_product(z, loadings * inverse) * base, rep(-2, ncol(base)), threads)
  }
  if (by_snp) sums * inverse else sums
}

# How many rows and columns take about a second, in whole tiles.
block_shape <- function(pairs) {
  on_gpu <- !is.null(pairs$z$held)
  side <- if (on_gpu) 8192 else 480
  products <- if (on_gpu) 4e14 else 5e10
  tiles <- ceiling(min(16, products / side^2 / pairs$z$samples))
  side * c(1, tiles * if (on_gpu) 1 else pairs$z$settings$threads)
}

# Calls `take(kept, rows, columns)` for each block that has a row before a column, or for all.
over_blocks <- function(pairs, rows, columns, groups, keeping, take, tick, bar = 0, room = 0) {
  shape <- block_shape(pairs)
  runs <- function(places, size) split(places, (seq_along(places) - 1L) %/% as.integer(size))
  is_whole <- keeping == "scores"
  keeping <- match(keeping, c("scores", "snps", "sets", "above")) - 1
  sink <- list(keeping = keeping, bar = as.double(bar), room = as.double(room))
  for (own in runs(as.integer(rows), shape[1])) {
    for (others in runs(as.integer(columns[is_whole | columns >= own[1]]), shape[2])) {
      take(.Call(C_scan_pairs, pairs, range(own), range(others), groups, sink), own, others)
      tick(sum(pmin(others - if (is_whole) -Inf else as.double(own[1]), length(own))))
    }
  }
}

# The matrix of t.
pair_scores <- function(pairs, rows, columns) {
  delayedAssign("scores", matrix(0, length(rows), length(columns)))
  take <- function(kept, own, others) {
    if (length(own) == length(rows) && length(others) == length(columns)) scores <<- kept else
      scores[own - rows[1] + 1, others - columns[1] + 1] <<- kept
  }
  over_blocks(pairs, rows, columns, seq_along(pairs$scales), "scores", take, identity)
  scores
}

# The rest count a pair only if its row comes before its column, and their `groups` differ. Those
# are integers, one for each place in the list.

# For each place: its `sum` of t^2, as a row or a column; its `best` t^2, to a thousandth, or under
# 0 if it is in no pair; and that `partner`'s place.
sum_by_snps <- function(pairs, groups, rows, columns, tick = identity) {
  sums <- no_snp_sums(length(groups))
  take <- function(kept, own, others) {
    sums <<- merge_snp_sums(sums, lapply(kept, `[`, seq_along(own)), own)
    sums <<- merge_snp_sums(sums, lapply(kept, `[`, -seq_along(own)), others)
  }
  over_blocks(pairs, rows, columns, groups, "snps", take, tick)
  sums
}

no_snp_sums <- function(count) {
  list(sum = double(count), best = rep(-1, count), partner = integer(count))
}

# `more` are of the `places`. The order of merging changes nothing.
merge_snp_sums <- function(sums, more, places = seq_along(sums$sum)) {
  sums$sum[places] <- sums$sum[places] + more$sum
  best <- sums$best[places]
  wins <- more$best > best | (more$best == best & more$partner < sums$partner[places])
  sums$best[places[wins]] <- more$best[wins]
  sums$partner[places[wins]] <- more$partner[wins]
  sums
}

# The sums of t^2 over each pair of `sets`, which number the places in ascending order. The matrix
# runs from the first row's set to the last row's, and the same for the columns.
sum_by_sets <- function(pairs, sets, rows, columns, tick = identity) {
  among <- function(places, all) (sets[places[1]]:sets[max(places)]) - sets[all[1]] + 1
  sums <- matrix(0, length(among(rows, rows)), length(among(columns, columns)))
  take <- function(kept, own, others) {
    at <- list(among(own, rows), among(others, columns))
    sums[at[[1]], at[[2]]] <<- sums[at[[1]], at[[2]]] + kept
  }
  over_blocks(pairs, rows, columns, sets, "sets", take, tick)
  sums
}

# The `row`, `column` and `score` of the pairs whose t^2 is over the `bar`, in order, or NULL if a
# block has over `most`.
pairs_above <- function(pairs, rows, columns, bar, groups = seq_along(pairs$scales), most = 1e6,
                        tick = identity) {
  parts <- list(list(row = integer(), column = integer(), score = double()))
  take <- function(kept, own, others) parts <<- c(parts, list(kept))
  over_blocks(pairs, rows, columns, groups, "above", take, tick, bar, most)
  if (all(lengths(parts) > 0)) {
    found <- joined_vectors(parts)
    lapply(found, `[`, order(found$row, found$column))
  }
}
