#' How long a search will take
#'
#' Tries a plan for a second or two, at places spread over the whole search, and scales that up. For
#' a search of over ten seconds, the estimate is usually within a factor of 1.5.
#'
#' The trial first lays out the SNPs as the search would, which takes longer on a biobank. Run it on
#' the kind of machine that will do the work, and while nothing else is busy there.
#'
#' The time leaves out fitting the model, which [plan_search()] has done. It can't foresee a second
#' stage that must refit many more tuples than usual or repeat the scan.
#'
#' @param plan A result of [plan_search()].
#' @param ... Must be empty; the arguments after it must be named.
#' @inheritParams search_interactions
#' @return A list, which prints in words:
#' * `seconds`: the whole search as one job, with its permutations, traits and refits.
#' * `shard_seconds`: one of the plan's shards.
#' * `memory`: the bytes that this R session needs, with all that it already holds. A file that is
#'   searched on disk doesn't count, nor does a GPU's memory. It is `NA` without the package ps.
#' * `backend` and `threads`: what the trial ran on.
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 2000, samples = 1000)
#' estimate_time(plan_search(study, order = 3, shards = 10), threads = 2)
#' @export
estimate_time <- function(plan, ..., backend = "auto", device = 0, threads = NULL) {
  check_no_dots(...)
  plan <- checked_plan(plan)
  if (!inherits(plan, "epituple_plan")) {
    abort("`plan` must be a result of `plan_search()`. For a scan of sums, time one shard.")
  }
  settings <- resolve_settings(backend, device, threads)
  question <- plan$question
  traits <- trait_count(question)
  # The first search brings the genotypes in. One more of each kind stands for the rest.
  counts <- c(1, traits - 1, traits * length(question$seeds))
  searches <- c(0, first_search(question, 2), 1)[counts > 0]
  counts <- counts[counts > 0]
  opening <- seconds_of(engine <- local_engine_for(question, settings))
  trials <- vapply(searches, function(search) {
    tried_search(engine, question, search, trial_seconds / length(searches))
  }, c(setup = 0, scan = 0))
  memory <- resident_bytes() + bytes_a_hit * traits * min(plan$tuples, kept_count(question))
  scans <- sum(counts * trials["scan", ])
  setups <- counts * trials["setup", ]
  structure(class = "epituple_estimate", list(
    seconds = opening + sum(setups) + scans + traits * second_stage_seconds(plan, settings),
    shard_seconds = opening + setups[1] + (sum(setups[-1]) + scans) / plan$shards,
    memory = memory, shards = plan$shards, backend = settings$backend, threads = settings$threads
  ))
}

trial_seconds <- 2
bytes_a_hit <- 300 # in the engine, as columns, and in the result

# Where the trial's stretches start, in an order that spreads the first few too.
trial_places <- c(5, 13, 1, 9, 7, 15, 3, 11) / 16

seconds_of <- function(work) {
  started <- now()
  force(work)
  now() - started
}

# The seconds of a search's `setup` and of its `scan`. A short search is simply run.
tried_search <- function(engine, question, search, seconds) {
  setup <- seconds_of(layout <- begin_search(engine, question, search))
  first <- run_briefly(engine, 0, seconds / 4)
  if (first[["tuples"]] >= layout$tuples) {
    return(c(setup = setup, scan = first[["seconds"]]))
  }
  is_permuted <- search_place(question, search)$permutation > 0
  early <- first[["tuples"]]
  if (!is_permuted && scan_floor(question) == -Inf && !scans_dosages(question)) {
    kept <- kept_count(question)
    raise_bar(engine, layout, kept, seconds / 4)
    # Batches double, and each brings a list's worth of hits, as dear as the first tuples.
    early <- min(layout$tuples, max(early, kept * log2(layout$tuples / kept)))
  }
  later <- run_stretches(engine, seconds / 2)
  if (later[["tuples"]] == 0) later <- first
  pace <- function(tried) tried[["seconds"]] / tried[["tuples"]]
  c(setup = setup, scan = early * pace(first) + (layout$tuples - early) * pace(later))
}

run_stretches <- function(engine, seconds) {
  tried <- c(tuples = 0, seconds = 0)
  for (place in seq_along(trial_places)) {
    tried <- tried + run_briefly(engine, trial_places[place], seconds / length(trial_places))
    if (tried[["seconds"]] > seconds && place %% 2 == 0) break
  }
  tried
}

# A search is slow while its bar is low. This sets about the one at which a list of `kept` ends.
raise_bar <- function(engine, layout, kept, seconds) {
  begin_anew(engine, layout$space, top_sink(kept))
  share <- run_stretches(engine, seconds)[["tuples"]] / layout$tuples
  bar <- kept_by_engine(engine)$score[ceiling(kept * share)]
  begin_anew(engine, layout$space, top_sink(kept, max(-Inf, bar, na.rm = TRUE)))
}

# One trait's, from the times of a few unlinked tuples.
second_stage_seconds <- function(plan, settings) {
  question <- plan$question
  method <- c(question$method, if (question$refits) "association")[1]
  if (is.null(method)) {
    return(0)
  }
  question$model$fits <- new.env(parent = question$model$fits)
  outcome <- model_outcome(question$model, question$traits[[1]]$which, settings)
  draw <- inflation_drawer(question)
  tuples <- draw(inflation_tuples)
  rows <- min(plan$tuples, question$top, question$p * plan$tuples)
  fitting <- function(count, only) {
    scaled_seconds(count, 4 * settings$threads, function(count) {
      some <- tuples[rep_len(seq_len(nrow(tuples)), count * (nrow(tuples) > 0)), , drop = FALSE]
      fit_tuples(question$x, some, outcome, method, settings, only = only)
    })
  }
  # Few lists are settled by the first round of refits.
  refits <- min(plan$tuples, kept_count(question), 3 * (least_refitted + rows))
  seconds_of(search_inflation(question, outcome, plan$tuples, draw, settings)) +
    fitting(rows, "classic") + if (question$refits) fitting(refits, "model") else 0
}

# The seconds that `work(count)` would take, by counts that grow from the `first`.
scaled_seconds <- function(count, first, work) {
  size <- before <- taken <- 0
  while (size < count && taken <= trial_seconds / 20) {
    before <- c(size, taken)
    size <- ceiling(min(count, max(first, 4 * size)))
    taken <- seconds_of(work(size))
  }
  if (size >= count) taken else
    taken + (count - size) * max(0, taken - before[2]) / (size - before[1])
}

# Less the pages of files, which the system can take back.
resident_bytes <- function() {
  if (!requireNamespace("ps", quietly = TRUE) || !ps::ps_is_supported()) {
    return(NA_real_)
  }
  memory <- ps::ps_memory_info(ps::ps_handle())
  memory[["rss"]] - sum(memory["shared"], na.rm = TRUE)
}

#' @export
print.epituple_estimate <- function(x, ...) {
  about <- function(time) if (time < 1) "under a second" else paste("about", duration(time))
  cat(
    "The search will take ", about(x$seconds), " on ",
    if (x$backend == "cpu") count_of(x$threads, "thread") else "the GPU",
    if (x$shards > 1) c(", and each of ", big_number(x$shards), " shards ", about(x$shard_seconds)),
    if (!is.na(x$memory)) c(". It needs ", format(signif(x$memory / 1e9, 2)), " GB of memory"),
    ".\n",
    sep = ""
  )
  invisible(x)
}
