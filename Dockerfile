# Both images can be replaced, for example by copies in a mirror.
ARG BUILDER_IMAGE=golang:1.26
ARG RUNTIME_IMAGE=scratch

# Go cross-compiles, so no target needs emulation.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS builder
WORKDIR /src
COPY go.mod go.sum ./
COPY certs certs
COPY cmd cmd
COPY webhook webhook
ARG TARGETARCH
ARG COMMIT
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X github.com/upgrade-guard/upgrade-guard/webhook/version.commit=$COMMIT" -o /out/upgrade-guard ./cmd/upgrade-guard \
    && chmod 0555 /out/upgrade-guard

# The binary is static, writes no file, and trusts only the API server's CA, which every pod is given.
FROM $RUNTIME_IMAGE
ARG VERSION
ARG COMMIT
LABEL org.opencontainers.image.title=upgrade-guard org.opencontainers.image.version=$VERSION org.opencontainers.image.revision=$COMMIT
COPY --from=builder /out/upgrade-guard /upgrade-guard
# A number, so that runAsNonRoot can check it. OpenShift assigns another.
USER 65532:65532
ENTRYPOINT ["/upgrade-guard"]
CMD ["serve"]
