site_name: nm-envs
site_description: Small, very fast Gymnasium environments, and agents that learn programs you can read
theme:
  name: readthedocs
extra_css:
  - manual.css
hooks:
  - docs/reference.py
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Use:
      - viewer.md
      - benchmark.md
      - extending.md
      - files.md
  - Environments: # docs/reference.py adds a page for each
      - environments.md
      - physics.md
  - Agents:
      - agents.md
      - node-maps.md
      - meta.md
      - probqa.md
      - circle-growth.md
      - baby.md
      - cluster-net.md
  - Figures:
      - results.md
      - speed.md
  - Design:
      - architecture.md
      - posts.md
