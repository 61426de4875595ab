"""Measures regdiff against llc, as the ratios of docs/performance.md, and prints them as a table.

usage: python3 scripts/benchmark CORPUS [--only SECTION]... [--source FILE]... [--database FILE]...

CORPUS is what `scripts/build-corpus CORPUS 22` wrote. Needs `cargo build --release`, and
`scripts/install-tools dev`. The exit status is 1 when a figure misses its goal.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import builds
import inputs
from measure import Command, Cost, best, once

REPOSITORY = Path(__file__).resolve().parents[2]
MAJOR = "22"
LLC = f"llc-{MAJOR}"
SLM = ["-mtriple=x86_64-linux-gnu", "-mcpu=slm"]
MB = 1e6


@dataclass(frozen=True)
class Figure:
    work: str
    ratio: float
    goal: float
    is_speed_up: bool
    detail: str = ""

    def is_met(self) -> bool:
        return self.ratio >= self.goal if self.is_speed_up else self.ratio <= self.goal

    def __str__(self) -> str:
        unit, bound = ("times faster", "at least") if self.is_speed_up else ("times", "at most")
        goal = f"{bound} {self.goal:g}{'' if self.is_met() else ', missed'}"
        return f"| {self.work} | {self.ratio:.2f} {unit} | {goal} | {self.detail} |"


def memory(cost: Cost, mir_bytes: int) -> Figure:
    work = "Its memory, against 10 times the MIR plus 50 MB"
    ratio = cost.own_bytes / (10 * mir_bytes + 50 * MB)
    return Figure(work, ratio, 1, False, f"{cost.own_bytes / MB:.0f} MB")


@dataclass(frozen=True)
class Benchmark:
    regdiff: Path
    corpus: Path
    scratch: Path
    rounds: int
    sources: list[Path]
    databases: list[Path]

    def real_file(self) -> Path:
        return self.corpus / MAJOR / "x86_64/O2/stb_image.ll"

    def write(self, name: str, text: str) -> Path:
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def judging(self, source: Path, flags: str) -> Command:
        return [self.regdiff, "check", source, "--no-cache", "--llc", LLC, f"--cflags={flags}"]

    def faster(self, work: str, goal: float, ours: Command, theirs: Command) -> Figure:
        own, other = best(self.rounds, ours, theirs)
        detail = f"{own.cpu:.3f} s against {other.cpu:.3f} s"
        return Figure(work, other.cpu / own.cpu, goal, True, detail)

    def check(self) -> Iterator[Figure]:
        (probe,) = best(self.rounds, [LLC, "--version"])
        mir = self.scratch / "real.mir"
        once(
            [LLC, "-enable-ipra", "-stop-after=RegUsageInfoCollector", self.real_file(), "-o", mir]
        )
        size = mir.stat().st_size
        for options, goal in (["--check=regusage"], 1.15), ([], 1.25):
            command: Command = [self.regdiff, "check", self.real_file(), *options]
            runs = self.scratch / f"runs{goal}"
            once([*command, "--llc", inputs.recorder(runs, LLC)])
            (cost,) = best(self.rounds, [*command, "--llc", LLC])
            in_llc = cost.cpu - cost.own_cpu - probe.cpu
            detail = f"{cost.cpu:.2f} s, {len(list(runs.glob('*.in'))) - 1} llc runs"
            work = f"`{' '.join(['check', *options])}`, against its llc runs"
            yield Figure(work, cost.cpu / in_llc, goal, False, detail)
            yield memory(cost, size)

    def model(self) -> Iterator[Figure]:
        for name, stop, flags in (
            ("regusage", "RegUsageInfoCollector", ["-enable-ipra", "-print-regusage"]),
            ("antidep", "post-RA-sched", []),
        ):
            mir = self.scratch / f"{name}.mir"
            once([LLC, *SLM, *flags, f"-stop-before={stop}", self.real_file(), "-o", mir])
            ours: Command = [self.regdiff, "model", name, mir, "--llvm", MAJOR, "--", *SLM]
            theirs: Command = [LLC, *SLM, *flags, f"-run-pass={stop}", mir, "-o", "-"]
            subprocess.run(theirs, check=True, capture_output=True)
            size = mir.stat().st_size
            work = f"`model {name}` on {size / MB:.1f} MB, against `llc -run-pass`"
            yield self.faster(work, 5, ours, theirs)
            yield memory(once(ours), size)

    def fuzz(self) -> Iterator[Figure]:
        count = 6_000
        case = self.write("small.mir", inputs.SMALL_FUNCTION)
        options = ["--generator=antidep", f"--count={count}", "--no-shrink", "--llc", LLC]
        (ours,) = best(self.rounds, [self.regdiff, "fuzz", *options])
        (theirs,) = best(20, [LLC, *SLM, "-run-pass=post-RA-sched", case, "-o", "-"])
        work = "`fuzz --generator antidep` per function, against one llc process"
        detail = f"{ours.cpu / count * 1e3:.2f} ms against {theirs.cpu * 1e3:.1f} ms"
        yield Figure(work, theirs.cpu * count / ours.cpu, 60, True, detail)

    def cases(self) -> Iterator[Figure]:
        command: Command = [self.regdiff, "check", REPOSITORY / "cases"]
        suite = self.scratch / "lit"
        once([*command, "--llc", inputs.recorder(suite, LLC)])
        inputs.lit_suite(suite, LLC, tests=len(list((REPOSITORY / "cases").rglob("*.*"))))
        tools = subprocess.check_output([f"llvm-config-{MAJOR}", "--bindir"], text=True).strip()
        lit: Command = [f"lit-{MAJOR}", "--path", tools, suite]
        work = "The curated cases, against lit with FileCheck on the same llc runs"
        yield self.faster(work, 1, [*command, "--llc", LLC], lit)

    def start_up(self) -> Iterator[Figure]:
        case = self.write("small.mir", inputs.SMALL_FUNCTION)
        ours: Command = [self.regdiff, "model", "antidep", case, "--llvm", MAJOR, "--", *SLM]
        work = "Start-up with tables decoded, against `llc --version`"
        yield self.faster(work, 1, ours, [LLC, "--version"])

    def jobs(self) -> Iterator[Figure]:
        def wall(jobs: int) -> float:
            out = tempfile.mkdtemp(dir=self.scratch)
            options = [f"-j{jobs}", "--llc", LLC, "--out", out]
            return once([self.regdiff, "sweep", REPOSITORY / "cases", *options]).wall

        one, two = map(min, zip(*[(wall(1), wall(2)) for _ in range(self.rounds)]))
        detail = f"{two:.1f} s against {one:.1f} s"
        yield Figure("`sweep -j 2`, against `-j 1`, in wall time", one / two, 1.8, True, detail)

    def reduce(self) -> Iterator[Figure]:
        source = self.corpus / MAJOR / "i686/O2/stb_truetype.ll"
        mir = self.write("crash.mir", inputs.crashing_mir(source, MAJOR))
        for file, flag, goal in (source, "-enable-ipra", 3), (mir, f"-run-pass={inputs.X87}", 10):
            small, other = (self.scratch / f"{name}{file.suffix}" for name in ("small", "other"))
            test = inputs.crash_test(self.scratch / "test", [LLC, flag])
            ours = once(
                [self.regdiff, "reduce", file, "-o", small, "-j1", "--llc", LLC, "--", flag]
            )
            theirs = once([f"llvm-reduce-{MAJOR}", f"--test={test}", file, "-o", other])
            before, lines, rest = (len(it.read_text().splitlines()) for it in (file, small, other))
            work = f"`reduce` on a {file.suffix} file of {before:,} lines, against llvm-reduce"
            detail = f"{ours.cpu:.1f} s against {theirs.cpu:.1f} s"
            yield Figure(work, theirs.cpu / ours.cpu, goal, True, detail)
            detail = f"{lines} lines against {rest:,}"
            yield Figure("Its result, against 30 lines", lines / 30, 1, False, detail)

    def debug_info(self) -> Iterator[Figure]:
        heavy = self.write("debug-heavy.cpp", inputs.DEBUG_HEAVY)
        for source in heavy, *self.sources:
            ours = self.judging(source, "-O2 -fPIC")
            theirs: Command = [f"clang-{MAJOR}", "-O2", "-fPIC", "-c", source, "-o", "/dev/null"]
            costs = best(self.rounds, ours, [*ours, "--cflags=-g"], theirs, [*theirs, "-g"])
            own, own_g, other, other_g = (cost.cpu for cost in costs)
            work = f"The factor that `-g` costs `check {source.name}`, against that for clang"
            detail = f"{own:.1f} s to {own_g:.1f} s, against {other:.1f} s to {other_g:.1f} s"
            yield Figure(work, (own_g / own) / (other_g / other), 1, False, detail)

    def build(self) -> Iterator[Figure]:
        ours: Command = [self.regdiff, "check", self.real_file(), "--llc", LLC, "--check=build"]
        own, bare = best(self.rounds, ours, [LLC, "-O2", self.real_file(), "-o", "/dev/null"])
        detail = f"{own.cpu:.1f} s, of which {own.own_cpu:.1f} s its own, against {bare.cpu:.1f} s"
        work = "`check --check=build` on IR, against one llc run"
        yield Figure(work, own.cpu / bare.cpu, 6, False, detail)

        source = self.write(
            "image.c", "#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n"
        )
        flags = ["-O2", "-g", "-fPIC"]
        ours = self.judging(source, " ".join(flags))
        theirs: Command = [f"clang-{MAJOR}", *flags, "-c", source, "-o", "/dev/null"]
        own, other = best(self.rounds, ours, theirs)
        work = "Judging a `-g` source file that has no object, against compiling it"
        yield Figure(
            work, own.cpu / other.cpu, 3, False, f"{own.cpu:.1f} s against {other.cpu:.1f} s"
        )

    def tree(self) -> Iterator[Figure]:
        def built(library: str, more: str = "") -> tuple[dict[str, object], float]:
            text = f"#define STB_{library.upper()}_IMPLEMENTATION\n#include <stb/stb_{library}.h>\n"
            source = str(self.write(f"{library}.c", text + more))
            words = [f"clang-{MAJOR}", "-O2", "-g", "-c", source, "-o", f"{source}.o"]
            entry: dict[str, object] = {"directory": "/", "file": source, "arguments": words}
            return entry, once(words).cpu

        entries, costs = zip(*map(built, ["image", "image_write", "truetype"]))
        database = self.write("compile_commands.json", json.dumps(entries))
        check: Command = ["env", f"XDG_CACHE_HOME={self.scratch}", self.regdiff, "check", database]
        first = once(check)
        detail = f"{first.cpu:.1f} s against {sum(costs):.1f} s"
        work = "Judging a built `-g` tree, against building it"
        yield Figure(work, first.cpu / sum(costs), 3, False, detail)

        (again,) = best(self.rounds, check)
        work = "Judging it again unchanged, against building it"
        detail = f"{again.cpu:.2f} s against {sum(costs):.1f} s"
        yield Figure(work, again.cpu / sum(costs), 0.1, False, detail)

        entry, _ = built("truetype", "int added(int x) { return x + 1; }\n")
        edited = once(check)
        single = self.write("single.json", json.dumps([entry]))
        alone = once([self.regdiff, "check", single, "--no-cache"])
        work = "Judging it after one edit, against judging that unit"
        detail = f"{edited.cpu:.1f} s against {alone.cpu:.1f} s"
        yield Figure(work, edited.cpu / alone.cpu, 1.25, False, detail)

    def fidelity(self) -> Iterator[Figure]:
        for database in self.databases:
            found = builds.fidelity(self.regdiff, database, LLC, self.scratch)
            work = f"Imported functions of {database.parent.name} unlike clang's, against 2%"
            detail = f"{found.same:,} of {found.functions:,} are the same"
            yield Figure(work, (1 - found.same / found.functions) / 0.02, 1, False, detail)

    def growth(self) -> Iterator[Figure]:
        for what, usual, tenfold in (
            ("functions in a file", (200, 3, 4), (2000, 3, 4)),
            ("blocks in a function", (1, 200, 4), (1, 2000, 4)),
            ("instructions in a block", (1, 1, 300), (1, 1, 3000)),
        ):
            files = [
                self.write(f"{size}.ll", inputs.synthetic_ir(*size)) for size in (usual, tenfold)
            ]
            small, large = (once([self.regdiff, "check", file, "--llc", LLC]) for file in files)
            detail = f"{small.own_cpu:.3f} s to {large.own_cpu:.3f} s"
            ratio = large.own_cpu / small.own_cpu
            yield Figure(f"Own time of `check` at ten times the {what}", ratio, 12, False, detail)
            detail = f"{small.own_bytes / MB:.0f} MB to {large.own_bytes / MB:.0f} MB"
            yield Figure("Its own memory", large.own_bytes / small.own_bytes, 12, False, detail)


def main() -> int:
    sections = ["check", "model", "fuzz", "cases", "start_up", "jobs", "growth", "reduce"]
    sections += ["build", "tree", "debug_info", "fidelity"]
    parser = argparse.ArgumentParser(prog="benchmark", usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", action="append", choices=sections)
    parser.add_argument("--source", type=Path, action="append", default=[])
    parser.add_argument("--database", type=Path, action="append", default=[])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--regdiff", type=Path, default=REPOSITORY / "target/release/regdiff")
    args = parser.parse_args()

    print("| Work | Measured | Goal | Detail |\n|---|---|---|---|")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(
            args.regdiff, args.corpus, Path(scratch), args.rounds, args.source, args.database
        )
        for section in args.only or sections:
            for figure in getattr(benchmark, section)():
                print(figure, flush=True)
                all_met &= figure.is_met()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
