"""Builds the extension. pyproject.toml has the rest of the package's description."""

import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parents[1]


class BuildExtension(build_ext):
    def build_extension(self, extension):
        work = Path(self.build_temp).resolve()
        work.mkdir(parents=True, exist_ok=True)
        headers = sorted(ROOT.glob("include/cltensor/*.h"))
        (work / "calls.def").write_bytes(
            subprocess.check_output(["sh", ROOT / "build-aux/list-calls", *headers])
        )
        extension.include_dirs += [str(work), str(ROOT / "include")]
        self.force = True
        super().build_extension(extension)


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
