"""Sphinx configuration."""

import skltext

project = "skltext"
release = skltext.__version__
copyright = "the skltext developers"

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_title = "skltext"
