#!/bin/sh
set -eu
sh "$(dirname "$0")/../setup.sh"
cp "$(dirname "$0")/draft.md" draft.md
