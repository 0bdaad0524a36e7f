"""The README's example and each recipe run as they are printed, with a simulated annotator."""

import dataclasses
import inspect
import random
import re
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import fewlabel
from app.cli import commands

ROOT = Path(__file__).parents[2]
PROGRAM = re.compile(r"```python\n(.*?)```", re.DOTALL)
RECIPES = {
    section.partition("\n")[0]: PROGRAM.search(section)[1]
    for section in (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
}
WORDS = {
    "spam": "claim your free cash prize win now",
    "ham": "see you at lunch running late sorry",
    "relevant": "trial drug migraine children placebo dose",
    "irrelevant": "survey soil farming rivers rainfall crops",
    "price": "too expensive hidden fees want refund",
    "delivery": "parcel came late box damaged courier",
    "other": "nothing really all fine thank you",
}


def texts_for(truth):
    rng = random.Random(0)
    return [" ".join(rng.sample(WORDS[label].split(), 5)) for label in truth]


TRUTH = ["spam", "ham"] * 15
TEXTS = texts_for(TRUTH)
MISLABELED = ["ham", "spam", *TRUTH[2:]]


@pytest.fixture
def run(client, tmp_path, monkeypatch):
    """Runs a program and returns its variables. Somebody answers for as long as it waits."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fewlabel, "local", lambda *_: client)
    wait = fewlabel.Pool.wait

    def run(program, truth, **names):
        def answer_and_wait(pool, *until):
            for query in pool.queries(timeout=60):
                query.answer(truth[query.row])
                if until:
                    with suppress(TimeoutError):
                        return wait(pool, *until, timeout=0)
            return wait(pool, *until, timeout=60)

        monkeypatch.setattr(fewlabel.Pool, "wait", answer_and_wait)
        exec(program, names)
        return names

    return run


def save(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def labels_in(name):
    return pd.read_csv(name).final_label.tolist()


def test_the_readme_s_example(run, capsys):
    save("messages.csv", text=TEXTS)
    (program,) = PROGRAM.findall((ROOT / "README.md").read_text())

    run(program, TRUTH, input=lambda prompt: TRUTH[TEXTS.index(prompt.splitlines()[0])])

    assert float(re.fullmatch(r"At most (.*)% .*\n", capsys.readouterr().out)[1]) <= 5
    assert labels_in("labeled.csv") == TRUTH


def test_certify_an_llm_s_labels(run, capsys):
    save("labeled.csv", text=TEXTS, llm_label=MISLABELED)

    run(RECIPES["Certify an LLM's labels"], TRUTH)

    wrong = sum(map(str.__ne__, labels_in("certified.csv"), TRUTH))
    assert 100 * wrong / 30 <= float(re.search(r"At most (.*)%", capsys.readouterr().out)[1]) < 10
    verified = CliRunner().invoke(commands, ["verify", "evidence.zip", "certified.csv"])
    assert verified.exit_code == 0, verified.output


def test_improve_an_llm_s_labels(run, capsys):
    save("labeled.csv", text=TEXTS, llm_label=MISLABELED)

    run(RECIPES["Improve an LLM's labels"], TRUTH)

    assert "Certificate(error_bound=" in capsys.readouterr().out
    assert labels_in("improved.csv") == TRUTH


def test_clean_a_labeled_set(run):
    save("train.csv", text=TEXTS, label=MISLABELED)

    changed = run(RECIPES["Clean a labeled set"], TRUTH)["changed"]

    assert changed.final_label.to_dict() == {0: "spam", 1: "ham"}


def test_screen_papers(run, capsys):
    truth = ["irrelevant" if row % 8 else "relevant" for row in range(24)]
    papers = (f"TY  - JOUR\nTI  - {text}\nER  - \n\n" for text in texts_for(truth))
    Path("search.ris").write_text("".join(papers))

    relevant = run(RECIPES["Screen papers"], truth)["relevant"]

    assert relevant.index.tolist() == [0, 8, 16]
    assert Path("screened.ris").read_text().count("TY  - JOUR") == 24
    assert float(re.search(r"recall_bound=([\d.]+)", capsys.readouterr().out)[1]) >= 0.9


def test_tag_survey_answers(run, capsys):
    truth = [["price"], ["delivery"], ["price", "delivery"], []] * 5
    texts = [" ".join(texts_for(themes or ["other"])) for themes in truth]
    save("survey.csv", Timestamp=range(20), **{"What went wrong?": texts})

    answers = run(RECIPES["Tag survey answers"], truth)["answers"]

    ranges = re.findall(r"^(\w+): (\d+)% to (\d+)%$", capsys.readouterr().out, re.MULTILINE)
    assert [theme for theme, *_ in ranges] == ["price", "delivery", "support"]
    for (_, low, high), share in zip(ranges, [50, 50, 0], strict=True):
        assert int(low) <= share <= int(high)
    assert answers.final_label.tolist() == truth
    cells = pd.read_excel("tagged.xlsx", engine="openpyxl").final_label.fillna("")
    assert cells.tolist() == list(map(";".join, truth))


def test_train_a_classifier_on_the_export(run, capsys):
    save("messages.csv", text=TEXTS)

    run(RECIPES["Train a classifier on the export"], TRUTH)

    assert capsys.readouterr().out.endswith("['spam']\n")


def test_every_recipe_has_a_test():
    assert {"test_" + re.sub(r"\W", "_", title.lower()) for title in RECIPES} <= globals().keys()


def test_the_docs_list_exactly_the_public_names():
    page = (ROOT / "docs/client.md").read_text().partition("## Public names")[2]
    cells = "".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    listed = set(re.findall(r"`(\w+\.\w+)", cells))

    public = {f"fewlabel.{name}" for name in fewlabel.__all__}
    public |= {f"certificate.{field.name}" for field in dataclasses.fields(fewlabel.Certificate)}
    public |= {f"error.{name}" for name in vars(fewlabel.Error(""))}
    for kind in (fewlabel.Client, fewlabel.Pool, fewlabel.Query):
        names = [*vars(kind), *re.findall(r"self\.(\w+): ", inspect.getsource(kind.__init__))]
        public |= {f"{kind.__name__.lower()}.{name}" for name in names if name[0] != "_"}
    assert listed == public


def test_the_docs_give_each_function_s_parameters():
    page = (ROOT / "docs/client.md").read_text().partition("## Public names")[2]
    cells = "".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    listed = {(kind, name): text for kind, name, text in re.findall(r"(\w+)\.(\w+)(\(.*?)`", cells)}

    def parameters(kind, name):
        owner = fewlabel if kind == "fewlabel" else getattr(fewlabel, kind.title())
        found = inspect.signature(getattr(owner, name)).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in found if each.name != "self"]
        return str(inspect.Signature(bare)).replace("'", '"')

    assert ("pool", "wait") in listed
    assert listed == {key: parameters(*key) for key in listed}
