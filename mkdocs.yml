site_name: architect-builder
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
exclude_docs: "*.py"
nav:
  - index.md
  - tutorial.md
  - Reference:
      - Games: [environment.md, series.md, tokens.md, dialogue.md]
      - Scenes: [tasks.md, structures.md]
      - People: [play.md, online.md]
      - Agents: [methods.md, pace.md, sb3.md, synthesis.md]
      - Experiments: [challenges.md, benchmark.md, runs.md, analysis.md]
      - api.md
      - architecture.md
  - Results: [results.md, comparisons.md, paper.md, performance.md]
validation:
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.snippets:
      check_paths: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., baselines]
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            members_order: source
            docstring_options: { warnings: false }
