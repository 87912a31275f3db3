"""The R package's drivers, against the real rjags, mcmc, cmdstanr and brms."""

from pathlib import Path

import pytest
from harness import TOOLS
from processes import line_count
from real_samplers import conda_environment, stan_model
from rscripts import DEBIAN_R, EXAMPLES, STAN_R, R, require, started_monitor  # noqa: F401

JAGS = """
make <- function() rjags::jags.model(
  textConnection("model { sigma.y ~ dunif(1, 2); for (j in 1:2) { b[j] ~ dnorm(sigma.y, 1) }
                          y ~ dnorm(b[1] + b[2], 1) }"),
  list(y = 1), n.chains = 3, quiet = TRUE,
  inits = lapply(1:3, function(i) list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = i)))
"""
METROP = """
density <- function(x, centre) -sum((x - centre)^2) / 2
stack <- function(batches, names) {
  structure(aperm(simplify2array(batches), c(1, 3, 2)), dimnames = list(NULL, NULL, names))
}
"""


@pytest.fixture
def jags():
    return R(DEBIAN_R, "posterior", "rjags")


@pytest.fixture
def metrop():
    return R(DEBIAN_R, "posterior", "mcmc")


@pytest.fixture
def stan():
    require(STAN_R, "cmdstanr")
    model = stan_model()
    quick = {"MAKEFLAGS": "O=0 PRECOMPILED_HEADERS=false"}
    r = R(STAN_R, "cmdstanr", environment=conda_environment() | quick)
    r.source = model.with_suffix(".stan")
    r.model = f'model <- cmdstanr::cmdstan_model("{r.source}", exe_file = "{model}")\n'
    return r


def test_rjags_returns_what_one_call_would(jags):
    jags.run(f"""{JAGS}
        samples <- ts_coda_samples(make(), c("sigma.y", "b"), thin = 2, until = "ess>=400")
        result <- ts_result(samples)
        stopifnot(result$status == "met", result$warmup == 0, coda::niter(samples) < 1e5)
        equals_posterior(result, posterior::as_draws_array(samples))
        plain <- rjags::coda.samples(make(), c("sigma.y", "b"), 2 * coda::niter(samples), 2)
        stopifnot(identical(`attr<-`(samples, "tourstop", NULL), plain))

        said <- warnings_of(short <- ts_coda_samples(make(), "b", 150, until = "ess>=5000"))
        has(said, "'ended', not 'met'")
        stopifnot(coda::niter(short) == 150, ts_result(short)$draws == 450)
        has(error_of(ts_coda_samples(make(), "b", until = "mean(c) +- 1")), "no column is named")
    """)
    assert "rjags: met" in jags.example("rjags.R")


def test_metrop_returns_what_one_call_would(metrop):
    metrop.run(f"""{METROP}
        same <- function(ours, theirs) {{
          fields <- setdiff(names(theirs), "time")
          stopifnot(identical(class(ours), class(theirs)), setequal(names(ours), names(theirs)),
                    all.equal(unclass(ours)[fields], unclass(theirs)[fields]))
        }}
        start <- c(a = 0, b = 0)
        set.seed(1)
        out <- ts_metrop(density, start, scale = 2, debug = TRUE, centre = 1, until = "ess>=100")
        set.seed(1)
        same(out, mcmc::metrop(density, start, out$nbatch, scale = 2, debug = TRUE, centre = 1))
        stopifnot(ts_result(out)$status == "met", out$nbatch < 1e5)
        equals_posterior(ts_result(out), stack(list(out$batch), c("a", "b")))

        means <- ts_metrop(out, blen = 10, nspac = 2, centre = 1, until = "ess(a)>=200")
        same(means, mcmc::metrop(out, nbatch = means$nbatch, blen = 10, nspac = 2, centre = 1))
        draws <- mcmc::metrop(out, nbatch = 10 * means$nbatch, nspac = 2, centre = 1)$batch
        equals_posterior(ts_result(means), stack(list(draws), c("a", "b")))
    """)


def test_metrops_chains_have_streams_of_their_own(metrop):
    metrop.run(f"""{METROP}
        set.seed(1)
        fits <- ts_metrop(density, rep(list(c(0, 0)), 3), debug = TRUE, centre = 1,
                          until = "ess>=100", options = list(warmup = 40))
        stopifnot(ts_result(fits)$status == "met", ts_result(fits)$warmup == 40,
                  !anyDuplicated(unlist(lapply(fits, `[[`, "z"))))
        equals_posterior(ts_result(fits), stack(lapply(fits, `[[`, "batch"), c("x[1]", "x[2]")))
    """)
    assert "metrop: met" in metrop.example("metrop.R")


def test_ctrl_c_returns_metrops_draws_so_far(metrop):
    code = """
        calls <- 0
        density <- function(x) {
          if ((calls <<- calls + 1) == 1000) file.create("going")
          -x^2 / 2
        }
        has(warnings_of(out <- ts_metrop(density, 0, 1e9, until = "ess>=1e9")), "interrupted")
        stopifnot(ts_result(out)$status == "ended", nrow(out$batch) >= ts_result(out)$draws,
                  ts_result(out)$draws > 500)
    """
    metrop.interrupt(code, Path("going").exists)


