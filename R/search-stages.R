# The second stage: refits what a scan kept, from the best down, until the list can't change.

kept_per_row <- 20
least_kept <- c(3000, 20000) # in a small search, and in a large one, which is dearer to repeat
least_refitted <- 300
# A step is half as deep again. A round waits for its slowest refit, so it takes up to this many, if
# the margin so far shows that they are needed.
steps_a_round <- 3
# On the scale of a normal deviate, the margin is this many times as far over the refits' median
# stray from the scan as the largest was, and a little more. Many refits have shown their tail.
margin_factor <- function(refits) min(1.5, 1 + 6 / sqrt(refits))
least_margin <- 0.05
# A scan of dosages overstates some pairs on purpose, and their strays say nothing of the others'.
least_dosage_margin <- 0.3
dosage_refit_cost <- 10 # over that of calls
# Past this many refits, only tuples that could pass Bonferroni's threshold are sought.
patient_refits <- function(rows, samples) max(min(1e5, 2e8 / samples), 30 * rows)

# Sets `top`, and `keep` if the scan must keep more than that for each of its `lists`. With `p`,
# `top` may be NULL. About `tuples` are searched.
with_top <- function(question, top, lists = 1, tuples = Inf) {
  question$top <- if (is.null(top)) max_top else top
  if (question$refits) {
    rows <- min(question$top, question$p * tuples)
    least <- min(max(least_kept[1], tuples / 1e5), least_kept[2])
    question$keep <- min(max_top, ceiling(max(kept_per_row * rows, least / lists)))
    question$rough_tuples <- tuples
  }
  question
}

# A scan by p needn't wait for its bar to rise: chance alone gives twice `keep` tuples this score.
scan_floor <- function(question) {
  share <- 2 * question$keep / question$rough_tuples
  if (question$by_p && share > 0 && share < 0.1) scan_score_at(log(share)) else -Inf
}

kept_count <- function(question) c(question$keep, question$top)[1]

# The best of a scan's `hits` by their refits, with how many were `refitted`, and whether the list
# `is_settled`. `ranked` is how many tuples the scan ranked. Those `tested` for the inflation, which
# are most of a small search's, aren't tested again.
refit_hits <- function(question, hits, outcome, ranked, tested, settings, progress) {
  lists <- rep(1L, length(hits$n))
  if (!is.null(hits$owner)) lists <- match(hits$owner, unique(hits$owner))
  by_score <- question$ranked_by == "score" && is.null(question$p)
  if (by_score) outcome <- as_scanned(outcome)
  hits$df <- NA * lists
  hits$log_p <- hits$strength <- NA_real_ * lists
  tuples <- hit_matrix(hits)
  if (question$ranked_by == "p_value") {
    hits[names(tested$fits)] <- lapply(tested$fits, `[`, match_rows(tuples, tested$tuples))
  }
  refit <- function(rows) {
    new <- rows[is.na(hits$log_p[rows])]
    if (length(new) > 0) {
      fits <- fit_tuples(
        question$x, tuples[new, , drop = FALSE], outcome, c(question$method, "association")[1],
        settings, local_progress(length(new), progress, doing = "Refitting"),
        only = if (by_score) "classic" else "model"
      )
      hits$df[new] <<- fits$df
      hits$log_p[new] <<- fits$log_p
    }
    hits$strength[rows] <<- if (by_score) fits$score else scan_score_at(hits$log_p[rows])
    sqrt(hits$strength[rows])
  }
  deviate <- function(p) sqrt(scan_score_at(log(p)))
  of_dosages <- scans_dosages(question)
  settled <- settle_lists(
    sqrt(hits$score), lists, refit, question$top, deviate(c(question$p, 1)[1]),
    deviate(0.05 / max(1, ranked)), nrow(question$x) * if (of_dosages) dosage_refit_cost else 1,
    if (of_dosages) least_dosage_margin else -Inf
  )
  hits$first_score <- hits$score
  hits$score <- if (by_score) hits$strength else -hits$log_p
  passes <- if (is.null(question$p)) TRUE else exp(hits$log_p) < question$p
  rows <- which(settled$is_refitted & passes)
  has_floor <- scan_floor(question) > -Inf
  is_cut <- (tabulate(lists) >= question$keep | has_floor) & length(lists) < ranked
  is_open <- if (length(lists) > 0) settled$is_open else has_floor
  list(
    hits = search_kind(question)$merge(hit_rows(hits, rows), question$top), passing = length(rows),
    refitted = sum(settled$is_refitted), is_settled = !any(is_open & is_cut)
  )
}

