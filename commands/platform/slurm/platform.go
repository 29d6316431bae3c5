// Package slurm is the platform for Slurm: what the commands do with a cluster, and how its answers are worded. The facts
// come from quota/slurm.
package slurm

import (
	"context"
	"fmt"
	"regexp"
	"time"
	"unsafe"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/slurm"
	"github.com/quotabot/quotabot/quota/snapshot"
)

// Platform tells its dumps by their start, and so belongs before those that search whole files.
type Platform struct{}

var (
	_ platform.Platform    = Platform{}
	_ platform.Explainer   = Platform{}
	_ platform.WaiterNamer = Platform{}
)

const howToSave = `"quotabot snapshot FOLDER --slurm" saves a whole cluster`

// Help implements platform.Platform.
func (Platform) Help() platform.Help {
	return platform.Help{
		Why:     "In Slurm, NAME is a job (4711 or 12_3), a user or an account.",
		Status:  "In Slurm, SCOPE is an account, a user, a QOS or a partition.",
		Suggest: "For Slurm: whether a job or a user's next one would start with cpu=, memory=, gpu=, nodes=, time=, partition=, qos= or account=.",
		Request: "For Slurm: a job gets the limits that it needs; cpu=, memory=, gpu=, nodes=, jobs= or time= gives a limit its new value.",
		Explain: "It reads Slurm's reasons, squeue's lines and sbatch's refusals.",
		Dump:    `save a Slurm cluster with "quotabot snapshot FOLDER --slurm"`,
	}
}

// DumpNames implements platform.Platform.
func (Platform) DumpNames() snapshot.Names {
	return snapshot.Names{Verbatim: slurm.FileNames(), WrongForms: []snapshot.WrongForm{{
		Mark:    regexp.MustCompile(`(?m)^ *(?:JOBID[ |]+PARTITION|PARTITION +AVAIL)`),
		Problem: `it is Slurm's table, which has no limits and little of each job; "quotabot explain" reads its reasons, and ` + howToSave,
	}}}
}

// ParseDump implements platform.Platform.
func (Platform) ParseDump(files snapshot.Files) (platform.Snapshot, error) {
	dump := slurm.Dump{}
	var savedAt time.Time
	for _, f := range files.List {
		if part := slurm.PartOf(f.Path, f.Start(512)); part != "" {
			dump[part] = unsafe.String(unsafe.SliceData(f.Text), len(f.Text)) //nolint:gosec // nothing writes to it, and a copy would double the memory
			savedAt = f.SavedAt
		}
	}
	if !dump.IsSlurms() {
		return nil, platform.ErrOtherPlatform
	}
	cluster, err := dump.Cluster(savedAt)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", files.Path, err, howToSave)
	}
	return &Snapshot{Cluster: cluster}, nil
}

// Live reads a running cluster with fetch, at most once in an interval.
func (Platform) Live(fetch func(context.Context) (*slurm.Cluster, error), every time.Duration) platform.Reader {
	return &snapshot.Polled[platform.Snapshot]{
		Every: every,
		Fetch: func(ctx context.Context) (platform.Snapshot, error) {
			cluster, err := fetch(ctx)
			return &Snapshot{Cluster: cluster, isLive: true}, err
		},
		StaleCopy: func(last platform.Snapshot, cause error) platform.Snapshot {
			stale := *last.(*Snapshot).Cluster
			stale.Lost = cause.Error()
			return &Snapshot{Cluster: &stale, isLive: true}
		},
	}
}

// Snapshot is a cluster as it was read.
type Snapshot struct {
	Cluster *slurm.Cluster
	isLive  bool
}

// Open implements platform.Snapshot.
func (s *Snapshot) Open(_ context.Context, source platform.Source) (platform.State, error) {
	return cluster{s.Cluster, source, s.isLive}, nil
}

// Stale implements platform.Snapshot.
func (s *Snapshot) Stale() error {
	if s.Cluster.Lost == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", platform.ErrStale, s.Cluster.Lost)
}
