from tests.support.client import ok, refused
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv, blobs

FILE, TRUTH = blobs()


@prepared_once
def pool(admin):
    pool = admin.create(FILE, labels=LABELS, seed=0)
    admin.label(pool, TRUTH, 20)
    return pool


def found(admin, pool, **filters):
    return ok(admin.get(f"/pools/{pool}/rows", limit=1000, **filters))["items"]


def test_rows_are_filtered_as_the_export_has_them(admin, pool):
    export = admin.export(pool)

    rows = found(admin, pool, label_id=2, source="propagated")

    wanted = ("green", "propagated")
    assert [row["row"] for row in rows] == [
        at for at, row in enumerate(export) if (row["final_label"], row["label_source"]) == wanted
    ]


def test_the_least_sure_rows_come_first(admin, pool):
    rows = found(admin, pool, order="confidence")
    confidences = [row["confidence"] for row in rows]
    assert confidences == sorted(confidences) and confidences[0] < confidences[-1]
    assert len(found(admin, pool, min_confidence=1, source="human")) == 20


def test_more_like_this_orders_by_distance(admin, pool):
    rows = [row["row"] for row in found(admin, pool, like=7)]
    assert rows[0] == 7
    assert {TRUTH[row] for row in rows[:40]} == {TRUTH[7]}


def test_search_takes_text_as_text_and_pages_through_it(admin):
    texts = ["100% sure", "it's 1000", "a_b", "axb", 'say "Grüß" \\', "ALSO 100% SURE"]
    pool = admin.create(as_csv(["text"], [[t] for t in texts]), labels=LABELS, encoder="tfidf")

    for text, rows in {"0% s": [0, 5], "a_b": [2], "'": [1], '"grüß" \\': [4], ".*": []}.items():
        assert [row["row"] for row in found(admin, pool, q=text)] == rows
    first = ok(admin.get(f"/pools/{pool}/rows", q="100", limit=2))
    rest = ok(admin.get(f"/pools/{pool}/rows", q="100", cursor=first["next_cursor"]))
    assert (first["total"], [row["row"] for row in rest["items"]]) == (3, [5])


def test_a_cluster_s_rows_are_those_of_the_tree(admin, pool):
    nodes = ok(admin.get(f"/pools/{pool}/tree"))["nodes"]
    pure = next(node for node in nodes if node["purity"] == 1)

    rows = found(admin, pool, cluster=pure["node"])

    assert (nodes[0]["size"], len(rows)) == (120, pure["size"])
    assert {row["label_id"] for row in rows} == {pure["label_id"]}


def test_bulk_labels_never_cover_an_answer_and_spend_no_budget(admin, pool):
    before = admin.export(pool)

    result = ok(admin.post(f"/pools/{pool}/bulk-labels", filter={"label_id": 1}, label="blue"))

    assert (result["rows"], admin.pool(pool)["labeled"]) == (40, 20)
    for old, new in zip(before, admin.export(pool), strict=True):
        if old["label_source"] == "human":
            assert new == old
        elif old["final_label"] == "red":
            assert (new["final_label"], new["label_source"]) == ("blue", "bulk")
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=list(range(120)), clear=True))
    assert admin.export(pool) == before


def test_rows_outside_the_pool_are_refused(admin, pool):
    refused(admin.post(f"/pools/{pool}/bulk-labels", rows=[120], label="red"), 404)
    refused(admin.put(f"/pools/{pool}/rows/120/label", label="red"), 404)
    refused(admin.get(f"/pools/{pool}/rows", like=120), 404)


def test_the_overview_and_the_map_show_the_labeling(admin, pool):
    classes = ok(admin.get(f"/pools/{pool}/overview"))["classes"]
    drawn = ok(admin.get(f"/pools/{pool}/map"))

    assert [(entry["label_id"], entry["rows"]) for entry in classes] == [(1, 40), (2, 40), (3, 40)]
    assert sum(entry["sources"]["human"] for entry in classes) == 20
    assert [LABELS[id_ - 1] for id_ in drawn["label_ids"]] == [TRUTH[row] for row in drawn["rows"]]
    assert len(drawn["x"]) == len(drawn["y"]) == 120
