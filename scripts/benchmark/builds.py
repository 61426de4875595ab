"""Whether llc, with the RUN line that `regdiff import` writes, gives the code that clang gives."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

FUNCTION = re.compile(r"^\t\.type\t(.+),[@%]function$", re.MULTILINE)
LOCAL_LABEL = re.compile(r"\.L[\w.$]+")


@dataclass(frozen=True)
class Fidelity:
    same: int
    functions: int


def code_by_function(assembly: str) -> dict[str, list[str]]:
    """Instructions and unwind directives. Debug information adds labels, so these are renumbered."""

    def code(body: str) -> list[str]:
        lines = (re.sub(r"\s+(#|//|@) .*", "", line) for line in body.splitlines())
        kept = "\n".join(line for line in lines if re.match(r"\t([a-z]|\.cfi_(?!sections))", line))
        numbers: dict[str, str] = {}
        renumbered = LOCAL_LABEL.sub(lambda it: numbers.setdefault(it[0], f"{len(numbers)}"), kept)
        return renumbered.splitlines()

    pieces = FUNCTION.split(assembly)
    bodies = (piece.partition("\n.Lfunc_end") for piece in pieces[2::2])
    # An alias has a type and no body.
    return {name: code(body) for name, (body, end, _) in zip(pieces[1::2], bodies) if end}


def fidelity(regdiff: Path, database: Path, llc: str, scratch: Path) -> Fidelity:
    same = functions = 0
    for entry in json.loads(database.read_text()):
        if Path(entry["file"]).suffix.lower() == ".s":
            continue
        single = scratch / "entry.json"
        single.write_text(json.dumps([entry]))
        command: list[str | Path] = [regdiff, "import", single, "-o", scratch, "--llc", llc]
        subprocess.run(command, check=True, capture_output=True)
        case = scratch / f"{Path(entry['file']).stem}.ll"
        with case.open() as lines:
            flags = shlex.split(next(lines))[3:-3]
        ours = subprocess.check_output([llc, *flags, case, "-o", "-"], text=True)
        words = entry.get("arguments") or shlex.split(entry["command"])
        theirs = subprocess.check_output(
            [*words, "-w", "-S", "-o", "-"], cwd=entry["directory"], text=True
        )
        imported, compiled = code_by_function(ours), code_by_function(theirs)
        same += sum(imported.get(name) == code for name, code in compiled.items())
        functions += len(compiled)
    return Fidelity(same, functions)
