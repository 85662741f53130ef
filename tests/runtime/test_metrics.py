from types import SimpleNamespace

from prometheus_client import REGISTRY

from console.server import metrics


def test_a_follow_up_adds_its_matches_and_is_not_a_second_call():
    def totals():
        flags = {"stage": "output", "action": "flag", "enforced": "true"}
        return [
            REGISTRY.get_sample_value(*sample) or 0
            for sample in (
                ("holdback_calls_total", {"outcome": "answered"}),
                ("holdback_scan_seconds_count",),
                ("holdback_verdicts_total", flags),
            )
        ]

    match = SimpleNamespace(rule_type="webhook", stage="output", action="flag", enforced=True)
    call = {"outcome": "answered", "scan_seconds": 0, "most_held": None, "matches": [match]}
    before = totals()
    metrics.count([SimpleNamespace(**call, follow_up=late) for late in (False, True)])
    assert [after - earlier for after, earlier in zip(totals(), before, strict=True)] == [1, 1, 2]
