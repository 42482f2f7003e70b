four_samples <- function(ids = c("a", "b", "c", "d"), family = ids) {
  as_genotypes(data.frame(FID = family, IID = ids, PHENOTYPE = c(1, 2, 2, 1), rs1 = c(0, 1, 2, 0)))
}

case_of <- function(phenotype, x = four_samples()) {
  outcome <- outcome_of(x, phenotype = phenotype, trait = "binary")
  check_controls(outcome)
  outcome$case
}

test_that("every coding of a phenotype gives the same cases", {
  codings <- list(
    c(TRUE, FALSE, NA, TRUE), c(1, 0, NA, 1), c(1L, 0L, -9L, 1L), c(2, 1, 0, 2), c(2, 1, -9, 2),
    c("case", "control", NA, "case"), c("Affected ", "UNAFFECTED", "", "affected"),
    factor(c("yes", "no", NA, "yes"), c("yes", "no", "unused")), c("2", "1", "-9", "2"),
    factor(c(1, 0, NA, 1), 1:0), cbind(c(2, 1, NaN, 2)), data.frame(status = c(1, 0, NA, 1))
  )
  for (coding in codings) {
    expect_identical(expect_silent(case_of(coding)), c(TRUE, FALSE, NA, TRUE))
  }
  expect_identical(case_of(NULL), c(FALSE, TRUE, TRUE, FALSE))
})

test_that("other labels say which was taken as the case", {
  expect_message(case <- case_of(factor(c("x", "z", "z", "x"), c("z", "x"))), '"x" as the cases')
  expect_identical(case, c(TRUE, FALSE, FALSE, TRUE))
  expect_message(case <- case_of(rep(c("asthma", "control"), 2)), '"asthma" as the cases')
  expect_identical(case, c(TRUE, FALSE, TRUE, FALSE))
})

test_that("unusable phenotypes are refused", {
  expect_error(case_of(c(1.5, 2, 1, 1)), "holds 1.5")
  expect_error(case_of(c("a", "b", "c", "a")), "two labels, and has 3")
  expect_error(case_of(c(1, 0)), "2 values for 4 samples")
  expect_error(case_of(rep(TRUE, 4)), "4 cases and 0 controls")
  expect_error(case_of(rep(NA, 4)), "No sample has a phenotype")
  expect_error(case_of(list(1, 0, 1, 0)), "must be a vector")
  expect_error(case_of(mean), "must be a vector")
  expect_error(case_of("status"), "column of `sample_info")
  expect_error(case_of(data.frame(IID = letters[1:4], p = 0:1, q = 0:1)), "2 columns.*p, q")
  x <- as_genotypes(data.frame(PHENOTYPE = c(1.7, 1, 2, -9), rs1 = 0))
  expect_identical(phenotype(x), c(1.7, 1, 2, NA))
  expect_output(print(x), "quantitative, 1 missing")
  expect_error(case_of(NULL, x), "holds 1.7")
  expect_identical(case_of(phenotype(x) > 1.5, x), c(TRUE, FALSE, TRUE, NA))
})

test_that("phenotypes join by id in any order, and absent ids are reported", {
  expect_identical(case_of(c(d = 1, c = 0, a = 0, b = 0)), c(FALSE, FALSE, FALSE, TRUE))
  x <- four_samples()
  # Only the absent id shows that the coding is PLINK's.
  said <- capture_messages(phenotype(x) <- c(c = 1, z = 2, a = 0))
  expect_match(said[1], "2 samples with no value in `phenotype`: b, d")
  expect_match(said[2], "1 id .*: z")
  expect_identical(phenotype(x), c(NA, NA, 1, NA))
  expect_error(case_of(c(p = 1, q = 0, r = 1, s = 0)), "None of the ids")
  expect_error(case_of(c(a = 1, a = 0, b = 1, c = 0)), "more than once: a")
  phenotype(x) <- NULL
  expect_identical(phenotype(x), rep(NA_real_, 4))
})

