"""The `fewlabel serve` command."""

import gc
import logging
import os
import signal
import socket
import sys
from functools import partial
from typing import Annotated

import typer

from app.cli.common import DataDir, read_settings
from app.errors import Conflict
from app.settings import Settings


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    data_dir: DataDir = None,
    demo: Annotated[bool, typer.Option("--demo", help="Add a pool of handwritten digits.")] = False,
    attached: Annotated[bool, typer.Option("--attached", hidden=True)] = False,
) -> None:
    """Migrate the database and serve."""
    settings = read_settings(data_dir)  # A bad setting is reported before the slow imports.

    from app.runtime.parent_process import ParentProcess

    stop = partial(signal.raise_signal, signal.SIGTERM)
    parent = ParentProcess(gone=stop) if attached else None
    # The workers' helper would otherwise take an app.py in the working folder for this package.
    os.environ["PYTHONSAFEPATH"] = "1"

    import uvicorn

    from app.main import create_app
    from app.runtime.worker_processes import warm_up
    from app.services.people.accounts import INVITE_PATH, first_admin_invite
    from app.services.pools.demo import add_demo
    from app.services.startup import serving

    _start_logging(settings)
    # uvicorn raises the signal again once it has stopped. Exiting this way runs the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with serving(settings, replaced=stop) as context, _listening(host, port) as listener:
        warm_up()
        if demo:
            add_demo(context)
        shown = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        url = f"http://{shown}:{listener.getsockname()[1]}{settings.root_path}"
        app = create_app(context)
        if parent is not None:
            parent.tell(f"fewlabel is serving at {url}/")
        elif invite := first_admin_invite(context.database):
            typer.echo(
                f"Create the first admin with this one-time link: {url}{INVITE_PATH}{invite}"
            )
        typer.echo(f"fewlabel is serving at {url}/")
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        _put_requests_first()
        uvicorn.Server(config).run([listener])


def _put_requests_first() -> None:
    """Keep refits from slowing requests. Workers are unaffected, if their helper has started."""
    from threadpoolctl import threadpool_limits

    from app.runtime.worker_processes import CAN_FORK

    # A refit's matrix products would otherwise take every core. The variable is for scipy's own
    # copy of BLAS, which is not loaded yet.
    threadpool_limits(1, "blas")
    if CAN_FORK:  # Otherwise every worker would inherit the limit.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A request releases Python's global lock dozens of times. While a refit runs, it would wait the
    # default 5 ms to get it back each time. Freezing spares it the garbage collector's passes over
    # everything that was created at start-up.
    sys.setswitchinterval(0.0005)
    gc.freeze()


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _start_logging(settings: Settings) -> None:
    from pythonjsonlogger.json import JsonFormatter

    handler = logging.StreamHandler()
    fields = "%(asctime)s %(levelname)s %(name)s %(message)s"
    as_json = settings.log_format == "json"
    handler.setFormatter(JsonFormatter(fields) if as_json else logging.Formatter(fields))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("app").setLevel(logging.INFO)
