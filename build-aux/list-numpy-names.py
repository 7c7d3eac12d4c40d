"""Rewrites the tables in docs/numpy.md that say where each of NumPy's functions runs.

Run it with cltensor importable. With --check it changes nothing, and fails if the page lacks a device form
or lists one that does not exist.
"""

import re
import sys
from pathlib import Path

import numpy

import cltensor.numpy as np
from cltensor.numpy._borrowed import runs_on_host
from cltensor.numpy._fallback import HOST_BY_NATURE

PAGE = Path(__file__).parents[1] / "docs/numpy.md"
TABLES = re.compile(r"(?<=<!-- names -->\n).*?(?=<!-- end -->)", re.S)


def device_forms():
    """NumPy's names, by the first sentence of the module that defines them."""
    modules = [module for name, module in sys.modules.items() if name.startswith("cltensor.numpy._")]
    rows = {re.split(r"[.:]\s", f"{each.__doc__} ")[0]: getattr(each, "__all__", []) for each in modules}
    return {subject: names for subject, names in sorted(rows.items()) if names}


def table(heading, rows):
    lines = [
        f"| {subject} | {', '.join(f'`{name}`' for name in sorted(names))} |\n"
        for subject, names in rows.items()
    ]
    return f"| {heading} | Names |\n|---|---|\n{''.join(lines)}\n"


def main():
    rows = device_forms()
    on_device = {name for names in rows.values() for name in names}
    if sys.argv[1:] == ["--check"]:
        cells = re.findall(r"\| ([^|]*) \|$", TABLES.search(PAGE.read_text())[0].split("\n\n")[0], re.M)
        different = (set(re.findall(r"`(\w+)`", "".join(cells))) ^ on_device) & set(numpy.__all__)
        return f"run {sys.argv[0]}: the page is wrong about {sorted(different)}" if different else 0
    others = {name for name in set(np.__all__) - on_device if runs_on_host(name, getattr(numpy, name))}
    on_host = {"Files, text and host memory, with no warning": others & HOST_BY_NATURE}
    on_host["With a warning"] = others - HOST_BY_NATURE
    PAGE.write_text(
        TABLES.sub(lambda _: table("On the device", rows) + table("In NumPy", on_host), PAGE.read_text())
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
