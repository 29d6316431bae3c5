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
		Name: "suggest", Arguments: "NAME [KEY=VALUE...] [details]", Summary: "Work out a safe size or cap",
		More:     `Add "details" to see the calculation.`,
		Examples: []string{"suggest tool-example memory=12Gi concurrent=2", "suggest ml/cpu-64 machines=20", "suggest N2_CPUS caps=split"},
	}
	onPlatform := func(h platform.Help) string { return h.Suggest }
	return command{Usage: usage, onPlatform: onPlatform, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := len(call.Words) > 1 && takeDetails(&call) // a lone word is the name
		f, err := d.findFirst(ctx, call, usage)
		if err != nil {
			return Reply{}, err
		}
		args, err := parseArguments(call.typed[1:], f.keySet())
		if err != nil {
			return Reply{}, err
		}
		if len(args.reason) > 0 {
			return Reply{}, misuse(usage, fmt.Sprintf("%q is not a setting", stored(args.reason)))
		}
		m, err := f.Suggest(f.viewer.Viewer, args.settings)
		return Reply{Message: f.withSource(m)}.atLength(details, "suggest", call), err
	}}
}

// findFirst finds what the first word of "NAME KEY=VALUE..." names.
func (d *Desk) findFirst(ctx context.Context, call Call, usage notify.Usage) (found, error) {
	if len(call.typed) == 0 || grammar.IsSetting(call.typed[0].Text) {
		return found{}, misuse(usage, "name a job, namespace or pool first")
	}
	return d.find(ctx, call, call.typed[0].Text)
}
