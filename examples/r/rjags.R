# rjags on a linear regression, until the slope is known to within 0.02.
library(tourstop)

code <- "model {
  for (i in 1:length(y)) { y[i] ~ dnorm(beta[1] + beta[2] * x[i], tau) }
  for (j in 1:2) { beta[j] ~ dnorm(0, 1.0E-4) }
  tau ~ dgamma(0.01, 0.01)
}"
data <- list(y = mtcars$mpg, x = mtcars$wt - mean(mtcars$wt))
model <- rjags::jags.model(textConnection(code), data, n.chains = 4, quiet = TRUE)
update(model, 500, progress.bar = "none")

samples <- ts_coda_samples(model, c("beta", "tau"), until = c("mean(beta[2]) +- 0.02", "rhat<1.01"))
print(ts_result(samples))
print(summary(samples))
