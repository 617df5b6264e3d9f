"""Puts the screens together. A new screen is a module in screens/, its template, and a line in base.html."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from bundwall.errors import BundwallError
from bundwall_services.gateway.console import events, pages, screens
from bundwall_services.gateway.console.failures import failure
from bundwall_services.gateway.console.guard import Guard
from bundwall_services.gateway.console.site import Site


def create_app(site: Site, api: ASGIApp) -> ASGIApp:
    app = FastAPI(
        openapi_url=None,  # Its pages load scripts from the internet.
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    found = (
        import_module(f"{screens.__name__}.{each.name}") for each in pkgutil.iter_modules(screens.__path__)
    )
    for module in (events, pages, *found):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for kind in (BundwallError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, failure)
    return Guard(app, api, site)
