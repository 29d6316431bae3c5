package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/condor/live"
	"github.com/quotabot/quotabot/quota/snapshot"
)

// How a running HTCondor pool is named, in the configuration and by flags.

type condorConfig struct {
	Pool       string   `yaml:"pool"`
	Schedds    []string `yaml:"schedds"`
	Bin        string   `yaml:"bin"`
	Config     string   `yaml:"config"`
	Timeout    duration `yaml:"timeout"`
	AlertAfter duration `yaml:"alert_after"`
	Sample     schedule `yaml:"sample"`
}

type remediesConfig struct {
	DrainsPerHour float64  `yaml:"drains_per_hour"`
	DrainInterval duration `yaml:"drain_interval"`
	KeepRoomFor   duration `yaml:"keep_room_for"`
	Retirement    duration `yaml:"retirement"`
	ClaimLife     duration `yaml:"claim_life"`
}

// connectCondor gives a source its pool, and the site's own values for remedies. It runs no client yet.
func (c config) connectCondor(sc sourceConfig, s *commands.Source) (err error) {
	const mostDrains = 1e6
	r, h := sc.Remedies, sc.HTCondor
	if !(r.DrainsPerHour >= 0 && r.DrainsPerHour <= mostDrains) {
		return at(errors.New("remedies: drains_per_hour must be a number above 0; leave it out to have it worked out"), "remedies", "drains_per_hour")
	}
	s.Tuning = condor.Tuning{
		DrainsPerHour: r.DrainsPerHour, DrainInterval: time.Duration(r.DrainInterval), Gap: time.Duration(r.KeepRoomFor),
		Retirement: time.Duration(r.Retirement), ClaimLife: time.Duration(r.ClaimLife),
	}
	switch {
	case h == nil:
		return nil
	case sc.From != "" || sc.Kubernetes != nil || sc.Taskcluster != nil || sc.Google != nil:
		return at(errors.New("htcondor goes with none of from, kubernetes, taskcluster and google; make them two sources"), "htcondor")
	}
	options := live.Options{Pool: h.Pool, Schedds: h.Schedds, Timeout: time.Duration(h.Timeout)}
	if h.Bin != "" {
		if options.Bin, err = filepath.Abs(c.path(h.Bin)); err != nil {
			return err
		}
	}
	if h.Config != "" {
		options.Config = c.path(h.Config)
	}
	if err := readPool(options, cmp.Or(time.Duration(sc.Refresh), time.Minute), s); err != nil {
		return under("htcondor", err)
	}
	s.Live.AlertAfter = cmp.Or(time.Duration(h.AlertAfter), time.Hour)
	if s.Live.Sampling, err = cmp.Or(h.Sample, usualSampling).parse(); err != nil {
		return under("htcondor", under("sample", err))
	}
	return nil
}

func readPool(options live.Options, every time.Duration, s *commands.Source) error {
	s.Live, s.Reader = &commands.Live{}, &snapshot.Polled{Every: every, Fetch: func(ctx context.Context) (*snapshot.Snapshot, error) {
		pool, err := options.Read(ctx)
		return &snapshot.Snapshot{Condor: pool}, err
	}}
	return options.Check()
}

// condorFlag is empty, a collector, or ownPool.
type condorFlag string

const ownPool = "local"

func (f *condorFlag) add(set *pflag.FlagSet) {
	set.StringVar((*string)(f), "htcondor", "", "read the HTCondor pool that condor_q here talks to or, as --htcondor=`HOST`, the one of that collector")
	set.Lookup("htcondor").NoOptDefVal = ownPool
}

func (f condorFlag) source() (commands.Source, error) {
	const whileWatching = 15 * time.Second
	s, options := commands.Source{Name: "pool"}, live.Options{}
	if f != ownPool {
		options.Pool = string(f)
	}
	return s, readPool(options, whileWatching, &s)
}

func savePool(pool *condor.Pool, folder string) error {
	if folder == "-" {
		return errors.New(`a pool is saved as several files; name a new folder, as in "quotabot snapshot pool --htcondor"`)
	} else if err := os.Mkdir(folder, 0o700); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name a new folder, or remove that one", folder)
	} else if err != nil {
		return fmt.Errorf("%w; name a new folder within one that you may write to", err)
	}
	return pool.Save(folder)
}
