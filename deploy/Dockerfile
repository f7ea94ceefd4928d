# From the top of the source tree: docker build -f deploy/Dockerfile -t proofgate .

# Runners download this binary, so it is linked against a glibc older than theirs.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked && cp target/release/proofgate /proofgate

FROM debian:trixie-slim
# git fetches the mirrors, tini reaps the helpers of a fetch that was cut short, and curl probes.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 proofgate \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/proofgate --shell /usr/sbin/nologin proofgate \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/proofgate
COPY --from=build /proofgate /usr/local/bin/proofgate

USER 10001:10001
ENV PROOFGATE_LISTEN=0.0.0.0:8080 \
    PROOFGATE_DATA_DIR=/var/lib/proofgate
VOLUME /var/lib/proofgate
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["tini", "--", "proofgate"]
CMD ["serve"]
