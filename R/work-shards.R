#' Run a search as separate jobs
#'
#' `plan_search()` cuts a search into shards of about equal work, `run_shard()` runs one, and
#' `merge_shards()` gives the data frame that [search_interactions()] would. Use them with a Slurm
#' array, a workflow manager or any `lapply()`; with BiocParallel, pass `BPPARAM` to
#' [search_interactions()] instead. `vignette("cluster")` has recipes.
#'
#' A plan holds the genotypes, the model and the permutations' seeds, so it is all that a job
#' needs, and is personal data. Planning and merging need no GPU. Shards may run in any order, on
#' any back ends. Plans and shards are data with a format version, for [saveRDS()]. In a search of
#' two stages, the shards run the first and `merge_shards()` the second.
#'
#' If the second stage finds that the shards kept too few tuples, it repeats the scan by itself, on
#' a GPU if it has one. A larger `top` makes the shards keep more.
#'
#' `merge_shards()` refuses a missing or repeated shard, or one of another search, and says which.
#'
#' @inheritParams search_interactions
#' @param shards For `plan_search()`, how many shards to cut, up to 100,000. For `merge_shards()`,
#'   a list of all the results of `run_shard()`, or the paths of files that [saveRDS()] put them in.
#' @param plan A result of `plan_search()`, or of a scan such as [marginal_epistasis()] with
#'   `shards`.
#' @param shard Which shard to run, counting from 1.
#' @param checkpoint `NULL`, or a folder in which to save the shard's work as it goes, and from
#'   which the same call resumes. The shards of a plan may share one.
#' @return `plan_search()` returns a plan, whose `shards` is their number. `run_shard()` returns a
#'   shard. `merge_shards()` returns what [search_interactions()] does, with the shards' total time
#'   as its `seconds`.
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 100, samples = 500)
#' plan <- plan_search(study, order = 3, top = 3, shards = 4)
#' plan
#' shards <- lapply(seq_len(plan$shards), run_shard, plan = plan)
#' merge_shards(plan, shards)
#' @export
plan_search <- function(x, order = 2, candidates = NULL, top = 100, ..., shards, model = NULL,
                        snps = NULL, score = NULL, min_distance = NULL, permutations = 0,
                        with = NULL, p = NULL, threads = NULL, progress = TRUE) {
  check_flag(progress)
  given <- model_arguments(..., model = model)
  check_number(if (!missing(shards)) shards, 1, 1e5, whole = TRUE, name = "shards")
  question <- exhaustive_question(
    x, order, candidates, if (is.null(p) || !missing(top)) top, snps, score, min_distance,
    permutations, with, p, given, cpu_settings(threads, progress)
  )
  with_calls_once(new_plan(question, shards, planning_settings(0, threads, progress)))
}

# A large study's own kinship is its genotypes, which would be saved twice. checked_plan() puts
# them back.
with_calls_once <- function(plan) {
  if (identical(plan$question$model$inputs$kinship$genotypes, plan$question$x)) {
    plan$question$model$inputs$kinship$genotypes <- NULL
  }
  plan
}

# The machine that plans may lack the workers' GPUs and kernels.
planning_settings <- function(device, threads, progress = FALSE) {
  c(cpu_settings(threads, progress, device), is_planning = TRUE)
}

# `saved` is the piece that was done before the plan was cut.
new_plan <- function(question, shards, settings) {
  if (search_count(question) - 1 > max_shared_permutations) {
    abort_limit(
      "A search in shards or with a checkpoint takes at most ",
      count_of(max_shared_permutations, "permutation"), ", over all its traits."
    )
  }
  question <- with_scans(question, settings)
  engine <- local_engine_for(question, settings)
  plan <- c(
    list(format = latest_format, fingerprint = fingerprint(question)),
    list(shards = as.integer(shards)), plan_on_engine(engine, question)
  )
  plan$saved <- empty_piece(plan)
  structure(plan, class = "epituple_plan")
}

plan_work <- function(plan) spans_without(all_work(plan$question), plan$saved$done)
tuples_in <- function(plan, spans) plan$tuples * span_units(spans) / plan_units

checked_plan <- function(plan) {
  if (!is.list(plan) || !inherits(plan, c("epituple_plan", "epituple_sums_plan"))) {
    abort("`plan` must be a result of `plan_search()`.")
  }
  plan <- upgrade(plan)
  plan$question$x <- genotypes_of(plan$question$x)
  if (identical(names(plan$question$model$inputs$kinship), "known")) {
    plan$question$model$inputs$kinship$genotypes <- plan$question$x
  }
  plan
}

#' @rdname plan_search
#' @export
run_shard <- function(plan, shard, ..., checkpoint = NULL, backend = "auto", device = 0,
                      threads = NULL, progress = TRUE) {
  check_no_dots(...)
  plan <- checked_plan(plan)
  check_number(shard, 1, plan$shards, whole = TRUE, is_limit = FALSE)
  check_flag(progress)
  settings <- resolve_settings(backend, device, threads)
  if (inherits(plan, "epituple_sums_plan")) {
    return(run_sums_shard(plan, shard, settings, checkpoint, progress))
  }
  checkpoint <- make_checkpoint_folder(checkpoint)
  if (!is.null(checkpoint)) plan <- plan_for_checkpoint(plan, checkpoint)
  saved <- if (!is.null(checkpoint)) read_checkpoint(checkpoint, plan, own_seeds = TRUE, shard)
  search_shard(plan, shard, settings, checkpoint, saved, progress = progress)
}

