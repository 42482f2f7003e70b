# The fit with no interaction, which gives each sample a mean and a variance. docs/statistics.md has
# the method.

strong_p <- 0.05 # over the number of SNPs: a main effect that is taken in
most_strong <- 500
few_strong <- 20 # are cheap to refit
spread_p <- 0.05 # the covariates change the variance
widest_spread <- 25 # of a sample's variance, over or under the mean
most_log_odds <- 20

# Plain data, whose vectors are of the samples `used`. `y` is logical for cases and controls, `base`
# is an orthonormal basis of the intercept and the covariates, and `condition` has SNPs to fit
# whatever their effect. `mixed(errors)` gives V^-1 times them as `solved`, and the `heritability`.
# `transform` is "rank", "none", or "risk" for cases that are given as 1 and 0. `scores` are from
# long_tailed_scores().
fit_null <- function(x, y, used, base, transform, settings, select = TRUE, mixed = NULL,
                     condition = integer(), scores = NULL) {
  threads <- settings$threads
  is_ranked <- !is.logical(y) && transform == "rank"
  fit_mean <- if (is.logical(y)) fit_risks else if (is_ranked) fit_ranks else fit_means
  response <- if (is_ranked) rank_intervals(y, threads) else y
  tick <- local_steps(settings$progress, "Fitting the model")
  refit <- function(design, eta = NULL) {
    tick()
    c(fit_mean(response, design, eta), list(design = design, strong = design$snps))
  }
  fit <- refit(main_effect_design(x, used, as.integer(condition), base, threads))
  fit <- with_curves(fit, refit, scores, squares = select)
  null <- with_errors(fit, y, mixed)
  heritability <- null$heritability
  if (select && any(null$errors != 0)) {
    allowed <- if (!is.null(mixed)) strong_among_relatives(x, used, null$residual, threads)
    fit <- take_in_strong(x, used, fit, refit, allowed, settings, tick)
  }
  design <- fit$design
  finish <- function(fit, null = with_errors(fit, y, mixed)) {
    null$rescaled <- rescaled_null(fit, y, transform, mixed)
    null$heritability <- heritability
    null$scanned <- null$errors
    # An exposure may be a covariate, and a SNP's slope on it the very thing that is sought.
    if (select && !any(is_exposure(x$snps))) null <- with_slopes_scanned(null, design)
    c(null, list(used = used, base = design$base, strong = fit$strong, ratio = 1))
  }
  null <- if (length(fit$strong) > length(condition)) finish(fit) else finish(fit, null)
  dosed <- with_dosage_remainders(x, used, design)
  if (is.null(dosed)) null else c(finish(refit(dosed, fit$eta)), list(of_calls = null))
}

# A genotypic test takes nothing from dosages but the likeliest calls.
null_for <- function(null, terms) {
  if (identical(terms, "genotypic") && !is.null(null$of_calls)) {
    null[names(null$of_calls)] <- null$of_calls
  }
  null
}

# The part of the fitted mean that the covariates don't give.
genetic_fit <- function(null, threads) null$eta - part_in(null$base, null$eta, threads)

# The null on the other scale, or NULL if no SNP has an effect that could bend: see can_bend().
rescaled_null <- function(fit, y, transform, mixed) {
  if (length(fit$strong) == 0 || is.logical(y) || transform == "none") {
    return(NULL)
  }
  if (transform == "risk") y <- y == 1
  fit_mean <- if (is.logical(y)) fit_risks else fit_means
  with_errors(c(fit_mean(y, fit$design), fit["design"]), y, mixed)
}

# Where a strong SNP's effect differs by the covariates, every SNP that goes with them looks like
# its partner. The tests allow for that, and this keeps such pairs from crowding the scan.
with_slopes_scanned <- function(null, design) {
  base <- design$base
  if (ncol(base) == 1 || ncol(design$calls) == 0) {
    return(null)
  }
  errors <- if (is.null(null$case)) null$errors else null$residual
  count <- design$codes[[1]] + 2 * design$codes[[2]]
  sums <- call_sums(design$calls, list(errors, base), design$threads, errors)
  slopes <- coded_sums(sums, count)[-1, , drop = FALSE]
  statistics <- nrow(base) * colSums(slopes^2) / colSums(matrix(sums[2, , ], 4) * count^2)
  snps <- which(statistics > stats::qchisq(modifier_p, ncol(base) - 1, lower.tail = FALSE))
  if (length(snps) == 0) {
    return(null)
  }
  counts <- vapply(snps, function(snp) sample_totals(design, count[, snp], snp), errors)
  design$base <- cbind(base, counts * combined(base, slopes[, snps], design$threads))
  if (is.null(null$case)) null$scanned <- fit_means(errors, with_projector(design))$residual else
    null$risk <- stats::plogis(fit_risks(null$case, design, null$eta)$eta)
  null
}

fit_means <- function(y, design, eta = NULL) {
  residual <- y - mean(y)
  residual <- residual - design$project(residual)
  list(eta = y - residual, residual = residual)
}

# Newton's method, from `eta`. A class with no case drifts to a risk of 0, and then has no weight.
fit_risks <- function(y, design, eta = NULL) {
  if (is.null(eta)) eta <- rep(stats::qlogis(mean(y)), length(y))
  moved <- function(eta, move) .Call(C_moved_risks, y, eta, move, most_log_odds, design$threads)
  fit <- moved(eta, NULL)
  for (step in 1:50) {
    # With many SNPs, the information takes far longer than a step.
    is_due <- step %% 8 == 2 || step == 1 || ncol(design$calls) <= few_strong
    if (is_due) solve <- projector(design, design_products(design, fit$variance))
    move <- solve(fit$residual)
    if ((longest <- max(move, -min(move))) > 4) move <- move / (longest / 4)
    before <- fit
    repeat {
      fit <- moved(before$eta, move)
      gain <- sum(before$deviance) - sum(fit$deviance)
      if (gain >= -1e-6) break
      move <- move / 2
    }
    if (gain < 0.01) break
  }
  fit[c("eta", "residual")]
}

