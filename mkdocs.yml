site_name: gpu-topics
theme: readthedocs

nav:
  - index.md
  - Using it:
      - cli.md
      - python.md
      - input.md
      - analysis.md
      - differences.md
      - editing.md
      - report.md
      - evaluation.md
      - interop.md
      - scaling.md
      - docker.md
  - The models:
      - which-model.md
      - lda.md
      - covariates.md
      - embeddings.md
      - window-model.md
      - phrases.md
  - Reference:
      - api.md
      - performance.md
      - formats.md
      - architecture.md

# `mkdocs build --strict` fails on each of these.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options:
              warn_missing_types: false  # the types of "Keyword Args" are in a TypedDict
            docstring_section_style: list
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
