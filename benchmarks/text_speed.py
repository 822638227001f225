"""Time short texts from CSV to report, beside sentence-transformers, which only embeds them.

    python benchmarks/text_speed.py [--rows 10000] [--file TEXTS.csv] [--runs 3] [--multilingual]

The texts are generated, some 12 words each on 16 topics, unless a CSV with a column `text` is given. Each
command is timed from the start of its process to the end, and the quickest run counts. Needs the extra
`transformers`, and Linux or macOS. Models are downloaded, and loops compiled, before anything is timed.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from table_speed import FORMICARY, Cost, cost

TOPICS = [
    "refund money invoice charge price payment receipt overcharged",
    "password login account reset username locked authentication code",
    "parcel delivery courier shipping package tracking warehouse postman",
    "battery charger cable power adapter socket voltage plug",
    "flight airport luggage boarding airline gate runway pilot",
    "doctor appointment prescription clinic nurse medicine symptom hospital",
    "football goal referee league stadium coach striker match",
    "recipe oven flour butter baking sugar dough cake",
    "garden seeds soil flowers weeds compost lawn roses",
    "guitar piano concert melody band singer album drums",
    "mortgage loan interest bank credit lender debt savings",
    "school teacher homework exam classroom student lesson grade",
    "engine brakes tyres garage clutch mechanic diesel gearbox",
    "rain storm forecast wind snow thunder cloud temperature",
    "election vote senate candidate ballot campaign parliament policy",
    "puppy kitten vet leash collar dog cat kennel",
]
FILLERS = "I you we the a my our is was not can please why how with about for and again today need help"
EMBED = """
import csv, sys
from sentence_transformers import SentenceTransformer
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8", newline=""))]
SentenceTransformer(sys.argv[2]).encode(texts)
"""
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def write_texts(path: Path, n_rows: int) -> None:
    rng, topics, fillers = random.Random(0), [each.split() for each in TOPICS], FILLERS.split()
    with path.open("w") as file:
        print("text", file=file)
        for _ in range(n_rows):
            words = rng.sample(rng.choice(topics), 4) + rng.choices(fillers, k=rng.randint(4, 11))
            words.append(rng.choice(rng.choice(topics)))
            rng.shuffle(words)
            print(*words, file=file)


def jobs(source: str, is_multilingual: bool) -> dict[str, list[str]]:
    """The peer, and then ours."""
    model = MULTILINGUAL if is_multilingual else ENGLISH
    ours = [*FORMICARY, "cluster", source, "--columns", "text"]
    return {
        f"Peer: {model} embeds the texts": ["-c", EMBED, source, model],
        "`cluster`, with all its outputs": [*ours, *["--embedder", f"{model}+sif"] * is_multilingual],
        "The same with `--embedder wordllama`": [*ours, "--embedder", "wordllama"],
    }


def afresh(arguments: list[str]) -> Cost:
    """No run finds the outputs of another."""
    with tempfile.TemporaryDirectory() as out:
        return cost([*arguments, "--out", out])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--file", type=lambda given: Path(given).resolve())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--multilingual", action="store_true", help="time the multilingual model")
    options = parser.parse_args()
    print("| Run | Seconds | Time ratio | CPU ratio | Peak MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        few, source = Path(folder, "few.csv"), options.file or Path(folder, "texts.csv")
        write_texts(few, 300)
        if options.file is None:
            write_texts(source, options.rows)
        for arguments in jobs(str(few), options.multilingual).values():
            afresh(arguments)
        os.environ["HF_HUB_OFFLINE"] = "1"  # The peer would ask the hub for news of its model.
        peer = None
        for name, arguments in jobs(str(source), options.multilingual).items():
            best = min(afresh(arguments) for _ in range(options.runs))
            peer = peer or best
            ratios = f"{best.seconds / peer.seconds:.2f} | {best.cpu_seconds / peer.cpu_seconds:.2f}"
            print(f"| {name} | {best.seconds:.1f} | {ratios} | {best.megabytes:,.0f} |", flush=True)
