package commands

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func statusCommand() command {
	usage := notify.Usage{
		Name: "status", Arguments: "[SCOPE] [details]", Summary: "Show use against limits, and who holds what",
		More: `SCOPE may also be a source. Only reviewers see the other tenants by name. Add "details" to see more. ` +
			`"status all" lists every scope, the fullest first, and "status near" those that are near a limit.`,
		Examples: []string{"status", "status all", "status team-example", "status N2_CPUS"},
	}
	onPlatform := func(h platform.Help) string { return h.Status }
	return command{Usage: usage, onPlatform: onPlatform, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		details := takeDetails(&call)
		all := takeFlag(&call.Words, "all", "--all")
		near := takeFlag(&call.Words, "near", "--near")
		if call.Namespace != "" && len(call.Words) == 0 {
			call.Words = []string{call.Namespace}
			call.namesScope = true
		}
		if len(call.Words) > 1 {
			return Reply{}, misuse(usage, "name one scope at most")
		}
		if all || near || call.Export {
			return d.statusList(ctx, call, near)
		}
		reply, err := d.status(ctx, call, details)
		return reply.atLength(details, "status", call), err
	}}
}

func (d *Desk) status(ctx context.Context, call Call, details bool) (Reply, error) {
	if sources, isOfSources := d.sourcesNamed(call.Words); isOfSources {
		return d.overview(ctx, call, sources, details)
	}
	f, err := d.find(ctx, call, call.Words[0])
	if err != nil {
		return Reply{}, err
	}
	return Reply{Message: f.withSource(f.StatusFor(f.viewer.Viewer))}, nil
}

// overview shows whole sources. One that cannot be read does not hide the others.
func (d *Desk) overview(ctx context.Context, call Call, sources []Source, details bool) (Reply, error) {
	if len(sources) == 0 {
		return Reply{}, errNoSource
	}
	var parts []notify.SourceStatus
	for _, s := range sources {
		state, err := d.open(ctx, s)
		switch {
		case err == nil:
			state = platform.WithLatestErrors(ctx, state, "")
			words := state.StatusFor(d.viewer(s, call).Viewer)
			parts = append(parts, notify.SourceStatus{Source: s.Name, Message: words, Stale: !d.IsCurrent(ctx, s.Name)})
		case len(sources) == 1:
			return Reply{}, err
		default:
			parts = append(parts, notify.SourceStatus{Source: s.Name, Message: notify.Failure(err), Unread: true})
		}
	}
	m := severalSources(parts, "status", call.Terminal, details)
	if d.Store == nil {
		return Reply{Message: m}, nil
	}
	incidents, err := storage.Read(ctx, d.Store, (*storage.Tx).OpenIncidents)
	incidents = d.readableIncidents(call, sources, incidents)
	return Reply{Message: m.Then(notify.Incidents(incidents, d.Platforms.Waiter))}, err
}

// severalSources puts one command's answers together. It is brief where a chat could not take all of each.
func severalSources(parts []notify.SourceStatus, command string, inTerminal, details bool) prose.Message {
	const mostInFull = 4
	var m prose.Message
	for _, part := range parts {
		m = m.Then(notify.Titled(part.Source, len(parts) > 1, part.Message))
	}
	if len(parts) > mostInFull && !inTerminal {
		m = notify.BriefStatus(parts, command)
	}
	if len(parts) > 1 && !details {
		m = notify.ShortStatus(parts, m)
	}
	return m
}

// readableIncidents keeps those of some sources that the caller may be shown here.
func (d *Desk) readableIncidents(call Call, sources []Source, incidents []storage.Incident) []storage.Incident {
	viewers := map[storage.SourceName]viewer{}
	for _, s := range sources {
		viewers[s.Name] = d.viewer(s, call)
	}
	var readable []storage.Incident
	for _, incident := range incidents {
		if v, wanted := viewers[incident.Source]; wanted && v.mayReadIncident(incident) {
			readable = append(readable, incident)
		}
	}
	return readable
}
