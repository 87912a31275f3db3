# brms on a multilevel regression. Goals use brms's own names.
library(brms)
library(tourstop)

priors <- c(prior(normal(20, 10), class = Intercept), prior(normal(0, 10), class = b),
            prior(normal(0, 5), class = sd), prior(normal(0, 5), class = sigma))
fit <- ts_brm(mpg ~ wt + (1 | cyl), data = mtcars, prior = priors, chains = 2, seed = 1,
              control = list(adapt_delta = 0.99),
              until = c("ess(b_*) >= 200", "mean(sd_cyl__Intercept) +- 0.5"))
print(ts_result(fit))
print(summary(fit))
