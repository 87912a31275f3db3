\name{ts_attach}
\alias{ts_attach}
\alias{ts_push}
\alias{ts_mark_warmup}
\alias{ts_detach}
\alias{tourstop}
\title{Attach a Sampler to a Monitor}
\description{
  Hands a chain's draws to a tourstop monitor, which says when to stop. With no address and no
  monitor running, \code{ts_attach} starts one that exits when idle. It finds the program
  \command{tourstop} on the \env{PATH}, or in the option \code{tourstop.program}.
}
\usage{
ts_attach(names, until = NULL, ...)
ts_push(chain, x, regen = NULL)
ts_mark_warmup(chain, warmup = TRUE)
ts_detach(chain, failed = FALSE)
}
\arguments{
  \item{names}{a name for each value of a draw. Those that end in \code{__}, such as
    \code{divergent__}, describe the sampler.}
  \item{until}{goals, such as \code{"ess>=1000"}, \code{"rhat<1.01"} or \code{"mean(mu) +- 0.01"}.}
  \item{\dots}{named options; see below.}
  \item{chain}{what \code{ts_attach} returned, in this process.}
  \item{x}{a logical, integer or double vector, or a matrix with a draw in each row. If its names
    are the chain's in another order, they decide which value is which.}
  \item{regen}{for each draw, the chance that it starts a tour.}
  \item{warmup}{whether the draws from now on are warm-up.}
  \item{failed}{whether the sampler failed, so that its chain counts as dead. A chain that is never
    detached counts so too.}
}
\section{Options}{
  \describe{
    \item{\code{run}, \code{chain}, \code{chains}, \code{token}}{the run's name, this chain's number
      from 1, how many there are, and what tells two jobs of one name apart.}
    \item{\code{from_cluster}}{take both numbers from MPI or Slurm.}
    \item{\code{marks_warmup}}{unmarked draws are known to be past warm-up.}
    \item{\code{thinned}, \code{max_treedepth}}{facts about the sampler.}
    \item{\code{address}, \code{key}, \code{server_key}}{another monitor than your own, and the key
      files for TCP.}
    \item{\code{buffer_bytes}, \code{patience}}{room for draws that are not yet acknowledged, and
      the seconds that a full buffer waits.}
    \item{\code{progress}}{whether to show a line of progress. By default, in a console.}
  }
  The others are those of \command{tourstop run --help}, with \code{_} for \code{-}:
  \code{confidence}, \code{params}, \code{exclude}, \code{warmup}, \code{expect}, \code{waive},
  \code{min_draws}, \code{max_draws}, \code{max_time}, \code{max_divergences},
  \code{allow_divergences}, \code{max_memory}, \code{ensemble}, \code{regen}, \code{seed},
  \code{range}, \code{reversible}, \code{tv}, \code{tail}, \code{minorization}, \code{drift} and
  \code{excess}.
}
\value{
  \code{ts_attach} returns a chain. \code{ts_push} returns \code{TRUE} once the monitor has said to
  stop, and for no other reason. A monitor that is absent or fails gives a warning of class
  \code{tourstop_warning}, and the sampler goes on.
}
\seealso{\code{\link{ts_result}}, and the drivers \code{\link{ts_cmdstanr}} and \code{\link{ts_metrop}}.}
\examples{
\dontrun{
chain <- ts_attach("x", until = "mean(x) +- 0.05")
x <- 0
while (!ts_push(chain, x)) x <- rnorm(1, 0.5 * x)
ts_detach(chain)
ts_result(chain)
}
}
