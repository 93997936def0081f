"""A tenant's dashboards. They hold questions and queries, and never rows."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from recall.core.records import restored
from recall.stores.records import as_json
from recall.stores.view import View

if TYPE_CHECKING:
    from recall.core.dashboards import Dashboard


class StoredDashboards(View):
    def dashboards(self) -> list[Dashboard]:
        return [_loaded(body) for (body,) in self._execute("SELECT body FROM dashboards WHERE tenant = :tenant")]

    def dashboard(self, dashboard_id: str) -> Dashboard | None:
        """One that was made outside any tenant opens for each tenant that has its link."""
        rows = self._execute("SELECT body FROM dashboards WHERE id = :id AND tenant IN ('', :tenant)", id=dashboard_id)
        return _loaded(rows[0][0]) if rows else None

    def put_dashboard(self, dashboard: Dashboard) -> None:
        with self.transaction():
            self._execute(
                """INSERT INTO dashboards VALUES (:id, :tenant, :body)
                   ON CONFLICT (id) DO UPDATE SET body = :body WHERE dashboards.tenant = :tenant""",
                id=dashboard.id,
                body=as_json(dashboard),
            )

    def delete_dashboard(self, dashboard_id: str) -> None:
        with self.transaction():
            self._execute("DELETE FROM dashboards WHERE id = :id AND tenant = :tenant", id=dashboard_id)


def _loaded(body: str) -> Dashboard:
    from recall.core.dashboards import Dashboard  # A coding agent's hook opens the store too, and must start fast.

    return restored(Dashboard, json.loads(body))
