// Package htcondor is the platform for HTCondor: what the commands do with a pool, and how its answers are worded. The
// facts come from quota/condor.
package htcondor

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/snapshot"
)

// Platform belongs first in a list, since it tells its dumps by their start, and the others search whole files.
type Platform struct {
	Tuning condor.Tuning // the site's own values for remedies
}

var (
	_ platform.Platform     = Platform{}
	_ platform.Explainer    = Platform{}
	_ platform.OutputReader = Platform{}
	_ platform.WaiterNamer  = Platform{}
)

// DumpNames implements platform.Platform.
func (Platform) DumpNames() snapshot.Names {
	return snapshot.Names{Extensions: []string{".ads"}, Verbatim: []string{condor.ConfigFile}, WrongForms: wrongForms}
}

var (
	// adsMark finds an attribute that every slot's or job's ad has.
	adsMark = regexp.MustCompile(`(?m)(?:^|")(?:ClusterId|SlotID|TotalSlotCpus)(?:"\s*:| = )`)
	// manifestMark finds an object of Kubernetes, whose labels or data may have such names too.
	manifestMark = regexp.MustCompile(`(?m)(?:^|[{,])[\s-]*["']?(?:apiVersion|items)["']?\s*:`)
)

var wrongForms = []snapshot.WrongForm{{
	Mark:    regexp.MustCompile(`(?m)^ *(?:OWNER +BATCH_NAME|ID +OWNER +SUBMITTED|Name +OpSys +Arch) `),
	Problem: `it is HTCondor's table, which leaves out most of each ad; "quotabot snapshot FOLDER --htcondor" saves a whole pool`,
}}

// hasAds looks only at a file's start, as one of a large pool takes longer to search than to answer from.
func hasAds(f snapshot.File) bool {
	start := f.Start(32 << 10)
	return adsMark.Match(start) && !manifestMark.Match(start)
}

// ParseDump implements platform.Platform.
func (p Platform) ParseDump(files snapshot.Files) (platform.Snapshot, error) {
	if !slices.ContainsFunc(files.List, hasAds) {
		return nil, platform.ErrOtherPlatform
	}
	var dump condor.Dump
	for _, f := range files.List {
		text := unsafe.String(unsafe.SliceData(f.Text), len(f.Text)) //nolint:gosec // nothing writes to it, and a copy takes a fifth of an answer's time
		extension := strings.ToLower(filepath.Ext(f.Path))
		switch {
		case filepath.Base(f.Path) == condor.ConfigFile:
			dump.Config.Add(text)
		case extension == ".yaml" || extension == ".yml":
		default:
			if err := dump.AddAds(text); err != nil {
				return nil, fmt.Errorf("%s: %w; \"quotabot snapshot FOLDER --htcondor\" saves a whole pool", f.Path, err)
			}
		}
	}
	if dump.Empty() {
		return nil, fmt.Errorf("%s holds no whole slot or job; \"quotabot snapshot FOLDER --htcondor\" saves a pool", files.Path)
	}
	return &Snapshot{Pool: dump.Pool(), tuning: p.Tuning, progress: &condor.Progress{}}, nil
}

// Live reads a running pool with fetch, at most once in an interval.
func (p Platform) Live(fetch func(context.Context) (*condor.Pool, error), every time.Duration) platform.Reader {
	progress := &condor.Progress{}
	snapshotOf := func(pool *condor.Pool) platform.Snapshot {
		return &Snapshot{Pool: pool, tuning: p.Tuning, live: true, progress: progress}
	}
	return &snapshot.Polled[platform.Snapshot]{
		Every: every,
		Fetch: func(ctx context.Context) (platform.Snapshot, error) {
			pool, err := fetch(ctx)
			return snapshotOf(pool), err
		},
		StaleCopy: func(last platform.Snapshot, cause error) platform.Snapshot {
			stale := *last.(*Snapshot).Pool
			stale.Lost = cause.Error()
			return snapshotOf(&stale)
		},
	}
}

// Snapshot is a pool as it was read.
type Snapshot struct {
	Pool *condor.Pool

	tuning   condor.Tuning
	live     bool
	progress *condor.Progress
}

// Open implements platform.Snapshot.
func (s *Snapshot) Open(_ context.Context, source platform.Source) (platform.State, error) {
	return pool{Pool: s.Pool, source: source, tuning: s.tuning, live: s.live, progress: s.progress}, nil
}

// Stale implements platform.Snapshot.
func (s *Snapshot) Stale() error {
	if s.Pool.Lost == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", platform.ErrStale, s.Pool.Lost)
}
