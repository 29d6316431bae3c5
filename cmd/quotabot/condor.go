package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/condor/live"
)

// How a running HTCondor pool is named, in the configuration and by flags.

type condorConfig struct {
	Pool       string          `yaml:"pool"`
	Schedds    []string        `yaml:"schedds"`
	Bin        string          `yaml:"bin"`
	Config     string          `yaml:"config"`
	Timeout    config.Duration `yaml:"timeout"`
	AlertAfter config.Duration `yaml:"alert_after"`
	Sample     config.Schedule `yaml:"sample"`
}

type remediesConfig struct {
	DrainsPerHour float64         `yaml:"drains_per_hour"`
	DrainInterval config.Duration `yaml:"drain_interval"`
	KeepRoomFor   config.Duration `yaml:"keep_room_for"`
	Retirement    config.Duration `yaml:"retirement"`
	ClaimLife     config.Duration `yaml:"claim_life"`
}

// tuning reads the site's own values for remedies.
func (r remediesConfig) tuning() (condor.Tuning, error) {
	const mostDrains = 1e6
	inRange := r.DrainsPerHour >= 0 && r.DrainsPerHour <= mostDrains // and so not NaN
	if !inRange {
		return condor.Tuning{}, config.At(errors.New("remedies: drains_per_hour must be a number above 0; leave it out to have it worked out"), "remedies", "drains_per_hour")
	}
	return condor.Tuning{
		DrainsPerHour: r.DrainsPerHour,
		DrainInterval: time.Duration(r.DrainInterval),
		Gap:           time.Duration(r.KeepRoomFor),
		Retirement:    time.Duration(r.Retirement),
		ClaimLife:     time.Duration(r.ClaimLife),
	}, nil
}

// connectCondor gives a source its pool. It runs no client yet.
func (c configuration) connectCondor(sc sourceConfig, p htcondor.Platform, s *commands.Source) error {
	h := sc.HTCondor
	clients := live.Options{Pool: h.Pool, Schedds: h.Schedds, Timeout: time.Duration(h.Timeout)}
	if h.Bin != "" {
		bin, err := filepath.Abs(c.Resolve(h.Bin))
		if err != nil {
			return err
		}
		clients.Bin = bin
	}
	if h.Config != "" {
		clients.Config = c.Resolve(h.Config)
	}
	if err := clients.Check(); err != nil {
		return err
	}
	sampling, err := cmp.Or(h.Sample, usualSampling).Parse()
	if err != nil {
		return config.Under("sample", err)
	}
	s.Reader = p.Live(clients.Read, cmp.Or(time.Duration(sc.Refresh), time.Minute))
	s.Live = &commands.Live{AlertAfter: cmp.Or(time.Duration(h.AlertAfter), time.Hour), Sampling: sampling}
	return nil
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
	var clients live.Options
	if f != ownPool {
		clients.Pool = string(f)
	}
	reader := htcondor.Platform{}.Live(clients.Read, whileWatching)
	return commands.Source{Name: "pool", Reader: reader, Live: &commands.Live{}}, clients.Check()
}
