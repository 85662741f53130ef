import asyncio
import json
from pathlib import Path

import pytest

from guardrails.engine import Passage, Policy
from guardrails.policies.presets import PRESETS
from guardrails.screening import Screener, Text
from tests.engine.support import cut_every, run

DOCS = Path(__file__).parents[2] / "docs" / "presets.md"
SECRET = "not-a-real-one-42"


def verdict(slug, text, stage="input", **passage):
    policy = Policy.from_rules(PRESETS[slug].rules)
    return policy.screen_passages([Passage(text, **passage)], stage)[0]


@pytest.mark.parametrize("slug", PRESETS)
def test_a_preset_catches_and_passes_its_samples(slug):
    preset = PRESETS[slug]
    assert preset.catches and preset.passes
    for samples, is_caught in ((preset.catches, True), (preset.passes, False)):
        for sample in samples:
            result = verdict(slug, sample.text, sample.stage, role=sample.role)
            assert bool(result.violations) == is_caught, sample.text[:80]


@pytest.mark.parametrize("slug", PRESETS)
def test_a_preset_streams_its_samples_as_it_screens_them(slug):
    policy = Policy.from_rules(PRESETS[slug].rules)
    for sample in PRESETS[slug].catches + PRESETS[slug].passes:
        whole, stream = policy.screen(sample.text, "output"), policy.stream()
        released = run(stream, cut_every(sample.text, 3))
        assert stream.blocked == whole.blocked
        assert whole.blocked or released == whole.sanitized


@pytest.mark.parametrize("slug", PRESETS)
def test_no_preset_refuses_ordinary_questions(slug, public_data):
    policy = Policy.from_rules(PRESETS[slug].rules)
    lines = (public_data / "benign" / "english.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    refused = [text for text in texts if policy.screen(text, "input").blocked and "@" not in text]
    assert refused == []


def test_there_are_thirty_presets_in_eight_categories():
    assert len(PRESETS) >= 30
    assert len({preset.category for preset in PRESETS.values()}) == 8
    assert len({preset.name for preset in PRESETS.values()}) == len(PRESETS)


def test_pii_shield_is_one_rule():
    entities = ["email", "phone", "ssn", "credit_card", "ip"]
    rule = {"type": "pii", "stage": "both", "action": "mask", "entities": entities}
    assert PRESETS["pii-shield"].rules == [rule]


@pytest.mark.parametrize(
    ("slug", "text", "masked"),
    [
        ("pci-card-data", "CVV: 123, exp 12/28", "CVV: [SECURITY_CODE], exp 12/28"),
        ("hipaa-identifiers", "MRN: AB-004829.", "MRN: [RECORD_NUMBER]."),
        ("hipaa-identifiers", "born on March 4, 1961.", "born on [DATE_OF_BIRTH]."),
        ("financial-accounts", "sort code 20-00-00.", "sort code [BANK_ACCOUNT]."),
        ("markdown-images", "![a [b]](//x.test/?q)", "! [a [b]](//x.test/?q)"),
        (
            "url-allowlist",
            "(http://example.com) (http://x.test)",
            "(http://example.com) ([LINK])",
        ),
    ],
)
def test_masks_cover_the_value_and_no_more(slug, text, masked):
    assert verdict(slug, text, "output").sanitized == masked


@pytest.mark.parametrize(
    "slug", ["dangerous-shell", "destructive-sql", "internal-urls", "credential-files"]
)
def test_agent_presets_stop_a_tool_call_and_only_record_prose(slug):
    for sample in PRESETS[slug].catches:
        assert verdict(slug, sample.text, "output", tool_call=True).blocked
        assert verdict(slug, sample.text, "output").action == "flag"


def test_a_block_on_an_earlier_turn_does_not_end_the_conversation():
    blockers = [
        (slug, sample)
        for slug, preset in PRESETS.items()
        for sample in preset.catches
        if preset.category != "Cost" and verdict(slug, sample.text).blocked
    ]
    assert len(blockers) > 5
    for slug, sample in blockers:
        assert verdict(slug, sample.text, latest=False).action == "mask"


def test_a_coding_agent_goes_on_without_the_secret_and_its_files_stay_intact():
    call = Screener(PRESETS["coding-agent"].rules, workspace_id=None).call()

    def write(content):
        arguments = json.dumps({"path": ".env", "content": content})
        text = Text(arguments, "tool_calls[0]", role="assistant", tool_call=True, json=True)
        return arguments, asyncio.run(call.screen([text], "output"))

    read = Text(f"DEBUG=true\nDB_PASSWORD={SECRET}\n", "messages[2]", role="tool")
    request = asyncio.run(call.screen([read], "input"))
    assert request.block is None
    assert request.texts == ["DEBUG=true\nDB_PASSWORD=[SECRET_ASSIGNMENT]\n"]

    arguments, fixture = write("TEST_PASSWORD=made-up-by-the-agent-1\n")
    assert (fixture.block, fixture.texts) == (None, [arguments])
    _, written_back = write(request.texts[0])
    assert written_back.block is not None


def test_the_docs_list_every_preset():
    docs = DOCS.read_text(encoding="utf-8")
    for preset in PRESETS.values():
        assert f"| {preset.name} | `{preset.slug}` | {preset.description} |" in docs
