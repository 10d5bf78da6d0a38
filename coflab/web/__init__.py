"""`lab serve`: pages that turn requests into calls of `Campaign`, and its results into HTML.

Start at `server.create_app`, and then at any module in `pages/`. Those store through `forms.submit`.
"""
