# From the repository's root: docker build -f docker/Dockerfile -t heddle .

# A Debian image in place of both that are named below. The final image takes its C library and CA roots from it.
# To compile, it needs Rust 1.95, C and C++ compilers, curl, and for OpenSSL make and perl.
ARG BUILDER=
# heddle runs only on x86-64. Another machine, such as an Arm laptop, builds and runs it under emulation.
ARG PLATFORM=linux/amd64

FROM --platform=${PLATFORM} ${BUILDER:-rust:1.95-bookworm} AS compile
# A URL, or a *.a.gz file in docker/. Without it, tools/provide-v8 gets the library.
ARG V8_ARCHIVE=
ARG CARGO_BUILD_JOBS=default
WORKDIR /source
COPY . .
RUN --mount=type=cache,id=heddle-build,target=/cache,sharing=locked \
    export CARGO_HOME=/cache/cargo CARGO_TARGET_DIR=/cache/target && \
    case "$V8_ARCHIVE" in \
      '') ;; \
      *://*) export RUSTY_V8_ARCHIVE="$V8_ARCHIVE" ;; \
      *) RUSTY_V8_ARCHIVE=$(realpath -e "$V8_ARCHIVE") && export RUSTY_V8_ARCHIVE ;; \
    esac && \
    tools/provide-v8 && \
    cargo build --release --locked --package heddle && \
    cp /cache/target/release/heddle /heddle

# `--build-context binary=target/release` replaces this stage, so that nothing is compiled and no Rust image is needed.
FROM --platform=${PLATFORM} scratch AS binary
COPY --from=compile /heddle /heddle

FROM --platform=${PLATFORM} ${BUILDER:-debian:bookworm-slim} AS gather
RUN command -v strip && test -f /etc/ssl/certs/ca-certificates.crt || \
    { apt-get -qq update && apt-get -qq install -y --no-install-recommends binutils ca-certificates; }
COPY --from=binary heddle /heddle
COPY LICENSE docker/gather-files /
RUN /gather-files /heddle /LICENSE /image

# `--target k6` stands in for k6's image, so it has that one's entry point, user and folder, and a shell for CI jobs.
FROM --platform=${PLATFORM} ${BUILDER:-debian:bookworm-slim} AS k6
COPY --from=gather /image/usr/local/bin/ /usr/local/bin/
COPY --from=gather /image/usr/share/doc/heddle/ /usr/share/doc/heddle/
COPY --from=gather /image/etc/ssl/ /etc/ssl/
RUN useradd --uid 12345 --create-home k6
USER 12345
WORKDIR /home/k6
ENTRYPOINT ["k6"]

FROM --platform=${PLATFORM} scratch
LABEL org.opencontainers.image.title="heddle" \
      org.opencontainers.image.description="A runtime for parallel JavaScript"
COPY --from=gather /image /
ENV PATH=/usr/local/bin
# By number, so that Kubernetes can check runAsNonRoot.
USER 65532:65532
WORKDIR /app
ENTRYPOINT ["heddle"]
CMD ["--help"]
