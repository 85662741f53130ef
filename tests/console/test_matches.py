import base64
import csv
import io
import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from guardrails.policies.writes import create_guardrail
from matches import batches, queries
from tests.console.clients import api, browser, downloaded
from tests.matches.samples import add_match, add_matches

FEED = "/api/guardrail/match"


def ids(response):
    return [match["id"] for match in response.json()["results"]]


def exported(call, query=""):
    return list(csv.DictReader(io.StringIO(downloaded(call("GET", f"{FEED}/export{query}")))))


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "guardrail_id": 7,
        "rule_type": "regex",
        "rule_label": "Cards",
        "action": "refuse",
        "stage": "output",
        "token_id": 7,
        "model_name": "gpt-5",
        "request_id": "req_7",
    }.items(),
)
def test_a_filter_narrows_the_page_the_api_and_the_export_alike(cast, name, value):
    _, wanted = add_matches(cast.workspace, {}, {name: value})
    add_match(cast.outsider.workspace, **{name: value})
    call, query = api(cast.viewer), f"?{name}={value}"
    assert ids(call("GET", FEED + query)) == [wanted.id]
    assert browser(cast.viewer).get(f"/console/matches{query}").context["rows"] == [wanted]
    assert [line["id"] for line in exported(call, query)] == [str(wanted.id)]


def test_repeats_are_hidden_at_first_on_the_page_only(cast):
    new, repeat, false = add_matches(cast.workspace, {}, {"repeat": True}, {"false_positive": True})
    call, client = api(cast.viewer), browser(cast.viewer)
    assert ids(call("GET", FEED)) == [false.id, repeat.id, new.id]
    assert ids(call("GET", f"{FEED}/?hide_repeats=1&hide_fp=True")) == [new.id]
    assert client.get("/console/matches").context["rows"] == [false, new]
    assert client.get("/console/matches?hide_repeats=false").context["rows"] == [false, repeat, new]


@pytest.mark.parametrize(
    "query",
    [
        "days=0",
        "days=x",
        "token_id=1e99",
        "hide_fp=yse",
        "action=nuke",
        "stage=inptu",
        "rule_label=%00",
        "end_at=0001-01-01T00:00%2B09:00",
    ],
)
def test_an_unreadable_filter_is_an_error_and_not_a_wider_answer(cast, query):
    add_match(cast.workspace)
    call = api(cast.viewer)
    for route in ("", "/grouped", "/stats", "/export"):
        response = call("GET", f"{FEED}{route}?{query}")
        assert (response.status_code, list(response.json()["errors"])) == (
            400,
            [query.split("=")[0]],
        )
    page = browser(cast.viewer).get(f"/console/matches?{query}").text
    assert "cannot be read" in page
    assert "pii: email" not in page


def test_cursors_and_export_batches_lose_and_double_nothing(cast, monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 4)
    now = timezone.now()
    times = [{"created_at": now - timedelta(seconds=number % 3)} for number in range(17)]
    matches = add_matches(cast.workspace, *times)
    expected = [m.id for m in sorted(matches, key=lambda m: (m.created_at, m.id), reverse=True)]
    call, url, seen = api(cast.viewer), f"{FEED}?page_size=4", []
    while url:
        response = call("GET", url)
        seen += ids(response)
        url = response.json()["next"]
    assert seen == expected
    assert [int(line["id"]) for line in exported(call)] == expected


def test_a_cursor_that_is_no_position_is_not_found(cast):
    add_match(cast.workspace)
    cursor = base64.b64encode(b"p=nonsense").decode()
    for path in (FEED, "/api/token", "/console/matches"):
        assert browser(cast.viewer).get(path, {"cursor": cursor}).status_code == 404


def test_raw_content_is_for_developers_and_above(cast):
    values = ["jane@acme.com", "half \ud83d"]
    match = add_match(cast.workspace, raw_content=json.dumps(values))
    for actor, allowed in ((cast.viewer, False), (cast.developer, True)):
        call, client = api(actor), browser(actor)
        assert call("GET", f"{FEED}/{match.id}").json()["matched"] == (values if allowed else None)
        for text in (
            call("GET", FEED).text,
            str(exported(call)),
            downloaded(client.get("/console/matches/export")),
            client.get(f"/console/matches/{match.id}").text,
        ):
            assert ("jane@acme.com" in text) == allowed


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"])
def test_exported_text_is_never_a_formula(cast, text):
    columns = ("guardrail_name", "rule_label", "token_name", "model_name", "detail")
    add_match(cast.workspace, **dict.fromkeys(columns, text))
    [line] = exported(api(cast.viewer))
    assert {line[name] for name in columns} == {f"'{text}"}


