package main

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/cloud"
	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/commands/platform/slurm"
	"github.com/quotabot/quotabot/quota/condor"
)

// platformOptions are what one source's configuration or flags say to each platform.
type platformOptions struct {
	tuning condor.Tuning
	cloud  cloud.Options
}

// platforms is the one list of them. A dump goes to the first that knows its content, so Kubernetes stays last.
func (o *platformOptions) platforms() platform.List {
	return platform.List{slurm.Platform{}, o.htcondor(), o.clouds(), kubernetes.Platform{}}
}

func (o *platformOptions) htcondor() htcondor.Platform { return htcondor.Platform{Tuning: o.tuning} }

func (o *platformOptions) clouds() cloud.Platform { return cloud.Platform{Options: &o.cloud} }

// allPlatforms is for what needs no source's options, such as a pasted error.
func allPlatforms() platform.List { return new(platformOptions).platforms() }
