# Usage: Rscript tools/compare-release.R save FILE [BACKEND]
#        Rscript tools/compare-release.R compare OLD NEW
#
# `save` runs every score, order and option on awkward studies, by the classic tests, with the
# epituple that R_LIBS finds. `compare` fails unless every column in OLD is identical() in NEW,
# which may have more. Tests and relationships need only agree to 6 digits.

# Rare, constant, repeated and nearly empty SNPs; shared and unknown loci; unknown phenotypes.
awkward_study <- function(snps, samples, missing = 0, cases = 0.5) {
  maf <- c(0.5, 0.5, 0.4, 0.01, stats::runif(snps - 4, 0.02, 0.5))
  calls <- vapply(maf, function(p) stats::rbinom(samples, 2, p), integer(samples))
  risk <- stats::qlogis(cases) + (calls[, 1] + calls[, 2]) %% 2 - 0.5 + 0.3 * (calls[, 3] - 1)
  status <- stats::runif(samples) < stats::plogis(risk)
  calls[, 5] <- 0L
  calls[, 6] <- calls[, 1]
  calls[, 7] <- 2L - calls[, 2]
  if (missing > 0) {
    calls[stats::runif(length(calls)) < missing & col(calls) %% 3 != 0] <- NA
    calls[-(1:9), 8] <- NA
    status[c(2, samples)] <- NA
  }
  dimnames(calls) <- list(paste0("id", seq_len(samples)), paste0("rs", seq_len(snps)))
  position <- replace(cumsum(sample(0:300, snps, TRUE)), 9, 0)
  map <- data.frame(chr = sort(rep_len(1:3, snps)), pos = position)
  as_genotypes(calls, phenotype = status, map = map)
}

# Each case is a call, which is run with `x` as each study in turn.
# nolint start: object_usage_linter.
cases_of_searches <- function() {
  pair_scores <- c("mi", "gain", "boost", "logistic")
  for_scores <- function(scores, ...) {
    calls <- eval(substitute(alist(...)))
    unlist(lapply(scores, function(score) lapply(calls, `[[<-`, "score", score)))
  }
  orders <- lapply(3:8, function(k) {
    few <- c(30, 14, 11, 10, 9, 9)[k - 2]
    eval(bquote(for_scores(
      c("mi", "gain"),
      search(x, .(k), .(few)), search(x, .(k), .(few), top = 5, strata = strata(x, 3))
    )))
  })
  c(
    for_scores(
      pair_scores,
      search(x), search(x, top = 1), search(x, top = 3000), search(x, candidates = 10),
      search(x, snps = -2), search(x, min_distance = 500), search(x, top = 5, permutations = 3),
      search(x[rev(seq_len(nrow(x)))[-3], rev(seq_len(ncol(x)))[-3]]),
      partners(x), partners(x, c(1, 4, 9), top = 3, min_distance = 500), extend(x, cbind(c(1, 3)))
    ),
    for_scores(
      c("mi", "gain"),
      search(x, strata = strata(x, 2)), search(x, strata = strata(x, 64)),
      search(x, 3, 12, top = 5, permutations = 2, strata = strata(x, 2), min_distance = 200),
      partners(x, top = 2, strata = strata(x, 3)), extend(x, rbind(1:2, 2:3, c(1, 3))),
      extend(x, 1:4, strata = strata(x, 2), min_distance = 100), extend(x, c(1:4, 9:11), snps = 12)
    ),
    unlist(orders),
    for_scores(
      c("mi", "gain", "anova", "linear"),
      search(x, phenotype = sin(seq_len(nrow(x))^2)),
      search(x, phenotype = sin(seq_len(nrow(x))), covariates = seq_len(nrow(x)), permutations = 2)
    )
  )
}

cases_of_the_rest <- function() {
  alist(
    rank_snps(x, backend = backend), rank_snps(x, strata = strata(x, 5), backend = backend),
    ld_matrix(x, backend = backend), colnames(prune_ld(x, r2 = 0.01, backend = backend)),
    colnames(prune_ld(x, r2 = 0.005, window = Inf, max_distance = 900, backend = backend)),
    relationship_matrix(x[seq_len(min(nrow(x), 150)), ], backend = backend),
    snp_info(x), colnames(filter_snps(x, maf = 0.05)),
    test_association(x, rbind(1:2, 3:4), backend = backend),
    test_association(x, 2:4, strata = strata(x, 2), backend = backend),
    test_interactions(x, rbind(1:2, 3:4, c(1, 6))), test_interactions(x, 1:3),
    test_interactions(x, rbind(1:2, 3:4), "logistic", covariates = sin(seq_len(nrow(x)))),
    test_interactions(x, 1:3, "logistic", strata = strata(x, 3))
  )
}

