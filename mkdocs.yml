site_name: quasi2d
site_description: Simulation and cluster analysis of vibrated granular layers
strict: true
use_directory_urls: false

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - cyclopts
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            separate_signature: true
            show_source: false
            show_root_toc_entry: false
            show_signature_annotations: true

nav:
  - index.md
  - Tutorials:
      - tutorials/first-simulation.md
      - tutorials/experiment.md
      - tutorials/video.md
  - How-to guides:
      - how-to/simulate.md
      - how-to/synthetic-data.md
      - how-to/analyze.md
      - how-to/custom-methods.md
      - how-to/dynamics.md
      - how-to/figures.md
      - how-to/sweep.md
      - how-to/score.md
      - how-to/validate.md
  - Reference:
      - reference/commands.md
      - reference/simulation.md
      - reference/sweep.md
      - reference/input-formats.md
      - reference/images.md
      - reference/analysis.md
      - reference/reports.md
      - reference/scores.md
      - reference/output.md
      - reference/notation.md
      - Python API:
          - reference/api/quasi2d.md
          - reference/api/simulate.md
          - reference/api/imaging.md
          - reference/api/analysis.md
          - reference/api/statistics.md
          - reference/api/figures.md
          - reference/api/sweep.md
          - reference/api/validation.md
  - Theory:
      - theory/simulator.md
      - theory/synthetic-data.md
      - theory/crystallites.md
      - theory/dynamics.md
      - theory/method.md
      - theory/null-models.md
      - theory/statistics.md
      - theory/entropy.md
  - Results:
      - results/calibration.md
      - results/study.md
      - results/claims.md
      - results/physics-checks.md
      - results/recovery.md
      - results/cameras.md
      - results/surrogates.md
      - results/benchmarks.md
  - Development:
      - development/architecture.md
      - development/extending.md
