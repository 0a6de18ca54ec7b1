"""Runs on Temporal, with its development server on this machine."""

from __future__ import annotations

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from statistics import median

from .gates import cpu_seconds
from .growth import END, loop, mean_step, step_times
from .harness import REPO, ROUNDS, Bench, Figure, gate_state, resident_mib

STEPS_A_ROUND = 50
RUNS, COMMANDS_AT_ONCE, IDLE_SECONDS = 1000, 4, 60
FAST_POLL = "history.transferProcessorMaxPollRPS=1000"
PATIENCE_SECONDS = 900


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.1)


@contextmanager
def cluster(bench: Bench, workers: int, *settings: str) -> Iterator[tuple[Bench, int, list[int]]]:
    """Yields the bench with its runs sent to a new server, the server's pid, and the workers'."""
    cli = subprocess.check_output([REPO / "scripts/temporal-path"], text=True).strip()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    env = {"RUNNER_TEMPORAL": address, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    bench = replace(bench, env=bench.env | env)
    command = [cli, "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
    for setting in ("frontend.enableServerVersionCheck=false", *settings):
        command.append(f"--dynamic-config-value={setting}")
    log = bench.project.parent / "stderr"
    with ExitStack() as stack:
        server = stack.enter_context(bench.start(*command)).child
        if not any(f":{port}" in line for line in server.stdout or ()):
            sys.exit("Temporal did not start")
        ready = log.read_text().count("serving") + workers
        starts = (bench.start(bench.runner_binary, "worker") for _ in range(workers))
        pids = [stack.enter_context(start).child.pid for start in starts]
        wait_until("the workers", lambda: log.read_text().count("serving") >= ready)
        yield bench, server.pid, pids


def step(bench: Bench) -> Iterator[Figure]:
    """A script step on Temporal."""
    flow = bench.workflow({"START.sh": loop(STEPS_A_ROUND, "END"), **END})
    for name, settings in {"default": [], "fast-polling": [FAST_POLL]}.items():
        runs = [f"{name}-{number}" for number in range(ROUNDS)]
        with cluster(bench, 1, *settings) as (client, _, _):
            for run in runs:
                client.output(client.runner_binary, str(flow), "--run-id", run)
        took = median(mean_step(step_times(bench, run)) for run in runs)
        yield Figure(f"a script step, on a {name} server", took, "ms")


def at_rest(name: str, pids: list[int], cpu: dict[int, float]) -> Iterator[Figure]:
    yield Figure(f"{name}: resident memory", sum(map(resident_mib, pids)), "MiB")
    share = sum(cpu[pid] for pid in pids) / IDLE_SECONDS
    yield Figure(f"{name}: CPU over {IDLE_SECONDS} s", 100 * share, "%")


def gates(bench: Bench) -> Iterator[Figure]:
    """1,000 runs on two workers wait at gates, and are then all answered."""
    flow = bench.workflow(
        {
            "START.sh": "echo '<goto>GATE</goto>'",
            "GATE.md": gate_state("END"),
            "END.sh": "echo $RUNNER_WORKFLOW_ID >> answered; echo '<result>done</result>'",
        }
    )
    runs = [f"run-{number:04}" for number in range(RUNS)]

    def bring_all(what: str, record: str, command: Callable[[str], list[str]]) -> Figure:
        def send(run: str) -> None:
            client.output(client.runner_binary, *command(run))

        def all_have_it() -> bool:
            while behind and f'"type":"{record}"' in behind[-1].read_text():
                behind.pop()
            return not behind

        behind = [bench.project / f".runner/runs/{run}/journal.jsonl" for run in runs]
        start = time.perf_counter()
        with ThreadPoolExecutor(COMMANDS_AT_ONCE) as pool:
            list(pool.map(send, runs))
        wait_until(f"a `{record}` record in every run", all_have_it)
        return Figure(f"{RUNS:,} runs {what}", time.perf_counter() - start, "s")

    with cluster(bench, 2, FAST_POLL) as (client, server, workers):
        detach = [str(flow), "--detach", "--run-id"]
        yield bring_all("started, until all wait", "gate_opened", lambda run: [*detach, run])

        before = {pid: cpu_seconds(pid) for pid in (server, *workers)}
        time.sleep(IDLE_SECONDS)
        cpu = {pid: cpu_seconds(pid) - spent for pid, spent in before.items()}
        yield from at_rest("both workers", workers, cpu)
        yield from at_rest("the server", [server], cpu)
        parents = subprocess.check_output(["ps", "-A", "-o", "ppid="]).split()
        yield Figure("the workers' child processes", sum(int(it) in workers for it in parents), "")

        yield bring_all("answered, until all end", "ended", lambda run: ["answer", run, "Yes."])
    if sorted((bench.project / "answered").read_text().split()) != runs:
        sys.exit("some run did not take its last step exactly once")
