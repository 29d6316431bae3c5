package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

const (
	defaultMute = time.Hour
	longestMute = 30 * 24 * time.Hour
)

func muteCommand() command {
	usage := notify.Usage{
		Name: "mute", Arguments: "INCIDENT|SCOPE [TIME [REASON]]", Summary: "Silence an incident or a scope for a while",
		More: "Name an incident by its id or its quota. A scope, such as a namespace, is muted with the incidents that it has yet to get. " +
			"The time is an hour unless you say otherwise, and 30 days at most. Errors are still counted.",
		Examples: []string{"mute I1 2h", "mute team-example 1d", "mute N2_CPUS 1d we have asked Google for more"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.typed) == 0 {
			return Reply{}, misuse(usage, "name an incident or a scope")
		}
		length, reason, err := parseMute(call.typed)
		if err != nil {
			return Reply{}, err
		}
		return d.mute(ctx, call, length, reason)
	}}
}

// parseMute reads "INCIDENT [TIME [REASON]]". A reason without a time must be in quotes, as "forever" is no reason.
func parseMute(words []grammar.Word) (time.Duration, string, error) {
	length, rest := leadingDuration(words[1:])
	line := typedLine{command: "mute", target: words[0].Text, time: grammar.Texts(words[1 : len(words)-len(rest)])}
	line.reason = reasonIn(rest)
	if length > longestMute {
		return 0, "", errors.New("a mute lasts 30 days at most; write 30d or less")
	}
	if err := checkLength(line.reason); err != nil {
		return 0, "", err
	}
	doubt, _ := line.reason.Doubt(grammar.Ending)
	aboutTheCommand := slices.Contains([]notify.DoubtKind{notify.FlagInReason, notify.IDInReason, notify.CommandInReason}, doubt.Kind)
	if length == 0 && !line.reason.Quoted() && !aboutTheCommand {
		line.time = []string{"1h"}
		return 0, "", unclear(notify.NoTime, line.reason.Text(), notify.Reading{Kind: notify.AsCommand, Line: line.rewritten(nil, "")})
	}
	if length == 0 {
		length = defaultMute
	}
	return length, stored(line.reason), line.checkEnding()
}

func unmuteCommand() command {
	usage := notify.Usage{Name: "unmute", Arguments: "INCIDENT|SCOPE", Summary: "End a mute early", Examples: []string{"unmute I1"}}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one incident or scope")
		}
		return d.mute(ctx, call, 0, "")
	}}
}

// mute unmutes if the length is 0.
func (d *Desk) mute(ctx context.Context, call Call, length time.Duration, reason string) (Reply, error) {
	isStranger := len(d.People.Accounts(call.Person)) == 0
	if isStranger {
		return Reply{}, refuse(errNotListed, "only people who are listed in the configuration may mute or unmute, and you (%s) are not; ask a reviewer",
			call.Person)
	}
	word := strings.TrimRight(call.Words[0], ".,:")
	if number, isNumber := numbered(word, ""); isNumber {
		meant := []string{"unmute", storage.IncidentID(number).String()}
		if length > 0 {
			meant = slices.Concat([]string{"mute", meant[1]}, maskedTexts(call.typed[1:]))
		}
		return Reply{}, unclear(notify.BareNumber, word, notify.Reading{Kind: notify.AsCommand, Line: notify.Line{Words: meant}})
	}
	if strings.Contains(word, "*") {
		return Reply{}, fmt.Errorf("%q is many scopes, and this takes one and no pattern; name each by itself", word)
	}
	if _, isID := numbered(word, "I"); !isID {
		scopes, err := d.scopesNamed(ctx, word)
		if err != nil {
			return Reply{}, err
		}
		if len(scopes) > 0 {
			return d.muteScope(ctx, call, scopes, length, reason)
		}
	}
	return d.muteIncident(ctx, call, word, length, reason)
}

func (d *Desk) muteIncident(ctx context.Context, call Call, word string, length time.Duration, reason string) (Reply, error) {
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		incident, err := d.findIncident(tx, call, word)
		if err != nil {
			return Reply{}, err
		}
		source, err := d.Source(incident.Source)
		if err != nil {
			return Reply{}, err
		}
		if !d.actor(source, call.Person).mayReadIncident(incident) {
			return Reply{}, refuse(errNotOwner, "only the owners of what %s is about, and the reviewers, may mute or unmute it; ask one of them",
				incident.ID)
		}
		if call.mark != "" && call.mark != incident.Mark() {
			return Reply{}, refuse(errOtherCard, "that message is not of %[1]s as I have it now, as after a restored backup; read it with \"show %[1]s\"",
				incident.ID)
		}
		if length == 0 && incident.MutedUntil.IsZero() {
			return Reply{}, fmt.Errorf("%s is not muted, so there is nothing to undo", incident.ID)
		}
		if length == 0 && incident.MutedScope != "" {
			return Reply{}, fmt.Errorf("%[1]s is muted along with all of %[2]s; to end that, write \"unmute %[2]s\"", incident.ID, incident.MutedScope)
		}
		until := tx.Now.Add(length)
		reply := Reply{Message: notify.Muted(incident.ID, length, until)}
		if length == 0 {
			reply.Message = notify.Unmuted(incident.ID)
		}
		return reply, tx.Mute(incident.Topic, until, call.Person, reason)
	})
}

// findIncident takes an id, or the quota or scope of an open incident that the caller may read.
func (d *Desk) findIncident(tx *storage.Tx, call Call, word string) (storage.Incident, error) {
	const next = `"status" lists the open ones`
	if id, isID := numbered(word, "I"); isID {
		incident, err := tx.Incident(storage.IncidentID(id))
		if errors.Is(err, storage.ErrNotFound) {
			err = fmt.Errorf("there is no incident %s; %s", storage.IncidentID(id), next)
		}
		return incident, err
	}
	open, err := tx.OpenIncidents()
	if err != nil {
		return storage.Incident{}, err
	}
	var hints []string
	for _, i := range d.readableIncidents(call, d.Sources, open) {
		hints = append(hints, string(i.Resource), string(i.Scope))
	}
	call.Overheard = false // only ids are told of these
	var named []storage.Incident
	var ids []string
	for _, i := range d.readableIncidents(call, d.Sources, open) {
		names := []string{string(i.Resource), string(i.Scope), string(i.Scope) + "/" + string(i.Resource)}
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, word) }) {
			named = append(named, i)
			ids = append(ids, i.ID.String())
		}
	}
	switch len(named) {
	case 0:
		return storage.Incident{}, fmt.Errorf("no scope is named %[1]q and no open incident is about %[1]q, among those that you may see; %[2]s", word, input.Hint(word, hints, next))
	case 1:
		return named[0], nil
	default:
		return storage.Incident{}, fmt.Errorf("%d incidents are about %q; which do you mean: %s?", len(named), word, strings.Join(ids, ", "))
	}
}
