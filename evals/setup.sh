#!/bin/sh
# Makes the current folder, which must be empty, a git repository that holds the sample project.
set -eu
cp "$(dirname "$0")"/project/*.py "$(dirname "$0")"/project/*.csv .
git init -q
git config user.name Eval
git config user.email eval@example.invalid
git add .
git commit -qm "Start the ledger"
