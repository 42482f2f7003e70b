hubs_of <- function(x, ..., backend = "cpu") {
  hushed(marginal_epistasis(x, ..., backend = backend, threads = 2, progress = FALSE))
}

test_that("z, the share and the best partner are those of the definition in plain R", {
  withr::local_seed(1)
  x <- simulate_genotypes(330, 600, maf = c(0.2, 0.5), missing = 0.01)
  age <- rnorm(600)
  y <- age + rnorm(600)
  found <- hubs_of(x, phenotype = y, covariates = data.frame(age), transform = "none")
  found <- found[order(found$index), ]
  r <- resid(lm(y ~ age))
  r <- r / sqrt(mean(r^2))
  z <- plain_standardised(as.matrix(x), qr.Q(qr(cbind(1, age))))
  chr <- snp_info(x)$chr
  snps <- seq(1, 330, 11)
  plain <- vapply(snps, function(snp) {
    partners <- which(chr != chr[snp])
    u <- r * z[, snp]
    products <- tcrossprod(z[, partners])
    diag(products) <- 0
    excess <- sum(u * products %*% u)
    squares <- crossprod(z[, partners], u)^2 / 600
    c(
      count = length(partners), z = excess / sqrt(2 * sum(u^2 * products^2 %*% u^2)),
      share = excess / 600^2, best = max(squares),
      named = squares[partners == found$partner_index[snp]],
      variance = mean((u * z[, found$partner_index[snp]])^2)
    )
  }, double(6))
  expect_equal(found$n_partners[snps], plain["count", ])
  # Each SNP's variance comes from the mean of the products, and not from its own samples'.
  expect_lt(max(abs(found$z[snps] - plain["z", ])), 0.2)
  expect_lt(max(abs(found$share[snps] - plain["share", ])), 0.007)
  scaled <- plain["best", ] / pmax(1, plain["variance", ])
  expect_equal(found$partner_chisq[snps], scaled, tolerance = 0.08)
  expect_equal(plain["named", ], plain["best", ], tolerance = 0.01)
  expect_lt(max(abs(qnorm(found$p_value, lower.tail = FALSE) - found$z)), 0.4)
})

test_that("a hub comes first where no pair is significant, and a SNP of the variance doesn't", {
  withr::local_seed(2)
  x <- simulate_genotypes(220, 2500, maf = c(0.2, 0.5))
  z <- scale(as.matrix(x))
  y <- z[, 1] * rowSums(z[, 21:220]) / 55 + rnorm(2500) * exp(0.25 * z[, 15])
  hubs <- hubs_of(x, phenotype = y)
  expect_identical(hubs$index[1], 1L)
  expect_lt(hubs$p_bonferroni[1], 1e-3)
  expect_gt(hubs$p_value[hubs$index == 15], 0.01)
  pairs <- hushed(search_interactions(x, phenotype = y, score = "linear", top = 1))
  expect_gt(pairs$p_bonferroni, 0.05)
  partners <- hushed(search_interactions(x, phenotype = y, score = "linear", with = hubs[1, ]))
  expect_true(all(partners$index1 == 1))
  expect_output(print(hubs), "Tested 220 SNPs for marginal epistasis")
  skip_if_not_installed("ggplot2")
  expect_draws(plot(hubs))
})

test_that("a major SNP of a polygenic disease is no hub", {
  withr::local_seed(3)
  x <- simulate_genotypes(200, 4000, maf = c(0.2, 0.5))
  z <- scale(as.matrix(x))
  risk <- plogis(1.3 * z[, 1] + 1.3 * drop(scale(z[, -1] %*% rnorm(199))) - 3)
  expect_lt(hubs_of(x, phenotype = runif(4000) < risk, snps = 1)$z, 2.5)
})

test_that("selective genotyping makes no hubs, and no strong partners", {
  withr::local_seed(5)
  y <- rnorm(500)
  for (shrunk in c(NA, 0.2)) {
    copies <- selective_copies(y, shrunk)
    x <- as_genotypes(copies, map = data.frame(chr = rep(1:18, each = 10), pos = 1:180))
    found <- hubs_of(x, phenotype = y, transform = "none")
    expect_lt(sd(found$z), 1.15)
    expect_gt(sd(found$z), 0.6)
    z <- plain_standardised(copies, matrix(500^-0.5, 500))
    terms <- (y - mean(y)) * z[, found$index] * z[, found$partner_index]
    expect_equal(found$partner_chisq, colSums(terms)^2 / colSums(terms^2), tolerance = 0.25)
  }
})

test_that("a SNP's test is the same among any `snps`, on disk, and beside another trait", {
  x <- small_cohort()
  whole <- hubs_of(x, phenotype = "height", covariates = "age")
  columns <- function(result, snps = c(3, 12)) bare(result[result$index %in% snps, ])[1:12]
  some <- hubs_of(x, phenotype = "height", covariates = "age", snps = c("rs12", "rs3"))
  expect_equal(columns(some, 1:24), columns(whole))
  both <- hubs_of(x, phenotype = c("mass", "height"), covariates = "age")
  expect_equal(columns(both[both$trait == "height", ]), columns(whole))
  expect_equal(both$p_bonferroni, pmin(1, 48 * both$p_value))
  write_plink(x, bed <- tempfile(fileext = ".bed"))
  on_disk <- read_quietly(bed, on_disk = TRUE)
  expect_equal(columns(hubs_of(on_disk, phenotype = "height", covariates = "age")), columns(whole))
  few <- hubs_of(x, partners = 1:9)
  expect_equal(few$n_partners[order(few$index)], rep(c(6, 9), c(9, 15)))
  expect_true(all(few$partner_index <= 9))
})

