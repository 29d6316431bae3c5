# shellcheck shell=bash
# The suite "release" of .ci/live: each way to install, tried outside the checkout.

# plays VERSION COMMAND... runs the demo to its end.
plays() {
  local said
  said=$("${@:2}" version)
  [[ $said == "quotabot $1,"* ]] || die "the version is not $1: $said"
  said=$("${@:2}" demo </dev/null)
  [[ $said == *'no worker has the 12 GiB'* && $said == *'R1 is approved'* ]] || die "the demo stops short: $said"
  echo "ok: ${*:2}"
}

# The image's build step and its COPY lines are taken from the Dockerfile, so that a slip there shows.
assemble_image() {
  local root=$1 build from to
  build=$(sed -n '/^RUN CGO_ENABLED/,/[^\\]$/p' Dockerfile)
  VERSION=$2 sh -ec "$(sed "1s/^RUN //; s|/out/|$lab/out/|g" <<<"$build")"
  while read -r _ _ from to; do
    from=${from/#\/out\//$lab/out/}
    from=${from/#\/usr\/local\/go/$(go env GOROOT)}
    mkdir -p "$root${to%/*}"
    if [[ -d $from ]]; then cp -a "$from." "$root$to"; else cp "$from" "$root$to"; fi
  done < <(grep '^COPY --from=build' Dockerfile)
}

serves_in() {
  local root=$1 server address
  cat >"$root/data/quotabot.yaml" <<'YAML'
listen: 127.0.0.1:0
events_token: example
remind: CRON_TZ=Europe/Berlin 0 9 * * *
sources: [{name: ci, limits: [{metric: CPUS, value: 24}]}]
YAML
  "${@:2}" serve --config /data/quotabot.yaml </dev/null >"$lab/log" 2>&1 &
  server=$!
  until address=$(grep -om1 'http://[0-9.:]*' "$lab/log"); do
    kill -0 "$server" || die "it does not serve: $(<"$lab/log")"
    sleep 0.1
  done
  curl -fsS --noproxy '*' "$address/readyz" || { kill "$server"; die "it is not ready: $(<"$lab/log")"; }
  kill -TERM "$server"
  wait "$server" || die "it does not stop cleanly: $(<"$lab/log")"
}

release() {
  local version=v0.0.1-example in_image
  need git git
  need curl curl
  lab=$(mktemp -d)
  trap 'rm -rf "$lab"' EXIT
  chmod a+x "$lab"

  # A repository of the working tree, so that what is not committed yet is tried too.
  git init -q --bare "$lab/origin.git"
  local origin=(git --git-dir "$lab/origin.git" --work-tree . -c user.name=Example -c user.email=example@example.org -c commit.gpgsign=false -c tag.gpgsign=false)
  "${origin[@]}" add -A
  "${origin[@]}" commit -qm Example
  "${origin[@]}" tag "$version"
  git clone -q "file://$lab/origin.git" "$lab/clone"
  cd "$lab/clone" || exit
  GOFLAGS="$(go env GOFLAGS) -buildvcs=true" GOBIN=$lab/bin bash -ec "$(grep -m1 'go install' README.md)"
  tar -C "$lab" -xzf "$(.ci/archive "$version" "$lab/dist")"
  if ((EUID == 0)); then
    assemble_image "$lab/image" "$version"
  fi

  cd "$lab" || exit
  rm -rf clone
  plays "$version" bin/quotabot
  plays "$version" quotabot_*/quotabot
  if ((EUID == 0)); then
    in_image=(env -i ZONEINFO=/zoneinfo.zip "$(command -v chroot)" --userspec 65532:65532 "$lab/image" /quotabot)
    plays "$version" "${in_image[@]}"
    serves_in "$lab/image" "${in_image[@]}"
  else
    echo "Left out: the image's files in an empty root, which takes root"
  fi
}
