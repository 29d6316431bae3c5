package commands

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
)

func suggestCommand() command {
	usage := notify.Usage{
		Name: "suggest", Arguments: "NAME [KEY=VALUE...]", Summary: "Work out a safe size or cap, with its sums",
		Examples: []string{"suggest tool-example memory=12Gi concurrent=2", "suggest ml/cpu-64 machines=20", "suggest N2_CPUS caps=split"},
	}
	onPlatform := func(h platform.Help) string { return h.Suggest }
	return command{Usage: usage, onPlatform: onPlatform, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		f, args, err := d.findWithArguments(ctx, call, usage)
		if err != nil {
			return Reply{}, err
		}
		if len(args.reason) > 0 {
			return Reply{}, misuse(usage, fmt.Sprintf("%q is not a setting", stored(args.reason)))
		}
		m, err := f.Suggest(f.viewer.Viewer, args.settings)
		return Reply{Message: f.withSource(m)}, err
	}}
}

// findWithArguments reads "NAME KEY=VALUE... REASON".
func (d *Desk) findWithArguments(ctx context.Context, call Call, usage notify.Usage) (found, arguments, error) {
	if len(call.typed) == 0 || grammar.IsSetting(call.typed[0].Text) {
		return found{}, arguments{}, misuse(usage, "name a job, namespace or pool first")
	}
	f, err := d.find(ctx, call, call.typed[0].Text)
	if err != nil {
		return found{}, arguments{}, err
	}
	args, err := parseArguments(call.typed[1:], f.keySet())
	return f, args, err
}
