# Runs the scan behind a test that adds up: at once, with a checkpoint, or in shards.
#
# Sums can't overlap as lists of hits can, so each shard has its own run of rows. Its piece says how
# many of those are `done` for each trait, and has each trait's `parts`.

# What differs between the scans. `question` has `x`, the `model`, the `kind`, and what is `asked`.
#   open(question, outcome, settings, frame)  a list with the `pairs` of local_pairs(), the `null`,
#                                             the rows at which a stripe may `end`, and `cost`: how
#                                             many pairs the rows up to each of those span
#   scan(opened, rows, tick)                  a part: plain data
#   merge(part, other)                        of two parts, in either order
#   finish(opened, part)                      as run_sums()'s `test`
sums_scan <- function(kind) get(paste0(kind, "_scan"), mode = "list")

# `asked` is plain data, and `record` is what the result keeps of it. Returns a plan if there are
# `shards`.
answer_sums <- function(x, model, kind, asked, settings, progress, checkpoint = NULL, shards = NULL,
                        record = list()) {
  check_flag(progress)
  if (!is.null(shards)) {
    check_number(shards, 1, 1e5, whole = TRUE)
    if (!is.null(checkpoint)) abort("With `shards`, give `checkpoint` to `run_shard()`.")
  }
  question <- list(
    x = x, model = model, kind = kind, asked = asked, record = record,
    shared = new.env(parent = emptyenv())
  )
  plan <- list(format = latest_format, question = question, shards = as.integer(c(shards, 1)[1]))
  if (!is.null(shards) || !is.null(checkpoint)) plan$fingerprint <- sums_fingerprint(question)
  if (!is.null(shards)) {
    # Fitted here, every shard has the same weights.
    over_traits(model, NULL, settings = settings, function(rows, outcome) {
      check_controls(outcome)
      outcome_null(x, outcome, TRUE, settings)
    })
    return(structure(with_calls_once(plan), class = "epituple_sums_plan"))
  }
  scan_trait <- sums_scanner(plan, 1, checkpoint, progress)
  sums_result(question, settings, function(trait, opened) scan_trait(trait, opened)$parts[[trait]])
}

sums_fingerprint <- function(question) {
  model <- question$model
  asked <- vapply(question$asked, cli::hash_obj_md5, "")
  names(asked) <- paste0("`", names(asked), "`")
  list(
    values = c(
      "the kind of search" = question$kind, "`transform`" = model$about$transform,
      "`classic`" = as.character(model$about$classic),
      "`kinship`" = if (isTRUE(model$about$is_unrelated)) "FALSE"
    ),
    digests = c(study_digests(question$x, model, TRUE), asked)
  )
}

# `part(trait, opened)` gives the sums of all a trait's rows.
sums_result <- function(question, settings, part) {
  kind <- sums_scan(question$kind)
  trait <- 0
  test <- function(outcome) {
    trait <<- trait + 1
    opened <- kind$open(question, outcome, settings, environment())
    c(kind$finish(opened, part(trait, opened)), opened["null"])
  }
  do.call(run_sums, c(question[c("x", "model", "kind")], list(settings, test), question$record))
}

