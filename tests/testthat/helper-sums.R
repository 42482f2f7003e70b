# Each SNP less its mean and its fit by `base`, scaled to a mean square of 1. Missing calls are 0.
plain_standardised <- function(copies, base) {
  centred <- unname(scale(copies, scale = FALSE))
  centred[is.na(centred)] <- 0
  left <- centred - base %*% crossprod(base, centred)
  left / rep(sqrt(colMeans(left^2)), each = nrow(left))
}

# Work on the `backend` however small it is, with a kernel and a limit of memory.
forced_settings <- function(backend, kernel = "auto", memory = Inf, frame = parent.frame()) {
  withr::local_options(epituple.gpu_products = 0, .local_envir = frame)
  withr::local_options(epituple.kernel = kernel, epituple.memory = memory)
  resolve_settings(backend, threads = 2)
}

# 180 SNPs, of which 120 were typed only in the extremes of `y`. The others' dosages are `shrunk`.
selective_copies <- function(y, shrunk) {
  copies <- matrix(rbinom(length(y) * 180, 2, 0.5), length(y))
  is_middle <- abs(y) < quantile(abs(y), 0.7)
  copies[is_middle, 1:180 %% 3 > 0] <- 1 + shrunk * (copies[is_middle, 1:180 %% 3 > 0] - 1)
  copies
}
