# cmdstanr on a Stan program and its data: Rscript cmdstanr.R model.stan data.json
library(tourstop)

files <- commandArgs(trailingOnly = TRUE)
model <- cmdstanr::cmdstan_model(files[1])

fit <- ts_cmdstanr(model, data = files[2], chains = 4, until = c("ess>=1000", "rhat<1.01"))
print(ts_result(fit))
print(fit$summary())
