# seqbook, for grading with isolation on a Mac or Windows. docs/server.md says how to run it.
FROM debian:bookworm-slim

# Debian keeps only the newest version of a package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libseccomp2 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/seqbook
COPY . .
# Compiled now, because the user cannot write here later. A few of the libraries' files never compile.
RUN PIP_NO_CACHE_DIR=1 python3 install.py && { .venv/bin/python -m compileall -qq -j 0 . || true; }

# Any user will do. The data sets are kept in the folder that is mounted at /work.
ENV PATH=/opt/seqbook/.venv/bin:$PATH HOME=/tmp USER=instructor SEQBOOK_CACHE=/work/.seqbook-data
RUN install -d -m 1777 /work
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["seqbook"]
CMD ["--help"]
