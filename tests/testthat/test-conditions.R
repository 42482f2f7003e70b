test_that("errors have a class for their cause, and show the user's own call", {
  x <- simulate_genotypes(20, 100)
  expect_kind <- function(call, kind, shown = call) {
    error <- tryCatch(eval(call), error = identity)
    expect_identical(class(error)[1:2], c(paste0("epituple_", kind, "_error"), "epituple_error"))
    expect_identical(conditionCall(error), shown)
  }
  expect_kind(quote(search_interactions(x, top = 0)), "input")
  inner <- quote(rank_snps(x, top = 0))
  expect_kind(bquote(test_interactions(x, .(inner))), "input", inner)
  expect_kind(quote(extend_interactions(x, 1:8)), "limit")
  expect_kind(quote(rank_snps(x, strata = 1:100)), "limit")
  expect_kind(quote(search_interactions(x, 9)), "limit")
  expect_kind(quote(search_interactions(x, top = 1e8)), "limit")
  expect_kind(quote(search_interactions(x, 3, score = "logistic")), "limit")
  expect_kind(quote(as_genotypes(sum)), "input")
  expect_kind(quote(x["nobody", ]), "input")
  expect_kind(quote(rank_snps(x, backend = "cuda", device = 1000)), "device")

  folder <- withr::local_tempdir()
  search_interactions(x, checkpoint = folder)
  expect_kind(quote(search_interactions(x, top = 3, checkpoint = folder)), "checkpoint")

  withr::local_options(epituple.kernel = "none")
  expect_kind(quote(search_interactions(x)), "device")
})

test_that("all.equal() ignores where a search ran, and for how long", {
  x <- simulate_genotypes(20, 100)
  found <- search_interactions(x)
  other <- withr::with_options(
    list(epituple.kernel = "portable"), search_interactions(x, backend = "cpu")
  )
  expect_true(all.equal(found, other))
  expect_type(all.equal(found, search_interactions(x, score = "gain")), "character")
})

test_that("an error about `condition` names it, and not `covariates`", {
  x <- seeded(simulate_genotypes(10, 100))
  search <- function(...) hushed(search_interactions(x, ..., condition = 3, progress = FALSE))
  expect_error(search(score = "case-only"), "can't take `condition`[.]")
  expect_error(search(score = "case-only", covariates = 1:100), "`covariates` or `condition`")
  expect_error(search(score = "gain"), "can't take `condition`.*`condition = FALSE`")
  expect_error(search(order = 4, score = "boost"), "and no `condition`,")
  expect_error(test_association(x, 4:8, condition = 3), "With `condition`")
  copies <- replace(as.matrix(x), cbind(which(phenotype(x) == 1), 3), NA)
  expect_error(null_model(copies, phenotype(x), condition = 3), "with calls at `condition`")
})
