FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -tags goolm -trimpath -ldflags="-s -w -X main.release=$VERSION" -o /out/quotabot ./cmd/quotabot \
 && mkdir -p /out/root/data /out/root/tmp /out/root/etc \
 && chown 65532:65532 /out/root/data && chmod 1777 /out/root/tmp \
 && echo 'quotabot:x:65532:65532::/data:' > /out/root/etc/passwd

FROM scratch
COPY --from=build /out/root/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /zoneinfo.zip
COPY --from=build /out/quotabot /quotabot
ENV ZONEINFO=/zoneinfo.zip
USER 65532:65532
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/quotabot"]
CMD ["serve", "--config", "/data/quotabot.yaml"]
