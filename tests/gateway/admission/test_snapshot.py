from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from guardrails.gateway.admission.snapshot import Snapshot
from guardrails.keys.writes import create_key, update_key
from guardrails.policies.writes import create_guardrail, delete_guardrail


def test_changes_made_during_a_read_cannot_leave_a_key_unguarded(transactional_db, cast):
    rules = [{"type": "keyword", "stage": "both", "action": "block", "keywords": ["a"]}]
    old, new = (create_guardrail(cast.owner, {"name": n, "rules": rules}) for n in ("old", "new"))
    key, _ = create_key(cast.owner, {"name": "app", "guardrail_id": old.pk})

    def swap_guardrails():
        update_key(cast.owner, key, {"guardrail_id": new.pk})
        delete_guardrail(cast.owner, old)
        connection.close()

    def between_keys_and_guardrails(execute, sql, *arguments):
        if 'FROM "policies_guardrail"' in sql:
            with ThreadPoolExecutor() as elsewhere:
                elsewhere.submit(swap_guardrails).result()
        return execute(sql, *arguments)

    with connection.execute_wrapper(between_keys_and_guardrails):
        during = Snapshot(key.workspace_id, 1, None)
    after = Snapshot(key.workspace_id, 2, during)
    assert [each.grants[key.digest].guard.name for each in (during, after)] == ["old", "new"]
