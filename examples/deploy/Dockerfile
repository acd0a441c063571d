# SPDX-License-Identifier: BSD-3-Clause
# From the repository's root: docker build -f examples/deploy/Dockerfile -t velocity:0.1.0 .

FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-wasip2
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p velocity

# glibc and certificate authorities, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/velocity /usr/local/bin/
COPY LICENSE /usr/share/doc/velocity/
COPY examples/deploy/velocity.yaml examples/deploy/features.yaml /etc/velocity/
USER 65532:65532
ENV VELOCITY_LOG_FORMAT=json
EXPOSE 8080 9090
ENTRYPOINT ["/usr/local/bin/velocity"]
CMD ["serve", "--config", "/etc/velocity/velocity.yaml"]
