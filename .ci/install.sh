# Source this file.

# install NAME PACKAGE... makes an environment of conda-forge's packages under $STRATA_CACHE, once.
install() {
  local prefix=$STRATA_CACHE/$1
  shift
  if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
    echo "$*" >"$prefix/.packages"
  fi
}
