# Summarises draws in memory. Usage: in_r.R FILE CHAINS DRAWS COLUMNS posterior|tourstop
arguments <- commandArgs(TRUE)
size <- as.numeric(arguments[2:4])
suppressMessages(library(arguments[5], character.only = TRUE))

mark <- function() {
  cat(sprintf('{"wall": %.6f, "cpu": %.6f}\n', as.numeric(Sys.time()), sum(proc.time()[1:2])))
  flush(stdout())
}

names <- sprintf("x[%d]", seq_len(size[3]))
draws <- aperm(array(readBin(arguments[1], "double", prod(size)), rev(size)), c(2, 3, 1))

if (arguments[5] == "posterior") {
  dimnames(draws) <- list(NULL, NULL, names)
  mark()
  result <- summarise_draws(as_draws_array(draws), mean, sd, mcse_mean, quantile2,
                            ess_bulk, ess_tail, rhat)
} else {
  blocks <- lapply(seq_len(size[1]), function(i) matrix(draws[, i, ], size[2]))
  rm(draws)
  mark()
  for (i in seq_len(size[1])) {
    chain <- ts_attach(names, chain = i, chains = size[1], warmup = 0, patience = 600)
    ts_push(chain, blocks[[i]])
    ts_detach(chain)
  }
  result <- ts_result(chain)
  stopifnot(result$draws == size[1] * size[2])
}
mark()
