# From a question to its result: at once, or with a checkpoint or workers.

# `requested` is the user's `backend`, `device` (NULL if not given) and `threads`.
answer_question <- function(question, requested, progress, checkpoint = NULL, param = NULL) {
  check_flag(progress)
  if (!is.null(param) || !is.null(checkpoint)) {
    return(answer_in_pieces(question, requested, progress, checkpoint, param))
  }
  settings <- requested_settings(requested, progress)
  question <- with_scans(question, settings)
  scan <- function() {
    engine <- local_engine_for(question, settings)
    plan <- plan_on_engine(engine, question)
    tick <- local_progress(plan$tuples * search_count(question), progress)
    list(plan = plan, piece = search_spans(engine, plan, all_work(question), tick, search = 0))
  }
  scanned <- scan()
  new_search_result(scanned$plan, scanned$piece, now() - question$started, settings, progress)
}

answer_in_pieces <- function(question, requested, progress, checkpoint, param) {
  if (is.null(param)) {
    settings <- requested_settings(requested, progress)
  } else {
    check_workers(param)
    check_choice(requested$backend, c("auto", backend_names), "backend")
    settings <- planning_settings(requested$device, requested$threads, progress)
  }
  checkpoint <- make_checkpoint_folder(checkpoint)
  plan <- new_plan(question, 1, settings)
  if (!is.null(checkpoint)) plan <- resume_plan(plan, checkpoint)

  piece <- plan$saved
  if (span_units(plan_work(plan)) > 0) {
    piece <- if (is.null(param)) {
      shard <- search_shard(plan, 1, settings, checkpoint, progress = progress)
      merge_pieces(piece, shard, plan$question)
    } else {
      search_on_workers(plan, param, requested, checkpoint, progress)
    }
    if (!is.null(checkpoint)) replace_checkpoint(checkpoint, piece)
  }
  piece_result(plan, piece, now() - question$started, settings, progress)
}

requested_settings <- function(requested, progress) {
  resolve_settings(requested$backend, requested$device, requested$threads, progress)
}

# Lays out every trait, so that one which can't be searched is refused now, and leaves the first
# begun. Traits of the same samples have the same `sizes`, unless each has its own SNPs.
plan_on_engine <- function(engine, question) {
  traits <- question$traits
  is_shared <- is.null(question$candidates) && is.null(traits[[1]]$given)
  kinds <- if (length(traits) > 1 && is_shared) {
    vapply(traits, function(trait) digest(which(is.na(trait$groups))), "")
  } else {
    seq_along(traits)
  }
  leads <- match(kinds, kinds)
  sizes <- list()
  for (trait in rev(unique(leads))) {
    layout <- withCallingHandlers(
      begin_search(engine, question, first_search(question, trait)),
      epituple_input_error = function(error) {
        if (length(traits) > 1) abort("For `", names(traits)[trait], "`: ", conditionMessage(error))
      }
    )
    sizes[[trait]] <- layout_size(question, layout)
  }
  report_left_out(question$model, layout$left_out)
  c(list(question = question, sizes = sizes[leads]), sizes[[1]][c("snps", "tuples")])
}

# A trait's hits, by a new scan.
scan_again <- function(question, trait, settings, progress) {
  if (isTRUE(settings$is_planning)) {
    message("The shards kept too few tuples to settle the list, so scanning again here.")
    settings <- resolve_settings("auto", 0, settings$threads)
  }
  engine <- local_engine_for(question, settings)
  layout <- begin_search(engine, question, first_search(question, trait))
  run_engine(engine, local_progress(layout$tuples, progress, doing = "Searching deeper"))
  search_kind(question)$trim(kept_by_engine(engine), kept_count(question))
}

# `seconds` is a promise, so that it counts the refits.
new_search_result <- function(plan, piece, seconds, settings, progress) {
  question <- plan$question
  maxima <- matrix(piece$maxima, ncol = trait_count(question))
  # The tests that are left use no GPU.
  testing <- cpu_settings(settings$threads, progress)
  draw <- inflation_drawer(question)
  store <- new.env(parent = emptyenv()) # see score_tuples()
  parts <- lapply(seq_len(trait_count(question)), function(trait) {
    outcome <- c(model_outcome(question$model, question$traits[[trait]]$which), store = store)
    size <- plan$sizes[[trait]]
    inflation <- search_inflation(question, outcome, size$tuples, draw, settings)
    stage <- list(hits = piece$hits[[trait]])
    if (question$refits) {
      stage <- settled_hits(
        question, trait, stage$hits, outcome, size$ranked, inflation$tested, settings, progress
      )
    }
    hits <- complete_hits(question, stage$hits, outcome, testing)
    warn_of_rare_pairs(question, hits, outcome, settings$threads)
    c(
      size, fit_facts(question$x, outcome, c(question$method, "")[1], question$order, testing),
      list(
        columns = interaction_columns(question, hits, maxima[, trait]), refitted = stage$refitted,
        inflation = inflation[names(inflation) != "tested"]
      )
    )
  })
  warn_of_inflation(question, lapply(parts, `[[`, "inflation"))
  ran <- list(
    backend = paste(piece$backends, collapse = "+"), kernel = paste(piece$kernels, collapse = "+"),
    seconds = seconds
  )
  new_result(question, parts, ran, "epituple_interactions", maxima)
}
