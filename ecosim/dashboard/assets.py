"""Where the scripts and fonts of Solara's page come from."""

import logging
from importlib.metadata import distributions
from pathlib import Path

import platformdirs

from ecosim.errors import EcosimError

_APP = "@widgetti/solara-vuetify-app@10.1.1/dist"
_NEEDED = (  # what the page of the pinned Solara asks for
    "requirejs@2.3.6/require.js",
    *(f"{_APP}/{name}" for name in ("solara-vuetify-app8.min.js", "main8.css", "fonts.css")),
    *(
        f"{_APP}/{font}.woff2"
        for font in ("1ab7bbddcdbde1b6f274", "cb41c1e71debe927815c", "2d241905f5d9b81989af")
    ),
)
_log = logging.getLogger("ecosim")


def assets_folder() -> Path:
    """The files of solara-assets. Windows goes without that, and downloads a few of them once."""
    from solara.server import cdn_helper, settings

    if any(distributions(name="solara-assets")):
        return Path(settings.prefix, "share", "solara", "cdn")
    folder = platformdirs.user_cache_path("ecosim") / "dashboard"
    if missing := [name for name in _NEEDED if not (folder / name).is_file()]:
        _log.warning("Downloading the dashboard's scripts to %s. This happens once.", folder)
    for name in missing:
        try:
            cdn_helper.get_path(folder, name)
        except Exception as error:  # Solara raises nothing more specific
            raise EcosimError(
                f"the dashboard's scripts are not installed, and could not be downloaded: {error}. "
                "Start it once with a network, or install solara-assets==1.58.2, which on Windows "
                "needs long paths to be enabled"
            ) from None
    return folder
