# A sampler of your own: four chains of a Gibbs sampler for a normal with correlation 0.9.
library(tourstop)

run_chain <- function(number) {
  chain <- ts_attach(c("x", "y"), until = c("ess>=1000", "rhat<1.01"), chain = number, chains = 4)
  x <- y <- rnorm(1, sd = 5)
  for (i in 1:1e7) {
    x <- rnorm(1, 0.9 * y, sqrt(1 - 0.9^2))
    y <- rnorm(1, 0.9 * x, sqrt(1 - 0.9^2))
    if (ts_push(chain, c(x, y))) break
  }
  ts_detach(chain)
  ts_result(chain)
}

# Every chain needs a process of its own, since none stops until all have enough draws.
results <- parallel::mclapply(1:4, run_chain, mc.cores = 4)
print(results[[1]])
