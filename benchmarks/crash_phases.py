"""The kinds of work during which the server is killed.

Each phase kills it once, starts it again and checks its own promise. It returns whether the kill
fell inside the work that it is named for, which a cut-off request or the dead server's database
shows. Half the kills of long work are aimed at the short part in which its result is stored.
"""

import itertools
import shutil
import time
from collections import Counter, defaultdict
from functools import partial

import numpy as np

from tests.support.archives import answer_log, archive_of, files_of, send
from tests.support.chat_server import notes, right
from tests.support.client import ok, records, until
from tests.support.evidence import evidence_of, verified
from tests.support.samples import LABELS, as_csv, blobs

FILE, TRUTH = blobs(1_000)
KNOWN_FILE, _ = blobs(1_000, known=1_000)
STRATEGIES = ("dh", "auto", "dhm")
WORDS = [f"word{number}" for number in range(30)]
AUDIT_SIZE, SLIP_CHANCE = 20, 0.2
LLM_ROWS, REPLY_SECONDS = 40, 0.02
STORING_SECONDS = 0.03


def migration(harness):
    """Kill a first start just after it creates the database."""
    server = harness.server
    server.kill()
    shutil.rmtree(harness.data)
    harness.rows, harness.answers = {}, {}
    server.launch()
    while not (harness.data / "fewlabel.db-wal").exists():
        assert server.process.poll() is None, server.output.read_text()
        time.sleep(0.001)
    harness.kill_during(lambda: None, 0.1)
    tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    found = harness.remains(tables)
    harness.restart()
    return len(found) < len(harness.stored(tables))


def upload(harness):
    """An upload that got no reply gives a whole pool or none."""

    def work():
        with harness.under_way("upload"):
            return _upload(harness)

    harness.kill_during(work, _rehearsed(harness, work))
    harness.restart()
    if (pool := _unacknowledged(harness)) is not None:
        assert harness.rows[pool] == len(TRUTH), f"the pool has {harness.rows[pool]} rows"
    return harness.cut_off is not None


def preparation(harness):
    pool = _upload(harness)
    _kill_computing(harness, partial(harness.admin.prepared, pool), 0.5)
    status = harness.remains("SELECT status FROM pools WHERE id = ?", pool)
    harness.restart()
    return status == ["preparing"]


def labeling(harness):
    pool = _ready(harness)
    _label(harness, pool, 3)
    harness.kill_during(partial(_label, harness, pool), 0.4)
    harness.restart()
    return harness.cut_off is not None


def audit(harness):
    """An audit that was acknowledged is still there, and it ends."""
    admin, pool, ordered = harness.admin, _ready(harness), []
    _label(harness, pool, 3)

    def work():
        with harness.under_way("order"):
            ordered.append(ok(admin.post(f"/pools/{pool}/audits", size=AUDIT_SIZE))["id"])
        _label(harness, pool, AUDIT_SIZE)

    is_late = harness.random.random() < 0.75  # The others fall while the labeling is being frozen.
    harness.kill_during(work, 0.15, lambda: ordered or not is_late)
    harness.restart()
    _label(harness, pool, AUDIT_SIZE)
    audits = ok(admin.get(f"/pools/{pool}/audits"))["items"]
    assert {*ordered} <= {each["id"] for each in audits}, "an acknowledged audit is gone"
    assert all(each["status"] == "complete" for each in audits), audits
    return harness.cut_off is not None


class _Team:
    """Two or three simulated annotators, who take turns and slip at random."""

    def __init__(self, harness, pool):
        self.harness, self.pool, self.slip_chance = harness, pool, SLIP_CHANCE
        names = [f"{name} of {pool}" for name in "abc"[: harness.random.randint(2, 3)]]
        self.people = [harness.admin.annotator(name, pool) for name in names]
        self.turns = itertools.cycle(self.people)
        self.said = defaultdict(list)  # each row's acknowledged answers, with who gave them
        self.unsent = None  # an answer that has had no reply
        self.rechecks, self.seconds = 0, 0.0  # The second is what the last answer took.

    def work(self, has_ended):
        deadline = time.monotonic() + 120
        while not has_ended():
            assert time.monotonic() < deadline, "the rechecks do not end"
            for query in (person := next(self.turns)).take(self.pool):
                label = TRUTH[query["row"]]
                if self.harness.random.random() < self.slip_chance:
                    label = LABELS[LABELS.index(label) - 1]
                self.unsent = person, query, label
                self.rechecks += query["row"] in self.said
                self.send()

    def send(self):
        person, query, label = self.unsent
        with self.harness.under_way(query["id"]):
            self.seconds, _ = _timed(lambda: ok(person.answer(query, label)))
        self.said[query["row"]].append((person.user["name"], label))
        self.unsent = None
        self.harness.counts["answers"] += 1

    def votes(self, row):
        return Counter(label for _, label in self.said[row])

    def split_rows(self):
        return [row for row in self.said if sorted(self.votes(row).values()) == [1, 1]]


