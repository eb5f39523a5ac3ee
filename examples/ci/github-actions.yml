# Copy to .github/workflows/, with gate.toml at the root of the repository.
# Set the repository variable TALLYMARK_SOURCE to tallymark's git URL, as git+https://HOST/PATH.git@COMMIT.
name: Model gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install tallymark
        env:
          TALLYMARK_SOURCE: ${{ vars.TALLYMARK_SOURCE }}
        run: python -m pip install "$TALLYMARK_SOURCE"

      # Add the step that writes predictions.csv here.

      - name: Judge the model
        run: |
          tallymark gate predictions.csv --config gate.toml \
            --output gate.xml --output gate.md --output gate.html
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: |
            gate.xml
            gate.html
