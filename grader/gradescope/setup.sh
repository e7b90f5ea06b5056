#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
cd /autograder/source
umask 022 # students' code runs as another user, who must be able to read Python and seqbook

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-pip
fi
PIP_ROOT_USER_ACTION=ignore python3 install.py /opt/seqbook
cp -r code /opt/seqbook/
/opt/seqbook/environment/bin/python -m compileall -q /opt/seqbook/code
bash run_autograder --prepare
