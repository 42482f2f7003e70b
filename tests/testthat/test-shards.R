study <- seeded(awkward_study(40, 200, missing = 0.05, incomplete = 0.3, strata = 3))
x <- study$x

test_that("shards hold each unit of the work once, in equal parts", {
  withr::local_seed(1)
  for (case in 1:60) {
    end <- (if (case == 1) max_shared_permutations + 1 else sample(c(1, 2, 7, 300), 1)) * 2^32
    cuts <- matrix(sort(c(0, end, floor(runif(2 * sample(0:4, 1)) * end))), 2)
    work <- new_spans(cuts[1, ], cuts[2, ])
    shards <- if (case == 1) 3 else sample(40, 1)
    parts <- lapply(seq_len(shards), shard_spans, work = work, shards = shards)
    sizes <- vapply(parts, span_units, 0)
    expect_identical(Reduce(join_spans, parts), work)
    expect_identical(sum(sizes), sum(cuts[2, ] - cuts[1, ]))
    expect_lte(diff(range(sizes)), 34)
  }
})

test_that("a shard is spread along a search, and splits at most two permutations", {
  for (shard in c(1, 20, 64)) {
    spans <- shard_spans(new_spans(0, 2^32), shard, 64)
    expect_equal(weighted.mean(spans$from + spans$to, spans$to - spans$from), 2^32)
    spans <- shard_spans(new_spans(0, 1001 * 2^32), shard, 64)
    edges <- unlist(spans)
    expect_lte(length(unique(edges[edges %% 2^32 != 0] %/% 2^32)), 2)
  }
})

test_backends("merged shards are the serial result", function(backend) {
  wide <- seeded(awkward_study(300, 60, missing = 0.05, incomplete = 0.3))$x
  tied <- as_genotypes(matrix(rep(c(0, 2), 10), 20, 25), phenotype = rep(c(TRUE, FALSE), 10))
  searches <- list(
    list(x, 3, top = 20), list(x, 4, 12, top = 1e4, score = "gain"), list(tied, 3, top = 7),
    list(x, 3, 15, permutations = 9, strata = study$strata), list(x, snps = 1:2, permutations = 2),
    list(wide, score = "boost", permutations = 1, classic = TRUE),
    list(wide, score = "logistic", top = 5e4, classic = TRUE),
    list(x, 3, min_distance = 1, permutations = 1), list(x, min_distance = 1e9, permutations = 1),
    list(x, score = "boost", top = 10, strata = study$strata, permutations = 2)
  )
  for (i in 8:9) searches[[i]][[1]]$snps[c("chr", "pos")] <- list("1", rep(1:20, 2))
  for (search in searches) {
    expected <- seeded(do.call(search_interactions, c(search, backend = "cpu")))
    for (shards in c(1, 3, 11)) {
      plan <- seeded(do.call(plan_search, c(search, shards = shards)))
      backends <- rep_len(c(backend, "cpu"), shards)
      parts <- Map(run_shard, list(plan), rev(seq_len(shards)), backend = backends)
      expect_same_result(merge_shards(plan, parts), expected)
    }
  }
})

test_that("shards search no tuple twice", {
  plan <- seeded(plan_search(x, 3, shards = 5, permutations = 2))
  expect_identical(tuples_searched(all_shards(plan)), 3 * choose(length(polymorphic(study)), 3))
})

test_that("merging refuses shards that are missing, repeated, foreign or damaged", {
  plan_of <- function(..., shards = 4, seed = 1) {
    seeded(plan_search(x, 3, ..., permutations = 1, shards = shards), seed)
  }
  plan <- plan_of()
  shards <- all_shards(plan)
  with_first <- function(shard) merge_shards(plan, replace(shards, 1, list(shard)))
  expect_error(merge_shards(plan, shards[-(2:3)]), "4 shards once. Missing: 2, 3.", fixed = TRUE)
  expect_error(merge_shards(plan, shards[c(1:4, 2)]), "once. Repeated: 2.", fixed = TRUE)
  expect_error(merge_shards(plan, list()), "Missing: 1, 2, 3, 4.")
  expect_error(with_first(run_shard(plan_of(top = 5), 1)), "`top` (5 there, 100 he", fixed = TRUE)
  expect_error(with_first(run_shard(plan_of(seed = 2), 1)), "permutations that were drawn")
  expect_error(with_first(run_shard(plan_of(shards = 5), 1)), "one of 5 shards, not of 4")
  expect_error(with_first(NULL), "Element 1 of `shards` is not")
  expect_error(with_first(replace(shards[[1]], "format", 4L)), "is in format 4")
  expect_error(with_first(replace(shards[[1]], "done", list(new_spans()))), "don't cover")

  paths <- file.path(withr::local_tempdir(), paste0(1:4, ".rds"))
  Map(saveRDS, shards, paths)
  expect_identical(merge_shards(plan, paths), merge_shards(plan, shards))
  writeBin(readBin(paths[3], raw(), 100), paths[3])
  expect_error(merge_shards(plan, paths), "3.rds is missing or damaged")
  unlink(paths[2])
  expect_error(merge_shards(plan, paths), "2.rds is missing or damaged")
})

