"""The application: its templates, its guards, and what becomes of a refusal."""

from collections.abc import Sequence

from flask import Flask, Response, render_template, request
from flask_wtf import CSRFProtect
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException

from coflab import limits
from coflab.chem.linkages import LINKAGES
from coflab.errors import LabError
from coflab.report import explanation_phrases, round_phrases, words
from coflab.web import fit_ticks, forms, messages, site
from coflab.web.admission import Admission
from coflab.web.jobs import Busy
from coflab.web.pages import batch, bench, entry, explore, imports, plates, progress, samples, settings, start
from coflab.web.pages.records import record_pages
from coflab.web.pages.scans import scan_pages
from coflab.web.pages.structures import structure_pages
from coflab.wording import change_tag, counted, exact

LARGEST_REQUEST = limits.FILE_BYTES + 100_000
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
TROUBLES = {
    400: "That request did not come from this page, or the page is out of date. Go back, reload it and try "
    "again.",
    404: "There is no such page.",
    413: f"That is over the limit of {limits.FILE_BYTES // 10**6} MB for a file, or too long for a form. "
    "Nothing was stored.",
    500: "Something went wrong in coflab itself. The history shows what is stored, and the window that "
    "runs coflab has the details.",
}


def create_app(served: site.Site, token: str, hosts: Sequence[str], *, is_secure: bool = False) -> Flask:
    """Return the Flask application, which admits only those who have the `token` and use one of `hosts`."""
    app = Flask(__name__)
    app.config.update(
        TRUSTED_HOSTS=list(hosts),
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        MAX_FORM_PARTS=5000,
    )
    app.extensions["site"] = served
    Admission(app, token, is_secure=is_secure)
    CSRFProtect(app)
    app.after_request(_add_headers)
    app.after_request(messages.word_page)
    app.register_error_handler(Busy, _show_progress)
    app.register_error_handler(LabError, _show_refusal)
    app.register_error_handler(HTTPException, _show_http_error)
    for part in (start, batch, bench, plates, entry, samples, imports, explore, progress, settings):
        app.register_blueprint(part.pages)
    for pages in (record_pages, scan_pages, structure_pages):
        app.register_blueprint(pages)
    _set_up_templates(app)
    return app


def _add_headers(response: Response) -> Response:
    # htmx would put the page that it is redirected to inside the present one.
    if response.location and "HX-Request" in request.headers:
        response = Response(headers={"HX-Redirect": response.location})
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
    return response


def _show_progress(busy: Busy) -> tuple[str, int]:
    return render_template("working.html", job=busy.job), 202


def _show_refusal(error: LabError) -> tuple[str, int]:
    return render_template("trouble.html", message=messages.refusal(error)), 422


def _show_http_error(error: HTTPException) -> tuple[str, int]:
    code = error.code or 500
    return render_template("trouble.html", message=TROUBLES.get(code, error.description)), code


def _set_up_templates(app: Flask) -> None:
    """Let the pages use the report's templates, and the helpers that both call."""
    app.jinja_env.loader = ChoiceLoader([PackageLoader("coflab.web"), PackageLoader("coflab.report.html")])
    app.jinja_env.trim_blocks = True
    app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {
        "words": words,
        "assessment": explanation_phrases,
        "quick_phrases": round_phrases,
        "forms": forms,
        "fit_ticks": fit_ticks,
        "site": site,
        "change_tag": change_tag,
        "counted": counted,
        "exact": exact,
        "linkages": list(LINKAGES),
    }
    app.jinja_env.filters |= {
        "clipped": words.clipped,
        "linked": messages.linked,
        "refusal": messages.refusal,
    }
