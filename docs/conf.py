"""Sphinx configuration."""

import skltext

project = "skltext"
release = skltext.__version__
copyright = "the skltext developers"

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
myst_heading_anchors = 3
smartquotes = False
autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = "skltext"


def _plain_text_for_inherited_links(app, env, node, text):
    """Docstrings inherited from scikit-learn link to its manual, which an offline build lacks."""
    return text if "docstring of sklearn." in (node.source or "") else None


def setup(app):
    app.connect("missing-reference", _plain_text_for_inherited_links)