test_that("shards and a checkpoint give the whole scan, and others' pieces are refused", {
  x <- small_cohort()
  model <- hushed(null_model(x, c("height", "mass"), covariates = "site"))
  whole <- hubs_of(x, model)
  plan <- saved_and_read(hubs_of(x, model, shards = 3))
  shards <- hushed(all_shards(plan, progress = FALSE))
  expect_identical(bare(hushed(merge_shards(plan, rev(shards)))), bare(whole))
  expect_error(merge_shards(plan, shards[-2]), "hard")
  expect_error(merge_shards(hubs_of(x, model, partners = 1:20, shards = 3), shards), "partners")
  folder <- withr::local_tempdir()
  expect_identical(bare(hubs_of(x, model, checkpoint = folder)), bare(whole))
  hushed(expect_message(
    resumed <- marginal_epistasis(x, model, checkpoint = folder, progress = FALSE), "Resuming"
  ))
  expect_identical(bare(resumed), bare(whole))
  expect_error(hubs_of(x, checkpoint = folder), "checkpoint")
})

test_that("a stored plan, shard and checkpoint of sums still give the whole scan", {
  stored <- function(...) test_path("fixtures", "sums-format-1", ...)
  plan <- readRDS(stored("plan.rds"))
  expected <- readRDS(stored("result.rds"))
  folder <- withr::local_tempdir()
  file.copy(list.files(stored("checkpoint"), full.names = TRUE), folder)
  expect_message(second <- run_shard(plan, 2, checkpoint = folder, progress = FALSE), "Resuming")
  merged <- hushed(merge_shards(plan, list(readRDS(stored("shard.rds")), second)))
  expect_equal(bare(merged), bare(expected), tolerance = 1e-6)
  expect_output(print(expected), "marginal epistasis")
})

test_that("partners times samples may pass the range of integers", {
  withr::local_seed(4)
  size <- 46400L
  x <- simulate_genotypes(2, size)
  null <- list(used = 1:size, base = matrix(size^-0.5, size), errors = rnorm(size), sd = 1)
  pairs <- local_pairs(x, rep(1:2, c(1, size)), null, cpu_settings(2))
  opened <- list(pairs = pairs, focal = 1L, partners = 1L + 1:size, groups = rep(1:2, c(1, size)))
  w <- pairs$weights / sqrt(sum(pairs$weights^2))
  z <- plain_standardised(as.matrix(x), null$base)
  terms <- w * z[, 1] * z[, 2]
  found <- marginal_excess(opened, rep(size * sum(terms)^2, size + 1))
  expect_equal(found$excess[1] / size, sum(terms)^2 - sum(terms^2), tolerance = 1e-3)
})

test_that("the pseudo-autosomal regions are on X", {
  x <- small_cohort()
  x$snps$chr <- rep(c("1", "X", "XY"), c(12, 8, 4))
  found <- suppressWarnings(hubs_of(x, phenotype = "height"))
  expect_equal(found$n_partners, rep(12, 24))
  expect_error(hubs_of(x[, 13:24], phenotype = "height"), "other chromosomes")
})

test_that("a study of one chromosome is refused, and SNPs that can't be tested are named", {
  x <- small_cohort()
  expect_error(marginal_epistasis(x[, 1:3]), "other chromosomes")
  expect_error(marginal_epistasis(x, snps = 1, partners = 2:3), "other chromosomes")
  x$snps$chr[24] <- "0"
  expect_message(found <- marginal_epistasis(x, progress = FALSE), "no known chromosome.*rs24")
  expect_setequal(found$index, 1:23)
  expect_error(hubs_of(x, shards = 2, checkpoint = tempfile()), "run_shard")
})

test_that("a GPU gives the CPU's marginal tests", {
  skip_without_gpu()
  withr::local_options(epituple.gpu_products = 0)
  x <- small_cohort(snps = 600)
  on_both <- lapply(c("cuda", "cpu"), function(backend) {
    bare(hubs_of(x, phenotype = "height", covariates = "age", backend = backend))
  })
  expect_equal(on_both[[1]], on_both[[2]], tolerance = 1e-8)
})

test_that("partners that are all on one chromosome have their chi-squares", {
  withr::local_seed(6)
  copies <- matrix(rbinom(300 * 20, 2, 0.4), 300)
  x <- as_genotypes(copies, map = data.frame(chr = rep(1:2, each = 10), pos = 1:20))
  y <- rnorm(300)
  found <- suppressMessages(hubs_of(x, phenotype = y, transform = "none", partners = 11:20))
  z <- scale(copies)
  plain <- colSums(c(scale(y)) * z[, found$index] * z[, found$partner_index])^2 / 300
  expect_equal(found$partner_chisq, plain, tolerance = 0.15)
})

test_that("effects that add on a skewed trait's own scale make no hub", {
  set.seed(31)
  copies <- drawn_copies(10000, rep(0.4, 20))
  x <- as_genotypes(copies, map = data.frame(chr = rep(1:4, each = 5), pos = 1:20 * 1e6))
  y <- copies[, 1] + copies[, 20] + rexp(10000)
  ranked <- marginal_epistasis(x, phenotype = y)
  expect_gt(min(ranked$p_value), 0.001)
  plain <- marginal_epistasis(x, phenotype = y, transform = "none", snps = c(1, 20))
  expect_equal(ranked$p_value[match(plain$snp, ranked$snp)], plain$p_value, tolerance = 0.01)
})
