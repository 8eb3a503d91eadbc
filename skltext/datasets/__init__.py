"""The bundled corpus, and files in libffm's format."""
