effect_table <- function(beta = 0.3, se = 0.1, ...) {
  utils::modifyList(data.frame(
    snp1 = "a", snp2 = "b", chr1 = 1, chr2 = 2, pos1 = 10, pos2 = 20, effect_allele1 = "A",
    other_allele1 = "G", effect_allele2 = "C", other_allele2 = "A", beta, se, test = "linear"
  ), list(...))
}

test_that("parts pool as by hand and nearly as the whole, whatever their alleles and order", {
  set.seed(1)
  copies <- matrix(stats::rbinom(1800 * 4, 2, 0.4), 1800)
  trait <- stats::rnorm(1800, 0.2 * copies[, 1] * copies[, 2])
  parts <- split(1:1800, rep(1:3, c(500, 600, 700)))
  cohort <- function(rows, snps, swapped = NULL, allele1 = "A", allele2 = "G", prefix = "") {
    own <- copies[rows, ]
    own[, swapped] <- 2 - own[, swapped]
    map <- data.frame(chr = paste0(prefix, 1:4), pos = 1e6, allele1, allele2)
    map[swapped, 3:4] <- map[swapped, 4:3]
    colnames(own) <- paste0(prefix, "rs", 1:4)
    x <- as_genotypes(own[, snps], phenotype = trait[rows], map = map[snps, ])
    test_interactions(x, search_interactions(x, transform = "none"), "linear")
  }
  tables <- list(
    cohort(parts[[1]], 1:4), cohort(parts[[2]], 4:1, swapped = c(1, 3)),
    cohort(parts[[3]], c(2, 1, 4, 3), swapped = 2, "T", "C", "chr")
  )
  pooled <- meta_analyse(tables)
  expect_identical(pooled$studies, rep(3L, 6))
  for (row in 1:6) {
    pair <- copies[, as.integer(c(pooled$chr1[row], pooled$chr2[row]))]
    fits <- unname(sapply(parts, function(rows) {
      stats::coef(summary(stats::lm(trait ~ pair[, 1] * pair[, 2], subset = rows)))[4, 1:2]
    }))
    beta <- stats::weighted.mean(fits[1, ], fits[2, ]^-2)
    q <- sum(((fits[1, ] - beta) / fits[2, ])^2)
    expect_equal(
      unlist(pooled[row, c("n", "beta", "se", "p_heterogeneity", "i2")], use.names = FALSE),
      c(1800, beta, sum(fits[2, ]^-2)^-0.5, exp(-q / 2), max(0, 1 - 2 / q))
    )
    # Near 0, the score test's sign needn't be that of lm().
    signs <- ifelse(abs(fits[1, ]) < fits[2, ] / 4, ".", ifelse(fits[1, ] > 0, "[+]", "-"))
    expect_match(pooled$direction[row], paste(signs, collapse = ""))
  }
  whole <- cohort(1:1800, 1:4)[1, ]
  expect_equal(pooled[1, c("beta", "log10_p")], whole[c("beta", "log10_p")],
    tolerance = 0.1, ignore_attr = TRUE
  )
  skip_if_not_installed("ggplot2")
  drawn <- plot_forest(pooled, 1)$data
  expect_equal(drawn$beta[match(c(2, "Pooled"), drawn$study)], c(pooled$beta_2[1], pooled$beta[1]))
})

test_that("p-values are pooled by their own tails, past underflow", {
  log10_p <- function(z) (log(2) + stats::pnorm(-z, log.p = TRUE)) / log(10)
  tables <- lapply(c(9, 8), effect_table, p_value = 0, log10_p = log10_p(40))
  expect_equal(meta_analyse(tables)$log10_p, log10_p(40 * sqrt(2)), tolerance = 1e-5)
})

test_that("a pooled beta doesn't point against a significant z", {
  pooled <- meta_analyse(lapply(c(0.2, 0.3), effect_table, z = -3))
  expect_equal(c(pooled$z, pooled$beta), c(-3 * sqrt(2), -0.3))
  expect_identical(pooled$direction, "--")
})

test_that("what is ambiguous is left out and named", {
  tables <- lapply(c(0.2, 0.4), function(beta) {
    rbind(
      effect_table(beta), effect_table(beta, snp1 = "at", pos1 = 11, other_allele1 = "T"),
      effect_table(beta + 0:1, snp1 = "twice", pos1 = 12), effect_table(NA, snp1 = "no", pos1 = 13),
      effect_table(beta, other_allele1 = if (beta > 0.3) "C" else "AT")
    )
  })
  said <- capture_messages(pooled <- meta_analyse(tables))
  expect_match(said[1], "ambiguous strand: at x b")
  expect_identical(pooled$direction, c("++", "?+", "+?"))
  reasons <- c("ambiguous strand", "ambiguous match", "ambiguous match", "no fit")
  expect_identical(attr(pooled, "left_out")$reason, rep(reasons, 2))
  expect_identical(nrow(suppressMessages(meta_analyse(tables, same_strand = TRUE))), 4L)
})

