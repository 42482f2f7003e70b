# Variance components by REML, with the matrices in memory. docs/gene-pairs.md has the method.

least_residual <- 1e-4 # of the variance, which keeps V positive definite

# K, with each missing call at what is expected of it. It then adds nothing to a pair, and the
# usual variance to its own sample. Averaging each pair over the SNPs that both have, as
# relationship_matrix() does, gives no covariance matrix where many calls are missing.
expected_kinship <- function(x, snps, settings, progress) {
  z <- standardise(x, snps, settings$threads)
  tick <- local_progress(length(snps), progress, doing = "Relating")
  related <- relate(x, replace(z, "incomplete", FALSE), settings, tick)
  missing <- count_sample_calls(x, snps[z$incomplete], settings$threads)$missing / length(snps)
  diag(related) <- diag(related) + missing * sum(diag(related)) / max(1, sum(1 - missing))
  related
}

# The additive and epistatic `share`s of `y` and the residual's, their `se`, and the first two's
# `log_p`. `related` is K, and `base` an orthonormal basis of the fixed effects. Gives NULL if `y`
# differs along the components of `ancestry` by more than the shares explain, at p < 0.01.
reml_components <- function(y, base, related, ancestry, tick) {
  for (side in 1:2) related <- t(related - base %*% crossprod(base, related))
  if (!isTRUE(mean(diag(related)) > 1e-12)) abort("The samples don't differ in their genotypes.")
  kernels <- lapply(list(related, related^2), function(kernel) kernel / mean(diag(kernel)))
  fit <- function(start, free) climb_reml(y / stats::sd(y), base, kernels, start, free, tick)
  full <- fit(c(0.25, 0.25, 0.5), 1:3)
  if (!is.null(ancestry)) {
    scores <- crossprod(ancestry, full$errors)
    chisq <- sum(scores * solve(crossprod(ancestry, full$precision %*% ancestry), scores))
    if (chisq > stats::qchisq(0.99, ncol(ancestry))) {
      return(NULL)
    }
  }
  ratios <- vapply(1:2, function(gone) {
    start <- replace(full$variances, gone, 0) + full$variances[gone] * (1:3 != gone) / 2
    null <- if (full$variances[gone] == 0) full else fit(start, (1:3)[-gone])
    by_tails <- diag(reml_covariance(null, kernels)) / diag(solve(null$information))
    2 * max(0, full$likelihood - null$likelihood) / by_tails[gone]
  }, 0)
  share <- full$variances / sum(full$variances)
  slopes <- (diag(3) - share) / sum(full$variances)
  # With no such variance, half of the estimates lie on the boundary, where the ratio is 0.
  log_p <- ifelse(ratios > 0, stats::pnorm(-sqrt(ratios), log.p = TRUE), 0)
  se <- sqrt(rowSums(slopes %*% reml_covariance(full, kernels) * slopes))
  list(share = share, se = se, log_p = c(log_p, NA))
}

# Among unrelated samples K o K is nearly diagonal, and long tails in the errors pass for it.
reml_covariance <- function(at, kernels) {
  usual <- solve(at$information)
  own <- diag(at$precision)
  free <- which(own > 1e-8)
  squares <- at$errors[free]^2 / own[free]
  kurtosis <- mean(squares^2) / mean(squares)^2 - 3
  if (kurtosis < 2 * sqrt(24 / length(free))) {
    return(usual)
  }
  # The squares' weights in the gradient. Some of the samples stand for all.
  some <- evenly(free, 200)
  columns <- at$precision[, some]
  images <- c(lapply(kernels, `%*%`, columns), list(columns))
  leverages <- vapply(images, function(image) colSums(image * columns), own[some]) / own[some]
  usual + crossprod(leverages %*% usual) * length(free) / length(some) * kurtosis / 4
}

# Newton's method with the average information, in the variances that are `free`.
climb_reml <- function(y, base, kernels, variances, free, tick) {
  at <- reml_at(y, base, kernels, variances)
  if (is.null(at)) {
    abort("`kinship` is far from being a covariance matrix. Leave it out, to use the SNPs.")
  }
  for (step in 1:100) {
    move <- bounded_step(at, free)
    repeat {
      tick()
      if (sum(move * at$gradient) < 1e-4) {
        return(at)
      }
      trial <- reml_at(y, base, kernels, at$variances + move)
      if (isTRUE(trial$likelihood > at$likelihood)) break
      move <- move / 2
    }
    at <- trial
  }
  abort("The variance components didn't converge.")
}

# The best move by the quadratic model that leaves no variance negative. Each is free or at its
# bound, and there are few enough to try every way.
bounded_step <- function(at, free) {
  to_bound <- c(0, 0, least_residual) - at$variances
  moves <- lapply(1:7, function(way) {
    open <- intersect(free, which(bitwAnd(way, c(1, 2, 4)) > 0))
    move <- replace(to_bound, open, 0)
    pull <- at$gradient - at$information %*% move
    if (length(open) > 0) move[open] <- solve(at$information[open, open], pull[open])
    pmax(move, to_bound)
  })
  gain <- function(move) sum(move * (at$gradient - at$information %*% move / 2))
  moves[[which.max(vapply(moves, gain, 0))]]
}

# The restricted log `likelihood` with its `gradient` and `information`, or NULL where V is not
# positive definite. The `errors` are y times the `precision`.
reml_at <- function(y, base, kernels, variances) {
  covariance <- variances[1] * kernels[[1]] + variances[2] * kernels[[2]]
  diag(covariance) <- diag(covariance) + variances[3]
  factor <- tryCatch(chol(covariance), error = function(error) NULL)
  if (is.null(factor)) {
    return(NULL)
  }
  precision <- chol2inv(factor)
  solved <- precision %*% base
  fixed <- chol(crossprod(base, solved))
  precision <- precision - crossprod(backsolve(fixed, t(solved), transpose = TRUE))
  errors <- drop(precision %*% y)
  images <- cbind(kernels[[1]] %*% errors, kernels[[2]] %*% errors, errors, deparse.level = 0)
  traces <- c(sum(precision * kernels[[1]]), sum(precision * kernels[[2]]), sum(diag(precision)))
  information <- crossprod(images, precision %*% images) / 2
  list(
    variances = variances, precision = precision, errors = errors,
    likelihood = -sum(log(diag(factor)), log(diag(fixed)), y * errors / 2),
    gradient = (colSums(images * errors) - traces) / 2,
    information = information + diag(1e-9 * max(information), 3)
  )
}
