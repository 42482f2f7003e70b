random_null <- function(used, covariates) {
  design <- cbind(1, matrix(rnorm(length(used) * covariates), length(used)))
  list(used = used, base = qr.Q(qr(design)), errors = rexp(length(used)) - 1, sd = 1)
}

# All that can be kept of a scan of every pair.
all_kept <- function(x, null, settings) {
  places <- seq_len(ncol(x))
  pairs <- local_pairs(x, rev(places), null, settings)
  expect_identical(is.null(pairs$z$held), settings$backend == "cpu")
  groups <- places %/% 7L + (places > 20) * 3L
  list(
    weights = pairs$weights, groups = groups, scores = pair_scores(pairs, places, places),
    snps = sum_by_snps(pairs, groups, places, places),
    sets = sum_by_sets(pairs, groups, places, places),
    above = pairs_above(pairs, places[-1], places[-1], 6, groups),
    by_snp = sum_squares(pairs, places[-1], null$errors),
    by_sample = sum_squares(pairs, places[-1], by_snp = FALSE)
  )
}

# Samples, SNPs, covariates, the shares of calls missing and of samples used, and 1 for dosages.
pair_shapes <- list(
  c(300, 531, 2, 0, 1, 0), c(4500, 30, 0, 0.1, 0.9, 0), c(601, 25, 3, 0.02, 0.4, 0),
  c(700, 40, 1, 0.01, 0.8, 1)
)

pair_study <- function(shape) {
  copies <- matrix(rbinom(shape[1] * shape[2], 2, 0.3), shape[1])
  if (shape[6] == 1) copies <- round(127 * abs(copies - runif(length(copies), 0, 0.4))) / 127
  copies[runif(length(copies)) < shape[4]] <- NA
  null <- random_null(sort(sample(shape[1], shape[1] * shape[5])), shape[3])
  list(copies = copies[null$used, ], x = as_genotypes(copies), null = null)
}

test_that("pairs' scores and their sums are plain R's, with the same bits on every kernel", {
  withr::local_seed(1)
  for (shape in pair_shapes) {
    study <- pair_study(shape)
    found <- all_kept(study$x, study$null, forced_settings("cpu"))
    expect_gt(cor(found$weights, study$null$errors), 0.999)
    z <- plain_standardised(study$copies[, shape[2]:1], study$null$base)
    scores <- crossprod(z * found$weights, z) / sqrt(sum(found$weights^2))
    expect_lt(max(abs(found$scores - scores)), c(1e-6, 0.05, 0.15)[1 + (shape[4] > 0) + shape[6]])
    expect_equal(found$by_snp, drop(crossprod(z[, -1]^2, study$null$errors)), tolerance = 1e-6)
    expect_equal(found$by_sample, rowSums(z[, -1]^2), tolerance = 1e-6)

    squares <- found$scores^2 * upper.tri(scores) * outer(found$groups, found$groups, "!=")
    expect_equal(found$snps$sum, rowSums(squares + t(squares)), tolerance = 1e-6)
    expect_equal(found$snps$best, apply(squares + t(squares), 1, max), tolerance = 1e-3)
    expect_identical(found$snps$partner, max.col(floor(1024 * (squares + t(squares))), "first"))
    members <- outer(found$groups, 0:max(found$groups), "==")
    expect_equal(found$sets, crossprod(members, squares %*% members), tolerance = 1e-6)
    above <- unname(which(t(squares * (row(squares) > 1)) > 6, arr.ind = TRUE))
    expect_identical(found$above[1:2], list(row = above[, 2], column = above[, 1]))
    for (kernel in kernels_of("cpu")[-1]) {
      expect_identical(all_kept(study$x, study$null, forced_settings("cpu", kernel)), found)
    }
  }
})

test_that("a GPU gives the CPU's bits of the pairs, within any memory", {
  skip_without_gpu()
  withr::local_seed(2)
  for (shape in c(pair_shapes, list(c(33500, 300, 1, 0.01, 1, 0)))) {
    study <- pair_study(shape)
    expected <- all_kept(study$x, study$null, forced_settings("cpu"))
    for (memory in c(Inf, 1e5, 1.65e6)) {
      found <- all_kept(study$x, study$null, forced_settings("cuda", memory = memory))
      for (name in names(found)) expect_identical(found[[name]], expected[[name]], label = name)
    }
  }
})

test_that("rounding rare dosages to bytes leaves no bias in the sum of squares", {
  withr::local_seed(3)
  copies <- matrix(round(127 * pmin(2, rbinom(3e5, 2, 0.005) + rexp(3e5, 20))) / 127, 1000)
  null <- random_null(1:1000, 0)
  null$errors[1] <- 15
  pairs <- local_pairs(as_genotypes(copies), 1:300, null, forced_settings("cpu"))
  z <- plain_standardised(copies, null$base)
  exact <- crossprod(z * pairs$weights, z)^2 / sum(pairs$weights^2)
  found <- pair_scores(pairs, 1:300, 1:300)^2
  expect_equal(sum(found[upper.tri(found)]), sum(exact[upper.tri(exact)]), tolerance = 0.01)
  expect_lt(mean(pairs$rounding[, 1]), 0.98)
})

test_that("rounding doesn't shift the weights of rare cases", {
  is_case <- seq_len(1e5) %% 300 == 0
  expect_equal(sum(whole_weights(is_case - mean(is_case))), 0)
})

test_that("the weights of a huge study can't overflow a total", {
  weights <- whole_weights(rep(c(-0.5, 0.5), 2e5))
  expect_lt(sum(abs(weights)) * 126, 2^31)
  expect_gt(max(weights), 40)
})

test_that("the tail of a sum of chi-squares is near the exact one, however far out", {
  q <- c(1, 4, 6, 20, 100, 3000)
  exact <- pchisq(q, 6, lower.tail = FALSE, log.p = TRUE)
  expect_lt(max(abs(mixture_tail(3 * q, c(3, 3, 0), c(2, 4, 1)) - exact)), 0.03)
  # Two exponentials, of means 2 and 6.
  exact <- log(1.5 * exp(-q / 6) - 0.5 * exp(-q / 2))
  expect_lt(max(abs(mixture_tail(q, cbind(1, 3 + 0 * q), 2) - exact)), 0.1)
  expect_equal(mixture_tail(c(-5, 0), 1:3), c(0, 0))
})

test_that("products count the calls as plain R does", {
  withr::local_seed(2)
  study <- pair_study(pair_shapes[[3]])
  z <- local_centred(study$x, 25:1, study$null$used, cpu_settings(2))
  codes <- replace(study$copies[, 25:1], is.na(study$copies[, 25:1]), 3)
  expect_identical(counted_by_products(z), apply(codes + 1, 2, tabulate, 4)[c(3, 4, 2, 1), ])
})
