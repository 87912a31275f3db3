"""A PEP 517 backend that drives CMake. It requires no package, so pip needs no network."""

import base64
import hashlib
import io
import os
import re
import shutil
import stat
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

import tomllib

PROJECT = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
VERSION = re.findall(r"project\(tourstop VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
STEM = f"tourstop-{VERSION}"
TAG = "cp311-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def _metadata() -> bytes:
    fields = {
        "Metadata-Version": "2.2",
        "Name": PROJECT["name"],
        "Version": VERSION,
        "Summary": PROJECT["description"],
        "License": PROJECT["license"]["text"],
        "Requires-Python": PROJECT["requires-python"],
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"{head}\n".encode() + Path(PROJECT["readme"]).read_bytes()


def _build(build: Path, package: Path) -> None:
    headers = Path(sysconfig.get_path("include"))
    if not shutil.which("cmake") or not (headers / "Python.h").exists():
        raise SystemExit("building tourstop needs CMake and Python's headers; see docs/python.md")
    options = ["-DTOURSTOP_WHEEL=ON", "-DTOURSTOP_TESTS=OFF", f"-DPYTHON_HEADERS={headers}"]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    for arguments in (
        ["-S", ".", "-B", str(build), *options],
        ["--build", str(build), "--target", "python-package", "--parallel", jobs],
        ["--install", str(build), "--component", "wheel", "--prefix", str(package), "--strip"],
    ):
        subprocess.run(["cmake", *arguments], check=True)


def _package_files(package: Path) -> dict[str, bytes]:
    """The installed files, with each library under a name of our own.

    A process holds one library of each name, so our libzmq.so.5 would otherwise displace
    pyzmq's. The new name has the old one's length, and so nothing in an ELF file moves.
    """
    libraries = [
        path.name for path in (package / "lib").iterdir() if re.search(r"\.so\.\d+$", path.name)
    ]
    files = {}
    for path in sorted(path for path in package.rglob("*") if path.is_file()):
        name, content = path.relative_to(package.parent), path.read_bytes()
        if path.parent.name == "lib":
            if path.name not in libraries:
                continue
            name = name.with_name("ts_" + path.name[3:])
        for library in libraries if content.startswith(b"\x7fELF") else []:
            content = content.replace(f"{library}\0".encode(), f"ts_{library[3:]}\0".encode())
        files[str(name)] = content
    return files


def _wheel_information(files: dict[str, bytes]) -> dict[str, bytes]:
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    wheel = f"Wheel-Version: 1.0\nGenerator: tourstop\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    folder = f"{STEM}.dist-info"
    information = {
        f"{folder}/METADATA": _metadata(),
        f"{folder}/WHEEL": wheel.encode(),
        f"{folder}/LICENSE": Path("LICENSE").read_bytes(),
        f"{folder}/entry_points.txt": f"[console_scripts]\n{scripts}".encode(),
    }
    record = ""
    for name, content in (files | information).items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(content)}\n"
    return information | {f"{folder}/RECORD": f"{record}{folder}/RECORD,,\n".encode()}


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as work:
        _build(Path(work, "build"), Path(work, "tourstop"))
        files = _package_files(Path(work, "tourstop"))
    name = f"{STEM}-{TAG}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, content in (files | _wheel_information(files)).items():
            entry = zipfile.ZipInfo(path)
            mode = 0o755 if content.startswith(b"\x7fELF") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    for name, content in _wheel_information({}).items():
        path = Path(metadata_directory, name)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return f"{STEM}.dist-info"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{STEM}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for path in subprocess.check_output(["git", "ls-files"], text=True).splitlines():
            archive.add(path, f"{STEM}/{path}")
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(_metadata())
        archive.addfile(entry, io.BytesIO(_metadata()))
    return name