def test_marks_give_each_rule_its_false_positive_rate(cast):
    first, *_ = add_matches(cast.workspace, {}, {}, {}, {}, {"rule_label": "rule 2"})
    call = api(cast.admin)

    def rates():
        groups = call("GET", f"{FEED}/grouped").json()["results"]
        return [(each["rule_label"], each["count"], each["false_positive_rate"]) for each in groups]

    for _ in range(2):
        assert call("POST", f"{FEED}/{first.id}/mark-fp").json()["false_positive"] is True
    assert rates() == [("rule 1", 4, 0.25), ("rule 2", 1, 0)]
    assert call("DELETE", f"{FEED}/{first.id}/mark-fp").json()["false_positive"] is False
    assert rates() == [("rule 1", 4, 0), ("rule 2", 1, 0)]


@pytest.mark.usefixtures("stopped_clock")
def test_stats_have_a_series_for_each_value(cast):
    yesterday = {"created_at": timezone.now() - timedelta(days=1), "stage": "output"}
    add_matches(cast.workspace, {}, {}, yesterday)
    call = api(cast.viewer)
    stats = call("GET", f"{FEED}/stats?days=3&group_by=stage").json()
    assert (stats["total"], stats["series"]) == (3, {"input": [0, 0, 2], "output": [0, 1, 0]})
    assert call("GET", f"{FEED}/stats?group_by=colour").status_code == 400


def test_a_poll_is_empty_until_something_new_arrives(cast):
    client = browser(cast.viewer)
    headers = {"HX-Request": "true", "X-Shown": client.get("/console/matches").context["stamp"]}
    assert client.get("/console/matches", headers=headers).status_code == 204
    add_match(cast.workspace)
    assert "pii: email" in client.get("/console/matches", headers=headers).text
    cast.outsider.workspace.members.create(user=cast.viewer.user, role=cast.viewer.role)
    client.post("/console/switch", {"workspace": cast.outsider.workspace.id})
    assert client.get("/console/matches", headers=headers)["HX-Refresh"] == "true"
    client.logout()
    assert client.get("/console/matches", headers=headers)["HX-Refresh"] == "true"


def test_queries_do_not_grow_with_the_matches(cast):
    client = browser(cast.viewer)
    paths = [FEED, f"{FEED}/grouped", f"{FEED}/stats", "/console/matches?group_by=token"]

    def queries_made():
        with CaptureQueriesContext(connection) as queries:
            for path in [*paths, "/console/matches"]:
                assert client.get(path).status_code == 200
        return len(queries)

    add_match(cast.workspace)
    with_one = queries_made()
    add_matches(cast.workspace, *({"token_id": n, "guardrail_id": n} for n in range(80)))
    assert queries_made() == with_one


@pytest.mark.usefixtures("stopped_clock")
def test_groups_come_in_pages_and_a_chart_has_a_limited_number_of_series(cast):
    models = [f"model-{number:03}" for number in range(queries.MAX_SERIES + 20)]
    add_matches(cast.workspace, *({"model_name": name} for name in [*models, models[-1]]))
    call = api(cast.viewer)
    first = call("GET", f"{FEED}/grouped?group_by=model_name&page_size=40").json()
    second = call("GET", first["next"]).json()
    listed = [group["model_name"] for group in first["results"] + second["results"]]
    assert (listed, second["next"]) == ([models[-1], *models[:-1]], None)
    series = call("GET", f"{FEED}/stats?group_by=model&days=1").json()["series"]
    assert (len(series), series[queries.THE_REST]) == (queries.MAX_SERIES + 1, [20])


@pytest.mark.usefixtures("stopped_clock")
def test_a_rule_is_counted_with_its_own_guardrail_under_whatever_name(cast):
    ours = {"guardrail_id": create_guardrail(cast.admin, {"name": "now"}).id}
    deleted = {"guardrail_id": ours["guardrail_id"] + 1, "guardrail_name": "gone"}
    add_matches(cast.workspace, ours | {"guardrail_name": "earlier"}, ours, deleted)
    call = api(cast.viewer)
    groups = call("GET", f"{FEED}/grouped").json()["results"]
    assert [(each["guardrail_name"], each["count"]) for each in groups] == [("now", 2), ("gone", 1)]
    series = call("GET", f"{FEED}/stats?group_by=rule&days=1").json()["series"]
    assert series == {"now: rule 1": [2], "gone: rule 1": [1]}


def test_the_pages_download_tells_a_spreadsheet_that_it_is_utf_8(cast):
    assert downloaded(browser(cast.viewer).get("/console/matches/export")).startswith('\ufeff"id"')
