# The screen of "linear" by one 8-bit product, whose margin is tested and not certain.

linked_haplotypes <- function(n, frequencies, r) {
  shared <- rnorm(n)
  latent <- cbind(shared, r * shared + sqrt(1 - r^2) * rnorm(n))
  (latent < rep(qnorm(frequencies), each = n)) + 0L
}

pair_kinds <- list(
  unlinked = function(n, f) linked_haplotypes(n, f, 0) + linked_haplotypes(n, f, 0),
  linked = function(n, f, r = runif(1, -1, 1)) {
    linked_haplotypes(n, f, r) + linked_haplotypes(n, f, r)
  },
  inbred = function(n, f) 2L * linked_haplotypes(n, f, runif(1, -1, 1)),
  ancestries = function(n, f) {
    people <- sample(3, n, TRUE, runif(3))
    replicate(2, rbinom(n, 2, rbeta(3, 0.4, 1)[people]))
  }
)

# Of length 1, or else 0.
own_product <- function(copies) {
  own <- .lm.fit(cbind(1, copies), copies[, 1] * copies[, 2])$residuals
  own / max(sqrt(sum(own^2)), 1e-3)
}

linear_score_of <- function(copies, trait) {
  lower <- cbind(1, copies)
  left <- function(design) sum(.lm.fit(design, trait)$residuals^2)
  (length(trait) - 4.5) * log(left(lower) / left(cbind(lower, copies[, 1] * copies[, 2])))
}

test_that("one product drops no pair at its own score, with a margin to spare", {
  set.seed(1)
  n <- 16384
  slow <- identical(Sys.getenv("EPITUPLE_SLOW_TESTS"), "true")
  for (kind in names(pair_kinds)) {
    dropped <- replicate(if (slow) 5000 else 60, {
      copies <- pair_kinds[[kind]](n, exp(runif(2, log(0.005), log(0.5))))
      own <- own_product(copies)
      errors <- list(rnorm(n), rexp(n), rnorm(n) * exp(copies[, 1] / 10), runif(n) < 0.3)
      trait <- c(scale(errors[[sample(4, 1)]]) + copies %*% rnorm(2, sd = 3 / sqrt(n)))
      trait <- trait + own * (sample(c(-1, 1), 1) * runif(1, 3.5, 8) - sum(trait * own))
      bar <- (sqrt(max(0, linear_score_of(copies, trait))) + 0.1)^2
      .Call(C_drop_by_one_product, copies, trait, 1:2, bar)
    })
    expect_false(any(dropped), label = kind)
  }
})

test_that("one product keeps the pairs of a trait with two values", {
  set.seed(4)
  dropped <- function(n, f, r, share, z) {
    copies <- linked_haplotypes(n, f, r) + linked_haplotypes(n, f, r)
    trait <- as.double(runif(n) < share + z * own_product(copies) * sqrt(share))
    .Call(C_drop_by_one_product, copies, trait, 1:2, linear_score_of(copies, trait))
  }
  expect_false(any(replicate(3, dropped(2e5, c(0.4, 0.45), 0.3, 0.003, -7))))
  expect_false(any(replicate(20, dropped(3e4, c(0.05, 0.05), -0.5, 0.1, 10))))
})

test_that("one product drops nearly all pairs of common, unlinked SNPs", {
  set.seed(2)
  copies <- as.matrix(simulate_genotypes(60, 16384))
  trait <- replace(rnorm(16384), 1:100, NA)
  dropped <- .Call(C_drop_by_one_product, copies, trait, combn(60L, 2), rep(18, choose(60, 2)))
  expect_gt(mean(dropped), 0.995)
})

test_that("a GPU with no 1-bit product finds the CPU's pairs", {
  skip_without_gpu()
  skip_if_not("mma-8bit" %in% kernels_of("cuda"))
  set.seed(3)
  n <- 20001
  made <- lapply(rep(pair_kinds, 5), function(make) make(n, exp(runif(2, log(0.005), log(0.5)))))
  copies <- cbind(do.call(cbind, made), as.matrix(simulate_genotypes(4000, n, missing = 0.002)))
  copies[1:2000, 50] <- NA
  trait <- rnorm(n)
  for (pair in made) trait <- trait + 5 * own_product(pair)
  trait[1:7] <- NA
  x <- as_genotypes(unname(copies))[, sample(ncol(copies))]
  scan <- function(backend) {
    scan_engine(x, trait, "linear", 2, NULL, backend, top_sink(1e4, 16), most_filled = 400)
  }
  expected <- scan("cpu")
  expect_gt(length(expected$score), 300)
  withr::local_options(epituple.kernel = "mma-8bit")
  expect_identical(scan("cuda"), expected)
  expect_identical(withr::with_options(list(epituple.memory = 4e7), scan("cuda")), expected)
})
