"""Inputs that the benchmark makes."""

import shlex
import subprocess
from pathlib import Path

X87 = "x86-fp-stackifier"

SMALL_FUNCTION = """\
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $ecx
    $eax = MOV32ri 1
    MOV32mr $rsp, 1, $noreg, 8, $noreg, $eax
    $eax = MOV32rr $ecx
    RET 0, $eax
...
"""


def synthetic_ir(functions: int, blocks: int, steps: int) -> str:
    """A chain of calls. Each function is a chain of blocks, and each step three instructions."""
    lines = ["; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=slm -enable-ipra %s"]
    lines.append("define dso_local void @f0(ptr %p) { ret void }")
    for function in range(1, functions + 1):
        lines.append(f"define dso_local void @f{function}(ptr %p) {{")
        for block in range(blocks):
            lines.append(f"b{block}:")
            for step in range(steps):
                name = f"{block}.{step}"
                lines.append(f"  %v{name} = load volatile i32, ptr %p")
                lines.append(f"  %w{name} = xor i32 %v{name}, {block + step + 1}")
                lines.append(f"  store volatile i32 %w{name}, ptr %p")
            lines.append(f"  call void @f{function - 1}(ptr %p)")
            lines.append(f"  %c{block} = icmp eq i32 %v{block}.0, 7")
            lines.append(f"  br i1 %c{block}, label %b{blocks}, label %b{block + 1}")
        lines += [f"b{blocks}:", "  ret void", "}"]
    return "\n".join(lines) + "\n"


def recorder(folder: Path, llc: str) -> Path:
    """An llc that keeps, in `folder`, the arguments and the input of each run that succeeds."""
    folder.mkdir()
    script = folder / "llc"
    script.write_text(f"""#!/bin/bash
run=$(mktemp -p {shlex.quote(str(folder))} XXXXXXXX)
cat >"$run.in"
{shlex.quote(llc)} "$@" <"$run.in" || exit
[ "$1" = --version ] || printf '%s\\n' "$@" >"$run.args"
""")
    script.chmod(0o755)
    return script


def lit_suite(folder: Path, llc: str, tests: int) -> None:
    """Turns the recorded runs in `folder` into that many lit tests, each run piped to FileCheck."""
    commands = []
    for run in sorted(folder.glob("*.args")):
        words = shlex.join([llc, *run.read_text().splitlines()])
        commands.append(f"RUN: {words} < {run.with_suffix('.in')} | FileCheck --allow-empty %s\n")
    for index in range(tests):
        (folder / f"{index}.test").write_text(
            "".join(commands[index::tests]) + "CHECK-NOT: error\n"
        )
    (folder / "lit.cfg").write_text(
        "import lit.formats\n"
        "config.name = 'cases'\n"
        "config.test_format = lit.formats.ShTest()\n"
        "config.suffixes = ['.test']\n"
    )


def crashing_mir(source: Path, major: str) -> str:
    """Real i686 code whose calls claim, as under IPRA, to keep the x87 stack."""
    extract = [f"llvm-extract-{major}", "--rfunc=stbtt_Get.*(Box|Metrics|Bitmap)", str(source)]
    compile_ = [f"llc-{major}", f"-stop-before={X87}", "-o", "-"]
    mir = subprocess.check_output(
        compile_, input=subprocess.check_output([*extract, "-o=-"])
    ).decode()
    kept = "$bh,$bl,$bp,$bx,$di,$si,$ebp,$ebx,$edi,$esi,$fp0,$fp1,$fp2,$fp3,$fp4,$fp5,$fp6"
    mir = mir.replace("csr_32", f"CustomRegMask({kept})")
    # llvm-reduce aborts on CFI.
    return "".join(line for line in mir.splitlines(True) if "CFI_INSTRUCTION" not in line)


def crash_test(path: Path, command: list[str]) -> Path:
    """The script with which llvm-reduce asks whether a file still crashes the x87 stackifier."""
    path.write_text(f"""#!/bin/sh
case $(LLVM_DISABLE_SYMBOLIZATION=1 {shlex.join(command)} "$1" -o - 2>&1 >/dev/null) in
  *"LLVM ERROR: "*"X86 FP Stackifier"*) ;;
  *) exit 1 ;;
esac
""")
    path.chmod(0o755)
    return path


# With -O2 -g this is 17 MB of IR, nearly all of it debug information.
DEBUG_HEAVY = """\
#include <regex>
#include <map>
#include <unordered_map>
#include <iostream>
#include <sstream>
#include <future>
#include <random>
int f(std::string s) {
  std::regex r(s); std::smatch m; std::map<std::string, std::vector<int>> a;
  std::unordered_map<int, std::string> u; u[1] = s; a[s].push_back(1);
  std::wregex w(L"x"); std::wstring ws; std::regex_search(ws, w); std::mt19937 g;
  return std::regex_search(s, m, r) + g();
}
"""