within_size <- function(values, size) pmax.int(pmin.int(values, size), -size)

# Some rising function of y is the design times its coefficients, plus a standard normal error. So
# ranks go to the quantiles of that mixture of normals: those of one normal would bend effects that
# add. A tied value is an interval of that scale, and `intervals_at` is from rank_intervals().
fit_ranks <- function(intervals_at, design, eta = NULL) {
  if (is.null(eta)) eta <- numeric(nrow(design$base))
  for (step in 1:200) {
    errors <- intervals_at(eta)
    residual <- .Call(C_truncated_means, errors$from, errors$to, design$threads)
    residual <- residual - mean(residual)
    move <- design$project(residual)
    if (max(move, -min(move)) < 1e-3) break
    eta <- eta + move
  }
  list(eta = eta, residual = residual - move)
}

# A function of the fitted means, which gives the range of errors that each sample's rank allows.
rank_intervals <- function(y, threads = 1L) {
  ranking <- ranking_of(y)
  level <- replace(ranking$order, ranking$order, rep.int(seq_along(ranking$ties), ranking$ties))
  cuts <- stats::qnorm(c(0, cumsum(ranking$ties)) / length(y))
  from <- cuts[level]
  to <- cuts[level + 1L]
  function(eta) .Call(C_mixture_intervals, from, to, eta, threads)
}

# Adds each sample's `sd`, and the standardised `errors`. With relatives, those and the
# `residual` are less what the other samples predict.
with_errors <- function(fit, y, mixed) {
  is_case <- is.logical(y)
  standardise <- function(errors) {
    errors <- errors - mean(errors)
    errors / max(sqrt(mean(errors^2)), .Machine$double.xmin)
  }
  risk_sd <- function(eta) sqrt(stats::dlogis(eta))
  if (is_case) fit <- without_surprises(fit, y)
  sd <- if (is_case) risk_sd(fit$eta) else fit_spread(fit$residual, fit$eta, fit$design)
  errors <- standardise(fit$residual / sd)
  heritability <- NULL
  if (!is.null(mixed) && any(errors != 0)) {
    solution <- mixed(errors)
    heritability <- solution$heritability
    own <- solution$solved * sum(solution$solved * errors) / sum(solution$solved^2)
    if (is_case) {
      risk <- stats::plogis(fit$eta)
      risk <- pmin(pmax(risk + sd * (errors - own), risk / 5), 1 - (1 - risk) / 5)
      fit <- fit_risks(y, fit$design, stats::qlogis(risk))
      sd <- risk_sd(fit$eta)
    } else {
      fit$residual <- own * sd - fit$design$project(own * sd)
      # The variance may follow what relatives predict. So does an interaction that they share, and
      # half of the dependence is enough for the tail.
      predicted <- fit$eta + sd * (errors - own)
      sd <- in_steps(sqrt(sd * fit_spread(fit$residual, predicted, fit$design)))
    }
    errors <- standardise(fit$residual / sd)
  }
  list(
    eta = fit$eta, residual = fit$residual, sd = sd, errors = errors, heritability = heritability,
    case = if (is_case) y, risk = if (is_case) stats::plogis(fit$eta)
  )
}

# A sample whose own status has a fitted chance under 1 in the whole study shows that the fit is
# wrong there. It would make a hit of each tuple that singles it out, so it gets the mean risk.
without_surprises <- function(fit, y) {
  rows <- which(abs(fit$residual) > 1 - 1 / length(y))
  fit$eta[rows] <- stats::qlogis(mean(y))
  fit$residual[rows] <- y[rows] - mean(y)
  fit
}

# Each sample's standard deviation, by a log-linear model of the squared residuals, shrunk by as
# much as chance would explain.
fit_spread <- function(residual, eta, design) {
  base <- list(design$base)
  scale <- max(sqrt(mean(residual^2)), .Machine$double.xmin)
  squares <- (residual / scale)^2
  own <- eta - mean(eta) - part_in(base, eta - mean(eta), design$threads)
  if (sum(own^2) > 1e-8 * sum(residual^2)) base <- c(base, list(own / sqrt(sum(own^2))))
  scores <- crossed(base, squares - 1, design$threads)
  df <- length(scores) - 1
  statistic <- sum(scores^2) / mean((squares - 1)^2)
  if (df == 0 || !isTRUE(statistic > stats::qchisq(spread_p, df, lower.tail = FALSE))) {
    return(rep(scale, length(residual)))
  }
  log_variance <- numeric(length(residual))
  for (step in 1:30) {
    ratios <- squares / exp(within_size(log_variance, log(widest_spread)))
    move <- part_in(base, ratios - 1, design$threads)
    if (max(abs(move)) < 1e-2) break
    log_variance <- log_variance + move / max(1, abs(move))
  }
  log_variance <- within_size(log_variance * (1 - df / statistic), log(widest_spread))
  in_steps(scale * exp(log_variance / 2))
}

# Of 2%, so that samples fall into few classes.
in_steps <- function(sd) {
  centre <- mean(log(sd))
  exp(centre + round((log(sd) - centre) * 50) / 50)
}
