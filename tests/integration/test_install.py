"""The Debian package, used with its checkout and build tree gone."""

import json
import os
import shutil
import subprocess

import pytest
from harness import SOURCE

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(sampler C)
find_package(tourstop 0.1 REQUIRED)
add_executable(sampler sampler.c)
target_link_libraries(sampler PRIVATE tourstop::client tourstop::core)
"""
SAMPLER = r"""
#include <stdlib.h>
#include <tourstop/client.h>
#include <tourstop/engine.h>

int main(void) {
    const char *names[] = {"x"};
    ts_error error;
    if (!ts_engine_size(&(ts_config){.names = {names, 1}}, &error)) return 1;
    ts_chain *chain = ts_attach(&(ts_attach_options){.names = names, .count = 1});
    for (double x = 0; !ts_push(chain, &x, TS_NO_REGEN);) x = rand();
    ts_detach(chain);
}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    source, build = folder / "source", folder / "build"
    shutil.copytree(SOURCE, source, ignore=shutil.ignore_patterns("build", "build-*", ".git"))
    run("cmake", "-S", source, "-B", build, "-DTOURSTOP_TESTS=OFF")
    run("cmake", "--build", build, "--parallel", "2")
    run("cpack", "-B", folder, cwd=build)
    run("cmake", "--install", build, "--prefix", folder / "prefix")
    shutil.rmtree(source)
    shutil.rmtree(build)
    (deb,) = folder.glob("*.deb")
    run("dpkg-deb", "--extract", deb, folder / "root")
    return deb


@pytest.fixture(params=["root/usr", "prefix"])
def prefix(package, request):
    return package.parent / request.param


def stops(prefix, sampler):
    command = [prefix / "bin/tourstop", "run", "--json", "--until", "ess>=500", "--", sampler]
    return json.loads(run(*command, env=os.environ | {"LD_LIBRARY_PATH": f"{prefix}/lib"}))


def test_apt_can_install_it(package):
    assert "Inst tourstop" in run("apt-get", "install", "--simulate", package)
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libzmq5", "libuv1", "libmicrohttpd12"))


def test_the_demo_and_the_calculators_run(prefix):
    result = json.loads(run(prefix / "bin/tourstop", "demo", "--json"))
    assert (result["status"], result["goals"][0]["guarantee"]) == ("met", "certified")
    bound = run(
        prefix / "bin/tourstop", "bound", "--drift", "lambda=0.61,K=3.05,eps=0.287", "--json"
    )
    assert json.loads(bound)["rate"] == pytest.approx(0.9135, abs=1e-4)


def test_a_new_cmake_project_builds(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "sampler.c").write_text(SAMPLER)
    run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert stops(prefix, "build/sampler")["status"] == "met"


def test_pkg_config_gives_the_flags(prefix, tmp_path):
    (tmp_path / "sampler.c").write_text(SAMPLER)
    search = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", "tourstop", env=search).split()
    run("cc", "sampler.c", "-o", "sampler", *flags)
    assert stops(prefix, "./sampler")["status"] == "met"


def test_the_manual_completion_and_unit_are_there(package):
    shared = package.parent / "root/usr/share"
    assert "--until" in run("man", "--local-file", *shared.glob("man/man1/tourstop.1*"))
    run("bash", "-n", shared / "bash-completion/completions/tourstop")
    unit = (shared / "systemd/user/tourstop.service").read_text()
    assert "ExecStart=/usr/bin/tourstop serve\n" in unit
