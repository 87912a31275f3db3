"""The R package's own calls, against a real monitor."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import zlib
from pathlib import Path

import pytest
from daemons import runs
from harness import TOURSTOP, wait_for
from rscripts import DEBIAN_R, R, monitor_pid, require, started_monitor, tarball  # noqa: F401


@pytest.fixture
def r():
    return R(DEBIAN_R, "posterior")


def test_the_tarball_passes_r_cmd_check():
    require(DEBIAN_R)
    # R CMD check would otherwise ask CRAN about packages that are suggested and absent.
    Path("profile").write_text("options(repos = c(CRAN = paste0('file://', getwd())))\n")
    Path("src/contrib").mkdir(parents=True)
    Path("src/contrib/PACKAGES").touch()
    variables = {"_R_CHECK_FORCE_SUGGESTS_": "false", "R_PROFILE_USER": os.path.abspath("profile")}
    command = [DEBIAN_R / "R", "CMD", "check", "--no-manual", tarball()]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    findings = [line for line in done.stdout.splitlines() if line.endswith(("NOTE", "WARNING"))]
    findings = [line for line in findings if "package dependencies ... NOTE" not in line]
    assert done.returncode == 0 and findings in ([], ["Status: 1 NOTE"]), done.stdout


def test_a_sampler_is_stopped_and_its_figures_are_posteriors(r):
    done = r.run("""
        set.seed(1)
        chain <- ts_attach(c("mu", "beta.1"), "ess>=300", confidence = 0.9, progress = TRUE)
        ts_mark_warmup(chain)
        ts_push(chain, matrix(1000, 50, 2))
        ts_mark_warmup(chain, FALSE)
        draws <- array(rnorm(4e5), c(2e5, 1, 2), list(NULL, NULL, c("mu", "beta.1")))
        i <- 1
        while (!ts_push(chain, draws[i, 1, ])) { i <- i + 1; if (i > 2000) Sys.sleep(0.01) }
        ts_detach(chain)
        result <- ts_result(chain)
        stopifnot(result$status == "met", result$warmup == 50, result$confidence == 0.9)
        equals_posterior(result, draws, warmup = 0)
        print(result)
    """)
    assert "script: met" in done.stderr
    assert all(word in done.stdout for word in ("script: met", "ess>=300", "beta.1", "ess_bulk"))


def test_every_kind_of_number_is_read_and_a_bad_draw_leaves_the_run_intact(r):
    r.run("""
        chain <- ts_attach(c("a", "b"), marks_warmup = TRUE)
        ts_push(chain, c(TRUE, FALSE))
        has(error_of(ts_push(chain, 1:3)), "must have 2 values, not 3")
        has(error_of(ts_push(chain, matrix(0, 2, 3))), "must have 2 columns, not 3")
        has(error_of(ts_push(chain, array(0, c(1, 1, 2)))), "3-d array")
        for (bad in list(c("1", "2"), list(1, 2), factor(1:2), c(1i, 2i), NULL, data.frame(1, 2)))
          has(error_of(ts_push(chain, bad)), "must be logical, integer or double")
        has(error_of(ts_push(chain, diag(2), regen = c(0, 2))), "from 0 to 1")
        has(error_of(ts_push(chain, diag(2), regen = 1)), "a value for each draw")
        has(error_of(ts_push(list(), 1:2)), "what ts_attach() returned")
        ts_push(chain, 2:3)
        ts_push(chain, c(b = 0.25, a = 0.5))
        ts_push(chain, rbind(10, 20))
        ts_push(chain, cbind(b = 4:6, a = 7:9))
        ts_push(chain, matrix(0, 0, 2))
        ts_detach(chain)
        result <- ts_result(chain)
        stopifnot(result$status == "ended", result$received == 7,
                  all.equal(result$parameters$mean, c(37.5, 38.25) / 7))
        has(error_of(ts_push(chain, 1:2)), "detached")
        stopifnot(identical(ts_result(unserialize(serialize(chain, NULL))), result))
    """)


def test_regenerations_and_a_certificate_reach_the_monitor(r):
    r.run("""
        set.seed(1)
        chain <- ts_attach("u", "mean(u) +- 0.05", minorization = 1, range = list(u = c(0, 1)))
        while (!ts_push(chain, cbind(runif(100)), regen = rep(TRUE, 100))) next
        result <- ts_result(chain)
        stopifnot(result$status == "met", result$goals$guarantee == "certified", result$tours > 0)
    """)


def test_bad_goals_and_options_are_errors_before_any_draw(r):
    r.run("""
        has(error_of(ts_attach("mu", "mean(nu) +- 1")), "the nearest is 'mu'")
        has(error_of(ts_attach("mu", "ess")), "goal 'ess'")
        has(error_of(ts_attach("mu", confidence = 2)), "confidence")
        has(error_of(ts_attach("mu", confidense = 0.9)), "not an option")
        has(error_of(ts_attach("mu", chain = 0)), "whole number from 1")
        has(error_of(ts_attach("mu", 400)), "goals as strings")
        has(error_of(ts_attach(c("mu", NA))), "`names`")
    """)


def test_forked_chains_start_one_monitor_and_stop_on_one_decision(r):
    assert "gibbs: met" in r.example("gibbs.R")
    assert [(run["status"], run["chains"]) for run in runs()] == [("met", 4)]


def test_a_fork_leaves_its_parents_chain_alone(r):
    r.run("""
        chain <- ts_attach("x", marks_warmup = TRUE)
        ts_push(chain, 1)
        seen <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
          has(error_of(repeat ts_push(chain, 100)), "after the fork")
          ts_detach(chain)
          own <- ts_attach("x", marks_warmup = TRUE)
          ts_push(own, cbind(rep(i, 5)))
          ts_detach(own)
          ts_result(own)$parameters$mean
        })
        ts_push(chain, 3)
        ts_detach(chain)
        stopifnot(unlist(seen) == 1:2, ts_result(chain)$parameters$mean == 2)
    """)


def test_the_monitor_starts_under_the_shared_lock_and_exits_when_idle(r, private_folders):
    path = private_folders / "tourstop" / "socket"
    path.parent.mkdir(0o700)
    command = r.command('file.create("trying"); ts_detach(ts_attach("x")); file.create("done")')
    with open(f"{path}.start", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        script = subprocess.Popen(command, env=r.variables | {"TOURSTOP_IDLE_EXIT": "2s"})
        wait_for(Path("trying").exists)
        with pytest.raises(subprocess.TimeoutExpired):
            script.wait(1)
        assert not path.exists()
    assert script.wait(60) == 0
    name = f"{socket.gethostname()}-{zlib.crc32(bytes(path)):08x}"
    assert Path("state/tourstop/started", name).is_dir()
    wait_for(lambda: not monitor_pid())


def test_a_missing_program_is_an_error_and_a_failing_one_a_warning(r):
    r.run(f"""
        Sys.setenv(PATH = "/nowhere")
        has(error_of(ts_attach("x")), "options(tourstop.program = )")
        options(tourstop.program = "{TOURSTOP}")
        Sys.setenv(TOURSTOP_IDLE_EXIT = "soon")
        has(warnings_of(chain <- ts_attach("x")), "--idle-exit")
        stopifnot(!ts_push(chain, 1))
    """)


def test_a_killed_monitor_is_replaced_and_the_run_resumes(r):
    code = """
        chain <- ts_attach("x", "ess>=200")
        ts_push(chain, cbind(rnorm(50)))
        file.create("attached")
        while (!file.exists("killed")) Sys.sleep(0.02)
        while (!ts_push(chain, rnorm(1))) Sys.sleep(0.002)
        stopifnot(ts_result(chain)$status == "met")
    """
    script = subprocess.Popen(r.command(code), env=r.variables | {"TOURSTOP_PATIENCE": "1"})
    try:
        wait_for(Path("attached").exists)
        os.kill(monitor_pid(), signal.SIGKILL)
        Path("killed").touch()
        assert script.wait(120) == 0
    finally:
        script.kill()


def test_ctrl_c_ends_a_wait_for_the_result(r):
    code = """
        other <- parallel::mcparallel({
          chain <- ts_attach("x", chain = 2, chains = 2, token = "ours")
          file.create("other")
          while (!file.exists("over")) { ts_push(chain, rnorm(1)); Sys.sleep(0.01) }
          ts_detach(chain)
        })
        chain <- ts_attach("x", chain = 1, chains = 2, token = "ours")
        while (!file.exists("other")) Sys.sleep(0.01)
        ts_push(chain, cbind(rnorm(10)))
        ts_detach(chain)
        heard <- tryCatch({ file.create("waiting"); ts_result(chain) },
                          interrupt = function(i) "^C")
        file.create("over")
        stopifnot(identical(heard, "^C"), ts_result(chain)$status == "ended")
    """
    r.interrupt(code, Path("waiting").exists)


def test_tourstop_run_numbers_the_chains_of_a_script(r):
    script = r.command('chain <- ts_attach("x"); while (!ts_push(chain, rnorm(1))) next')
    done = r.execute([TOURSTOP, "run", "--json", "--chains=2", "--until=ess>=500", "--", *script])
    result = json.loads(done.stdout)
    assert (result["status"], result["chains"]) == ("met", 2)
    assert not monitor_pid()
