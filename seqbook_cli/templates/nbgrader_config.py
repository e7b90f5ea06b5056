"""Settings for nbgrader's Assignment List and Validate in JupyterLab, put here by `seqbook start`.

What your school has set up comes first. Your own settings, such as `c.Exchange.root`, go last.
"""

from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.exchange.default import Exchange, ExchangeList
from traitlets.config import Application


class ListIfAny(ExchangeList):
    """Where nobody has set up an exchange, there are no assignments, and that is no error."""

    def start(self) -> list[dict[str, object]]:
        is_set_up = self.root != Exchange.root.default_value or Path(self.root).exists()
        return super().start() if is_set_up else []


school = Application()
elsewhere = [
    p for p in jupyter_config_path() if Path(p).resolve() != Path(__file__).parent.resolve()
]
school.load_config_file("nbgrader_config", elsewhere)

c = get_config()  # type: ignore[name-defined]  # noqa: F821
if not school.config.ExchangeFactory:
    c.ExchangeFactory.list = ListIfAny
if "timeout" not in school.config.Execute | school.config.ExecutePreprocessor:
    c.Execute.timeout = 300  # some checks train a model
