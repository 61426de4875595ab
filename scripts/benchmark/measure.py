"""What a command costs, with its own share told apart from that of the programs that it runs."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# The low bits of Linux's identifier for the CPU clock of another process.
CPU_CLOCK = 2
POLL_SECONDS = 0.002


@dataclass(frozen=True)
class Cost:
    cpu: float
    own_cpu: float
    wall: float
    own_bytes: int


def peak_bytes(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def once(command: Command) -> Cost:
    """Runs a command, which may report findings but must not end in an error."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        cost = wait_for(process)
        if process.returncode not in (0, 1, 3):
            output.seek(0)
            sys.stderr.buffer.write(output.read())
            raise subprocess.CalledProcessError(process.returncode, command)
    return cost


def wait_for(process: subprocess.Popen[bytes]) -> Cost:
    started = time.monotonic()
    own_bytes = 0
    # The process is not reaped yet, so that its own clock can still be read.
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        own_bytes = peak_bytes(process.pid) or own_bytes
        # Polling a long run so often would take time from it.
        time.sleep(max(POLL_SECONDS, (time.monotonic() - started) / 200))
    wall = time.monotonic() - started
    own_cpu = time.clock_gettime(~process.pid << 3 | CPU_CLOCK)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(usage.ru_utime + usage.ru_stime, own_cpu, wall, own_bytes)


def best(rounds: int, *commands: Command) -> list[Cost]:
    """The cheapest run of each command. They take turns, so that other load falls on all alike."""
    costs = [[once(command) for command in commands] for _ in range(rounds)]
    return [min(own, key=lambda cost: cost.cpu) for own in zip(*costs)]
