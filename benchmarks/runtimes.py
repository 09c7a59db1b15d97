"""What the runners share: the command for each runtime, and how one process is measured."""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass

PEERS = {
    "node": [],
    "deno": ["run", "-A", "--no-lock", "--node-modules-dir=manual"],
    "bun": ["--no-install"],
}
QUIET = {"DENO_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "NO_COLOR": "1"}


@dataclass
class Run:
    output: bytes
    fault: str | None
    seconds: float
    cpu_seconds: float
    peak_mib: float


def argument_parser(description: str, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--heddle", type=os.path.abspath, help="the binary to measure")
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    return parser


def commands_for(args: argparse.Namespace) -> dict[str, list[str]]:
    commands = {name: [shutil.which(name) or sys.exit(f"{name} is not on PATH: see peers.sh"), *flags]
                for name, flags in PEERS.items() if name in args.peers.split(",")}
    return commands | ({"heddle": [args.heddle, "run"]} if args.heddle else {})


def run_process(command: list[str], timeout: float, cwd=None, env: dict[str, str] | None = None) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=os.environ | QUIET | (env or {}),
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        deadline = threading.Timer(timeout, process.kill)
        deadline.daemon = True
        deadline.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        deadline.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        fault = None
        if seconds >= timeout:
            fault = f"no end in {timeout:g} s"
        elif process.returncode:
            fault = f"status {process.returncode}: {errors.read().decode(errors='replace').strip()[:400]}"
        return Run(output.read(), fault, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_heading(*columns: str) -> None:
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
