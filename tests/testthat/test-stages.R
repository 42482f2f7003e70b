test_that("the top list is that of refitting every tuple", {
  for (seed in 1:8) {
    x <- small_cohort(seed, samples = 300, snps = 80)
    score <- c("boost", "logistic", "anova", "linear")[(seed - 1) %% 4 + 1]
    model <- null_model(
      x, if (score %in% c("anova", "linear")) c("height", "mass")[1 + (seed > 4)],
      covariates = if (seed > 2) "age", strata = if (seed > 4) "site"
    )
    every <- test_interactions(x, t(utils::combn(80, 2)), score, model = model)
    every <- every[order(every$log10_p), ]
    search <- function(...) hushed(search_interactions(x, model = model, score = score, ...))
    found <- search(top = 20)
    expect_identical(result_tuples(found), result_tuples(every[1:20, ]), label = toString(seed))
    expect_lt(attr(found, "search")$refitted, nrow(every))
    expect_identical(search(p = 0.01)$p_value, every$p_value[which(every$p_value < 0.01)])
    partners <- hushed(best_partners(x, 1:3, model = model, score = score))
    for (row in 1:3) {
      own <- every$snp1 == partners$snp[row] | every$snp2 == partners$snp[row]
      expect_identical(partners$p_value[row], every$p_value[own][1])
    }
  }
})

test_that("the margin holds for refits that stray from the scan, with light or heavy tails", {
  withr::local_seed(1)
  lost <- vapply(1:60, function(case) {
    scanned <- sort(abs(rnorm(1e5)), TRUE)[1:20000]
    found <- scanned + c(0.02, 0.1, 0.2)[case %% 3 + 1] * rt(20000, c(10, Inf)[case %% 2 + 1])
    settled <- settle_lists(scanned, rep(1L, 20000), function(rows) found[rows], 100, 0, Inf)
    sum(!settled$is_refitted[order(-found)[1:100]])
  }, 0)
  expect_lte(sum(lost), 1)
})

test_that("a deep list takes few rounds, and stops at the first step that settles it", {
  scanned <- seq(6, 4, length.out = 20000)
  rounds <- integer()
  refit <- function(rows) {
    rounds <<- c(rounds, max(rows))
    scanned[rows] + rep_len(c(-0.15, 0, 0.15), 20000)[rows]
  }
  settle_lists(scanned, rep(1L, 20000), refit, 100, 0, Inf)
  expect_identical(rounds, c(300L, 1013L, 1520L))
})

test_that("a scan that kept too few is repeated", {
  x <- small_cohort(samples = 300, snps = 80)
  given <- model_arguments(phenotype = "height", covariates = "age")
  question <- exhaustive_question(x, 2, NULL, 20, NULL, "anova", 0, 0, NULL, NULL, given)
  answer <- function(question) {
    hushed(answer_question(question, list(backend = "cpu", threads = 1), FALSE))
  }
  searched <- tuples_searched(found <- answer(replace(question, "keep", 20)))
  expect_gt(searched, choose(80, 2))
  expect_identical(bare(found), bare(answer(question)))
})

test_that("relatives make no false hits by default", {
  withr::local_seed(1)
  # A few strong SNPs would stand for the means of fewer families.
  family <- rep(1:60, each = 10)
  copies <- matrix(rbinom(60 * 400, 2, 0.4), 60)[family, ]
  differs <- runif(length(copies)) < 0.3
  copies[differs] <- rbinom(sum(differs), 2, 0.4)
  trait <- drop(scale(copies) %*% rnorm(400, sd = 0.06)) + rnorm(600)
  search <- function(...) {
    search_interactions(copies, score = "anova", phenotype = trait, p = 1e-4, ...)
  }
  expect_message(found <- search(), "takes the study's own kinship")
  expect_lt(nrow(found), 20)
  expect_gt(nrow(suppressWarnings(search(classic = TRUE))), 200)
})

test_that("a scan that fills in missing calls loses no tuple, and reports the true calls", {
  x <- withr::with_seed(1, simulate_genotypes(45, 16384, maf = c(0.01, 0.5), missing = 0.015))
  every <- test_interactions(x, t(utils::combn(45, 2)))
  best <- every[order(every$log10_p)[1:20], ]
  found <- search_interactions(x, score = "boost", top = 20)
  expect_identical(result_tuples(found), result_tuples(best))
  expect_identical(found$n, best$n_tested)
})