# `saved` is a piece that need not be searched again. With `progress = NULL` nobody is watching.
search_shard <- function(plan, shard, settings, checkpoint, saved = NULL, floor = -Inf,
                         progress = NULL) {
  if (plan$saved$plan_version != plan_version(plan$question)) {
    abort_checkpoint(
      "The plan was made by a version of epituple that cuts searches differently. Use one version ",
      "on every machine, and plan the search again."
    )
  }
  started <- now()
  top <- kept_count(plan$question)
  spans <- spans_without(shard_spans(plan_work(plan), shard, plan$shards), saved$done)
  tick <- if (is.null(progress)) identity else local_progress(tuples_in(plan, spans), progress)
  floor <- max(floor, known_floor(plan$saved, top), known_floor(saved, top))
  piece <- empty_piece(plan)
  if (span_units(spans) > 0) {
    engine <- local_engine_for(plan$question, settings)
    prefix <- if (!is.null(checkpoint)) file.path(checkpoint, shard_prefix(shard, plan$shards))
    piece <- search_spans(engine, plan, spans, tick, floor, prefix)
  }
  if (!is.null(saved)) piece <- merge_pieces(piece, saved, plan$question)
  about <- list(shard = as.integer(shard), shards = plan$shards, seconds = now() - started)
  structure(c(piece, about), class = "epituple_shard")
}

#' @rdname plan_search
#' @export
merge_shards <- function(plan, shards, ..., threads = NULL, progress = TRUE) {
  check_no_dots(...)
  plan <- checked_plan(plan)
  check_flag(progress)
  settings <- planning_settings(0, threads)
  if (inherits(shards, "epituple_shard")) shards <- list(shards)
  if (!is.list(shards) && !is.character(shards)) {
    abort("`shards` must be a list of results of `run_shard()`, or the paths of their files.")
  }
  if (inherits(plan, "epituple_sums_plan")) {
    return(merge_sums_shards(plan, shards, settings))
  }
  numbers <- integer(length(shards))
  seconds <- 0
  merged <- plan$saved
  for (i in seq_along(shards)) {
    shard <- opened_shard(shards[[i]], i)
    if (i == 1) {
      plan <- plan_for_piece(plan, shard)
      merged <- (if (isTRUE(shard$plan_version == 1)) as_first_version(plan) else plan)$saved
    }
    shard <- checked_shard(plan, shard)
    merged <- merge_pieces(merged, shard, plan$question)
    numbers[i] <- shard$shard
    seconds <- seconds + shard$seconds
  }
  check_each_shard_once(numbers, plan)
  piece_result(plan, merged, seconds, settings, progress)
}

check_each_shard_once <- function(numbers, plan) {
  faults <- list(
    Missing = setdiff(seq_len(plan$shards), numbers),
    Repeated = sort(unique(numbers[duplicated(numbers)]))
  )
  faults <- vapply(faults[lengths(faults) > 0], some_of, "", most = 50)
  if (length(faults) > 0) {
    abort_checkpoint(
      "Merging needs each of the plan's ", count_of(plan$shards, "shard"), " once.",
      paste0(" ", names(faults), ": ", faults, ".", collapse = "")
    )
  }
}

# With `what` to call it in messages.
opened_shard <- function(shard, position) {
  what <- paste0("Element ", position, " of `shards`")
  if (is.character(shard) && length(shard) == 1 && !is.object(shard)) {
    what <- paste("The file", shard)
    unreadable <- function(condition) {
      abort_checkpoint(what, " is missing or damaged. Run its shard again.")
    }
    shard <- tryCatch(readRDS(shard), warning = unreadable, error = unreadable)
  }
  if (!is.list(shard) || !inherits(shard, "epituple_shard")) {
    abort_checkpoint(what, " is not a result of `run_shard()`.")
  }
  replace(shard, "what", what)
}

checked_shard <- function(plan, shard) {
  what <- shard$what
  advice <- "Run every shard from one plan."
  shard <- checked_piece(shard, plan, plan$question$seeds, what, advice)
  check_shard_count(shard, plan, what, advice)
  shard
}

check_shard_count <- function(shard, plan, what, advice) {
  if (shard$shards != plan$shards) {
    abort_checkpoint(
      what, " is one of ", shard$shards, " shards, not of ", plan$shards, ". ", advice
    )
  }
}

#' @export
print.epituple_plan <- function(x, ...) {
  permutations <- length(x$question$seeds)
  cat(
    "A plan to search ", count_of(x$tuples, "tuple"), " of order ", x$question$order, " among ",
    count_of(x$snps, "SNP"), " by ", x$question$score,
    if (trait_count(x$question) > 1) paste(", for", count_of(trait_count(x$question), "trait")),
    if (permutations > 0) paste(", with", count_of(permutations, "permutation")),
    ", in ", count_of(x$shards, "shard"), "\n",
    sep = ""
  )
  invisible(x)
}

#' @export
print.epituple_shard <- function(x, ...) {
  seconds <- format(signif(x$seconds, 2), scientific = FALSE)
  cat("Shard ", x$shard, " of ", x$shards, ", searched in ", seconds, " s\n", sep = "")
  invisible(x)
}