def test_cmdstanr_returns_the_usual_fit_without_padding(stan):
    stan.run(f"""{stan.model}
        dir.create(folder <- "a [b] folder*")
        arguments <- list(data = list(work = 2000), chains = 2, seed = 1, iter_warmup = 200,
                          save_warmup = TRUE, thin = 2)
        fit <- do.call(ts_cmdstanr, c(model, arguments, output_dir = folder, until = "ess>=200"))
        result <- ts_result(fit)
        count <- posterior::niterations(fit$draws())
        stopifnot(identical(class(fit), c("CmdStanMCMC", "CmdStanFit", "R6")), count < 5e4,
                  result$status == "met", fit$return_codes() == 0, fit$time()$total > 0,
                  setequal(list.files(folder),
                           outer(basename(fit$output_files()), c("", ".whole"), paste0)))
        equals_posterior(result, fit$draws(), warmup = 0)
        plain <- do.call(model$sample, c(arguments, iter_sampling = 2 * count, refresh = 0))
        stopifnot(identical(fit$draws(inc_warmup = TRUE), plain$draws(inc_warmup = TRUE)),
                  identical(fit$inv_metric(), plain$inv_metric()))
        fit$save_object("fit.rds")
        stopifnot(identical(ts_result(readRDS("fit.rds")), result))
    """)
    Path("data.json").write_text('{"work": 0}')
    assert ": met" in stan.example("cmdstanr.R", stan.source, "data.json")


def test_fits_from_one_r_seed_keep_their_own_files(stan):
    stan.run(f"""{stan.model}
        sample <- function(seed) {{
          set.seed(1)
          ts_cmdstanr(model, list(work = 100), seed = seed, chains = 2, until = "ess>=100")
        }}
        # Of three quick fits, two start within the same minute, and so are given the same names.
        fits <- lapply(1:3, sample)
        files <- lapply(fits, function(fit) fit$output_files())
        stopifnot(!anyDuplicated(unlist(files)))
        equals_posterior(ts_result(fits[[1]]), fits[[1]]$draws(), warmup = 0)
        last <- fits[[3]]
        rm(fits)
        gc()
        stopifnot(!file.exists(files[[1]]))
        equals_posterior(ts_result(last), last$draws(), warmup = 0)
    """)


def test_cmdstanr_passes_on_divergences_and_failures(stan):
    stan.run(f"""{stan.model}
        sample <- function(..., work = 100) ts_cmdstanr(model, list(work = work), seed = 1, ...)
        said <- warnings_of(fit <- sample(chains = 2, iter_sampling = 300, iter_warmup = 0,
                                          adapt_engaged = FALSE, step_size = 1.8,
                                          until = "ess>=1e4"))
        has(said, "'ended', not 'met'")
        divergences <- sum(fit$diagnostic_summary(quiet = TRUE)$num_divergent)
        stopifnot(divergences > 0, ts_result(fit)$divergences == divergences)

        has(error_of(sample(iter_sampling = 1e9, until = "mean(nu) +- 1")), "the nearest is 'mu'")
        has(error_of(sample(until = "ess")), "goal 'ess'")
        has(error_of(sample(iter_sampling = 5, until = "mean(nu) +- 1")), "the nearest is 'mu'")
        has(error_of(sample(iter_warmup = 1e9, chains = 1, options = list(max_time = 1))),
            "stopped in warm-up")
        said <- capture.output(fit <- suppressWarnings(sample(work = -1)), type = "message")
        has(paste(said, collapse = ""), "work is -1")
        stopifnot(!length(fit$output_files()))
    """)


def test_ctrl_c_stops_cmdstan_and_returns_its_fit(stan):
    code = f"""{stan.model}
        said <- warnings_of(fit <- ts_cmdstanr(
          model, list(work = 2000), chains = 2, iter_sampling = 1e9, until = "ess>=1e9",
          output_dir = ".", output_basename = "out"))
        has(said, "interrupted")
        stopifnot(ts_result(fit)$status == "stopped", dim(fit$draws())[1:2] >= c(100, 2))
    """
    stan.interrupt(code, lambda: min(line_count("out-1.csv"), line_count("out-2.csv")) > 300)


def test_brms_takes_goals_and_gives_figures_in_its_own_names(stan):
    require(STAN_R, "brms")
    models = TOOLS / "models" / "brms"
    models.mkdir(exist_ok=True)
    done = stan.run(f"""
        options(cmdstanr_write_stan_file_dir = "{models}")
        source("{EXAMPLES / "brms.R"}")
        result <- ts_result(fit)
        stopifnot(class(fit) == "brmsfit", niterations(fit) < 1e5, result$goals$state == "met",
                  "mean(sd_cyl__Intercept)+-0.5" %in% result$goals$goal,
                  "sd_cyl__Intercept" %in% result$goals$parameter,
                  nrow(posterior_epred(fit)) == ndraws(fit),
                  attr(fit$data, "data_name") == "mtcars")
        equals_posterior(result, as_draws_array(fit))
        used <- subset(nuts_params(fit, "divergent__"), Iteration <= result$draws / 2)
        stopifnot(result$divergences == sum(used$Value))

        # cmdstanr deletes the files of a fit that is collected, and R may collect at any time.
        trace("read_csv_as_stanfit", quote(gc()), print = FALSE, where = asNamespace("brms"))
        again <- ts_brm(fit = fit, chains = 1, seed = 2, file = "kept",
                        until = "quantile(r_cyl[6,Intercept], 0.5) +- 1",
                        options = list(params = "r_cyl", allow_divergences = 1e6))
        stopifnot(ts_result(again)$status == "met", nrow(ts_result(again)$parameters) == 3,
                  ts_result(again)$goals$parameter == "r_cyl[6,Intercept]",
                  identical(ts_result(readRDS("kept.rds")), ts_result(again)))
        has(error_of(ts_brm(fit = fit, until = "mean(b_w) +- 1")), "the nearest is 'b_wt'")
    """)
    assert "b_wt" in done.stdout
