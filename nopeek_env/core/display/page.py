"""Results as one self-contained HTML page. A template extends page.html.jinja, beside this file."""

from nopeek_env.core.errors import require_extra


def require_pages() -> None:
    require_extra("report", "jinja2")


def render_page(template: str, title: str, **facts: object) -> str:
    """`template` is a path within the package. Whatever is filled into it stays text."""
    require_pages()
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nopeek_env", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template(template).render(title=title, **facts)


def page_mark(title: bytes) -> bytes:
    """A pattern for a page of ours with such a title, from any release."""
    return rb'<link rel="icon" href="data:,">\s*<title>%b</title>' % title
