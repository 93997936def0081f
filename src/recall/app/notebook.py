"""An answer that a notebook can draw."""

from recall.core.answers import Answer
from recall.insight.exports import as_html

_MOST_ROWS = 20


class NotebookAnswer(Answer):
    def _repr_html_(self) -> str:
        return as_html(self, _MOST_ROWS)

    def _ipython_display_(self) -> None:
        """Notebooks draw Mermaid in Markdown, and not in HTML."""
        from IPython.display import display

        display({"text/html": as_html(self, _MOST_ROWS, diagrams=False), "text/plain": self.text}, raw=True)
        for diagram in self.diagrams:
            display({"text/markdown": f"```mermaid\n{diagram}\n```", "text/plain": diagram}, raw=True)
