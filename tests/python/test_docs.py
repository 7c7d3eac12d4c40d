"""The manual's programs run and print what it says, its names exist, and its links lead somewhere.

A block of C or C++ with a main function is a program. The Python blocks of one page are one program. Each
runs in an empty folder that holds points.npy. A text block right after a block is what that block prints.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README.md"), *ROOT.glob("CONTRIBUTING.md"), *sorted(ROOT.glob("docs/*.md"))]
PAGES += sorted(ROOT.glob("examples/**/*.md"))
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n*```text\n(.*?)^```\n)?", re.M | re.S)
COMPILERS = {"c": ["cc", "-std=c11", "-xc"], "cpp": ["c++", "-std=c++11", "-xc++"]}


class Block(NamedTuple):
    place: str
    language: str
    code: str
    output: str | None


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks_of(page, *languages):
    text = page.read_text()
    return [
        Block(f"{name_of(page)}:{len(text[: found.start()].splitlines()) + 1}", *found.groups())
        for found in FENCE.finditer(text)
        if found[1] in languages
    ]


def output_of(command, folder, source=None):
    done = subprocess.run(command, cwd=folder, input=source, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "points.npy", np.arange(400, dtype=np.float32).reshape(100, 4))
    return tmp_path


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks_of(page, *COMPILERS) if "int main(" in block.code],
    ids=lambda block: block.place,
)
def test_a_program_compiles_without_warnings_and_runs(block, folder):
    compiler, *options = COMPILERS[block.language]
    libraries = ["-lcltensor", "-lOpenCL", "-lm", "-pthread"]
    if "<cltensor/mpi.h>" in block.code:
        compiler, libraries = "mpicc", ["-lcltensor-mpi", *libraries]
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    options += ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include"]
    if library := os.environ.get("CLTENSOR_LIBRARY"):
        options += [f"{flag}{Path(library).resolve().parent}" for flag in ("-L", "-Wl,-rpath,")]
    output_of([compiler, *options, "-", "-o", "program", *libraries], folder, block.code)
    printed = output_of(["./program"], folder)
    assert block.output is None or printed == block.output


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "python")], ids=name_of)
def test_the_python_of_a_page_runs(page, folder):
    blocks = blocks_of(page, "python")
    (folder / "program.py").write_text('print(end="\\f")\n'.join(block.code for block in blocks))
    outputs = output_of([sys.executable, "program.py"], folder).split("\f")
    for block, printed in zip(blocks, outputs, strict=True):
        assert block.output is None or printed == block.output, block.place


def names_in(text):
    return set(re.findall(r"\b(?:clt_[a-z]|CLT_[A-Z])\w*[^\W_]\b", text))


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CONTRIBUTING.md"], ids=name_of)
def test_the_names_on_a_page_are_in_the_headers(page):
    headers = "".join(map(Path.read_text, ROOT.glob("include/**/*.h")))
    assert names_in(page.read_text()) - names_in(headers) == set()


def links_of(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_somewhere(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    assert {name_of(page) for page in ROOT.glob("docs/*.md")} <= set(links_of(ROOT / "README.md"))
