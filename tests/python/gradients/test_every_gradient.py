"""Every public function against central differences, or with a reason why it has no gradient."""

import subprocess
import sys
from pathlib import Path

import cases_c
import cases_cltensor
import cases_numpy
import pytest
from differences import Case, Table, Trial, check_slopes, check_two_orders

import cltensor as ct

ROOT = Path(__file__).parents[3]
TABLES = [*cases_cltensor.TABLES, *cases_numpy.TABLES, cases_c.table]

pytestmark = [
    pytest.mark.filterwarnings("ignore::cltensor.numpy.HostFallbackWarning"),
    pytest.mark.filterwarnings("ignore:the matrix subclass"),
    pytest.mark.filterwarnings("error::numpy.exceptions.ComplexWarning"),
]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.title)
def test_each_name_has_a_case_or_a_reason(table):
    assert sorted(table.public - table.accounted_for()) == []


@pytest.mark.parametrize("case", [case for table in TABLES for case in table.cases], ids=str)
def test_gradient(case):
    case.check(case)


def c_functions_of_tensors():
    headers = ROOT.glob("include/cltensor/*.h")
    output = subprocess.check_output([ROOT / "build-aux/read-headers", *headers], text=True)
    records = [line.split("\t") for line in output.splitlines() if line.startswith("function\t")]
    return {
        name.removeprefix("clt_")
        for _, name, _, _, *parameters in records
        if any("clt_tensor" in kind or "clt_csr" in kind for kind in parameters[::2])
    }


def test_each_c_function_is_called_by_a_case_or_has_a_reason():
    called = set()

    def note(_frame, event, function):
        if event == "c_call" and function.__name__.startswith("clt_"):
            called.add(function.__name__.removeprefix("clt_"))

    for case in (case for table in cases_cltensor.TABLES for case in table.cases):
        trial = Trial(case)
        arguments = trial.arguments()
        sys.setprofile(note)
        try:
            trial.results(*arguments)
        finally:
            sys.setprofile(None)
    assert sorted(c_functions_of_tensors() - called - cases_c.table.accounted_for()) == []


@pytest.mark.parametrize(
    "case", [each for each in cases_cltensor.larger.cases if each.check is check_slopes], ids=str
)
@pytest.mark.parametrize("is_complex", [False, True], ids=["real", "complex"])
def test_gradient_of_matrices_for_lapack(case, is_complex):
    check_two_orders(Trial(case, is_complex, side=18))


@pytest.mark.parametrize(
    "case",
    [
        each
        for each in cases_cltensor.larger.cases
        if each.check is check_slopes and each.name not in ("eig", "eigvals")
    ],
    ids=str,
)
def test_gradient_of_matrices_in_blocks(case, without_lapack):
    trial = Trial(case, device=without_lapack, side=66)
    trial.compare(trial.floats)


@pytest.mark.parametrize(
    "expression",
    [
        "ct.stop_gradient(x)",
        "x * c.item()",
        "x + ct.stop_gradient(x) / 1000",
        "ct.conj(ct.stop_gradient(x)) - ct.stop_gradient(x) + x",
    ],
)
def test_the_check_notices_a_wrong_gradient(expression):
    with pytest.raises(AssertionError):
        check_slopes(Case(Table("", ct, ct), "asarray", expression, check_slopes))