def rechecks(harness):
    """Each answer counts once, a split gets its third answer, and the majority stands."""
    admin, in_audit = harness.admin, harness.random.random() < 0.5
    if in_audit:  # The frozen labels are then the true ones.
        pool = harness.ready(KNOWN_FILE, label_column="known", annotators="fallible")
        report = f"/audits/{ok(admin.post(f'/pools/{pool}/audits', size=AUDIT_SIZE))['id']}"
    else:
        pool = harness.ready(FILE, labels=LABELS, annotators="fallible", strategy="auto")
    team = _Team(harness, pool)
    team.work(lambda: len(team.said) >= 3)
    nth = team.rechecks + harness.random.randint(1, 3)

    def is_over():
        if not in_audit:  # Whether the model doubts any answer is a matter of chance.
            return len(team.said) == len(TRUTH)
        return ok(admin.get(report))["status"] != "running"

    harness.kill_during(partial(team.work, is_over), team.seconds, lambda: team.rechecks >= nth)
    kind = harness.remains("SELECT kind FROM queries WHERE id = ?", harness.cut_off)
    harness.restart()
    is_stored = _check_answer_log(admin, team)
    harness.counts["answers stored but cut off before their reply"] += is_stored
    if team.unsent:  # The labeling page sends it again too.
        team.send()
    team.slip_chance, split = 0, team.split_rows()
    team.work(is_over if in_audit else lambda: not {*split} & {*team.split_rows()})
    _check_answer_log(admin, team)
    count = sum(map(len, team.said.values()))
    assert admin.pool(pool)["answers"] == count, f"the pool does not count {count} answers"
    if in_audit:
        drawn = records(files_of(evidence_of(admin, pool))["draws.csv"])[:AUDIT_SIZE]
        votes = {int(each["row"]): team.votes(int(each["row"])) for each in drawn}
        wrong = sum(said.total() - said[TRUTH[row]] >= 2 for row, said in votes.items())
        assert ok(admin.get(report))["errors"] == wrong, f"two of three reject {wrong} labels"
        assert "Verified" in verified(admin, pool, harness.server.folder)
    for row in team.said:
        label, times = team.votes(row).most_common(1)[0]
        if 2 * times > len(team.said[row]):
            harness.answers[pool][row] = label
    for person in team.people:  # This frees the rows that they hold.
        ok(admin.patch(f"/users/{person.user['id']}", disabled=True))
    harness.counts["kills in a recheck of an audit"] += in_audit and kind == ["recheck"]
    return kind == ["recheck"]


def _check_answer_log(admin, team):
    """Returns whether the log has the answer that got no reply."""
    logged = [(int(it["row"]), it["user"], it["label"]) for it in answer_log(admin, team.pool)]
    expected = [(row, *answer) for row, answers in team.said.items() for answer in answers]
    allowed = [expected]
    if team.unsent:
        person, query, label = team.unsent
        allowed.append([*expected, (query["row"], person.user["name"], label)])
    assert sorted(logged) in map(sorted, allowed), f"the log has {logged}, and not {expected}"
    return len(logged) > len(expected)


def llm(harness):
    """No row is sent twice, only the row under way is given up, and the learner gets the rest."""
    admin, chat, (content, vectors, truth) = harness.admin, harness.chat, notes(2 * LLM_ROWS)
    pool = harness.ready(content, labels=LABELS, vectors=vectors, ignore_columns="private")
    chat.requests.clear()
    chat.usual = lambda request: time.sleep(REPLY_SECONDS) or right(request)
    nth = harness.random.randint(1, LLM_ROWS)

    def at_rest():
        return until(lambda: not (now := admin.pool(pool)["llm"])["running"] and now)

    ok(admin.patch(f"/pools/{pool}", llm_rows=LLM_ROWS))
    harness.kill_during(at_rest, 2 * REPLY_SECONDS, lambda: len(chat.requests) >= nth)
    out = harness.remains("SELECT row FROM llm_replies WHERE pool_id = ? AND outcome = 'out'", pool)
    assert len(out) <= 1, f"rows {out} were under way together"
    chat.usual = right
    harness.restart()
    progress, sent = at_rest(), chat.notes
    assert len(sent) == len({*sent}), f"a row was paid for twice: {sent}"
    assert len({*sent, *out}) == progress["sent"] == LLM_ROWS, (sent, progress)
    labeled = {*sent} - {*out}
    assert progress["labeled"] == len(labeled), f"a reply is lost: {progress}"
    assert progress["prompt_tokens"] == 100 * len(labeled), progress
    (model,) = ok(admin.get(f"/pools/{pool}/overview"))["models"]
    assert model["predicted"] == len(labeled), f"the learner lacks labels: {model}"
    export = admin.export(pool)
    assert all(export[row]["final_label"] == truth[row] for row in labeled), export
    return bool(out)


