#!/bin/sh
# Sets up and tests a copy of the checkout with Windows's CPython under Wine, as a user whose name
# is not ASCII, in Taiwan's legacy code page. Arguments go to pytest.
# It needs micromamba, and Debian's wine, locales and binutils-mingw-w64-x86-64.
set -eu
work=${SEQBOOK_WINE:-$PWD/_build/wine}
name='陳 José'
checkout="$work/prefix/drive_c/users/$name/seqbook"

windows() {
    # Python under Wine needs its streams to be pipes.
    true | {
        status=0
        env -u PYTHONPATH -u PIP_FIND_LINKS USER="$name" LOCPATH="$work" LC_ALL=zh_TW.UTF-8 \
            WINEPREFIX="$work/prefix" WINEDEBUG=-all \
            WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b' wine "$@" 2>&1 || status=$?
        echo "$status" > "$work/status"
    } | cat
    return "$(cat "$work/status")"
}

mkdir -p "$work"
if [ ! -d "$work/python" ]; then
    localedef -i zh_TW -f UTF-8 "$work/zh_TW.UTF-8"
    windows wineboot --init
    windows winecfg -v win10
    # Later Pythons make a call at start-up that Wine 8 lacks.
    micromamba create --yes --quiet -p "$work/python" --platform win-64 -c conda-forge python=3.11
fi
# Wine 8 lacks three things that Windows has. NumPy's complex functions come from Python's own copy
# of ucrtbase, above. Modules written in Rust get their random numbers from this forwarder.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$work/random.def"
x86_64-w64-mingw32-ld --shared -e 0 "$work/random.def" \
    -o "$work/prefix/drive_c/windows/system32/bcryptprimitives.dll"
# And PyTorch's OpenMP must not ask about NUMA nodes, not even in a worker with a clean environment.
echo 'import os; os.environ["KMP_AFFINITY"] = "disabled"' > "$work/python/Lib/sitecustomize.py"

mkdir -p "$checkout"
git ls-files -z --cached --others --exclude-standard -- ':!.venv' |
    tar -c --null -T - | tar -x -C "$checkout"
cd "$checkout"
windows "$work/python/python.exe" -c 'import locale; assert locale.getencoding() == "cp950"'
windows "$work/python/python.exe" install.py --extras test
# Its known mistakes raise errors in PyTorch, some of which crash under Wine 8.
[ $# -gt 0 ] || set -- tests/systems/test_commands.py -k 'not 01_backprop'
windows .venv/Scripts/python.exe -m pytest "$@"
