#!/usr/bin/env python3
"""Times whole programs that use real npm packages, on heddle and its peers in turn, and checks their output.

A PROGRAM is a folder of programs/, with a main.* and its expected.txt. Without any, all run. Each cell has the medians
of wall time, CPU time in brackets, and peak memory. A lead is the best peer's wall time over heddle's. A program's first
run has an empty disk cache, and is shown apart from the later ones. Peers come from PATH: see peers.sh.

The last line has the geometric mean of the leads. It leaves out a program that imports pool.mjs or `heddle`, unless
only such were named, since there heddle runs its own API and the peers run another.
"""
import re
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from runtimes import Run, argument_parser, commands_for, print_heading, print_row, run_process

PROGRAMS = Path(__file__).resolve().parent / "programs"


def main_file(program: str) -> Path:
    return next((PROGRAMS / program).glob("main.*"), None) or sys.exit(f"no such program: {program}")


def uses_own_api(program: str) -> bool:
    return bool(re.search(r"""['"](\.\./pool\.mjs|heddle)['"]""", main_file(program).read_text()))


def run_checked(command: list[str], program: str, timeout: float, cache: str) -> Run:
    main = main_file(program)
    run = run_process([*command, main.name], timeout, main.parent, {"XDG_CACHE_HOME": cache})
    if not run.fault and run.output != (main.parent / "expected.txt").read_bytes():
        run.fault = f"wrong output: {run.output[:200]!r}"
    return run


def typical(runs: list[Run]) -> Run:
    figures = zip(*((run.seconds, run.cpu_seconds, run.peak_mib) for run in runs))
    return Run(b"", None, *map(median, figures))


def measure(commands: dict[str, list[str]], program: str, rounds: int, timeout: float) -> tuple[dict, dict]:
    """The first run, and the typical later one, of each runtime that never failed."""
    runs = {runtime: [] for runtime in commands}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        for _ in range(1 + rounds):
            for runtime in list(runs):
                runs[runtime].append(run_checked(commands[runtime], program, timeout, cache))
                if fault := runs[runtime][-1].fault:
                    print(f"{program} on {runtime}: {fault}", file=sys.stderr)
                    del runs[runtime]
    return {runtime: runs[runtime][0] for runtime in runs}, {runtime: typical(runs[runtime][1:]) for runtime in runs}


def lead_of(runs: dict[str, Run]) -> float | None:
    peers = [run.seconds for runtime, run in runs.items() if runtime != "heddle"]
    return min(peers) / runs["heddle"].seconds if peers and "heddle" in runs else None


def cell(run: Run | None) -> str:
    return f"{run.seconds:.2f} s [{run.cpu_seconds:.2f}] {run.peak_mib:.0f} MiB" if run else "failed"


def times(ratio: float | None) -> str:
    return f"{ratio:.2f}x" if ratio else ""


def main() -> int:
    parser = argument_parser(__doc__, runs=3)
    parser.add_argument("--at-least", type=float, default=0, help="exit 1 if the mean lead is smaller")
    parser.add_argument("programs", nargs="*", metavar="PROGRAM")
    args = parser.parse_args()
    commands = commands_for(args)
    if not args.heddle:
        parser.error("--heddle is required")
    if not (PROGRAMS / "node_modules").exists():
        sys.exit("the packages are missing: run `make benchmarks/programs/node_modules`")

    print_heading("program", *commands, "lead", "memory over Node's", "heddle's first run", "its lead")
    leads, has_failed = {}, False
    for program in args.programs or sorted(path.parent.name for path in PROGRAMS.glob("*/expected.txt")):
        first, warm = measure(commands, program, args.runs, args.timeout)
        has_failed |= "heddle" not in warm
        if lead_of(warm):
            leads[program] = lead_of(warm), lead_of(first)
        memory = warm["heddle"].peak_mib / warm["node"].peak_mib if {"heddle", "node"} <= warm.keys() else None
        print_row(program, *(cell(warm.get(runtime)) for runtime in commands), times(lead_of(warm)), times(memory),
                  cell(first.get("heddle")), times(lead_of(first)))
    if not leads:
        return int(has_failed)
    counted = {program: pair for program, pair in leads.items() if not uses_own_api(program)} or leads
    mean, first_mean = map(geometric_mean, zip(*counted.values()))
    worst = min(counted, key=counted.get)
    print(f"\nlead: {times(mean)} over {len(counted)} programs, {times(first_mean)} on first runs; "
          f"worst {worst} {times(counted[worst][0])}")
    return int(has_failed or mean < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
