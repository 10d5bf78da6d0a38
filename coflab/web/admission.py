"""Who gets in: anyone with the link's token, or with the cookie that the link sets.

There are three cookies:

- The pass admits a browser, and is renewed as it is used. It holds only its date, so it does no harm if a
  slow response overwrites it with an older one.
- The session holds the visitor's name and choices. It is only sent in answer to a request that changes them,
  because otherwise a slow page could undo what another tab did.
- The name cookie keeps the visitor's name across restarts. It is not signed, and admits no one.

The first two are signed with the token, so they become void when the server starts with a new one.
"""

import hashlib
import secrets
from datetime import timedelta

from flask import Flask, Response, g, request, session
from itsdangerous import TimestampSigner

from coflab.web.forms import LONGEST_NAME

PASS_LIFETIME = timedelta(days=31)  # Since its last use.
RENEW_AFTER = timedelta(hours=1)
SESSION_LIFETIME = timedelta(days=400)  # The longest that browsers keep a cookie.
NAME_COOKIE = "coflab-name"


class Admission:
    """Guards every request to `app`. Both cookies are signed with the `token`, so a new one voids them."""

    def __init__(self, app: Flask, token: str, *, is_secure: bool) -> None:
        # Cookies are shared between ports, so each server needs names of its own.
        name = f"coflab-{hashlib.sha256(token.encode()).hexdigest()[:8]}"
        self._token = token
        self._cookie = f"{name}-pass"
        self._signer = TimestampSigner(token, salt="pass")
        self._is_secure = is_secure
        app.config.update(
            SECRET_KEY=token,
            SESSION_COOKIE_NAME=name,
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_COOKIE_SECURE=is_secure,
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=SESSION_LIFETIME,
        )
        app.before_request(self._admit)
        app.after_request(self._set_cookies)

    def _admit(self) -> Response | None:
        has_token = secrets.compare_digest(request.args.get("token", "").encode(), self._token.encode())
        if not (has_token or self._has_pass(PASS_LIFETIME)):
            return Response(
                "Open the whole link that `lab serve` printed, with its token.\n", 403, mimetype="text/plain"
            )
        if request.routing_exception and request.routing_exception.code == 400:
            return Response("This server does not go by that name.\n", 400, mimetype="text/plain")
        g.needs_pass = not self._has_pass(RENEW_AFTER)
        if "user" not in session and (name := request.cookies.get(NAME_COOKIE)):
            session["user"] = name[:LONGEST_NAME]
        return None

    def _has_pass(self, newer_than: timedelta) -> bool:
        return self._signer.validate(request.cookies.get(self._cookie, ""), int(newer_than.total_seconds()))

    def _set_cookies(self, response: Response) -> Response:
        if session.modified:
            session.permanent = True
            if session.get("user"):
                self._set_cookie(response, NAME_COOKIE, session["user"], SESSION_LIFETIME)
        if g.get("needs_pass"):
            self._set_cookie(response, self._cookie, self._signer.sign("admitted").decode(), PASS_LIFETIME)
        return response

    def _set_cookie(self, response: Response, name: str, value: str, lifetime: timedelta) -> None:
        response.set_cookie(
            name, value, max_age=lifetime, secure=self._is_secure, httponly=True, samesite="Lax"
        )
