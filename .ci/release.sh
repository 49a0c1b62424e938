#!/usr/bin/env bash
# Checks the two ways that users get strata, from a tagged copy of what is committed: `go install` by
# way of a git URL, and goreleaser's archives. Needs goreleaser on PATH.
#
#   .ci/release.sh SCRATCH_FOLDER
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
module=$(cd "$checkout" && go list -m)
mkdir -p "$1"
cd "$1"
work=$PWD

# A version that no other commit has had, so that the module cache cannot answer with old code.
version=0.0.$(git -C "$checkout" log -1 --format=%ct)
git clone -q "$checkout" strata
git -C strata tag "v$version"

# main_job BINARY converts the sample, and checks whom the file names as its writer.
main_job() {
  test "$("$1" --version)" = "strata version $version"
  for format in parquet orc avro arrow; do
    "$1" convert strata/testdata/orders.csv "orders.$format" --overwrite --verify
    "$1" inspect "orders.$format" >inspected.txt
    grep -qE "strata (version )?$version" inspected.txt
  done
}

GOBIN=$work/bin GOPRIVATE=$module CGO_ENABLED=0 GIT_CONFIG_COUNT=2 \
  GIT_CONFIG_KEY_0="url.file://$work/strata.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
  GIT_CONFIG_KEY_1=protocol.file.allow GIT_CONFIG_VALUE_1=always \
  go install -trimpath "$module/cmd/strata@v$version"
main_job bin/strata

(cd strata && goreleaser release --clean --skip=publish,announce --parallelism 1 --timeout 60m)
for system in {linux,darwin}_{amd64,arm64}.tar.gz windows_{amd64,arm64}.zip linux_{amd64,arm64}.deb; do
  test -s "strata/dist/strata_${version}_$system"
done
mkdir archive package
tar -xzf "strata/dist/strata_${version}_linux_$(go env GOARCH).tar.gz" -C archive
test -s archive/man/strata-convert.1 -a -s archive/completions/strata.bash
go version -m archive/strata >build.txt
grep -q CGO_ENABLED=0 build.txt
main_job archive/strata
dpkg-deb -x "strata/dist/strata_${version}_linux_$(go env GOARCH).deb" package
test -s package/usr/share/man/man1/strata.1
main_job package/usr/bin/strata
echo "go install, the archives and the packages work"
