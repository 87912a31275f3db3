\name{ts_metrop}
\alias{ts_metrop}
\alias{ts_coda_samples}
\title{Run JAGS or metrop Until Goals Are Settled}
\description{
  Take the place of \code{rjags::coda.samples()} and \code{mcmc::metrop()}, which they call a chunk
  at a time. No draw counts as warm-up unless the option \code{warmup} says so. An interrupt returns
  the draws so far.
}
\usage{
ts_coda_samples(model, variable.names, n.iter = 1e5 * thin, thin = 1, ...,
                until = NULL, options = list())
ts_metrop(obj, initial, nbatch = 1e5, blen = NULL, ..., names = NULL,
          until = NULL, options = list())
}
\arguments{
  \item{model, variable.names, thin}{as in \code{rjags::coda.samples()}.}
  \item{n.iter, nbatch}{the most iterations or batches in a chain.}
  \item{obj, initial}{as in \code{mcmc::metrop()}. A list of starting points, or of earlier fits,
    gives a chain for each.}
  \item{blen}{the length of a batch: by default 1, or the earlier fit's. Goals are about the draws,
    not the batch means.}
  \item{\dots}{for the host's function.}
  \item{names}{the columns' names. By default those of \code{initial}, else \code{x[1]} and so on.}
  \item{until}{goals, such as \code{"ess>=1000"}.}
  \item{options}{a list of the options of \code{\link{ts_attach}}.}
}
\value{
  What one call of the host's function would have returned, had it been asked for as many draws; for
  several chains of \code{metrop}, a list of them. \code{\link{ts_result}} gives its result. Any
  status but \code{"met"} gives a warning.
}
\examples{
\dontrun{
out <- ts_metrop(function(x) -sum(x^2) / 2, c(a = 0, b = 0), until = "ess>=1000")
ts_result(out)
}
}
