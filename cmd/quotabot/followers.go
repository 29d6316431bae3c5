package main

import (
	"context"
	"os"
	"runtime/debug"
	"slices"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
)

// follower is the reader of a live source.
type follower interface {
	Start(context.Context) (wait func())
}

// followers has, for each reader that is kept up to date, the function that ends that and waits.
type followers map[follower]func()

// follow starts the readers of these sources that do not run yet, until ctx ends, and stops all others.
func (f followers) follow(ctx context.Context, sources []commands.Source) {
	var wanted []follower
	for _, source := range sources {
		if reader, isLive := source.Reader.(follower); isLive {
			wanted = append(wanted, reader)
		}
		if _, isCluster := source.Reader.(*kubernetes.Live); isCluster {
			collectGarbageSooner()
		}
	}
	for reader, stop := range f {
		if !slices.Contains(wanted, reader) {
			stop()
			delete(f, reader)
		}
	}
	for _, reader := range wanted {
		if f[reader] == nil {
			f[reader] = startFollower(ctx, reader)
		}
	}
}

func startFollower(ctx context.Context, reader follower) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	wait := reader.Start(ctx)
	return func() {
		cancel()
		wait()
	}
}

func (f followers) stop() {
	for _, stop := range f {
		stop()
	}
}

// collectGarbageSooner is for a process that holds a cluster. Most of its memory then lasts, and Go's default would
// double that.
func collectGarbageSooner() {
	const growthInPercent = 25
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthInPercent)
	}
}
