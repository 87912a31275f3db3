\name{ts_result}
\alias{ts_result}
\alias{print.tourstop_result}
\title{The Result of a Run}
\description{
  The run's snapshot, which is final after a stop. A detached chain waits for the run's other chains
  while they can be expected to end. Otherwise the status is \code{"running"}.
}
\usage{
ts_result(x)
\method{print}{tourstop_result}(x, rows = 20, digits = 4, ...)
}
\arguments{
  \item{x}{a chain, or a fit that a driver returned; for \code{print}, a result.}
  \item{rows, digits}{the most rows of each table, and the significant digits.}
  \item{\dots}{ignored.}
}
\value{
  A list with the fields of \command{tourstop --json}, or \code{NULL} if no monitor watched the run.
  \code{status} is \code{"met"} if every goal was. \code{goals}, \code{parameters},
  \code{chain_states} and \code{warnings} are data frames, or empty lists. The figures rest on the
  first \code{draws / chains} draws after \code{warmup} in each chain.
}
