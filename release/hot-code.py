#!/usr/bin/env python3
"""Rewrites hot-code.ld from a traced run. It needs valgrind, and a binary that still has its symbols:

    release/hot-code.py "$(CARGO_PROFILE_RELEASE_STRIP=false release/build x86_64-unknown-linux-gnu)"
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEAD = """\
/* Made by hot-code.py. Most of a start goes to faulting pages in, so the code that each door runs is put together.
   A line that no longer matches costs only speed. */
SECTIONS {
/* A panic aborts, so nothing reads the tables for unwinding. */
/DISCARD/ : { *(.eh_frame) }
.text.hot : {
/* What every start runs, and no trace shows. */
*crt1.o(.text*) *crtbeginT.o(.text*) *(.text.main .iplt) *libc.a:execve.o(.text*) *libc.a:dl-object.o(.text*)
*libc.a:dl-lookup*.o(.text*) *libc.a:dl-setup_hash.o(.text*) *libc.a:pthread_mutex_*lock.o(.text*)
*libm*.a:s_ceilf.o(.text*) *libm*.a:e_log.o(.text*) *libgcc_eh.a:unwind-dw2-fde-dip.o(.text*)
"""
TAIL = """\
/* What valgrind's processor cannot run. */
*(.text*._R*avx512* .text*._R*x86_sha*)
}
} INSERT BEFORE .text;
"""


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout


def portable(name: str) -> str:
    """A Rust symbol with wildcards for the crates' hashes, and for the offsets that depend on them."""
    return re.sub(r"(?<=Cs)[0-9A-Za-z]{9,11}(?=_)|(?<=B)[0-9A-Za-z]{1,3}(?=_)", lambda it: "?" * len(it[0]), name)


def traced(binary: Path) -> dict[str, set[str]]:
    """The functions that each step of hot-code.sh runs."""
    # Not in the temp folder, where nothing is worth a snapshot.
    with tempfile.TemporaryDirectory(dir=binary.parent) as home:
        shutil.copy(binary, Path(home, "lanekeeper"))
        variables = {"HOME": home, "PATH": f"{home}:{os.environ['PATH']}"}
        subprocess.run([HERE / "hot-code.sh"], check=True, cwd=home, env=variables, stdout=subprocess.DEVNULL)
        steps: dict[str, set[str]] = {}
        for trace in sorted(Path(home).glob("trace.*")):
            names = re.findall(r"^fn=([^'\n]+)", trace.read_text(), re.MULTILINE)
            steps.setdefault(trace.name.split(".")[1], set()).update(map(portable, names))
        return steps


def other_names(symbols: str) -> dict[str, set[str]]:
    """All the names of each function. The compiler merges equal ones, and a trace may not give their section's name."""
    at: dict[str, set[str]] = {}
    for address, name in re.findall(r"(\w+) [tTW] (\S+)", symbols):
        at.setdefault(address, set()).add(portable(name))
    twins: dict[str, set[str]] = {}
    for names in at.values():
        for name in names:
            twins.setdefault(name, set()).update(names)
    return twins


def shortest_start(name: str, others: list[str]) -> str:
    """The least of a name that none of the sorted others starts with."""
    at = bisect(others, name)
    shared = max((len(os.path.commonprefix([name, other])) for other in others[max(at - 1, 0) : at + 1]), default=0)
    return name[: shared + 1]


def main(binary: Path) -> None:
    symbols = output("nm", str(binary))
    cold = {portable(name) for name in re.findall(r" [tT] (_R\S+)", symbols)}
    twins = other_names(symbols)
    libc = output("nm", "-A", output("cc", "-print-file-name=libc.a").strip())
    members = {name: member for member, name in re.findall(r":([^:]+\.o):\w+ [tTWi] (\S+)", libc)}
    # At every start, glibc asks each of these which variant suits the processor.
    choosers = {members[name] for name in re.findall(r" i (\S+)", symbols) if name in members}
    # valgrind has no AVX-512, so it never sees these variants run.
    choosers |= {member for name, member in members.items() if re.search("_(evex|avx512)", name) and name in symbols}
    lines: list[str] = []
    placed: set[str] = set()
    for step, names in traced(binary).items():
        names |= {twin for name in names for twin in twins.get(name, ())}
        ours, objects = names & cold, (choosers | {members[name] for name in names if name in members}) - placed
        cold -= ours
        placed |= objects
        others = sorted(cold)
        starts = sorted({shortest_start(name, others) for name in ours})
        lines += [f"/* {step} */", *(f"*libc.a:{member}(.text*)" for member in sorted(objects))]
        lines += ["*(", *(f".text*.{start}*" for start in starts), ")"] if starts else []
    (HERE / "hot-code.ld").write_text(HEAD + "\n".join(lines) + "\n" + TAIL)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
