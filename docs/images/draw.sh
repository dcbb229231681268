#!/usr/bin/env bash
# Redraws the README's pictures. Needs the plot extra, pdflatex and pdftoppm.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
symloss derive --bayes-risk "(1 - sum(p[i]^alpha for i))/(alpha - 1)" --assume "alpha>1" --name "Tsallis loss" \
    -o "$scratch/page.pdf"
pdftoppm -png -gray -r 90 -singlefile -x 60 -y 60 -W 630 -H 860 "$scratch/page.pdf" page
symloss plot focal --set gamma=2 --figure counterexample --about proper --width 10cm -o "$scratch/figure.pdf"
pdftoppm -png -r 130 -singlefile "$scratch/figure.pdf" counterexample
