#!/usr/bin/env bash
# Install a wheel and a git URL outside the checkout, make each read-only, and run every
# command with no writable home. Usage: tests/install.sh [PYTHON]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
place=$(mktemp -d)
trap 'chmod -R u+w "$place"; rm -rf "$place"' EXIT
cd "$place"

"${1:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir wheel "$checkout"
# Root may write anywhere, unless it gives up that right.
confined=(env HOME="$place/venv" XDG_CACHE_HOME= XDG_CONFIG_HOME=)
[ "$(id -u)" != 0 ] || confined+=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)

for package in wheel/*.whl "git+file://$checkout"; do
  chmod -R u+w venv
  venv/bin/pip uninstall --quiet --yes eventlab 2>/dev/null
  venv/bin/pip install --quiet "$package"
  chmod -R a-w venv
  test -f venv/lib/*/site-packages/eventlab/py.typed
  eventlab() { "${confined[@]}" venv/bin/eventlab "$@"; }
  eventlab generate urn --events 3000 -o log.csv
  eventlab measure log.csv --json log.json --report log.html
  eventlab compare log.json log.csv --only signature
  eventlab fit log.json --budget 30
  eventlab explain log.csv
  eventlab timeline log.csv
  eventlab forecast log.csv --for 0 -o next.csv
  eventlab twin log.csv -o twin.csv
  eventlab sweep urn --vary nu=4,5 --events 500 --replicas 2 --only growth
  eventlab shuffle log.csv --null times -o shuffled.csv
  eventlab convert log.csv -o log.parquet
  eventlab list
  test -z "$(find venv -name '*.nbi')"
done
echo "Both installs work."
