"""A tenant's dashboards. They hold questions and queries, and never rows."""

from recall.core.dashboards import Dashboard
from recall.stores.records import dump_dashboard, load_dashboard
from recall.stores.view import View


class StoredDashboards(View):
    def dashboards(self) -> list[Dashboard]:
        return [load_dashboard(body) for (body,) in self._execute("SELECT body FROM dashboards WHERE tenant = :tenant")]

    def dashboard(self, dashboard_id: str) -> Dashboard | None:
        """One that was made outside any tenant opens for each tenant that has its link."""
        rows = self._execute("SELECT body FROM dashboards WHERE id = :id AND tenant IN ('', :tenant)", id=dashboard_id)
        return load_dashboard(rows[0][0]) if rows else None

    def put_dashboard(self, dashboard: Dashboard) -> None:
        with self.transaction():
            self._execute(
                """INSERT INTO dashboards VALUES (:id, :tenant, :body)
                   ON CONFLICT (id) DO UPDATE SET body = :body WHERE dashboards.tenant = :tenant""",
                id=dashboard.id,
                body=dump_dashboard(dashboard),
            )

    def delete_dashboard(self, dashboard_id: str) -> None:
        with self.transaction():
            self._execute("DELETE FROM dashboards WHERE id = :id AND tenant = :tenant", id=dashboard_id)