save_results <- function(file, backend = "cpu") {
  library(epituple)
  # Release 0.2.0 had no other tests.
  classic <- function(step) {
    if (exists("null_model")) function(...) step(..., classic = TRUE) else step
  }
  search <- function(...) classic(search_interactions)(..., backend = backend, progress = FALSE)
  partners <- function(...) classic(best_partners)(..., backend = backend, progress = FALSE)
  extend <- function(...) classic(extend_interactions)(..., backend = backend, progress = FALSE)
  test_interactions <- classic(epituple::test_interactions)
  strata <- function(x, count) factor(rep_len(c(1, seq_len(count)), nrow(x)))
  here <- environment()
  run <- function(cases, studies, setting = list()) {
    old <- options(setting)
    on.exit(options(old))
    results <- list()
    for (study in names(studies)) {
      for (case in cases) {
        set.seed(1)
        name <- paste(c(study, paste(names(setting), setting), deparse1(case)), collapse = ": ")
        results[[name]] <- tryCatch(
          columns_of(quietly(eval(case, list(x = studies[[study]]), here))),
          error = function(error) {
            message(name, " failed: ", conditionMessage(error))
            list(failure = NA)
          }
        )
      }
    }
    results
  }

  set.seed(1)
  small <- list(
    complete = awkward_study(70, 1000), missing = awkward_study(131, 517, 0.05),
    few_cases = awkward_study(40, 2049, 0.01, cases = 0.03), tiny = awkward_study(16, 33)
  )
  tall <- list(tall = awkward_study(14, 70001, 0.01), tall_complete = awkward_study(14, 140000))
  wide <- list(wide = awkward_study(2500, 1100, 0.002))
  core <- alist(
    search(x), search(x, score = "gain", strata = strata(x, 3)), search(x, score = "boost"),
    search(x, snps = seq_len(min(ncol(x), 200)), score = "logistic"), partners(x, top = 2),
    search(x, 3, 60), search(x, 4, 12, score = "gain"), extend(x, 1:2)
  )
  results <- c(
    run(c(cases_of_searches(), cases_of_the_rest()), small),
    run(c(core, cases_of_the_rest()[c(1:5, 11)]), tall), run(core, wide),
    run(core, wide, list(epituple.memory = if (backend == "cpu") 4e5 else 2e6)),
    run(core, small[2], list(epituple.queue = 64)),
    run(alist(search(x, device = c(0, 0)), search(x, 3, 40, threads = 1)), wide),
    run(alist(as.matrix(simulate_genotypes(9, 99, missing = 0.1, penetrance = diag(3)))), small[1])
  )
  found <- backends()
  for (kernel in strsplit(found$kernels[match(backend, found$backend)], ", ")[[1]]) {
    results <- c(results, run(core, c(small[1:3], tall[1]), list(epituple.kernel = kernel)))
  }
  saveRDS(results, file)
  cat("Saved", length(results), "results of epituple", format(packageVersion("epituple")), "\n")
}
# nolint end

quietly <- function(code) suppressMessages(suppressWarnings(code))
columns_of <- function(x) if (is.data.frame(x)) lapply(x, identity) else list(all = c(x))

compare_results <- function(old, new) {
  old <- readRDS(old)
  new <- readRDS(new)
  differing <- function(cases, same) {
    Filter(length, lapply(stats::setNames(nm = cases), function(case) {
      failed <- "failure" %in% names(old[[case]])
      Filter(function(name) {
        failed || !isTRUE(same(old[[case]][[name]], new[[case]][[name]]))
      }, names(old[[case]]))
    }))
  }
  inexact <- differing(names(old), function(...) identical(..., num.eq = FALSE))
  fits <- grep("test_(interactions|association)|relationship", names(inexact), value = TRUE)
  close <- setdiff(fits, names(differing(fits, function(...) all.equal(..., tolerance = 1e-6))))
  wrong <- inexact[setdiff(names(inexact), close)]
  writeLines(sprintf("%s differs in %s", names(wrong), vapply(wrong, toString, "")))
  cat(
    length(old) - length(inexact), "results are identical,", length(close),
    "fits agree to 6 digits, and", length(wrong), "differ\n"
  )
  quit(status = as.integer(length(wrong) > 0))
}

arguments <- commandArgs(TRUE)
action <- switch(arguments[1],
  save = save_results,
  compare = compare_results,
  stop("The first argument must be `save` or `compare`.")
)
do.call(action, as.list(arguments[-1]))
