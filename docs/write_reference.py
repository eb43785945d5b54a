"""Writes reference.md from the docstrings. A test fails while that page is out of date."""

import inspect
import re
from pathlib import Path

import foldwise

PAGE = Path(__file__).with_name("reference.md")


def signature_of(member):
    signature = inspect.signature(member)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    text = str(inspect.Signature(bare))
    return re.sub(r"array\(\[.*?\]\)", "...", text)


def section(name, member, level):
    title, text = f"{'#' * level} {name}", inspect.cleandoc(member.__doc__)
    opening, *rest = re.split(r"\n+(?=\w+\n-{4,}\n)", text, maxsplit=1)
    yield f"{title}\n\n`{name}{signature_of(member)}`\n\n{opening}\n"
    yield from (f"```text\n{each}\n```\n" for each in rest)


def page():
    parts = ["# Reference\n\n`docs/write_reference.py` writes this page from the docstrings.\n"]
    for module in (foldwise, foldwise.metrics):
        members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
        owners = {name: getattr(each, "__module__", "") for name, each in members.items()}
        ours = [name for name, owner in owners.items() if owner.startswith("foldwise")]
        parts += [
            f"## {module.__name__}\n",
            ",\n".join(f"[{name}](#{name.lower()})" for name in ours) + "\n",
        ]
        if theirs := [name for name, owner in owners.items() if owner.startswith("sklearn")]:
            parts.append(
                "These are scikit-learn's own:\n"
                + ",\n".join(f"`{name}`" for name in theirs)
                + ".\n"
            )
        for name in ours:
            parts += section(name, members[name], 3)
            shown = {"Report": vars(foldwise.Report), "KFold": ["split"], "GridSearchCV": ["fit"]}
            for method in shown.get(name, ()):
                if not method.startswith("_"):
                    parts += section(f"{name}.{method}", getattr(members[name], method), 4)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
