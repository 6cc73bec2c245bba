#!/bin/sh
# Installs those of the named Debian packages that are missing, or prints the line that would.

if ! command -v dpkg-query > /dev/null; then
  echo "This is not Debian, so nothing is installed. There, these packages are needed: $*"
  exit 0
fi

missing=
for package in $(printf '%s\n' "$@" | sort -u); do
  dpkg-query -W -f '${Status}\n' "$package" 2> /dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -z "$missing" ] && exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root='sudo -n'
echo "Installing the missing Debian packages:$missing"
# shellcheck disable=SC2086 # both variables hold several words
$as_root apt-get update -qq &&
  $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends $missing > /dev/null &&
  exit 0

echo "Could not install them. Run this, then try again:"
echo "  sudo apt-get update && sudo apt-get install$missing"
exit 1
