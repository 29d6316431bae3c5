package commands_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// An office of people acts at random. Each reads a card only now and then, and so often decides on one that is out of
// date. The test keeps its own record, by account, of who has agreed to which values.

type member struct {
	account storage.Account
	read    map[storage.RequestID][]card // oldest first
	agreed  map[storage.RequestID][]quota.Change
}

// card is what someone has read.
type card struct {
	revision int
	changes  []quota.Change
	buttons  []prose.Action
}

type office struct {
	*rig.Rig
	t          *testing.T
	dice       *rand.Rand
	members    []*member // the first two are reviewers
	requesters map[storage.RequestID]*member
	lostMark   string // of a request that a restored backup no longer has
	events     int
	opened     int
}

func pick[T any](o *office, choices ...T) T { return choices[o.dice.IntN(len(choices))] }

func (o *office) stored(id storage.RequestID) storage.Request {
	r, err := storage.Read(o.t.Context(), o.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	o.Must(err)
	return r
}

// watchedForge is where the property is checked.
type watchedForge struct {
	notify.Forge
	office *office
}

func (f watchedForge) OpenPatch(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	o := f.office
	changes := o.stored(p.Request).Revision.Changes
	covered := slices.ContainsFunc(o.members[:2], func(m *member) bool {
		unseen := slices.ContainsFunc(changes, func(c quota.Change) bool { return !slices.Contains(m.agreed[p.Request], c) })
		return m != o.requesters[p.Request] && !unseen
	})
	if !covered {
		o.t.Errorf("%s was opened with values that no other reviewer has agreed to: %+v\n%+v", p.Request, changes, o.stored(p.Request).Steps)
	}
	o.opened++
	return f.Forge.OpenPatch(ctx, p)
}

// rename gives everyone a name that may have been another's.
func (o *office) rename() {
	names := []storage.Person{"ana", "ben", "cleo", "dev"}
	o.dice.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	o.Desk.People = notify.People{o.members[0].account: names[0], o.members[1].account: names[1], o.members[2].account: names[2]}
	for i := range o.Desk.Sources {
		o.Desk.Sources[i].Reviewers = names[:2]
	}
}

// do runs a line or, if there are words, a button. It returns the request that changed, if any.
func (o *office) do(m *member, line string, words ...string) storage.RequestID {
	call := commands.Call{Person: o.Desk.People.Identify(m.account), Words: words, Pressed: len(words) > 0}
	if call.Pressed {
		reply, _ := o.Desk.Run(o.t.Context(), call)
		return reply.Acted
	}
	reply, _ := o.Desk.Hear(o.t.Context(), call, line)
	return reply.Acted
}

func (o *office) look(m *member, id storage.RequestID) {
	reply, err := o.Desk.Hear(o.t.Context(), commands.Call{Person: o.Desk.People.Identify(m.account)}, "show "+id.String()+" details")
	if err == nil {
		rev := o.stored(id).Revision
		m.read[id] = append(m.read[id], card{rev.Number, rev.Changes, reply.Message.Actions})
	}
}

// approve goes by any card that the member has read, however old.
func (o *office) approve(m *member, id storage.RequestID) {
	cards := m.read[id]
	if len(cards) == 0 {
		return
	}
	c := pick(o, cards[len(cards)-1], cards[len(cards)-1], pick(o, cards...))
	var acted storage.RequestID
	if len(c.buttons) > 0 && o.dice.IntN(2) == 0 {
		acted = o.do(m, "", c.buttons[0].Words...)
	} else {
		acted = o.do(m, fmt.Sprintf(pick(o, "approve %[1]s", "approve %s rev=%d", `approve %s.%d "it is due"`), id, c.revision))
	}
	if acted != 0 {
		m.agreed[id] = append(m.agreed[id], c.changes...)
	}
}

// revise agrees to the limits that the line names, at the values that it gives, and to no others.
func (o *office) revise(m *member, id storage.RequestID) {
	n := quota.Amount(13 + o.dice.IntN(20))
	type setting struct {
		text string
		sets func(quota.Change) bool
	}
	s := pick(o,
		setting{fmt.Sprintf("memory=%dGi", n), func(c quota.Change) bool { return c.Kind == quota.JobCap && c.New == n*quota.GiB }},
		setting{fmt.Sprintf("total=%dGi", 3*n), func(c quota.Change) bool { return c.Kind == quota.TotalQuota && c.New == 3*n*quota.GiB }},
		setting{fmt.Sprintf("pods=%d", 2*n), func(c quota.Change) bool { return c.Resource == "pods" && c.New == 2*n }},
		setting{fmt.Sprintf("max=%d", n), func(c quota.Change) bool { return c.Kind == quota.PoolCap && c.New == n }},
		setting{fmt.Sprintf("cpu-32=%d", n), func(c quota.Change) bool { return c.Scope == "ml/cpu-32" && c.New == n }},
		setting{pick(o, "caps=split", "caps=safe", "concurrent=2", "concurrent=3"), func(quota.Change) bool { return false }},
	)
	if o.do(m, fmt.Sprintf("revise %s %s %s", id, s.text, pick(o, "", "", "that will do"))) == 0 {
		return
	}
	for _, c := range o.stored(id).Revision.Changes {
		if s.sets(c) {
			m.agreed[id] = append(m.agreed[id], c)
		}
	}
}

// talk says things that agree to nothing.
func (o *office) talk(m *member, r storage.Request) {
	o.do(m, strings.NewReplacer("ID", r.ID.String(), "REV", fmt.Sprint(r.Revision.Number)).Replace(pick(o,
		"approve ID rev=REV only if the others agree", "approve ID RREV", "approve ID REV", "approve ID rev=REV --dry-run", "approve ID rev=REV?",
		"please approve ID", "ID looks good", "revise ID these look too low", "revise ID only 13Gi please", "revise ID caps=split --preview",
		"comment ID approve ID rev=REV", "deny ID too large\napprove ID rev=REV", "`approve ID rev=REV` would do it", "> approve ID rev=REV\nreally?",
	)))
}

func (o *office) step() {
	m := pick(o, o.members...)
	open, err := storage.Read(o.t.Context(), o.Desk.Store, (*storage.Tx).OpenRequests)
	o.Must(err)
	roll := o.dice.IntN(100)
	if len(open) == 0 || roll < 8 {
		line := pick(o, "request big-job memory=14Gi", "request team-example pods=21", "request tool-example memory=12Gi", "request ml/gpu-1 max=12")
		if id := o.do(m, line); id != 0 {
			o.requesters[id] = m
		}
		return
	}
	switch r := pick(o, open...); {
	case r.State == storage.Opened:
		o.do(o.members[0], "cancel "+r.ID.String())
	case roll < 25:
		o.look(m, r.ID)
	case roll < 35:
		o.look(m, r.ID)
		o.approve(m, r.ID)
	case roll < 55:
		o.approve(m, r.ID)
	case roll < 85:
		o.revise(m, r.ID)
	case roll < 90:
		o.talk(m, r)
	case roll < 94:
		o.do(m, "", "approve", r.ID.String(), fmt.Sprint("rev=", r.Revision.Number), o.lostMark)
	case roll < 97:
		o.rename()
	default: // the bot proposes caps, or revises its own proposal
		o.events += 2
		_, err := o.Ingest(o.t.Context(), demo.Errors("ml/cpu-32", "N2_CPUS", pick(o, 256, 320, 384), o.events, 2))
		o.Must(err)
	}
}

func TestNoPatchOpensWithValuesThatNoOtherReviewerHasSeen(t *testing.T) {
	t.Parallel()
	const steps, fewestOpened = 900, 10
	lost := button(t, asked(t), prose.Approve)
	for seed := range uint64(2) {
		if testing.Short() && seed > 0 {
			break
		}
		r := rig.New(t)
		o := &office{Rig: r, t: t, dice: rand.New(rand.NewPCG(seed, 0)), requesters: map[storage.RequestID]*member{}, lostMark: lost[len(lost)-1]} //nolint:gosec // it must repeat
		r.Desk.Forge = watchedForge{r.Desk.Forge, o}
		for _, account := range []storage.Account{"slack:U01", "slack:U02", "slack:U03", "slack:U04"} {
			o.members = append(o.members, &member{account, map[storage.RequestID][]card{}, map[storage.RequestID][]quota.Change{}})
		}
		o.rename()
		for range steps {
			o.step()
			if o.dice.IntN(3) > 0 { // else the next step comes before the bot's jobs
				r.Must(r.Settle(t.Context()))
			}
		}
		if o.opened < fewestOpened {
			t.Errorf("seed %d opened only %d patches, which shows too little", seed, o.opened)
		}
	}
}
