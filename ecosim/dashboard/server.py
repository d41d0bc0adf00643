"""Serves the dashboard with Solara, less the parts of it that reach the network."""

import os
import socket
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from ecosim.dashboard.assets import assets_folder
from ecosim.dashboard.controller import warm_up
from ecosim.dashboard.folders import DEFAULT_FOLDER
from ecosim.dashboard.guard import Guard, is_loopback
from ecosim.dashboard.world import LiveWorld, Source
from ecosim.errors import EcosimError, InputError
from ecosim.paths import user_path

LOOPBACK = "127.0.0.1"
FIRST_PORT, PORTS_TRIED = 8765, 20
MAX_TABS = 100
_MAX_MESSAGE_BYTES = 2**24
_SOLARA_SETTINGS = {
    "SOLARA_APP": "ecosim.dashboard.app",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",
    "SOLARA_ASSETS_FONTAWESOME_ENABLED": "false",
    "SOLARA_KERNEL_MAX_COUNT": str(MAX_TABS),
    "SOLARA_SERVER_HTTP_GZIP": "false",
    "SOLARA_THEME_TITLE": "ecosim",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "false",
}
_SOLARA_ROUTES = (
    "/",
    "/jupyter/api/kernels/{id}",
    "/jupyter/api/kernels/{kernel_id}/{name}",
    "/_solara/api/close/{kernel_id}",
    "/static/assets",
    "/jupyter/nbextensions",
    "/static",
)


def serve(
    source: Source = "meadow",
    seed: int | None = None,
    folder: str | Path = DEFAULT_FOLDER,
    *,
    host: str = LOOPBACK,
    port: int | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted, once in a process. `on_ready` is called with the page's address.

    Without a port it takes the first free one from 8765. Port 0 is any free port.
    """
    warm_up(LiveWorld.open(source, seed))
    with _listen(host, port) as listener:
        app = Guard(_solara_app(source, seed, user_path(folder)), _names(host))
        config = uvicorn.Config(
            app,
            log_level="warning",
            proxy_headers=False,
            ws_max_size=_MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        on_ready(_address(listener))
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in range(FIRST_PORT, FIRST_PORT + PORTS_TRIED) if port is None else [port]:
        try:
            listener = socket.create_server((host, number), family=family)
        except OSError as error:
            reason = os.strerror(code) if (code := error.errno or 0) > 0 else "no such address"
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"cannot listen on {host}, port {number}: {reason}. Try another.")


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def _names(host: str) -> frozenset[str]:
    """The names by which a browser may know this server."""
    own = socket.gethostname().lower()
    others = () if is_loopback(host) else (host.lower(), own, f"{own}.local")
    return frozenset({"localhost", *others})


def _solara_app(source: Source, seed: int | None, folder: Path) -> Starlette:
    """Solara reads its settings from the environment when it is imported."""
    if "solara" in sys.modules:
        raise EcosimError("serve() must come before Solara is imported; in Jupyter use Dashboard()")
    for name in [name for name in os.environ if name.upper().startswith("SOLARA_")]:
        del os.environ[name]
    os.environ.update(_SOLARA_SETTINGS)
    warnings.filterwarnings("ignore", "Cookies with samesite=none")

    from solara.server import starlette

    from ecosim.dashboard import app

    app.arguments.update(source=source, seed=seed, folder=folder)
    routes = [route for route in starlette.routes if route.path in _SOLARA_ROUTES]
    # Solara's own route for these files downloads any that it lacks.
    assets = Mount("/_solara/cdn", StaticFiles(directory=assets_folder()))
    return Starlette(routes=[assets, *routes], lifespan=starlette.lifespan)
