\name{ts_cmdstanr}
\alias{ts_cmdstanr}
\alias{ts_brm}
\title{Run CmdStan Until Goals Are Settled}
\description{
  Take the place of \code{model$sample()} and \code{brms::brm()}. All chains run at once. Only
  CmdStan is stopped, and an interrupt returns the fit so far.
}
\usage{
ts_cmdstanr(model, ..., iter_sampling = 1e5, until = NULL, options = list())
ts_brm(..., iter = 1e5 + 1000, warmup = min(1000, iter \%/\% 2),
       backend = "cmdstanr", until = NULL, options = list())
}
\arguments{
  \item{model}{what \code{cmdstanr::cmdstan_model()} returned.}
  \item{\dots}{for \code{model$sample()} or \code{brms::brm()}.}
  \item{iter_sampling, iter}{the most iterations in a chain. \code{iter} includes warm-up.}
  \item{warmup, backend}{as in \code{brms::brm()}. No other backend can be stopped.}
  \item{until}{goals, in the names that the fit will have.}
  \item{options}{a list of the options of \code{\link{ts_attach}}: \code{run}, \code{progress} and
    those of the analysis.}
}
\value{
  The usual \code{CmdStanMCMC} or \code{brmsfit}, with every chain cut to the length of the shortest.
  \code{\link{ts_result}} gives its result. Any status but \code{"met"} gives a warning.
}
\examples{
\dontrun{
fit <- ts_brm(mpg ~ wt, data = mtcars, until = c("ess>=1000", "mean(b_wt) +- 0.02"))
ts_result(fit)
}
}
