#!/bin/sh
# Judge a model on a running server, with nothing installed but curl 7.76 or later.
# Usage: TALLYMARK_URL=http://HOST:8000 [TALLYMARK_TOKEN=...] sh curl.sh predictions.csv gate.json
# Prints the verdict as Markdown, and exits 0 only for a pass.
set -eu

curl --silent --show-error --fail-with-body --retry 5 \
  ${TALLYMARK_TOKEN:+--header "Authorization: Bearer $TALLYMARK_TOKEN"} \
  --form "predictions=@$1" \
  --form "options=@$2" \
  "$TALLYMARK_URL/gate?format=markdown&fail_http=true"
