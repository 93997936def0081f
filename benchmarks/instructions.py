"""How many of the rules in instruction files are found, and how many other lines are taken for rules.

Give a folder of such files, in which the first line of each rule ends in <!--R-->. Other people's files are not kept
in this repository; docs/benchmarks.md names the ones that were used.
"""

import argparse
from pathlib import Path

from recall.repo.instructions.rules import is_rule_file, read_rules

MARK = "<!--R-->"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mistakes", action="store_true", help="print each one")
    arguments = parser.parse_args()
    rules = found = wrong = 0
    for file in sorted(path for path in arguments.folder.rglob("*") if is_rule_file(path.as_posix())):
        lines = file.read_text(encoding="utf-8").split("\n")
        marked = {number for number, line in enumerate(lines, 1) if MARK in line}
        blocks = [rule.block for rule in read_rules(file.name, "\n".join(lines).replace(f" {MARK}", ""))]
        spans = [set(range(block.line, block.last_line + 1)) for block in blocks]
        missed, extra = marked.difference(*spans), {min(span) for span in spans if not span & marked}
        print(f"{file.relative_to(arguments.folder)}: {len(marked - missed)} of {len(marked)}, and {len(extra)} wrong")
        for number in sorted(missed | extra) if arguments.mistakes else ():
            print("   ", "missed" if number in missed else "wrong ", lines[number - 1][:150])
        rules, found, wrong = rules + len(marked), found + len(marked - missed), wrong + len(extra)
    print(f"Found {found} of {rules} rules ({found / rules:.0%}). {wrong} other lines were taken for rules.")


if __name__ == "__main__":
    main()