# `scanned` are deviates, best first within each of the `lists`, and `refit(rows)` gives the final
# ones. A list is open while a tuple not yet refitted could, within the margin, pass both its
# `top`-th best and the `floor`.
settle_lists <- function(scanned, lists, refit, top, floor, significant, samples = 1,
                         least = -Inf) {
  sizes <- tabulate(lists, max(0L, lists))
  starts <- cumsum(sizes) - sizes
  places <- sequence(sizes)
  found <- rep(NA_real_, length(scanned))
  rows <- if (floor > 0) min(top, sum(scanned >= floor, na.rm = TRUE)) else top
  first <- ceiling(max(2 * rows, least_refitted / length(sizes)))
  depths <- integer(length(sizes))
  patience <- patient_refits(as.double(rows) * length(sizes), samples)
  is_open <- rep(TRUE, length(sizes))
  last <- margin <- NA
  is_open_at <- function(depths) (scanned[starts + depths] + margin > last) %in% TRUE
  while (any(is_open & depths < sizes)) {
    deeper <- depths
    for (step in seq_len(steps_a_round)) {
      deeper[is_open] <- pmin.int(sizes, pmax.int(first, ceiling(1.5 * deeper)))[is_open]
      if (sum(deeper) > patience) break
      is_open <- is_open & is_open_at(deeper)
    }
    new <- which(places > depths[lists] & places <= deeper[lists])
    found[new] <- refit(new)
    depths <- deeper
    best_first <- found[order(lists, -found, method = "radix")]
    last <- pmax(floor, best_first[ifelse(sizes >= top, starts + top, NA_real_)], na.rm = TRUE)
    if (sum(depths) > patience) last <- pmax(last, significant)
    # The best hits stray further, and say nothing of tuples near the bar.
    strays <- (found - scanned)[2 * places > depths[lists] | scanned < last[lists]]
    margin <- max(least, stray_margin(strays))
    is_open <- is_open_at(depths)
  }
  list(is_refitted = places <= depths[lists], is_open = is_open)
}

stray_margin <- function(strays) {
  strays <- strays[is.finite(strays)]
  middle <- if (length(strays) > 0) stats::median(strays) else 0
  middle + margin_factor(length(strays)) * (max(middle, strays) - middle) + least_margin
}

# Refits a trait's hits, and scans again for more while they may be too few.
settled_hits <- function(question, trait, hits, outcome, ranked, tested, settings, progress) {
  repeat {
    stage <- refit_hits(question, hits, outcome, ranked, tested, settings, progress)
    most <- min(max_top, max_partner_rows %/% max(1, length(unique(hits$owner))))
    if (stage$is_settled || question$keep >= most || isTRUE(question$is_released)) break
    question$keep <- min(most, 10 * question$keep)
    hits <- scan_again(question, trait, settings, progress)
  }
  name <- if (trait_count(question) > 1) c(" for `", outcome$name, "`")
  if (!is.null(question$p) && stage$passing > question$top) {
    warn(
      "`top` cut the list", name, ": more tuples than these have a p-value under `p`. Lower `p`",
      if (question$top < max_top) ", or raise `top`", "."
    )
  } else if (!stage$is_settled && !isTRUE(question$is_released)) {
    warn(
      "The list", name, " may lack some tuples, since a scan keeps at most ", big_number(most),
      " for refitting. Lower `top` or `p`."
    )
  }
  stage
}

# Gives the rows of a result their classic numbers, where the scan's were of something else.
complete_hits <- function(question, hits, outcome, settings) {
  x <- question$x
  indices <- hit_matrix(hits)
  classic <- function(outcome, method) {
    tick <- local_progress(nrow(indices), settings$progress, doing = "Testing")
    fit_tuples(x, indices, outcome, method, settings, tick, only = "classic")
  }
  is_own_scan <- if (outcome$family == "linear") outcome$classic || !question$by_p else
    (outcome$stratum_count == 1 || question$strata > 1) && filled_calls(question) == 0
  if (!is_own_scan || scans_dosages(question)) {
    hits[c("n", "mi", "g", "gain")] <- tuple_information(x, indices, outcome, settings)
  }
  if (is_generalised(outcome)) {
    hits[c("g", "mi")] <- classic(outcome, "association")[c("score", "mi")]
  }
  if (is.null(question$method)) {
    return(hits[!names(hits) %in% c("df", "log_p")])
  }
  fits <- classic(outcome, question$method)
  hits$log_classic <- fits$log_p
  if (outcome$classic) hits[c("df", "log_p")] <- fits[c("df", "log_p")]
  if (question$refits) {
    scanned <- as_scanned(outcome)
    if (!identical(scanned, outcome)) fits <- classic(scanned, question$method)
    hits$score <- fits$score
    if (question$ranked_by == "score") hits <- search_kind(question)$merge(hits, Inf)
  }
  hits
}

# As match(), for rows. The keys are exact while the `table` has under 2^(53 / columns) rows.
match_rows <- function(rows, table) {
  key <- function(of) {
    add <- function(key, column) key * nrow(table) + match(of[, column], table[, column])
    Reduce(add, seq_len(ncol(table)), 0)
  }
  match(key(rows), key(table))
}

hit_matrix <- function(hits) matrix(unlist(hits$indices), ncol = length(hits$indices))