test_that("the steps check their arguments, and print", {
  plan <- seeded(plan_search(x, 3, 10, shards = 2, permutations = 3))
  expect_output(print(plan), "120 tuples of order 3 among 10 SNPs .* 3 permutations, in 2 shards")
  expect_output(print(run_shard(plan, 2)), "Shard 2 of 2")
  expect_error(plan_search(x), "`shards` must be one whole number")
  expect_error(plan_search(x, shards = 2, backend = "cpu"), "Unknown argument")
  expect_error(plan_search(x, shards = 2, permutations = 3e6), "at most 2,000,000 permutations")
  expect_error(run_shard(plan, 0), "`shard` must be one whole number from 1 to 2")
  expect_error(run_shard(x, 1), "must be a result of `plan_search")
  expect_error(run_shard(replace(plan, "format", 4L), 1), "The plan is in format 4")
  expect_error(merge_shards(plan, 1:2), "`shards` must be a list")
  plan$saved$plan_version <- 0L
  expect_error(run_shard(plan, 1), "cuts searches differently")
})

test_that("a plan, a shard and a checkpoint of format 1 still work", {
  plan <- readRDS(test_path("fixtures", "plan-format-1.rds"))
  search <- function(...) search_interactions(plan$question$x, 3, top = 10, permutations = 2, ...)
  expected <- seeded(search())
  shards <- list(test_path("fixtures", "shard-format-1.rds"), run_shard(plan, 2))
  expect_true(all.equal(merge_shards(plan, shards), expected, tolerance = 0))

  folder <- withr::local_tempdir()
  file.copy(dir(test_path("fixtures", "checkpoint-format-1"), full.names = TRUE), folder)
  expect_message(found <- search(checkpoint = folder), "with 50% done")
  expect_same_result(found, expected)
})

test_that("work on many samples goes on in the order of SNPs that it began in", {
  many <- seeded(simulate_genotypes(40, rare_last_samples, maf = c(0.01, 0.5)))
  search <- function(...) seeded(search_interactions(many, 3, top = 300, ...))
  expected <- search()
  plan <- plan_search(many, 3, top = 300, shards = 2)
  older <- as_first_version(plan)
  folder <- withr::local_tempdir()
  shards <- list(run_shard(older, 1, checkpoint = folder), run_shard(older, 2))
  expect_same_result(merge_shards(plan, shards), expected)
  expect_lt(tuples_searched(found <- search(checkpoint = folder)), 0.6 * choose(40, 3))
  expect_same_result(found, expected)

  own <- run_shard(plan, 1)
  expect_false(identical(own$hits, shards[[1]]$hits))
  expect_error(merge_shards(plan, list(own, shards[[2]])), "don't cover the whole search")
  expect_error(merge_shards(plan, list(shards[[2]], own)), "don't cover the whole search")
})

test_that("a plan with a large study's own kinship holds its calls once", {
  large <- seeded(simulate_genotypes(400, 3004, means = diag(3)))
  asked <- list(large, snps = 1:20, kinship = TRUE, top = 3, progress = FALSE)
  plan <- hushed(do.call(plan_search, c(asked, shards = 1)))
  saved <- serialize(plan, NULL)
  expect_length(grepRaw(c(large$calls[, 7]), saved, fixed = TRUE, all = TRUE), 1)
  plan <- unserialize(saved)
  merged <- hushed(merge_shards(plan, run_shard(plan, 1, progress = FALSE), progress = FALSE))
  expect_equal(merged$g, hushed(do.call(search_interactions, asked))$g)
})
