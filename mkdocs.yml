site_name: interplay
site_description: Feature selection that keeps interacting columns, folds redundant ones, and shows why.
site_dir: build/site

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another host.

nav:
  - index.md
  - Guides:
      - tutorial.md
      - genetics.md
      - next-steps.md
      - how-it-works.md
      - choosing.md
  - Reference:
      - api.md
      - command-line.md
      - files.md
      - report.md
      - margins.md
      - scale.md
  - Measurements:
      - accuracy.md
      - speed.md
  - architecture.md

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            # Types stand in the docstrings, and selectors share parameters that their base classes describe.
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
