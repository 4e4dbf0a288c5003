"""Keep a small workspace of today's format, with its answers: python -m tests.workspace.released.keep"""

import json
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from prodsim_core import Workspace
from prodsim_core.access.roster import Roster
from prodsim_core.builds.manifest import FORMAT
from prodsim_core.demo.generate import generate_catalog
from prodsim_core.labels.campaigns import Plan
from prodsim_core.methods.settings import Settings

HERE = Path(__file__).parent


def fill(workspace):
    catalog = generate_catalog(61, seed=3)
    catalog.products.iloc[60, 1:] = catalog.products.iloc[5, 1:]
    with patch("prodsim_core.indexes.index.EXACT_UP_TO", 20):
        workspace.build(catalog, methods=["cbow-wc"])
    narrow = {"embedding": 8}
    build = workspace.build(
        catalog, settings=Settings(network={"title_characters": narrow, "text_words": narrow})
    )
    labels = workspace.labels
    campaign = labels.start_campaign("Kept", Plan(target=50, overlap_share=0.5, practice=0))
    for name in ("labeler-1", "labeler-2"):
        desk = labels.desk(campaign, name)
        for button in ["left", "right", "left", "neither"] * 2:
            desk.answer(labels.next_task(desk, build).id, button)
    labels.freeze("first")
    titles = build.products["title"].tolist()
    repeated = {"anchor": titles[:20] * 3, "positive": titles[20:40] * 3}
    negatives = [titles[40 + (place + turn) % 20] for turn in range(3) for place in range(20)]
    labels.import_file(pd.DataFrame(repeated | {"negative": negatives}))
    workspace.tune()
    twins = workspace.insights.duplicates()
    workspace.insights.decide(twins, twins.heads["finding"].iloc[0], "accepted", person="labeler-1")
    Roster(workspace.folder).invite("labeler-1", "lead")
    workspace.views.save("explore", {"q": ["speaker"]})
    labels.close()


def answers(workspace):
    """Scores, which may differ in their last digits between machines, and facts, which may not."""
    scores = {}
    for name in workspace.builds()["build"]:
        workspace.use(name)
        build = workspace.current
        first = build.products.iloc[0]
        for kind, query in ("listed", {"id": first["id"]}), ("typed", {"text": first["title"] + " new"}):
            for method, ranking in workspace.similar(methods=build.methods, k=3, **query).rankings.items():
                scores[f"{name} {kind} {method}"] = ranking.hits["score"].tolist()
            scores[f"{name} {kind} price"] = [workspace.prices.estimate(workspace.query(**query)).estimate]
    labels = workspace.labels
    facts = {
        "products": build.products["title"].tolist(),
        "answers": labels.export_answers()[["anchor", "positive", "verdict", "labeler"]].to_csv(),
        "frozen": labels.consensus(test_set="first")["anchor"].tolist(),
        "campaigns": labels.campaign_names(),
        "corrections": workspace.insights.corrections()["id"].tolist(),
        "people": [member.name for member in Roster(workspace.folder).members()],
        "views": [view.parameters for view in workspace.views.all()],
    }
    labels.close()
    return {"scores": scores, "facts": facts}


if __name__ == "__main__":
    if any(HERE.glob(f"format-{FORMAT}.*")):
        raise SystemExit(f"Format {FORMAT} is kept already, and is never made again.")
    with tempfile.TemporaryDirectory() as folder:
        fill(Workspace(folder))
        Path(folder, "answers.json").write_text(json.dumps(answers(Workspace(folder))), encoding="utf-8")
        shutil.rmtree(Path(folder, "cache"))
        shutil.make_archive(str(HERE / f"format-{FORMAT}"), "xztar", folder, owner="root", group="root")
