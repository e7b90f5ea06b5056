#!/bin/sh
# Installs the programs that the slower tests use and this machine lacks.
# The PDF needs --only-chromium.
set -eu
missing=""
command -v chromium >/dev/null || missing="chromium"
if [ "${1:-}" != --only-chromium ]; then
    command -v ip >/dev/null || missing="$missing iproute2"
    [ -x /usr/sbin/sshd ] || missing="$missing openssh-server"
    # The Chinese pages use the system's fonts.
    fc-list :lang=zh-tw 2>/dev/null | grep -q . || missing="$missing fonts-noto-cjk"
fi
if [ -z "$missing" ]; then
    exit 0
elif command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
    # The tests start an SSH server of their own, so the system's is told never to run.
    case $missing in *openssh-server) install -D /dev/null /etc/ssh/sshd_not_to_be_run ;; esac
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null
elif ! command -v chromium >/dev/null; then
    .venv/bin/playwright install chromium
fi
