"""Timing a comparison's sides in turns, so that a change in the machine's load meets them all."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

US = "cltensor"
WARMED = "cltensor after warm"

# A time is the median of this many rounds, or of the second number if any side's call is slow.
ROUNDS, SLOW_ROUNDS, SLOW_SECONDS = 7, 3, 0.1

# A round has enough calls to last about this long.
GPU_ROUND_SECONDS, CPU_ROUND_SECONDS = 0.01, 0.03


@dataclass
class Side:
    """One library's way to do the work. `call` starts it, and `wait` waits for all that has been started."""

    call: Callable[[], object]
    wait: Callable[[], object]

    def seconds(self, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            self.call()
        self.wait()
        return (time.perf_counter() - start) / calls


def waited(call: Callable[[], object], wait: Callable[[], object]) -> Side:
    """A side that waits after each call."""
    return Side(lambda: (call(), wait()), lambda: None)


@dataclass
class Row:
    """One comparison. In `seconds`, ours comes first, and the first peer is the plain one."""

    name: str
    seconds: dict[str, float]
    group: str = ""  # the line of the summary or the headlines that counts it, if any
    bytes: int = 0  # each input once, and the result
    flops: float = 0
    wrong: list[str] = field(default_factory=list)  # the peers that disagree with cltensor
    builds: dict[str, list[int]] = field(default_factory=dict)  # programs built, and how many were awaited
    peaks: dict[str, int] = field(default_factory=dict)  # bytes of device memory, or 0 if unknown

    @property
    def ratios(self) -> dict[str, float]:
        """Each peer's time over ours."""
        return {side: each / self.seconds[US] for side, each in self.seconds.items() if US not in side}

    @property
    def plain(self) -> float:
        return next(iter(self.ratios.values()))

    @property
    def best(self) -> float:
        return min(self.ratios.values())

    @property
    def fastest(self) -> str:
        return min(self.ratios, key=self.ratios.__getitem__)


def settle() -> None:
    """OpenMP's and a BLAS's threads spin for a while after a call, on cores that the next side needs."""
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return


def in_turns(sides: Mapping[str, Side], on_gpu: bool) -> dict[str, float]:
    """The median seconds of a call on each side, with its queue kept full and a wait after each round."""
    length = GPU_ROUND_SECONDS if on_gpu else CPU_ROUND_SECONDS

    def turn(side: Side, calls: int) -> float:
        if not on_gpu:
            settle()
        if calls > 1:
            side.seconds(1)  # wakes its threads, or brings its context back onto the GPU
        return side.seconds(calls)

    for side in sides.values():
        side.seconds(1)
    once = {name: turn(side, 1) for name, side in sides.items()}
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(SLOW_ROUNDS if max(once.values()) > SLOW_SECONDS else ROUNDS):
        for name, side in sides.items():
            estimate = min(once[name], *times[name], length)
            times[name].append(turn(side, round(length / estimate)))
    return {name: statistics.median(each) for name, each in times.items()}
