// Package kubernetes is the platform for Kubernetes and Toolforge: what the commands do with a cluster, and how its
// answers are worded. The facts come from quota/kube.
package kubernetes

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/snapshot"
)

// Platform belongs last in a list, since it answers for the files that no platform knows.
type Platform struct{}

var (
	_ platform.Platform  = Platform{}
	_ platform.Explainer = Platform{}
)

// DumpNames implements platform.Platform.
func (Platform) DumpNames() snapshot.Names { return snapshot.Names{WrongForms: wrongForms} }

var (
	listMark   = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*["']?(?:apiVersion|items)["']?\s*:`)
	objectMark = regexp.MustCompile(`(?ms)^kind:.*^metadata:`) // of an object that was written by hand, without its apiVersion
)

var wrongForms = []snapshot.WrongForm{
	{
		Mark:    regexp.MustCompile(`(?m)^(?:NAMESPACE\s+)?(?:NAME\s+(?:READY|STATUS|AGE|COMPLETIONS|SCHEDULE|DESIRED|CREATED AT|REQUEST|QUEUE|CPU\(cores\))|LAST SEEN\s+TYPE)`),
		Problem: "it is kubectl's table, which leaves out the sizes and limits; save a dump with " + strconv.Quote(kube.DumpCommand),
	},
	{
		Mark:    regexp.MustCompile(`(?m)^Name: {2,}\S+\s*\n(?:Namespace|Roles|Labels): `),
		Problem: `it is what "kubectl describe" prints, which is not meant for programs; save a dump with ` + strconv.Quote(kube.DumpCommand),
	},
	{
		Mark:    regexp.MustCompile(`(?m)\A(?:[^{\n]*\n)*?>[> ]*(?:\{\s*$|apiVersion:)`),
		Problem: `its lines start with ">", as in a quoted mail; take that off each line, or ask for the file itself`,
	},
	{
		Mark:    regexp.MustCompile("\x1b\\[[0-9;]*m"),
		Problem: "it has a terminal's colour codes; save it again without colours, a cluster with " + strconv.Quote(kube.DumpCommand),
	},
}

func hasObjects(f snapshot.File) bool { return listMark.Match(f.Text) || objectMark.Match(f.Text) }

// ParseDump implements platform.Platform.
func (Platform) ParseDump(files snapshot.Files) (platform.Snapshot, error) {
	if !slices.ContainsFunc(files.List, hasObjects) {
		return nil, platform.ErrOtherPlatform
	}
	if err := files.CheckForms(); err != nil {
		return nil, err
	}
	if err := files.CheckFilled(dumpAdvice); err != nil {
		return nil, err
	}
	cluster := &kube.Cluster{}
	for _, f := range files.List {
		if !hasObjects(f) {
			continue
		}
		if err := cluster.Add(f.Text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if cluster.Empty() {
		return nil, fmt.Errorf("%s holds no Kubernetes nodes or jobs; save a dump with %q", files.Path, kube.DumpCommand)
	}
	return &Snapshot{Cluster: cluster}, nil
}

// Snapshot is a cluster as it was read.
type Snapshot struct {
	Cluster *kube.Cluster

	live *Live // nil for a dump
}

// Open implements platform.Snapshot.
func (s *Snapshot) Open(ctx context.Context, source platform.Source) (platform.State, error) {
	c := cluster{Cluster: s.Cluster, source: source, live: s.live, endings: &endings{}, finder: s.Cluster.Finder()}
	if s.live != nil {
		c.endings = s.live.endings(ctx, source)
	}
	return c, nil
}

// Stale implements platform.Snapshot.
func (s *Snapshot) Stale() error {
	if s.Cluster.Lost == "" {
		return nil
	}
	return fmt.Errorf("%w since %s", platform.ErrStale, s.Cluster.AsOf.Format(time.RFC3339))
}
