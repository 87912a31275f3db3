# mcmc::metrop on a logistic regression, with four chains.
library(tourstop)

log_posterior <- function(beta, x, y) {
  sum(dbinom(y, 1, plogis(beta[1] + beta[2] * x), log = TRUE)) - sum(beta^2) / 50
}
x <- drop(scale(mtcars$wt))
starts <- replicate(4, c(intercept = rnorm(1), weight = rnorm(1)), simplify = FALSE)

fits <- ts_metrop(log_posterior, starts, x = x, y = mtcars$am,
                  until = c("ess>=400", "rhat<1.01"), options = list(warmup = 500))
print(ts_result(fits))
print(fits[[1]]$accept)
