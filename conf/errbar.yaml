# Hydra's primary config. The chosen study is merged over the defaults under `study`; overrides land beside it.
defaults:
  - _self_
  - study: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

study:
  preprocess:
    scale: standard
    impute: mean
    max_categories: null # no category is left out
  metric: null # by the task: roc_auc, accuracy or rmse
  other_metrics: []
  level: 0.95
  min_effect: null # 0.01, or 1% for a metric in the target's units
  seed: 0
  n_jobs: -1
  backend: local
  scheduler: null
  output_dir: outputs
  report: true
  cache: true
  plugins: []

# errbar makes the run folder itself, once the config and the data have passed their checks.
hydra:
  output_subdir: null
  run:
    dir: .
  job:
    name: errbar
    chdir: false
