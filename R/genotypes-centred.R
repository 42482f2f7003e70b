# Centred genotypes, for the tests that take a product of them: each SNP's copies or dosages less
# its mean among the samples `used`, and 0 where a call is missing.

# `sizes` are the four calls (two copies, missing, one, none) x `snps`. A GPU holds the calls until
# `frame` ends, if they are wanted for enough `products`.
local_centred <- function(x, snps, used, settings, frame = parent.frame(),
                          products = 100 * length(snps) * length(used)) {
  z <- list(
    calls = calls_of(x, used), samples = length(used), snps = snps, settings = settings, first = 0,
    held = local_held(length(used), length(snps), settings, products, frame, has_dosages(x))
  )
  z$sizes <- sizes <- if (!is.null(z$held) && !has_dosages(x)) counted_by_products(z) else
    unname(count_calls(x, tabulate(used, nrow(x)) > 0, snps, settings$threads))
  z$mean <- (2 * sizes[1, ] + sizes[3, ]) / pmax(1, length(used) - sizes[2, ])
  z$incomplete <- sizes[2, ] > 0
  if (has_dosages(x)) centre_dosages(z) else z
}

# The GPU is to hold the calls anyway, so the host needn't read them twice.
counted_by_products <- function(z) {
  z[c("mean", "incomplete")] <- list(double(length(z$snps)), logical(length(z$snps)))
  count <- function(call) {
    copies <- as.double(1:4 == call)
    as.integer(.Call(
      C_multiply_calls, z$calls, z$samples, z, copies, rep(1, z$samples), TRUE, z$settings
    ))
  }
  sizes <- rbind(count(1), 0L, count(3), count(4))
  sizes[2, ] <- z$samples - sizes[1, ] - sizes[3, ] - sizes[4, ]
  sizes
}

# The same for a run of `places` among its SNPs.
centred_part <- function(z, places) {
  by_snp <- c("snps", "mean", "incomplete")
  z[by_snp] <- lapply(z[by_snp], `[`, places)
  replace(z, c("sizes", "first"), list(z$sizes[, places, drop = FALSE], z$first + places[1] - 1))
}

# Z y, or Z'y if `by_snp`, with each entry of Z raised to a `power` of 1 or 2.
centred_product <- function(z, y, by_snp = FALSE, power = 1) {
  if (isTRUE(z$dosages)) {
    return(dosage_product(z, y, by_snp, power))
  }
  times <- function(y, copies, mean) {
    z$mean <- mean
    .Call(C_multiply_calls, z$calls, z$samples, z, copies, y, by_snp, z$settings)
  }
  counts <- function(y) times(y, c(2, 0, 1, 0), z$mean)
  if (power == 1) {
    return(counts(y))
  }
  # A square is a line in the count, less the heterozygotes.
  slope <- 2 - 2 * z$mean
  line <- if (by_snp) slope * counts(y) else counts(slope * y)
  line - times(y, c(0, 0, 1, 0), z$mean * (2 - z$mean))
}
