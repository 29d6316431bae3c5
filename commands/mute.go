package commands

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

const (
	defaultMute = time.Hour
	longestMute = 30 * 24 * time.Hour
)

func muteCommand() command {
	usage := notify.Usage{
		Name: "mute", Arguments: "INCIDENT [TIME]", Summary: "Silence an incident for a while",
		More:     "Name it by its id or its quota. The time is an hour unless you say otherwise, and 30 days at most. Errors are still counted.",
		Examples: []string{"mute I1 2h", "mute N2_CPUS 1d"},
	}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) == 0 {
			return Reply{}, misuse(usage, "name an incident")
		}
		length := defaultMute
		if text := strings.TrimLeft(strings.TrimPrefix(strings.Join(call.Words[1:], ""), "for"), "="); text != "" {
			var err error
			if length, err = ParseDuration(text); err != nil {
				return Reply{}, err
			} else if length > longestMute {
				return Reply{}, errors.New("a mute lasts 30 days at most; write 30d or less")
			}
		}
		return d.mute(ctx, call, length)
	}}
}

func unmuteCommand() command {
	usage := notify.Usage{Name: "unmute", Arguments: "INCIDENT", Summary: "End a mute early", Examples: []string{"unmute I1"}}
	return command{Usage: usage, stores: true, changes: true, run: func(d *Desk, ctx context.Context, call Call) (Reply, error) {
		if len(call.Words) != 1 {
			return Reply{}, misuse(usage, "name one incident")
		}
		return d.mute(ctx, call, 0)
	}}
}

// mute unmutes if the length is 0.
func (d *Desk) mute(ctx context.Context, call Call, length time.Duration) (Reply, error) {
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		incident, err := findIncident(tx, call.Words[0])
		if err != nil {
			return Reply{}, err
		}
		until := tx.Now.Add(length)
		reply := Reply{Message: notify.Muted(incident.ID, length, until)}
		switch source, err := d.Source(incident.Source); {
		case err != nil:
			return Reply{}, err
		case !source.mayMute(call.Person, incident):
			return Reply{}, fmt.Errorf("only the owners of what %s is about, and the reviewers, may mute or unmute it; ask one of them", incident.ID)
		case length == 0 && incident.MutedUntil.IsZero():
			return Reply{}, fmt.Errorf("%s is not muted, so there is nothing to undo", incident.ID)
		case length == 0:
			reply.Message = notify.Unmuted(incident.ID)
		}
		return reply, tx.Mute(incident.Topic, until, call.Person)
	})
}

// mayMute lets in those who may act for the incident's scope, or for every pool that it has errors from.
func (s Source) mayMute(p storage.Person, i storage.Incident) bool {
	return s.mayActFor(p, i.Scope) || !slices.ContainsFunc(i.Lines, func(l storage.Line) bool { return !s.mayActFor(p, quota.Scope(l.Subject)) })
}

// findIncident takes an id, or the quota or scope of an open incident.
func findIncident(tx *storage.Tx, word string) (storage.Incident, error) {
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
	var names, ids []string
	open = slices.DeleteFunc(open, func(i storage.Incident) bool {
		own := []string{string(i.Resource), string(i.Scope), string(i.Scope) + "/" + string(i.Resource)}
		names = append(names, own[:2]...)
		return !slices.ContainsFunc(own, func(name string) bool { return strings.EqualFold(name, word) })
	})
	for _, i := range open {
		ids = append(ids, i.ID.String())
	}
	switch len(open) {
	case 0:
		return storage.Incident{}, fmt.Errorf("no open incident is about %q; %s", word, input.Hint(word, names, next))
	case 1:
		return open[0], nil
	default:
		return storage.Incident{}, fmt.Errorf("%d incidents are about %q; which do you mean: %s?", len(open), word, strings.Join(ids, ", "))
	}
}

var spelledDuration = regexp.MustCompile(`^(\d{1,4})(d|days?|w|weeks?|hours?|minutes?|mins?)$`)

// ParseDuration reads a positive length of time, such as 30m, 2h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	length, err := time.ParseDuration(strings.ToLower(text))
	if m := spelledDuration.FindStringSubmatch(strings.ToLower(text)); m != nil {
		n, _ := strconv.Atoi(m[1])
		length, err = time.Duration(n)*map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}[m[2][0]], nil
	}
	if err != nil || length < time.Second {
		return 0, fmt.Errorf("%q is not a length of time; write one such as 30m, 2h or 7d", text)
	}
	return length, nil
}