test_that("PLINK's phenotype files work as read.table() returns them", {
  x <- four_samples(c("007", "100000", "3", "4"), "f")
  rows <- c("f 4 1", "f 3 -9", "f 007 2", "f 100000 0")
  for (header in list(NULL, "FID IID asthma", "#FID IID asthma")) {
    table <- read.table(text = c(header, rows), header = !is.null(header), comment.char = "")
    expect_identical(case_of(table, x), c(TRUE, NA, NA, FALSE))
  }
})

test_that("repeated ids join by family", {
  x <- four_samples(c(1, 2, 1, 2), c("f", "f", "g", "g"))
  table <- data.frame(FID = c("g", "g", "f", "f"), IID = 1:2, p = c(1, 1, 1, 2))
  expect_identical(case_of(table, x), c(FALSE, TRUE, FALSE, FALSE))
  expect_error(case_of(c(`1` = 1, `2` = 0), x), "more than once")
})

test_that("strata number the groups, and NA leaves a sample out", {
  x <- four_samples()
  forms <- list(
    c("n", "s", NA, "s"), c(5, 70, NaN, 70), factor(c("n", "s", "", "s"), c("", "e", "n", "s")),
    c(d = "s", c = NA, b = "s", a = "n"), data.frame(IID = letters[4:1], k = c(2, -9, 2, 1)),
    rawToChar(as.raw(c(0xc3, 0x85))) |> paste(c("n", "s", "s", "s")) |> replace(3, ""),
    data.frame(p = c(1, 1, NA, 1), q = c(FALSE, TRUE, TRUE, TRUE))
  )
  for (strata in forms) {
    outcome <- outcome_of(x, strata = strata)
    expect_identical(outcome$groups, c(0L, 3L, NA, 2L))
    expect_identical(outcome$stratum_count, 2L)
  }
  expect_identical(outcome_of(x, strata = "family")$groups, c(0L, 3L, 5L, 6L))
  expect_error(outcome_of(x, strata = c(1, NA, NA, 1)), "0 cases and 2 controls")
  x <- simulate_genotypes(1, 65)
  expect_error(outcome_of(x, strata = 1:65), "limit is 64")
  expect_identical(outcome_of(x, phenotype = c(NA, rep(0:1, 32)), strata = 1:65)$stratum_count, 64L)
})

test_that("covariates become the model matrix", {
  x <- four_samples()
  table <- data.frame(age = c(30, NA, 50, 41), site = c("p", "q", "r", NA), smokes = c(TRUE, FALSE))
  expected <- model.matrix(~., model.frame(~., table, na.action = na.pass))[, -1]
  expect_equal(resolve_covariates(x, table), expected, ignore_attr = TRUE)
  plink <- cbind(FID = 0, IID = letters[1:4], table)[4:1, ]
  plink$age[3] <- -9
  expect_identical(resolve_covariates(x, plink), resolve_covariates(x, table))
  pcs <- cbind(pc = c(d = 1, c = 2, b = 3, a = -9))
  expect_warning(expect_identical(resolve_covariates(x, pcs)[, 1], c(-9, 3:1)), "`pc` is -9")
  expect_null(resolve_covariates(x, NULL))
  expect_error(resolve_covariates(x, c(1, 2, Inf, 4)), "infinite")
  expect_error(resolve_covariates(simulate_genotypes(1, 300), paste0("s", 1:300)), "300 distinct")
})

test_that("a model names the column that the stored phenotype came from, until it changes", {
  x <- seeded(simulate_genotypes(10, 50))
  sample_info(x)$height <- seeded(stats::rnorm(50))
  phenotype(x) <- "height"
  shown <- function(x) summary(null_model(x, progress = FALSE))[2]
  expect_match(shown(x[1:40, ]), "^height: 40 samples")
  sample_info(x)$phenotype <- seeded(stats::rexp(50))
  expect_match(shown(x), "^The phenotype")
})
