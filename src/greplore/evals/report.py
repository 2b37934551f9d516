"""What an evaluation returns."""

from greplore.evals.page import as_page
from greplore.evals.results import Results
from greplore.evals.tables import as_text


class Report(Results):
    """A run's results, which can also be shown as text or as a page."""

    def table(self) -> str:
        """What the terminal shows."""
        return as_text(self)

    def html(self) -> str:
        """One page that needs no other file."""
        return as_page(self)
