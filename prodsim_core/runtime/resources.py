"""Where `app.py`, `pages/` and `assets/` are: inside the package once installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
APP_FOLDER = _PACKAGE / "app" if (_PACKAGE / "app" / "app.py").exists() else _PACKAGE.parent
ASSETS = APP_FOLDER / "assets"
