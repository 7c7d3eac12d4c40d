"""Random array programs. Each is Python source, run line by line on cltensor and on NumPy.

Every step has one right answer, to the bit, so nothing needs a tolerance: a sum of floats is drawn only
where any order of adding is exact, and nothing depends on the sign of a zero.
"""

import math
import types

import numpy as np
from oracle import assert_same, reference

import cltensor

DTYPES = ["float32"] * 5 + ["int32", "int64"] * 2
DTYPES += ["bool", "int8", "int16", "uint8", "uint32", "uint64", "float16", "float64", "complex64"]

# Around the widths of vectors, tiles and work-groups.
SMALL_SIZES = [2, 3, 4, 5, 7, 8]
LARGE_SIZES = [16, 17, 31, 32, 48, 64, 65, 100, 128, 257, 1024, 1031, 4100, 40000]
MAX_ELEMENTS = 300_000


def sample(seed, shape, dtype):
    """Small multiples of a quarter, with many ties. One seed in eight adds a type's extreme values."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    real, imaginary = generator.integers(0 if dtype.kind == "u" else -12, 13, (2, *shape))
    values = {"b": real > 0, "f": real / 4, "c": (real + 1j * imaginary) / 4}.get(dtype.kind, real)
    values = np.array(values, dtype)
    if seed % 8 == 7 and dtype.kind in "iuf":
        limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
        extremes = [limits.min, limits.max] + [np.nan, np.inf, -np.inf] * (dtype.kind == "f")
        for extreme in np.array(extremes, dtype):
            values[generator.random(shape) < min(0.1, 2 / max(values.size, 1))] = extreme
    return values


class Machines:
    """The variables of one program, on both sides."""

    def __init__(self, device):
        self.lines = []
        self.expected = {"xp": reference, "sample": sample, "data": sample}
        creation = {
            name: lambda *arguments, name=name, **options: getattr(cltensor, name)(
                *arguments, **options, device=device
            )
            for name in ("arange", "full")
        }
        self.actual = {
            "xp": types.SimpleNamespace(**vars(cltensor) | creation),
            "data": lambda *arguments: cltensor.asarray(sample(*arguments), device=device),
        }
        for side in self.expected, self.actual:
            side["check"] = lambda name: None
        self.actual["check"] = lambda name: assert_same(self.actual[name], self.expected[name])

    def run(self, line):
        self.lines.append(line)
        self.run_on_numpy(line)
        try:
            exec(line, self.actual)
        except Exception as error:
            raise AssertionError("the last line fails:\n" + "\n".join(self.lines) + f"\n{error}") from error

    def run_on_numpy(self, line):
        line, _, remark = line.partition("  # ")
        name, assigns, expression = line.partition(" = ")
        with np.errstate(all="ignore"):
            if not assigns:
                exec(line, self.expected)
            elif remark == "view":
                self.expected[name] = eval(expression, self.expected)
            else:
                # Results are row-major arrays, never scalars, and a write reads all of its value first.
                self.expected["result"] = np.array(eval(expression, self.expected), order="C")
                exec(f"{name} = result", self.expected)


def adds_exactly(x, terms):
    """Whether every partial sum of so many of these elements is a float, as are NaN and the infinities."""
    if x.dtype.kind not in "fc":
        return True
    parts = np.stack([x.real, x.imag]).astype(np.float64)
    sixteenths = np.abs(parts[np.isfinite(parts)]).clip(max=2**30) * 16
    limit = 2**11 if x.dtype == np.float16 else 2**24
    return bool(np.all(sixteenths % 1 == 0) and sixteenths.max(initial=0) * terms < limit)


class Program:
    """Draws steps that suit the variables so far, and runs each at once."""

    def __init__(self, random, device):
        self.random, self.machines = random, Machines(device)
        self.dtypes = [dtype for dtype in DTYPES if device.supports(dtype)]
        self.divides_exactly = device.properties["exact_division"] and device.properties["subnormals"]
        self.names, self.count = [], 0
        # Few sizes, so that operands often broadcast together.
        self.sizes = [random.choice(SMALL_SIZES), random.choice(SMALL_SIZES + LARGE_SIZES[:8])]
        self.sizes += [random.choice(SMALL_SIZES + LARGE_SIZES)]
        self.sizes = self.sizes * 3 + [1] + [0] * self.sometimes(12)

    def run(self, steps):
        self.create()
        kinds = [self.view] * 5 + [self.binary] * 5 + [self.write] * 4 + [self.reduce] * 3
        kinds += [self.create, self.unary, self.cast, self.rearrange, self.combine, self.force, self.drop]
        for _ in range(steps):
            self.random.choice(kinds)()
        self.random.shuffle(self.names)
        if self.sometimes(2):
            self.machines.run(f"xp.eval({', '.join(self.names)})")
        for name in self.names:
            self.machines.run(f"check({name!r})")

    # ---- Choices

    def sometimes(self, one_in):
        return self.random.randrange(one_in) == one_in - 1

    def value(self, name):
        return self.machines.expected[name]

    def pick(self, suits=lambda x: True):
        """A variable, often the latest so that chains grow; None if none suits."""
        names = [name for name in reversed(self.names) if suits(self.value(name))]
        return names and (names[0] if self.sometimes(2) else self.random.choice(names))

    def define(self, expression, view=False):
        name = f"v{self.count}"
        self.count += 1
        self.machines.run(f"{name} = {expression}" + "  # view" * view)
        self.names.append(name)
        return name

    def data(self, shape, dtype):
        return f"data({self.random.randrange(64)}, {tuple(shape)}, '{dtype}')"

    def axis(self, x):
        return self.random.randrange(-x.ndim, x.ndim)

    def axes(self, x):
        return tuple(axis for axis in range(x.ndim) if self.sometimes(2))

    def number(self, dtype):
        choices = {"b": [True, False], "u": [1, 2, 7], "i": [-3, 0, 1, 2], "f": [-1.5, 0.25, 1, 2]}
        return repr(self.random.choice(choices.get(dtype.kind, [2, 0.5j])))

    def converted(self, name, dtype):
        if self.value(name).dtype == dtype:
            return name
        if self.value(name).dtype.kind == "c":
            name = f"xp.real({name})"
        return f"xp.astype({name}, xp.{dtype})"

    def operand(self, shape, dtype, may_grow=False):
        """An expression of a type that broadcasts to a shape, or with `may_grow` together with it."""

        def fits(x):
            try:
                common = np.broadcast_shapes(x.shape, shape)
            except ValueError:
                return False
            return math.prod(common) <= MAX_ELEMENTS if may_grow else common == shape

        if self.sometimes(6):
            return self.number(dtype)
        if names := [name for name in self.names if fits(self.value(name)) and not self.sometimes(4)]:
            return self.converted(self.random.choice(names), dtype)
        trailing = shape[self.random.randint(0, len(shape)) * self.sometimes(3) :]
        return self.define(self.data([1 if self.sometimes(4) else size for size in trailing], dtype))

    def subscripts(self, x):
        items = []
        for size in x.shape[: self.random.randint(0, x.ndim) if self.sometimes(3) else None]:
            position = self.random.randrange(-size, size) if size else 0
            slices = [":", ":", "1:", ":-1", "1:-1", "::-1", "::2", "-2::-3", f"{position}:", f":{position}"]
            items += ["None"] * (x.ndim < 5 and self.sometimes(8))
            items.append(str(position) if size and self.sometimes(5) else self.random.choice(slices))
        return ", ".join([*items, "..."])

    def indices(self, size):
        """An expression for some positions on an axis, from either end and often repeated."""
        count = self.random.choice(SMALL_SIZES)
        return f"{self.data([count], 'int32')} % {2 * size} - {size}", count

    # ---- Steps

    def create(self):
        shape = [self.random.choice(self.sizes) for _ in range(self.random.choice([2, 2, 2, 1, 3, 3, 4, 0]))]
        while math.prod(shape) > MAX_ELEMENTS:
            shape.pop()
        dtype = np.dtype(self.random.choice(self.dtypes))
        if self.sometimes(8):
            self.define(f"xp.full({tuple(shape)}, {self.number(dtype)}, dtype=xp.{dtype})")
        elif self.sometimes(8):
            self.define(f"xp.reshape(xp.arange({math.prod(shape)}, dtype=xp.int32), {tuple(shape)})")
        else:
            self.define(self.data(shape, dtype))

    def view(self):
        name = self.pick()
        x = self.value(name)
        order = self.random.sample(range(x.ndim), x.ndim)
        sizes = [x.shape[axis] for axis in order]
        cut = self.random.randint(0, x.ndim)
        choices = [f"{name}[{self.subscripts(x)}]"] * 4 + [f"xp.permute_dims({name}, {tuple(order)})"] * 2
        choices += [f"xp.reshape({name}, {(math.prod(sizes[:cut]), *sizes[cut:])})"]
        if x.ndim:
            choices += [f"xp.flip({name}, {self.axes(x)})"]
        if x.ndim < 5 and x.size * (size := self.random.choice(self.sizes)) <= MAX_ELEMENTS:
            shape = (*x.shape[:cut], size, *x.shape[cut:])
            choices += [f"xp.broadcast_to(xp.expand_dims({name}, {cut}), {shape})"]
        if x.ndim >= 2:
            choices += [f"xp.diagonal({name}, {self.random.randint(-1, 1)}, {order[0]}, {order[1]})"]
        if 0 < x.ndim < 5 and sizes[0] >= 3 and 3 * x.size <= MAX_ELEMENTS:
            choices += [f"xp.sliding_window_view({name}, 3, {order[0]})"]
        self.define(self.random.choice(choices), view=True)

    def unary(self):
        name = self.pick()
        choices = {
            "b": ["~{}"],
            "i": ["-{}", "abs({})", "~{}", "xp.sign({})", "xp.square({})"],
            "u": ["~{}", "xp.square({})"],
            "f": ["-{}", "abs({})", "xp.floor({})", "xp.round({})", "xp.isnan({})", "{} ** 2"],
            "c": ["-{}", "xp.conj({})", "xp.real({})", "xp.imag({})"],
        }[self.value(name).dtype.kind]
        if self.value(name).dtype.kind == "f" and self.divides_exactly:
            choices.append("xp.sqrt(abs({}))")
        self.define(self.random.choice([*choices, "xp.copy({})"]).format(name))

    def binary(self):
        name = self.pick()
        x = self.value(name)
        arithmetic = ["{} + {}", "{} - {}", "{} * {}"] * 2 + ["xp.maximum({}, {})", "{} < {}"]
        choices = {
            "b": ["{} & {}", "{} | {}", "{} ^ {}"],
            "f": arithmetic + ["{} / (abs({}) + 1)"] * self.divides_exactly,
            "c": ["{} + {}", "{} - {}"],
        }.get(x.dtype.kind, [*arithmetic, "{} // {}", "{} % {}", "{} ^ {}"])
        operands = [name, self.operand(x.shape, x.dtype, may_grow=True)]
        self.random.shuffle(operands)
        if self.sometimes(10):
            mask = self.operand(x.shape, np.dtype(bool))
            self.define(f"xp.where({mask}, {', '.join(operands)})")
        else:
            self.define(self.random.choice([*choices, "{} == {}"]).format(*operands))

    def cast(self):
        name, dtype = self.pick(), np.dtype(self.random.choice(self.dtypes))
        self.define(self.converted(name, dtype) if self.value(name).dtype != dtype else f"xp.copy({name})")

    def reduce(self):
        name = self.pick()
        x = self.value(name)
        axes = self.axes(x) if self.sometimes(2) or not x.ndim else (self.axis(x),)
        terms = math.prod(x.shape[axis] for axis in axes)
        functions = ["any", "all", "count_nonzero"] + ["sum"] * 6 * adds_exactly(x, terms)
        functions += ["prod"] * (x.dtype.kind in "iu")
        if x.size and x.dtype.kind != "c":
            functions += ["max", "min"] * 2 + ["argmax", "argmin"] * (len(axes) == 1)
        function, keepdims = self.random.choice(functions), self.sometimes(2)
        axis = axes[0] if len(axes) == 1 else axes
        reduced = self.define(f"xp.{function}({name}, axis={axis}, keepdims={keepdims})")
        if keepdims and x.dtype.kind != "b" and self.sometimes(2):
            self.define(f"{name} - {self.converted(reduced, x.dtype)}")

    def rearrange(self):
        if not (name := self.pick(lambda x: x.ndim and 0 < 3 * x.size <= MAX_ELEMENTS)):
            return
        x = self.value(name)
        axis = self.axis(x)
        indices, count = self.indices(x.shape[axis])
        widths = [(1, 2) if each == axis % x.ndim else (0, 0) for each in range(x.ndim)]
        mode = self.random.choice(["constant", "edge", "reflect", "wrap"])
        choices = [
            f"xp.roll({name}, {self.random.randint(-3, 3)}, axis={axis})",
            f"xp.repeat({name}, 2, axis={axis})",
            f"xp.concat([{name}, xp.flip({name})], axis={axis})",
            f"xp.pad({name}, {widths}, '{mode}')",
            f"{name}[{self.data(x.shape[:1], 'bool')}]",
        ]
        if x.size // x.shape[axis] * count <= MAX_ELEMENTS:
            choices += [f"xp.take({name}, {indices}, axis={axis})"] * 2
        if adds_exactly(x, x.shape[axis]):
            choices += [f"xp.cumulative_sum({name}, axis={axis})"]
        if x.dtype.kind != "c":
            choices += [f"xp.{self.random.choice(['sort', 'argsort'])}({name}, axis={axis})"]
        self.define(self.random.choice(choices))

    def combine(self):
        """A matrix product, or a stencil."""
        if not (name := self.pick(lambda x: x.ndim and x.dtype.kind != "b")):
            return
        x = self.value(name)
        inner, columns = x.shape[-1], self.random.choice(self.sizes)
        fits = max(math.prod(x.shape[:-1]), inner) * columns <= MAX_ELEMENTS
        if fits and x.size * columns < 10**7 and adds_exactly(x, 24 * inner) and self.sometimes(2):
            other = f"data({self.random.randrange(7)}, {(inner, columns)}, '{x.dtype}')"
            self.define(f"{name} @ {other}")
        else:
            self.define(f"{name}[2:] + {name}[:-2] - {name}[1:-1]")

    def write(self):
        if not (name := self.pick(lambda x: x.flags.writeable)):
            return
        x = self.value(name)
        way = self.random.randrange(8)
        if way == 7:
            mask = self.data(x.shape, "bool") if self.sometimes(2) else f"{name} == {self.number(x.dtype)}"
            self.machines.run(f"{name}[{mask}] = {self.number(x.dtype)}")
        elif way == 6 and x.ndim and x.size and x.size // len(x) * 8 <= MAX_ELEMENTS:
            indices, count = self.indices(len(x))
            value = self.operand((count, *x.shape[1:]), x.dtype)
            if x.dtype.kind in "iu" and self.sometimes(2):
                self.machines.run(f"xp.add_at({name}, {indices}, {value})")
            else:
                self.machines.run(f"{name}[{indices}] = {value}")
        elif way == 5 and x.ndim:
            self.machines.run(f"{name}[1:] = {name}[{self.random.choice([':-1', '-2::-1'])}]")
        else:
            target = f"{name}[{'...' if self.sometimes(3) else self.subscripts(x)}]"
            value = self.operand(eval(target, self.machines.expected).shape, x.dtype)
            operators = {"b": ["^="], "c": ["+="]}.get(x.dtype.kind, ["+=", "-=", "*="])
            self.machines.run(f"{target} {self.random.choice(operators) if way < 2 else '='} {value}")

    def force(self):
        first, second = self.pick(), self.pick()
        choices = [f"xp.{call}({first})" for call in ("eval", "to_host", "prefetch", "sync")]
        self.machines.run(self.random.choice([f"check({first!r})", f"xp.eval({first}, {second})", *choices]))

    def drop(self):
        for _ in range(self.random.randrange(len(self.names))):
            self.machines.run(f"del {self.names.pop(self.random.randrange(len(self.names)))}")
