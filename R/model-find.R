# The one way to a model. `given` is from model_arguments(). What it leaves unsaid comes from the
# model of `result`, if `x` is that model's study. The `settings` serve `kinship = TRUE`.

find_model <- function(x, given, result = NULL, settings = cpu_settings(NULL)) {
  if (!is.null(given$model)) {
    advice <- "Fit `null_model()` to these genotypes."
    rows <- model_rows(given$model, x, advice)
    if (is.null(rows)) abort("`model` is of other samples, or other calls. ", advice)
    return(model_for_rows(given$model, x, rows, advice))
  }
  about <- latest_model(result)
  held <- if (!is.null(about)) held_model(about)
  wanted <- setdiff(intersect(model_parts, names(about$digests)), names(given))
  delayedAssign("advice", how_to_give(wanted))
  inherited <- list()
  if (length(wanted) > 0 && is.null(held)) {
    inherited <- parts_found_again(x, about, wanted, length(given) == 0)
  } else if (length(wanted) > 0) {
    rows <- model_rows(held, x, advice, result)
    if (is.null(rows)) {
      message(
        "These genotypes aren't of the samples that were searched, so using ",
        paste(sub("no phenotype", "their own phenotype", paste("no", wanted)), collapse = " and "),
        ". ", advice
      )
    } else if (length(given) == 0) {
      return(model_for_rows(held, x, rows, advice))
    } else {
      inherited <- parts_for_rows(held$inputs, wanted, x, rows, advice)
    }
  }
  model <- new_model(model_inputs(x, given, inherited, about, result, settings), study_marks(x))
  if (is.null(about)) check_forgotten_model(result, x, model, given)
  model
}

model_inputs <- function(x, given, inherited, about, result, settings) {
  trait <- c(setdiff(given$trait, "auto"), about$read_as, "auto")[1]
  # Another study holds a result's several traits as columns of sample_info().
  traits <- if (length(about$kinds) > 1) unique(as.character(result[["trait"]]))
  if (is.null(given$phenotype) && length(traits) > 0 && all(traits %in% names(x$samples))) {
    given$phenotype <- traits
  }
  inputs <- list(
    transform = c(given$transform, about$transform, transforms)[1],
    classic = c(given$classic, about$classic, FALSE)[1], sources = list(),
    is_unrelated = if (isFALSE(given$kinship)) TRUE else
      if (is.null(given$kinship)) about$is_unrelated
  )
  for (part in model_parts) {
    value <- given[[part]]
    is_inherited <- !is.null(inherited[[part]])
    inputs[[part]] <- if (is_inherited) inherited[[part]] else
      join_part(x, part, value, trait, settings)
    is_named <- isTRUE(value) || (is.character(value) && all(value %in% names(x$samples)))
    inputs$sources[[part]] <- if (is_inherited) about$sources[[part]] else if (is_named) value
  }
  if (!is.null(inherited$phenotype)) inputs$phenotype <- lapply(inputs$phenotype, as_kind, trait)
  if (inputs$classic && !is.null(inputs$kinship$genotypes)) {
    inputs$kinship <- own_kinship(x, settings, check_kinship_size(nrow(x)))
  }
  if (is.null(inherited$phenotype) && is.null(given$phenotype)) {
    inputs$sources <- c(inputs$sources, is_stored = TRUE, stored_from = x$stored_from)
  }
  inputs
}

how_to_give <- function(parts) {
  hints <- ifelse(parts == "phenotype", "such as `phenotype(x)`", "`FALSE` for none")
  paste0(
    "To choose, pass `model`, or ", paste0("`", parts, "` (", hints, ")", collapse = " and "), "."
  )
}

# The model for the samples of `x`, which are its `rows`.
model_for_rows <- function(model, x, rows, advice) {
  if (!identical(rows, seq_along(model$study$ids))) {
    inputs <- model$inputs
    parts <- parts_for_rows(inputs, intersect(model_parts, names(inputs)), x, rows, advice)
    return(new_model(replace(inputs, names(parts), parts), study_marks(x)))
  }
  # Fits still to be made take in other SNPs here, so they aren't kept for the model's own study.
  if (nrow(x$snps) != model$study$snps) model$fits <- new.env(parent = model$fits)
  model
}

parts_for_rows <- function(inputs, parts, x, rows, advice) {
  if (anyNA(rows)) {
    absent <- x$samples$id[is.na(rows)]
    message(
      "Leaving out ", count_of(length(absent), "sample"), " that the model lacks: ",
      some_of(absent), ". ", advice
    )
  }
  Map(function(part, value) {
    switch(part,
      phenotype = lapply(value, `[`, rows),
      strata = value[rows],
      kinship = take_kinship(value, x, rows),
      structure(
        value[rows, , drop = FALSE],
        covariates = attr(value, "covariates"), snps = attr(value, "snps")
      )
    )
  }, parts, inputs[parts])
}

# The parts of a model that is no longer in memory, from `x`, if they can be proved the same. So
# must the SNPs be, for the whole model, since it takes some in.
parts_found_again <- function(x, about, wanted, is_whole) {
  parts <- lapply(stats::setNames(nm = wanted), function(part) {
    places <- list(
      about$sources[[part]],
      switch(part, phenotype = about$names, covariates = about$covariates, about[[part]])
    )
    for (place in places) {
      value <- tryCatch(
        suppressWarnings(suppressMessages(join_part(x, part, place, about$read_as))),
        epituple_error = function(error) NULL
      )
      if (identical(part_digest(part, value), about$digests[[part]])) {
        return(value)
      }
    }
  })
  has_other_snps <- is_whole && !about$classic && isTRUE(about$genotypes != study_marks(x)$digest)
  lacking <- if (digest(x$samples$id) != about$digests[["samples"]]) "samples" else
    c(wanted[lengths(parts) == 0], if (has_other_snps) "SNPs")
  if (length(lacking) > 0) {
    abort(
      "A saved result holds no one's data, and `x` doesn't have the ",
      paste(lacking, collapse = " or "), " of its model. Pass `model`, as from `null_model()`."
    )
  }
  parts
}

# A result that went through cbind(), merge() or a file has its numbers, but names no model.
check_forgotten_model <- function(table, x, model, given) {
  if (!is.data.frame(table) || !isFALSE(first_rows_agree(table, x, model))) {
    return(invisible())
  }
  # Who gives a part of the model may well mean another analysis.
  say <- if (length(given) == 0) warn else message
  say(
    "The table's numbers aren't what this model gives, so it had another phenotype, other ",
    "covariates or strata, or other samples. A result forgets those in `cbind()`, `merge()` or a ",
    "file. ", how_to_give(setdiff(model_parts[1:4], names(given)))
  )
}
