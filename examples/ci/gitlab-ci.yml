# Add to .gitlab-ci.yml, with gate.toml at the root of the repository and predictions.csv from an earlier job.
# Set the CI/CD variable TALLYMARK_SOURCE to tallymark's git URL, as git+https://HOST/PATH.git@COMMIT.
model-gate:
  stage: test
  image: python:3.12
  before_script:
    - python -m pip install "$TALLYMARK_SOURCE"
  script:
    - tallymark gate predictions.csv --config gate.toml --strict --output gate.xml --output gate.html
  # To let an inconclusive gate through with a warning, add:
  # allow_failure: {exit_codes: [3]}
  artifacts:
    when: always
    paths:
      - gate.html
    reports:
      junit: gate.xml
