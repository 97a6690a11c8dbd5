# Sourced by `quickstart` and `test`: goes to the checkout, makes .venv and installs into it.

cd "$(dirname "$0")/.."

find_python() {
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
        # TensorFlow has no packages for other versions.
        if "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "error: Found no Python 3.11 to 3.13: install one, or set PYTHON to its path." >&2
    exit 2
}

# $1 is what pip gets. It is skipped while setup.cfg stays the same.
install() {
    receipt=".venv/installed $(cksum <setup.cfg) $1"
    [ -f "$receipt" ] && return
    echo "Installing into .venv, once." >&2
    if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv --clear .venv
    fi
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable "$1" >&2
    touch "$receipt"
}
