"""Whether the right note reaches an agent whose task is put in other words, and whether the hook can keep quiet.

The projects in cases/ are made up, and model-labelled. The thresholds were chosen on tuned-on.json alone.
"""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from recall.app.configuration import configure
from recall.app.hooks import answer_hook
from recall.app.workspace import Workspace


def listed_topics(text: str) -> list[str]:
    return re.findall(r"(?m)^- ([^:]+):", text)


def measure(project: dict, folder: Path) -> Counter:
    configuration, counts = configure({"model": "none", "home": str(folder)}, folder), Counter()

    def from_the_hook(prompt: str) -> list[str]:
        answer = answer_hook({"hook_event_name": "UserPromptSubmit", "prompt": prompt}, configuration)
        return listed_topics(answer["hookSpecificOutput"]["additionalContext"]) if answer else []

    with Workspace(configuration) as recall:
        for note in project["notes"]:
            recall.memory.remember(note["topic"], note["text"], kind=note["kind"])
        for kind in ("paraphrases", "indirect"):
            for case in project[kind]:
                first = listed_topics(recall.project.context(case["task"], (), 2000))[:3]
                counts[f"{kind}, in the first three of recall_context"] += case["topic"] in first
                counts[f"{kind}, from the hook"] += case["topic"] in from_the_hook(case["task"])
        counts["unrelated prompts that the hook answered"] = sum(map(bool, map(from_the_hook, project["unrelated"])))
        for case in project["additions"]:
            offered = [
                n.topic for n in recall.memory.remember(case["topic"], case["text"], kind="convention").conflicts
            ]
            counts["contradictions listed"] += case["contradicts"] in offered
            counts["other notes listed as contradictions"] += len({*offered} - {case["contradicts"]})
            recall.memory.undo(case["topic"])
    return counts


def main() -> None:
    for file in sorted(Path(__file__).with_name("cases").glob("*.json")):
        project = json.loads(file.read_bytes())
        print(f"{file.stem}: " + ", ".join(f"{len(cases)} {name}" for name, cases in project.items()))
        with tempfile.TemporaryDirectory() as folder:
            for name, count in measure(project, Path(folder)).items():
                print(f"  {name}: {count}")


if __name__ == "__main__":
    main()
