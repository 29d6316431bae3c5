package commands

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/notify"
)

func suggestCommand() command {
	usage := notify.Usage{
		Name: "suggest", Arguments: "NAME [KEY=VALUE...]", Summary: "Work out a safe size or cap, with its sums",
		More:     "For a job, or a namespace whose job does not exist yet: memory=, cpu=, gpu= and concurrent=. For a pool: machines=. For a cloud quota: caps=split. For HTCondor: the settings that would help, or with memory=, cpu=, disk= or gpu= whether the job would start.",
		Examples: []string{"suggest tool-example memory=12Gi concurrent=2", "suggest ml/cpu-64 machines=20", "suggest N2_CPUS caps=split"},
	}
	return command{Usage: usage, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		f, s, extra, err := d.findWithSettings(ctx, call, usage)
		if err != nil {
			return Reply{}, err
		} else if extra != "" {
			return Reply{}, misuse(usage, fmt.Sprintf("%q is not a setting", extra))
		}
		m, err := f.suggest(f.viewer, s)
		return Reply{Message: m}, err
	}}
}

// findWithSettings reads "NAME KEY=VALUE... REASON".
func (d *Desk) findWithSettings(ctx context.Context, call Call, usage notify.Usage) (found, settings, string, error) {
	if len(call.Words) == 0 || pair.MatchString(call.Words[0]) {
		return found{}, nil, "", misuse(usage, "name a job, namespace or pool first")
	}
	f, err := d.find(ctx, call, call.Words[0])
	if err != nil {
		return f, nil, "", err
	}
	s, reason, err := parseSettings(call.Words[1:], f.keys())
	return f, s, reason, err
}
