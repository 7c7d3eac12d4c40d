"""Builds the extension, and the C library too if none is installed. pyproject.toml describes the rest.

CLTENSOR_BUNDLE=1 puts the library and the tool into the package in any case, and CLTENSOR_BUNDLE=0 never.
"""

import ctypes
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parents[1]
HEADERS = sorted(path for path in ROOT.glob("include/cltensor/*.h") if path.name != "mpi.h")
SEARCH = runpy.run_path(str(ROOT / "python/cltensor/_search.py"))


def from_headers(script):
    return subprocess.check_output(["sh", ROOT / "build-aux" / script, *HEADERS], text=True)


def has_every_function(path):
    try:
        library = ctypes.CDLL(path)
    except OSError:
        return None
    records = (line.split("\t") for line in from_headers("read-headers").splitlines())
    return all(hasattr(library, fields[1]) for fields in records if fields[0] == "function")


def needs_bundle():
    if choice := os.environ.get("CLTENSOR_BUNDLE"):
        if choice not in ("0", "1"):
            sys.exit(f"CLTENSOR_BUNDLE is 0 or 1, not {choice!r}")
        return choice == "1"
    if os.environ.get("CLTENSOR_LIBRARY"):
        return False
    # The package will take the first one that loads, even if that is too old.
    verdicts = map(has_every_function, SEARCH["installed_libraries"]())
    return not next((verdict for verdict in verdicts if verdict is not None), False)


def copy_sources(target):
    """Leaves out what a build in the source tree has made, and folders that are not the project's."""
    products = shutil.ignore_patterns("build", ".deps", ".libs", "*.o", "*.lo", "*.la", "_bundle")
    for path in ROOT.iterdir():
        if path.is_file() and path.name not in ("Makefile", "config.status", "kernel_files.c"):
            shutil.copy2(path, target)
        elif path.name in ("build-aux", "m4") or (path / "local.mk").exists():
            shutil.copytree(path, target / path.name, ignore=products)


def build_bundle(work, bundle):
    source, build, stage = work / "source", work / "build", work / "stage"
    source.mkdir()
    build.mkdir()
    copy_sources(source)
    if not (source / "configure").exists():
        if not shutil.which("autoreconf"):
            sys.exit(
                "To build cltensor's C library from a git clone, install autoconf, automake and libtool."
            )
        subprocess.check_call(["autoreconf", "--install", source])
    # The tool finds the library beside itself. With the prefix /usr, libtool adds no search path of its own.
    options = ["--prefix=/usr", "--libdir=/usr/lib", "--disable-static", "--disable-tests", "--without-mpi"]
    options += [f"CFLAGS={os.environ.get('CFLAGS', '-O2')}"]
    options += [f"LDFLAGS={os.environ.get('LDFLAGS', '')} -Wl,-rpath,'$$ORIGIN'"]
    subprocess.check_call(["sh", "../source/configure", "--quiet", *options], cwd=build)
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    subprocess.check_call(["make", "-s", jobs, "install-exec", f"DESTDIR={stage}"], cwd=build)
    bundle.mkdir()
    shutil.copy(stage / "usr/lib" / SEARCH["SONAME"], bundle)
    shutil.copy(stage / "usr/bin/cltensor", bundle)


class BuildExtension(build_ext):
    def run(self):
        if not HEADERS:
            sys.exit("cltensor's package is built from the whole source tree, with include/ and build-aux/.")
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            sys.exit(
                "cltensor needs Python's headers. "
                "Install python3-dev (Debian, Ubuntu) or python3-devel (Fedora)."
            )
        with tempfile.TemporaryDirectory() as work:
            # The library comes first, since its configure script names any package that is missing.
            bundle = Path(self.get_ext_fullpath("cltensor._core")).with_name(Path(SEARCH["BUNDLE"]).name)
            shutil.rmtree(bundle, ignore_errors=True)
            if needs_bundle():
                bundle.parent.mkdir(parents=True, exist_ok=True)
                build_bundle(Path(work), bundle)
            Path(work, "calls.def").write_text(from_headers("list-calls"))
            self.include_dirs[:0] = [work, str(ROOT / "include")]
            self.force = True
            super().run()


setup(
    ext_modules=[
        Extension(
            "cltensor._core",
            sorted(map(str, Path("extension").glob("*.c"))),
            extra_compile_args=["-std=c11", "-fno-strict-aliasing", "-fvisibility=hidden"],
            libraries=["dl"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildExtension},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