test_that("tables that can't be pooled are refused", {
  pool <- function(...) meta_analyse(list(effect_table(0.1, transform = "rank"), effect_table(...)))
  expect_error(pool(test = "logistic"), "across tests")
  expect_error(pool(test = "anova"), "\"anova\", which has no one effect")
  expect_error(pool(transform = "none"), "across scales")
  expect_error(pool(pos1 = 15, pos2 = 25), "genome builds")
  expect_error(pool(snp1 = "c", pos1 = 15), "No tuple")
  expect_error(pool(0.1), "each study once")
  expect_error(pool(effect_allele1 = NULL), "effect alleles")
  expect_error(pool("0,3"), "text in `beta`")
  expect_error(meta_analyse(effect_table()), "list of two")
})

test_that("the command pools the tables of `test`", {
  paths <- sapply(1:2, function(seed) {
    set.seed(seed)
    bed <- tempfile(fileext = ".bed")
    copies <- matrix(stats::rbinom(600, 2, 0.4), 200)
    write_plink(mapped_study(copies, chr = 1:3, phenotype = 1:200 > 90), bed)
    output_of("test", output_of("search", "--bed", bed), "--method", "logistic")
  })
  both <- do.call(rbind, lapply(paths, utils::read.delim))
  pooled <- utils::read.delim(output_of("meta", paths))
  sums <- rowsum(cbind(both$beta, 1) / both$se^2, paste(both$snp1, both$snp2))
  expect_equal(pooled$beta, unname((sums[, 1] / sums[, 2])[paste(pooled$snp1, pooled$snp2)]))
})

test_that("a cohort tests another's list under its own ids and alleles, and may lack some SNPs", {
  set.seed(1)
  copies <- matrix(stats::rbinom(1600, 2, 0.4), 400)
  trait <- stats::rnorm(400, copies[, 1] * copies[, 2])
  cohort <- function(rows, snps, copies, ids, alleles) {
    map <- data.frame(snp = ids, chr = 1:4, pos = 1e3, allele1 = alleles[1], allele2 = alleles[2])
    x <- as_genotypes(copies[rows, ], phenotype = trait[rows], map = map)
    c("--bed", write_plink(x[, snps], tempfile(fileext = ".bed")))
  }
  first <- cohort(1:200, 1:4, copies, paste0("rs", 1:4), c("A", "G"))
  second <- cohort(201:400, 3:1, copies, paste0("v", 1:4), c("T", "C"))
  list <- output_of("search", first, "--score", "linear")
  plain <- save_lines(c("snp1 snp2", "rs1 rs2"), tempfile())
  tables <- c(
    output_of("test", plain, first, "--method", "linear"),
    output_of("test", list, "--ignore-search", second)
  )
  own <- utils::read.delim(tables[2], colClasses = c(counted_allele1 = "character"))
  expect_setequal(paste(own$snp1, own$snp2), c("v1 v2", "v1 v3", "v2 v3"))
  expect_setequal(own$counted_allele1, "T")
  pooled <- read_table(output_of("meta", tables))$table
  expect_identical(paste(pooled$snp1, pooled$n, pooled$direction)[1], "rs1 400 ++")
})

test_that("pooled intervals and heterogeneity hold among twins", {
  set.seed(1)
  map <- data.frame(chr = rep(1:20, each = 10), pos = 1:200 * 1e6, allele1 = "A", allele2 = "G")
  pairs <- as.matrix(expand.grid(1:30 * 3, 100 + 1:30 * 3))
  cohort <- function() {
    copies <- matrix(stats::rbinom(250 * 200, 2, 0.4), 250)
    trait <- rep(scale(copies %*% stats::rnorm(200)), 2) + stats::rnorm(500, sd = 0.5)
    x <- as_genotypes(rbind(copies, copies), phenotype = trait, map = map)
    annotate_interactions(x, test_interactions(x, pairs, "linear", progress = FALSE))
  }
  pooled <- hushed(meta_analyse(list(cohort(), cohort())))
  expect_equal(stats::sd(pooled$beta / pooled$se), 1, tolerance = 0.1)
  expect_lt(mean(pooled$p_heterogeneity < 0.05), 0.08)
})

test_that("a cohort's test of another's result is pooled as that cohort's own variants", {
  set.seed(2)
  cohort <- function(alleles = c("A", "G"), snps = 1:3) {
    copies <- linked_copies(200, 3, 0)
    trait <- stats::rnorm(200, copies[, 1] * copies[, 2])
    mapped_study(copies, 1:3, 1e3, c(alleles[1], "A", "A"), c(alleles[2], "G", "G"), trait)[, snps]
  }
  first <- cohort()
  hit <- vet_interactions(first, search_interactions(first, score = "linear", top = 1))
  for (listed in list(hit, annotate_interactions(first, hit))) {
    pool <- function(x) meta_analyse(list(hit, hushed(test_interactions(x, listed))))
    expect_identical(pool(cohort(c("T", "C")))$direction, "++")
    expect_identical(pool(cohort(c("C", "T")))$direction, "+-")
    expect_error(pool(cohort(c("A", "C"))), "No tuple")
  }
  expect_error(meta_analyse(list(hit, replicate_interactions(cohort(), hit))), "is a replication")

  bed <- function(x) c("--bed", write_plink(x, tempfile(fileext = ".bed")))
  vetted <- output_of("vet", output_of("search", bed(first), "--score", "linear", "--top", 1))
  tested <- output_of("test", vetted, bed(cohort(snps = 3:1)))
  expect_identical(read_table(output_of("meta", vetted, tested))$table$direction, "++")
})
