# The mixed model at any size, by conjugate gradients on products of the genotypes.

most_related_calls <- 1e11 # 25 GB, which a GPU can keep from one step to the next

# REML for a covariance V = h2 K + (1 - h2) I, where K is the relationship matrix among the samples
# `used`, scaled to a mean diagonal of 1. `base` is an orthonormal basis of the fixed effects. For
# each column of `residuals`, gives the `heritability` and `solved`, which is V^-1 (y - fitted).
solve_mixed <- function(x, used, base, residuals, settings) {
  snps <- evenly(suppressMessages(relating_snps(x, NULL)), max(1e5, most_related_calls %/% nrow(x)))
  related <- relationship_product(x, snps, settings)
  size <- mean(related$diagonal[used])
  if (size == 0) abort("No SNP varies, so there is no kinship.")
  # One `excess` for all keeps V positive definite, however badly a few samples are called.
  excess <- stats::median(related$excess[used]) / size
  highest <- 0.99 / (1 + excess)
  project <- function(v) v - part_in(base, v, settings$threads)
  tick <- local_steps(settings$progress, "Fitting the mixed model")
  times <- function(v) {
    tick()
    spread <- matrix(0, nrow(x), ncol(v))
    spread[used, ] <- v
    project(related$times(spread)[used, , drop = FALSE]) / size - excess * v
  }
  start <- project(as.matrix(residuals))
  # The image of random numbers names the matrix, whose spectrum serves any trait.
  key <- cli::hash_obj_md5(times(project(.Call(C_random_signs, nrow(start), 1))))
  spectra_of <- function(columns, h2) conjugate_gradients(times, columns, h2, 3e-3)$spectra
  # A run at one h2 gives the likelihood at all that are lower, and higher ones take more steps.
  for (share in c(0.7, 0.92, 1)) {
    limit <- highest * share
    probes <- latest_of(process, paste("probes", share), key, {
      do.call(rbind, spectra_of(project(trace_probes(nrow(start))), limit))
    })
    heritability <- vapply(spectra_of(start, limit), best_heritability, 0, probes, highest)
    if (all(heritability <= limit)) break
  }
  solved <- conjugate_gradients(times, start, heritability, 1e-6)$solved
  list(solved = if (is.matrix(residuals)) solved else drop(solved), heritability = heritability)
}

# Columns z over which z'Az averages to a multiple of A's trace. B of them add about 1 / B to the
# variance of the heritability, which is larger in a small study. The smallest get the exact trace.
trace_probes <- function(samples) {
  count <- max(8, ceiling(1e5 / samples))
  if (count >= samples) diag(samples) else .Call(C_random_signs, samples, count)
}

# REML's deviance, per degree of freedom, is log(r' V^-1 r) plus the mean log of V's eigenvalues.
best_heritability <- function(trait, probes, highest) {
  mean_of <- function(f, spectrum, h2) {
    stats::weighted.mean(f(1 - h2 + h2 * spectrum[, "value"]), spectrum[, "weight"])
  }
  deviance <- function(h2) log(mean_of(function(v) 1 / v, trait, h2)) + mean_of(log, probes, h2)
  if (is.null(trait)) 0 else stats::optimize(deviance, c(0, highest), tol = 1e-6)$minimum
}

# Solves (h2 K + (1 - h2) I) solved = b for each column, where `times(v)` is K v.
conjugate_gradients <- function(times, b, h2, tolerance, most_steps = 2000) {
  h2 <- rep_len(h2, ncol(b))
  # Columns are kept apart, so that no step copies a matrix.
  left <- direction <- lapply(seq_len(ncol(b)), function(column) b[, column])
  solved <- lapply(left, `*`, 0)
  squares <- first <- colSums(b^2)
  strides <- turns <- matrix(NA_real_, most_steps, ncol(b))
  for (step in seq_len(most_steps + 1)) {
    open <- which(squares > tolerance^2 * first | is.na(squares))
    if (length(open) == 0) break
    if (step > most_steps) abort("The mixed model didn't converge in ", most_steps, " steps.")
    images <- times(do.call(cbind, direction[open]))
    for (column in open) {
      along <- direction[[column]]
      image <- along + (images[, match(column, open)] - along) * h2[column]
      stride <- strides[step, column] <- squares[column] / sum(along * image)
      solved[[column]] <- solved[[column]] + stride * along
      left[[column]] <- left[[column]] - stride * image
      turns[step, column] <- sum(left[[column]]^2) / squares[column]
      squares[column] <- squares[column] * turns[step, column]
      direction[[column]] <- left[[column]] + turns[step, column] * along
    }
  }
  spectra <- lapply(seq_len(ncol(b)), function(column) {
    steps <- which(!is.na(strides[, column]))
    if (length(steps) > 0) {
      lanczos_spectrum(strides[steps, column], turns[steps, column], h2[column], first[column])
    }
  })
  list(solved = do.call(cbind, solved), spectra = spectra)
}

# Values and weights such that b'f(K)b is about sum(weight * f(value)). A run's coefficients are
# Lanczos's tridiagonal matrix, whose eigenvalues are the nodes of a Gaussian quadrature.
lanczos_spectrum <- function(strides, turns, h2, squares) {
  root <- diag(1 / sqrt(strides), length(strides))
  root[row(root) == col(root) + 1] <- utils::head(sqrt(turns / strides), -1)
  found <- eigen(tcrossprod(root), symmetric = TRUE)
  cbind(value = 1 + (found$values - 1) / h2, weight = squares * found$vectors[1, ]^2)
}
