# Blocks of linked SNPs, common and rare, most of them poorly imputed. The last has one call.
set.seed(1)
samples <- 300
blocks <- lapply(1:21, function(block) {
  imputed_study(samples, 7, runif(1, 0.1, 1.2), 0.8, missing = 0.01, maf = runif(1, 0.04, 0.5))
})
dosages <- unname(cbind(do.call(cbind, lapply(blocks, `[[`, "dosages")), runif(samples, 0, 0.45)))
snps <- ncol(dosages)
map <- data.frame(chr = (seq_len(snps) - 1) %/% 49 + 1, pos = seq_len(snps))
study <- as_genotypes(dosages, map = map)
age <- rnorm(samples)
hidden <- scale(dosages[, snps]) * scale(blocks[[3]]$truth[, 1])
trait <- replace(rnorm(samples, 0.5 * age + blocks[[1]]$truth[, 2] + 0.6 * hidden), 1:5, NA)
# This lets so small a search have a bar, and several shards.
local_small_search <- function(frame = parent.frame()) {
  swap <- function(values) Map(utils::assignInNamespace, names(values), values, "epituple")
  usual <- mget(c("least_kept", "dosage_strip"), asNamespace("epituple"))
  withr::defer(swap(usual), frame)
  swap(list(least_kept = c(300, 300), dosage_strip = 16))
}
search <- function(..., x = study, find = search_interactions, score = "linear", threads = 1) {
  suppressMessages(find(x, ..., score = score, threads = threads, progress = FALSE))
}
pair_keys <- function(result) paste(result$index1, result$index2)
all_pairs <- t(combn(snps, 2))
test_all <- function(model, method = "linear") {
  test_interactions(study, all_pairs, method, model = model, threads = 1, progress = FALSE)
}
model <- hushed(null_model(study, trait, covariates = cbind(age)))
tested <- test_all(model)
tested <- tested[order(tested$log10_p), ]

test_that("a search of dosages finds the best of all pairs, which calls don't", {
  local_small_search()
  found <- search(model = model, top = 20)
  expect_identical(pair_keys(found), pair_keys(tested)[1:20])
  expect_equal(found$p_value, tested$p_value[1:20])
  expect_identical(found$index2[1], snps)
  expect_lt(attr(found, "search")$refitted, 2000)
  by_calls <- search(x = round(dosages), phenotype = trait, covariates = cbind(age), top = 20)
  expect_lt(sum(pair_keys(by_calls) %in% pair_keys(found)), 15)
  passing <- tested[which(tested$p_value < 1e-3), ]
  expect_identical(pair_keys(search(model = model, p = 1e-3)), pair_keys(passing))
})

test_that("so does a search of cases, and a classic one", {
  local_small_search()
  for (asked in list(c("logistic", FALSE), c("logistic", TRUE), c("linear", TRUE))) {
    phenotype <- if (asked[1] == "linear") trait else trait > quantile(trait, 0.6, na.rm = TRUE)
    model <- hushed(null_model(study, phenotype, classic = as.logical(asked[2])))
    expected <- test_all(model, asked[1])
    found <- search(model = model, score = asked[1], top = 20)
    expect_setequal(pair_keys(found), pair_keys(expected)[order(expected$log10_p)[1:20]])
  }
})

test_that("so does one of rare alleles, of two ancestries, and of few cases", {
  local_small_search()
  source(system.file("benchmarks", "dosage_studies.R", package = "epituple"), local = TRUE)
  expect_length(lost_pairs(dosage_study("rare alleles", FALSE, 1), 20), 0)
  expect_length(lost_pairs(dosage_study("two ancestries", FALSE, 2, snps = 132), 20), 0)
  expect_length(lost_pairs(dosage_study("few cases or skew", TRUE, 1, snps = 132), 20), 0)
})

test_that("the quick score is near the test's where SNPs go with the covariates", {
  source(system.file("benchmarks", "dosage_studies.R", package = "epituple"), local = TRUE)
  own <- dosage_study("two ancestries", FALSE, 3, snps = 60)
  found <- search(x = own$x, phenotype = own$phenotype, covariates = own$covariates, top = 500)
  expect_lt(max(stats::qnorm(found$p_value / 2, lower.tail = FALSE) - sqrt(found$first_score)), 0.3)
})

test_that("sets, distances, extensions and partners have their own pairs", {
  local_small_search()
  has <- function(set) tested$index1 %in% set | tested$index2 %in% set
  expect_best <- function(found, rows) {
    expect_identical(pair_keys(found), pair_keys(tested[rows, ])[1:10])
    expect_equal(attr(found, "search")$ranked, sum(rows))
  }
  within <- tested$index1 %in% 1:100 & tested$index2 %in% 1:100
  crossing <- tested$index1 %in% 1:100 & tested$index2 %in% 101:110
  found <- search(model = model, top = 10, with = 91:110, snps = 1:100)
  expect_best(found, (within & has(91:100)) | crossing)
  is_apart <- map$chr[tested$index1] != map$chr[tested$index2]
  expect_best(search(model = model, top = 10, min_distance = Inf), is_apart)
  expect_best(search(cbind(17), model = model, top = 10, find = extend_interactions), has(17))
  partners <- search(model = model, top = 2, find = best_partners)
  for (snp in seq(1, snps, by = 10)) {
    own <- partners[partners$snp == colnames(study)[snp], ]
    expect_identical(pair_keys(own), pair_keys(tested[has(snp), ])[1:2])
  }
})

test_that("threads, shards and checkpoints give one result, permutations too", {
  local_small_search()
  cases <- hushed(null_model(study, trait > quantile(trait, 0.7, na.rm = TRUE)))
  asked <- list(model = cases, score = "logistic", top = 5, permutations = 2)
  again <- function(...) withr::with_seed(1, do.call(search, c(asked, list(...))))
  expected <- again()
  expect_true(all(attr(expected, "search")$null_maxima > 10))
  expect_true(all.equal(again(threads = 2, checkpoint = tempfile()), expected, tolerance = 0))
  plan <- withr::with_seed(1, hushed(do.call(plan_search, c(list(study, shards = 5), asked))))
  shards <- lapply(1:5, run_shard, plan = plan, progress = FALSE)
  merged <- hushed(merge_shards(plan, shards, progress = FALSE))
  expect_true(all.equal(merged, expected, tolerance = 0))
})

test_backends("every kernel gives one result", function(backend) {
  local_small_search()
  withr::local_options(epituple.gpu_products = 0)
  found <- on_every_kernel(backend, function() search(model = model, top = 20, backend = backend))
  expect_identical(pair_keys(found), pair_keys(tested)[1:20])
})
