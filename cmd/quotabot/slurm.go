package main

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/slurm"
	"github.com/quotabot/quotabot/quota/slurm/live"
)

// How a running Slurm is named, in the configuration and by flags.

type slurmConfig struct {
	Bin        string          `yaml:"bin"`
	Config     string          `yaml:"config"`
	Timeout    config.Duration `yaml:"timeout"`
	AlertAfter config.Duration `yaml:"alert_after"`
	Sample     config.Schedule `yaml:"sample"`
}

// connectSlurm gives a source its cluster. It runs no client yet.
func (c configuration) connectSlurm(sc sourceConfig, s *commands.Source) error {
	clients := &live.Reader{Timeout: time.Duration(sc.Slurm.Timeout)}
	if sc.Slurm.Bin != "" {
		bin, err := filepath.Abs(c.Resolve(sc.Slurm.Bin))
		if err != nil {
			return err
		}
		clients.Bin = bin
	}
	if sc.Slurm.Config != "" {
		clients.Config = c.Resolve(sc.Slurm.Config)
	}
	sampling, err := cmp.Or(sc.Slurm.Sample, usualSampling).Parse()
	if err != nil {
		return config.Under("sample", err)
	}
	s.Reader = slurm.Platform{}.Live(clients.Read, cmp.Or(time.Duration(sc.Refresh), time.Minute))
	s.Live = &commands.Live{AlertAfter: cmp.Or(time.Duration(sc.Slurm.AlertAfter), 24*time.Hour), Sampling: sampling}
	return nil
}

// slurmFlag says to read the cluster that the clients on the PATH are set up for.
type slurmFlag bool

func (f *slurmFlag) add(set *pflag.FlagSet) {
	set.BoolVar((*bool)(f), "slurm", false, "read the Slurm cluster that scontrol here talks to")
}

// slurmSource takes the name that will be asked about, if there is one.
func slurmSource(subject string) commands.Source {
	const whileWatching = 30 * time.Second // SchedMD asks programs not to call often
	clients := &live.Reader{Subject: subject}
	return commands.Source{Name: "slurm", Reader: slurm.Platform{}.Live(clients.Read, whileWatching), Live: &commands.Live{}}
}

func isInstalled(client string) bool {
	_, err := exec.LookPath(client)
	return err == nil
}
