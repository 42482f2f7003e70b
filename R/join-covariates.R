# Covariates, as the columns of a model.

max_covariate_labels <- 256

# A model matrix with no intercept, or NULL without covariates. Its attribute "covariates" has the
# user's names for them.
resolve_covariates <- function(x, covariates) {
  if (is.null(covariates)) {
    return(NULL)
  }
  given <- sample_values(x, covariates, "covariates")
  names <- names(given$columns)
  names[!nzchar(names)] <- paste0("covariate", which(!nzchar(names)))
  columns <- lapply(unname(given$columns), line_up, given$rows)
  if (is.character(covariates) && "sex" %in% names) {
    columns[names == "sex"] <- lapply(columns[names == "sex"], known_sex, x$samples)
  }
  model <- do.call(cbind, Map(covariate_columns, columns, names, list(x$samples$id)))
  structure(model, covariates = names)
}

# The genotypes write 0 for an unknown sex, which is no number to fit.
known_sex <- function(sex, samples) {
  if (identical(sex, samples$sex) && all(sex == 0) && "sex.1" %in% names(samples)) {
    abort("No sample has a known `sex`. The file's own column of that name is `sex.1`.")
  }
  if (!identical(sex, samples$sex) || all(sex == 0)) {
    return(sex)
  }
  report_absent(samples$id[sex == 0], "sample", "of unknown sex")
  replace(sex, sex == 0, NA)
}

covariate_columns <- function(values, name, ids) {
  if (is_text(values)) values <- numbers_or_labels(values, name, ids)
  # One label has no indicators, which would keep the samples that lack it.
  if (is.factor(values) && nlevels(values) < 2 && anyNA(values)) values <- as.integer(values) - 1
  if (!is.factor(values)) {
    values <- as.double(values)
    source <- paste0("The covariate `", name, "`")
    least <- min(0, values, na.rm = TRUE)
    if (least == -Inf || max(0, values, na.rm = TRUE) == Inf) abort(source, " has infinite values.")
    if (least <= max(missing_codes) && any(values[values < 0] %in% missing_codes)) {
      warn_of_missing_codes(ranking_of(values[!is.na(values)]), source)
    }
    return(matrix(values, dimnames = list(NULL, name)))
  }
  others <- seq_len(nlevels(values))[-1]
  indicators <- outer(as.integer(values), others, `==`) + 0
  colnames(indicators) <- paste0(name, levels(values))[others]
  indicators
}

# One stray cell makes read.table() return a whole column of numbers as text.
numbers_or_labels <- function(values, name, ids) {
  source <- paste0("The covariate `", name, "`")
  labels <- droplevels(as_levels(values))
  text <- as.character(labels)
  cells <- read_cells(text)
  count <- nlevels(labels)
  strays <- which(!is.na(text) & is.na(cells$numbers))
  if (cells$is_numeric && is.factor(values)) {
    # A short factor, such as of 0, 1, 2 and "3+", was made on purpose.
    if (count > 10) refuse_cells(source, text, ids, strays)
    labels <- keep_levels(labels, !is_blank_cell(levels(labels)))
  } else if (cells$is_numeric) {
    refuse_cells(source, text, ids, cells$odd)
    if (length(strays) > 0 || any(cells$numbers != trunc(cells$numbers), na.rm = TRUE)) {
      return(cells$numbers)
    }
  }
  is_one_each <- count >= 10 && count == sum(!is.na(labels))
  if (count > max_covariate_labels || is_one_each) {
    (if (is_one_each) abort else abort_limit)(
      source, " is text with ", big_number(count), " distinct values (", some_of(levels(labels), 3),
      if (is_one_each) "), one for each sample" else c("). The limit is ", max_covariate_labels),
      ". Make it numeric or leave it out. If it is meant as ids, they must be `rownames(x)`."
    )
  }
  warn_of_spellings(levels(labels), source)
  if (cells$is_numeric && count > 10 && !is.factor(values)) {
    warn(
      source, " is numbers held as text, and was fitted as ", count, " groups. Use `as.numeric()` ",
      "for a measurement, or `factor()` for groups."
    )
  }
  labels
}

refuse_cells <- function(source, text, ids, rows) {
  if (length(rows) > 0) {
    abort(
      source, " is numbers held as text, but sample ", as_text(ids[rows[1]]), " has ",
      shown_field(text[rows[1]]), ". Correct such cells or make them NA; `read_samples()` reads ",
      "decimal commas. If the numbers are groups, put a letter before them."
    )
  }
}

# The arguments that an outcome's `covariates` came from, for a message.
covariate_arguments <- function(outcome) {
  counts <- lengths(outcome[c("covariates", "condition")])
  c("covariates", "condition")[c(counts[1] > counts[2], counts[2] > 0)]
}