def encoding(harness):
    """The extra views join, and the pool is then the same as one that met no kill."""
    admin, rng = harness.admin, np.random.default_rng(0)
    texts = [[" ".join([label, *rng.choice(WORDS, 4)])] for label in TRUTH[:200]]

    def begin():
        pool = harness.ready(as_csv(["text"], texts), labels=LABELS, extra_views="none", seed=0)
        for row, label in enumerate(TRUTH[:12]):
            ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=label))
            harness.answers[pool][row] = label
        ok(admin.patch(f"/pools/{pool}", extra_views="all"))
        return pool

    def joined(pool):
        return until(lambda: (now := admin.pool(pool))["extra_views"]["progress"] is None and now)

    def outcome(pool):
        names = joined(pool)["extra_views"]["names"]
        arrays = "SELECT folder, name, chunk FROM arrays WHERE pool_id = ? AND folder LIKE 'view%'"
        stored = sorted(harness.stored(arrays, pool))
        return {"views": names, "arrays": stored, "export": admin.export(pool)}

    def undisturbed():
        seconds, _ = _timed(partial(joined, pool := begin()))
        found = outcome(pool)
        harness.delete(pool)
        assert "second model" in found["views"], f"only these views were made: {found['views']}"
        return seconds, found

    (seconds, expected), pool = harness.once("encoding", undisturbed), begin()
    _kill_computing(harness, partial(joined, pool), seconds)
    due = "SELECT prepared ->> 'views_due' FROM pools WHERE id = ? AND status = 'ready'"
    was_due = any(harness.remains(due, pool))
    harness.restart()
    for what, found in outcome(pool).items():
        assert found == expected[what], f"the kill changed the {what}"
    return was_due


def archive_import(harness):
    """The pool is there whole, with the same export, certificate and answers, or not at all."""
    admin = harness.admin

    def state(pool):
        export = admin.get(f"/pools/{pool}/export.csv").content
        answers = [(it["row"], it["label"], it["time"]) for it in answer_log(admin, pool)]
        return export, admin.pool(pool)["certificate"], answers

    def work(archive):
        with harness.under_way("import"):
            return harness.acknowledged(ok(send(admin, archive)))

    def certified():
        pool = harness.ready(FILE, labels=LABELS, strategy="auto")
        _label(harness, pool, 10)
        ok(admin.post(f"/pools/{pool}/audits", size=AUDIT_SIZE))
        _label(harness, pool, AUDIT_SIZE)
        archive, expected = archive_of(admin, pool), state(pool)
        assert expected[1] is not None, "the audit gave no certificate"
        harness.delete(pool)
        return archive, expected

    archive, expected = harness.once("import", certified)
    seconds = _rehearsed(harness, partial(work, archive))
    before, after = {*harness.rows}, lambda: True
    if harness.random.random() < 0.5:
        hidden = partial(harness.stored, "SELECT id FROM pools WHERE status = 'hidden'")
        seconds, after = STORING_SECONDS, hidden
    harness.kill_during(partial(work, archive), seconds, after)
    half_stored = harness.remains("SELECT id FROM pools WHERE status = 'hidden'")
    harness.counts["kills with an archive half stored"] += len(half_stored)
    harness.restart()
    _unacknowledged(harness)
    for pool in harness.rows.keys() - before:
        assert state(pool) == expected, "the imported pool is not the one in the archive"
    return harness.cut_off is not None


def _upload(harness):
    strategy = harness.random.choice(STRATEGIES)
    return harness.acknowledged(ok(harness.admin.upload(FILE, labels=LABELS, strategy=strategy)))


def _ready(harness):
    return harness.ready(FILE, labels=LABELS, strategy=harness.random.choice(STRATEGIES))


def _unacknowledged(harness):
    """The pool that the cut-off request made, if it made one. From now on it must stay."""
    new = [it for it in ok(harness.admin.get("/pools"))["items"] if it["id"] not in harness.rows]
    assert len(new) <= 1, f"one request made several pools: {new}"
    return harness.acknowledged(new[0]) if new else None


def _label(harness, pool, count=None):
    for _ in itertools.islice(itertools.count(), count):
        with harness.under_way("query"):
            queries = harness.admin.take(pool)
        for query in queries:
            with harness.under_way("answer"):
                ok(harness.admin.answer(query, label := TRUTH[query["row"]]))
            harness.answers[pool][query["row"]] = label
            harness.counts["answers"] += 1


def _kill_computing(harness, wait, seconds):
    """Kill while a worker computes arrays, or just after it has begun to hand them over."""

    def has_arrays():
        try:
            return any(harness.scratch.glob("*/*/*.npy"))
        except FileNotFoundError:  # A folder went while it was being listed.
            return False

    if harness.random.random() < 0.5:
        harness.kill_during(wait, STORING_SECONDS, has_arrays)
    else:
        harness.kill_during(wait, seconds)


def _rehearsed(harness, request):
    """How long a request that makes a pool takes now."""
    ok(harness.admin.upload(FILE, path="/previews"))  # This waits for the workers' helper to start.
    seconds, pool = _timed(request)
    harness.delete(pool)
    return seconds


def _timed(work):
    start, result = time.monotonic(), work()
    return time.monotonic() - start, result


PHASES = {
    "migration": migration,
    "labeling": labeling,
    "upload": upload,
    "audit": audit,
    "preparation": preparation,
    "rechecks": rechecks,
    "llm": llm,
    "encoding": encoding,
    "import": archive_import,
}
