"""Sphinx settings. The source folder is the repository's, so that links also work on a git host."""

import re
from pathlib import Path
from shutil import copyfile

import pyrheum as rh

project = html_title = "pyrheum"
root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "docs/api/*.rst", "vignettes/*.py"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

suppress_warnings = ["ref.python"]  # A type in a docstring, such as "table", is plain English.
smartquotes_action = "De"  # Dashes and ellipses, not quotes: "drop" must paste into code.
myst_heading_anchors = 3
nb_custom_formats = {".py": ["jupytext.reads", {"fmt": "py:percent"}]}
nb_execution_mode = "force"
nb_execution_in_temp = nb_execution_raise_on_error = nb_merge_streams = True
nb_execution_timeout = 600
nb_output_stderr = "remove"  # Progress bars.

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
add_module_names = False
default_role = "literal"
napoleon_use_ivar = True
napoleon_use_param = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_copy_source = html_show_copyright = html_show_sphinx = False
html_static_path, html_css_files = ["static"], ["site.css"]


_RESULTS = [name for name in rh.__all__ if rh.Result in getattr(getattr(rh, name), "__mro__", ())]
# What scikit-learn generates, and what only pyrheum's other modules call.
_INTERNAL = re.compile(
    r"set_\w+_request|require_\w+|of|fitted|cautions|doubts|without_rows|each_curve|event_name"
    r"|heights|label|em|statistics|measure|patients|headings|displayed|methods|topics"
)


def _list_results(app, name, source):
    """Document every exported result."""
    if name == "docs/api/results":
        source[0] += "".join(_result_entry(result) for result in _RESULTS if result != "Result")


def _result_entry(name):
    """Give a result its own members, and those that no exported parent shows already."""
    result = getattr(rh, name)
    parent = next(base for base in result.__mro__[1:] if base.__name__ in _RESULTS)
    shown = set() if parent is rh.Result else set(dir(parent)) - set(vars(result))
    common = {"answer", "headline", "notes", "parts", "plot", "plots", "tables"}
    entry = f"""
.. autoclass:: pyrheum.{name}()
   :members:
   :inherited-members: Result
   :exclude-members: {", ".join(sorted(shown | common))}
"""
    if shown:
        entry += f"\n   It also has all that :class:`~pyrheum.{parent.__name__}` has.\n"
    return entry


def _add_contents(app, name, source):
    """Build the sidebar from the README's table: a part for each row, with its links in order."""
    if name == root_doc:
        rows = re.findall(r"^\| (.+?) \| (\[.+\(docs/.+)$", source[0], re.MULTILINE)
        for question, cells in rows:
            links = re.findall(r"\[([^]]+)\]\(([\w/-]+)\.(?:md|py)\)", cells)
            source[0] += _toctree(question, [_entry(*link) for link in links])
        source[0] += _toctree("API reference", ["docs/api/*"])


def _entry(title, page):
    return f"Vignette: {title} <{page}>" if page.startswith("vignettes/") else f"{title} <{page}>"


def _toctree(caption, pages):
    return "\n".join(
        ["\n```{toctree}", f":caption: {caption}\n:glob:\n:hidden:\n", *pages, "```\n"]
    )


def _skip_internal(app, what, name, member, skip, options):
    return True if _INTERNAL.fullmatch(name) else None


def _add_front_page(app, error):
    if not error:
        copyfile(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", _add_contents)
    app.connect("autodoc-skip-member", _skip_internal)
    app.connect("build-finished", _add_front_page)
    app.connect("source-read", _list_results)
