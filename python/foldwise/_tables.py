"""Columns of text as a table, for a terminal or a notebook."""

from html import escape


def printable(text: str) -> str:
    """With line breaks and terminal codes spelled out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def as_text(columns: dict[str, list[str]], left: int = 1) -> str:
    """The first `left` columns are aligned to the left."""
    columns = {printable(name): [*map(printable, cells)] for name, cells in columns.items()}
    padded = [
        [
            (str.ljust if index < left else str.rjust)(cell, max(map(len, [name, *cells])))
            for cell in [name, *cells]
        ]
        for index, (name, cells) in enumerate(columns.items())
    ]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def as_html(columns: dict[str, list[str]], above: list[str], below: list[str]) -> str:
    def wrap_in_tag(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    rows = "".join(
        f"<tr>{wrap_in_tag('td', [*row])}</tr>" for row in zip(*columns.values(), strict=True)
    )
    header = wrap_in_tag("th", [*columns])
    table = f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>"
    # These classes keep Jupyter from reading dollar signs as mathematics.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}{wrap_in_tag('p', above)}{table}{wrap_in_tag('p', below)}</div>"
