package commands

import (
	"context"

	"github.com/quotabot/quotabot/notify"
)

func helpCommand() command {
	usage := notify.Usage{
		Name: "help", Arguments: "[COMMAND|details]", Summary: "List the commands, or explain one",
		Examples: []string{"help", "help request"},
	}
	return command{Usage: usage, run: func(d *Desk, _ context.Context, call Call) (Reply, error) {
		details := takeDetails(&call)
		switch {
		case len(call.Words) == 0 && details:
			return Reply{Message: notify.Help(Usages(d.Platforms))}, nil
		case len(call.Words) == 0:
			return Reply{Message: notify.ShortHelp(Usages(d.Platforms))}, nil
		}
		c, err := lookUp(call.Words[0])
		return Reply{Message: notify.HelpOn(c.usageOn(d.Platforms))}, err
	}}
}
