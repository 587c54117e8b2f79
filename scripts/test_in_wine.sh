#!/usr/bin/env bash
# Runs the demo and the tests under Windows Python, in Wine. Further arguments go to pytest.
#
#     scripts/test_in_wine.sh FOLDER [ARGUMENT]...
#
# It needs Debian's wine and wine64, xvfb-run, micromamba and pip. FOLDER keeps Python and Wine's files for the next run.
set -euo pipefail
folder=$(realpath -m "${1:?give a folder for Windows Python}")
shift
cd "$(dirname "$0")/.."

# NumPy aborts on Wine's own C runtime.
export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree=;mshtml="
export NUMBA_CACHE_DIR=Z:$folder/numba PYTHONPYCACHEPREFIX=Z:$folder/pycache
unset CI PYTHONPATH # what only Linux can test is skipped
packages=$folder/python/Lib/site-packages

if [ ! -f "$packages/miniaudio.py" ]; then
  micromamba create -y -q -p "$folder/python" --platform win-64 -c conda-forge python=3.11 pip
  # pip judges markers by this machine, so Windows' own requirements are named here.
  mapfile -t wanted < <(python3 -c '
import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*(each.split(";")[0] for each in project["dependencies"] + project["optional-dependencies"]["test"]), sep="\n")')
  python3 -m pip wheel -q -w "$folder/wheels" "vmcp[osc4py3]" # which has no wheel of its own
  # Later pydantics, which later Typers ask for, need bcryptprimitives.dll, and Wine 8 lacks it.
  # This Typer drops the help of arguments with a later Click.
  python3 -m pip install -q --upgrade --target "$packages" --platform win_amd64 --python-version 3.11 \
    --only-binary=:all: --find-links "$folder/wheels" "${wanted[@]}" colorama tzdata \
    "pydantic==2.7.1" "typer<0.17" "click<8.2"
fi

# The checkout is used where it is; only its entry points are installed.
rm -rf "$packages"/livetrack* "$folder/own"
python3 -m pip install -q --no-deps --target "$folder/own" .
mv "$folder"/own/livetrack-*.dist-info "$packages"
printf 'Z:%s\nZ:%s/drivers\n' "$PWD" "$PWD" >"$packages/livetrack.pth"

rm -rf "$folder/demo é" && mkdir "$folder/demo é"
export python=$folder/python/python.exe demo="$folder/demo é"
xvfb-run -a -s "-screen 0 1400x900x24" bash -ec '
  set -m -o pipefail
  wine winecfg -v win10 # its pipes are those of Windows 10, and process pools hang if it claims to be 7
  # The first program to need a desktop starts it, and the desktop then holds the pipe of that program open.
  wine notepad </dev/null >/dev/null 2>&1 &
  trap "kill $!" EXIT
  # The demo, with its monitor, until a real Ctrl-C: Wine turns SIGINT into the console event.
  (cd "$demo" && exec wine "$python" -m livetrack demo --duration 600 </dev/null > >(cat) 2>&1) &
  until compgen -G "$demo/recordings/*.bvh" >/dev/null; do kill -0 $! && sleep 1; done
  sleep 15 && kill -INT $! && wait $!
  wine "$python" -m pytest -p no:cacheprovider "$@" </dev/null 2>&1 | cat' -- "$@"