# A function that scans what is left of a shard's rows for one trait, and returns the shard's piece.
sums_scanner <- function(plan, shard, checkpoint, progress) {
  kind <- sums_scan(plan$question$kind)
  traits <- length(plan$question$model$outcomes)
  piece <- list(
    format = latest_format, fingerprint = plan$fingerprint, shard = as.integer(shard),
    shards = plan$shards, done = double(traits), parts = vector("list", traits)
  )
  save <- function(piece, is_last) NULL
  if (!is.null(checkpoint <- make_checkpoint_folder(checkpoint))) {
    piece <- resumed_sums(checkpoint, piece)
    save <- sums_saver(file.path(checkpoint, shard_prefix(shard, plan$shards)))
  }
  function(trait, opened) {
    total <- max(opened$cost)
    own <- which(pmax(1, ceiling(opened$cost / total * plan$shards)) == shard)
    first <- c(0, opened$end)[own[1]]
    left <- own[opened$end[own] > first + piece$done[trait]]
    tick <- local_progress(sum(diff(c(0, opened$cost))[left]), progress, doing = "Scanning")
    ends <- opened$end[left]
    while (length(ends) > 0) {
      # A stripe that passed a block's rows would read all the columns again for a few.
      from <- first + piece$done[trait]
      rows <- (from + 1):max(ends[1], ends[ends <= from + block_shape(opened$pairs)[1]])
      ends <- ends[ends > max(rows)]
      part <- kind$scan(opened, rows, tick)
      piece$parts[trait] <<- list(merge_parts(kind, piece$parts[[trait]], part))
      piece$done[trait] <<- max(rows) - first
      save(piece, length(ends) == 0)
    }
    piece
  }
}

merge_parts <- function(kind, part, other) {
  if (is.null(part)) other else if (is.null(other)) part else kind$merge(part, other)
}

sums_saver <- function(prefix) {
  write <- piece_writer(prefix)
  due <- now() + checkpoint_seconds()
  function(piece, is_last) {
    if (is_last || now() >= due) {
      write(piece)
      due <<- now() + checkpoint_seconds()
    }
  }
}

# The furthest of the shard's saved pieces, or else the `empty` one.
resumed_sums <- function(folder, empty) {
  piece <- empty
  for (path in piece_paths(folder, empty$shard, empty$shards)) {
    saved <- read_piece(path)
    if (is.null(saved)) {
      message("The checkpoint's piece ", basename(path), " is damaged, so some work may be redone.")
      next
    }
    advice <- "Repeat that search's call, or name another folder."
    check_sums_piece(saved, empty, paste("The checkpoint", folder), advice)
    if (saved$shard == empty$shard && sum(saved$done) > sum(piece$done)) piece <- saved
  }
  if (sum(piece$done) > 0) message("Resuming from the checkpoint.")
  piece
}

check_sums_piece <- function(piece, plan, what, advice) {
  check_format(piece$format, latest_format, what, abort_checkpoint)
  check_same_search(piece, plan$fingerprint, piece$seeds, what, advice)
  check_shard_count(piece, plan, what, advice)
}

run_sums_shard <- function(plan, shard, settings, checkpoint, progress) {
  started <- now()
  question <- plan$question
  scan_trait <- sums_scanner(plan, shard, checkpoint, progress)
  pieces <- lapply(seq_along(question$model$outcomes), function(trait) {
    outcome <- model_outcome(question$model, trait, settings)
    scan_trait(trait, sums_scan(question$kind)$open(question, outcome, settings, environment()))
  })
  structure(c(pieces[[length(pieces)]], seconds = now() - started), class = "epituple_shard")
}

merge_sums_shards <- function(plan, shards, settings) {
  kind <- sums_scan(plan$question$kind)
  parts <- vector("list", length(plan$question$model$outcomes))
  numbers <- integer(length(shards))
  seconds <- 0
  for (i in seq_along(shards)) {
    shard <- opened_shard(shards[[i]], i)
    check_sums_piece(shard, plan, shard$what, "Run every shard from one plan.")
    parts <- Map(merge_parts, list(kind), parts, shard$parts)
    numbers[i] <- shard$shard
    seconds <- seconds + shard$seconds
  }
  check_each_shard_once(numbers, plan)
  result <- sums_result(plan$question, settings, function(trait, opened) parts[[trait]])
  attr(result, "search")$seconds <- attr(result, "search")$seconds + seconds
  result
}

#' @export
print.epituple_sums_plan <- function(x, ...) {
  kind <- sums_kinds[[x$question$kind]]
  cat(
    "A plan to test ", kind[["unit"]], "s ", kind[["by"]], ", in ", count_of(x$shards, "shard"),
    "\n", sep = ""
  )
  invisible(x)
}
