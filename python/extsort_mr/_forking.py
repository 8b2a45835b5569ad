"""What a forked process inherits and should not: the state of random generators, and locks without their threads."""

import gc
import os
import pathlib
import random
import sys

#: The number of the `futex` system call, on which Linux's locks and condition variables wait.
_FUTEX = {"x86_64": "202", "aarch64": "98", "riscv64": "98"}.get(os.uname().machine)
_FUTEX_PRIVATE_FLAG = 128


def reseed() -> None:
    """Gives each random generator a new state, as Python does for the one behind `random.random`.

    Otherwise every mapper's process would draw the same numbers.
    """
    numpy = sys.modules.get("numpy.random")
    kinds = (random.Random, numpy.BitGenerator, numpy.RandomState) if numpy else (random.Random,)
    # Frozen objects are not listed.
    gc.unfreeze()
    generators = [it for it in gc.get_objects() if issubclass(type(it), kinds)]
    for generator in generators:
        if isinstance(generator, random.Random):
            generator.seed()
        elif numpy and isinstance(generator, numpy.BitGenerator):
            generator.state = type(generator)().state
            if isinstance(seeds := generator.seed_seq, numpy.SeedSequence):
                # The generators that it spawns come from this, and not from its state.
                seeds.__init__()
    for generator in generators:
        # A RandomState makes normal variates in pairs, and may still hold the second of an old pair.
        if numpy and isinstance(generator, numpy.RandomState):
            generator.standard_normal()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()


def is_deadlocked(pid: int) -> bool:
    """Whether each thread of a process waits, without a time limit, for another of them. Only Linux tells.

    A fork copies one thread. So the copy of a thread pool, such as Polars' or OpenMP's, takes work and
    never does it.
    """
    try:
        threads = list(pathlib.Path(f"/proc/{pid}/task").iterdir())
        # The threads are looked at in turn, so the same counts of context switches show that none ran meanwhile.
        before = _switches(threads)
        return all(_waits_for_ever(it) for it in threads) and before == _switches(threads)
    except OSError:
        return False


def _switches(threads: list[pathlib.Path]) -> list[str]:
    return [line for it in threads for line in (it / "status").read_text().splitlines() if "ctxt_switches" in line]


def _waits_for_ever(thread: pathlib.Path) -> bool:
    match (thread / "syscall").read_text().split():
        case [call, _, operation, _, "0x0", *_] if call == _FUTEX:
            return bool(int(operation, 16) & _FUTEX_PRIVATE_FLAG)
    return False
