#!/bin/sh
# Refreshes static/lib from npm. Only a change of version needs it: the files are checked in.
set -eu
packages="preact@11.2.0 htm@3.1.1 marked@18.2.1 eventsource-parser@4.1.3 @fontsource-variable/inter@5.3.0"

lib=$(cd "$(dirname "$0")" && pwd)/static/lib
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck disable=SC2086
npm install --silent --ignore-scripts --prefix "$work" $packages
cd "$work/node_modules"

# A browser cannot resolve a package's name, and the source maps are not served.
copy() {
	mkdir -p "$(dirname "$lib/$2")"
	sed -e '/^\/\/# sourceMappingURL=/d' -e 's|from"preact"|from"./preact.js"|' "$1" >"$lib/$2"
}
rm -rf "$lib"
copy preact/dist/preact.mjs preact/preact.js
copy preact/hooks/dist/hooks.mjs preact/hooks.js
copy htm/dist/htm.mjs htm/htm.js
copy marked/lib/marked.esm.js marked/marked.js
copy eventsource-parser/dist/parse.js eventsource-parser/parse.js
copy eventsource-parser/dist/errors.js eventsource-parser/errors.js
for name in preact htm marked eventsource-parser @fontsource-variable/inter; do
	copy "$name/LICENSE" "${name##*/}/LICENSE"
done
cp @fontsource-variable/inter/files/inter-latin-wght-normal.woff2 "$lib/inter/inter.woff2"
