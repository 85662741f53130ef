"""Every key of every workspace, in memory.

One query for all workspaces' revisions renews the lease, and only a workspace that has changed is
read again. As the copy is complete, an unknown key costs the database nothing.
"""

import asyncio
import logging
from time import monotonic

from django.conf import settings
from django.db import connection

from guardrails.gateway.admission.lease import Lease
from guardrails.gateway.admission.snapshot import Grant, Snapshot
from guardrails.gateway.database import Database
from guardrails.gateway.refusal import Refusal
from guardrails.workspaces.models import Workspace

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
LOAD_SECONDS = 10.0
REVISIONS = f"SELECT id, revision FROM {Workspace._meta.db_table}"


def unavailable(what: str = "the gateway cannot read its database") -> Refusal:
    message = f"{what}, so the call was not made"
    return Refusal(503, "gateway_unavailable", message, [(b"retry-after", b"2")])


def read_revisions() -> dict[int, int]:
    """In SQL, as this runs up to eight times a second, and the ORM would triple its cost."""
    with connection.cursor() as cursor:
        cursor.execute(REVISIONS)
        return dict(cursor.fetchall())


class Directory:
    def __init__(self) -> None:
        self._reader = Database("revisions")
        self._loader = Database("snapshots")
        self._lease = Lease("keys", settings.LEASE_SECONDS, self._read)
        self._snapshots: dict[int, Snapshot] = {}
        self._grants: dict[str, Grant] = {}
        # The revision of each workspace whose snapshot is known to be behind it.
        self._outdated: dict[int, int] = {}
        self._loading: dict[int, asyncio.Task[None]] = {}
        self._unreadable: set[int] = set()

    async def start(self) -> None:
        self._heartbeat = asyncio.create_task(self._beat())
        await self._lease.renew()
        if self._loading:
            await asyncio.wait(self._loading.values(), timeout=LOAD_SECONDS)

    def stop(self) -> None:
        self._lease.cancel()
        for task in (self._heartbeat, *self._loading.values()):
            task.cancel()
        self._reader.close()
        self._loader.close()

    @property
    def away(self) -> bool:
        return self._lease.away

    @property
    def usable(self) -> bool:
        """Whether known keys are served: the database answers, or did within the grace."""
        grace: float = settings.OUTAGE_GRACE_SECONDS
        silence = monotonic() - self._lease.confirmed_at
        return silence < grace or not self.away

    async def find(self, digest: str) -> Grant | None:
        """None means that there is no such key. When that cannot be known, it refuses."""
        if not self._lease.holds():
            await self._lease.renew()
        grant = self._grants.get(digest)
        if self._outdated:
            # A key that is not here yet may be in any of the workspaces that have changed.
            current = await self._catch_up(grant.key.workspace_id if grant else None)
            known, grant = grant, self._grants.get(digest)
            if not current and (known or not grant):
                raise unavailable()
        if self._lease.away and not (grant and self.usable):
            raise unavailable()
        return grant

    async def lists_origin(self, origin: str) -> bool:
        if not self._lease.holds():
            await self._lease.renew()
        await self._catch_up(None)
        return any(origin in snapshot.origins for snapshot in self._snapshots.values())

    async def _beat(self) -> None:
        """An idle gateway keeps up too, so that an outage finds it current."""
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await self._lease.renew()

    async def _read(self) -> None:
        revisions = await self._reader.run(read_revisions)
        for workspace_id in self._snapshots.keys() - revisions.keys():
            self._forget(workspace_id)
        self._outdated = {
            workspace_id: revision
            for workspace_id, revision in revisions.items()
            if (held := self._snapshots.get(workspace_id)) is None or held.revision != revision
        }
        for workspace_id in self._outdated.keys() - self._loading.keys():
            self._begin_loading(workspace_id)

    async def _catch_up(self, only: int | None) -> bool:
        """Wait until one workspace, or all, is as new as the lease says. False if one is not."""
        deadline = monotonic() + (0 if self.away else LOAD_SECONDS)
        current = True
        for workspace_id, revision in list(self._outdated.items()):
            while only in (None, workspace_id) and self._is_behind(workspace_id, revision):
                loading = self._loading.get(workspace_id)
                if loading is None or monotonic() >= deadline:
                    current = False
                    break
                await asyncio.wait([loading], timeout=deadline - monotonic())
        return current

    def _is_behind(self, workspace_id: int, revision: int) -> bool:
        held = self._snapshots.get(workspace_id)
        return held is None or held.revision < revision

    def _begin_loading(self, workspace_id: int) -> None:
        load = self._load(workspace_id, self._outdated[workspace_id])
        self._loading[workspace_id] = asyncio.create_task(load)

    async def _load(self, workspace_id: int, revision: int) -> None:
        earlier = self._snapshots.get(workspace_id)
        try:
            snapshot = await self._loader.run(Snapshot, workspace_id, revision, earlier)
        except Exception as error:
            # Every renewal tries again, and one line in the log is enough.
            if workspace_id not in self._unreadable:
                logger.error(
                    "Workspace %s could not be read: %s", workspace_id, type(error).__name__
                )
            self._unreadable.add(workspace_id)
            return
        finally:
            del self._loading[workspace_id]
        self._unreadable.discard(workspace_id)
        self._forget(workspace_id)
        self._snapshots[workspace_id] = snapshot
        self._grants.update(snapshot.grants)
        if self._outdated.get(workspace_id, revision) == revision:
            self._outdated.pop(workspace_id, None)
        else:
            self._begin_loading(workspace_id)

    def _forget(self, workspace_id: int) -> None:
        if snapshot := self._snapshots.pop(workspace_id, None):
            for digest in snapshot.grants:
                self._grants.pop(digest, None)
