# In the repository's root: docker build -f deploy/Dockerfile -t statusquo-proxy .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -buildvcs=false -trimpath -ldflags=-s -o /statusquo-proxy ./cmd/statusquo-proxy

FROM scratch
# These are for a kubeconfig whose server has a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /statusquo-proxy /statusquo-proxy
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/statusquo-proxy"]
