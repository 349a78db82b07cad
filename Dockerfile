# The millrace tool. Build it from the repository's root: docker build -t millrace .
FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/millrace ./cmd/millrace

# This base has the certificate authorities and time zones, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/millrace /usr/local/bin/millrace
# Kubernetes can check runAsNonRoot only against a number.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/millrace"]
CMD ["forward"]
