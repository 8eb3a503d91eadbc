# The hooks use the tools of the active environment, as .ci/run does: pip install -e ".[dev]"
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy skltext
        language: system
        files: ^skltext/
        pass_filenames: false
