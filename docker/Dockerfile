# From the repository's root: docker build -f docker/Dockerfile -t tributary .

FROM --platform=$BUILDPLATFORM node:22-slim AS web
WORKDIR /src/web
COPY web/package.json web/package-lock.json ./
RUN npm ci
COPY schema.graphql /src/
COPY web ./
RUN npm run build

# Go cross-compiles, so no stage needs emulation.
FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=web /src/web/dist web/dist
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /tributary .

# Certificates and time zones, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /tributary /usr/local/bin/tributary
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV TRIBUTARY_ADDR=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["tributary", "health"]
ENTRYPOINT ["tributary"]
CMD ["serve"]
