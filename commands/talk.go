package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Talk is what the bot remembers of one person in one thread. None of it gives a right: each line that follows from it
// is run as if they had typed it.
type Talk struct {
	speaker storage.Speaker
	memory
}

type memory struct {
	Last sentence.Meaning `json:"last,omitzero"`
	// Request is the latest that was spoken of, and OnRequest says that the last answer was about it.
	Request   storage.RequestID `json:"request,omitempty"`
	OnRequest bool              `json:"on_request,omitempty"`
	Incident  string            `json:"incident,omitempty"`

	Remedies  []prose.Remedy `json:"remedies,omitempty"`
	Suggested []string       `json:"suggested,omitempty"` // the first request among them, or in the answer's text

	Answered bool      `json:"answered,omitempty"` // the bot has said something to them here
	CalledAt time.Time `json:"called_at,omitzero"` // when they last said something that another person might answer

	// These hold only for the next line.
	Offer   *offer   `json:"offer,omitempty"`
	Asked   question `json:"asked,omitempty"`
	Choices []string `json:"choices,omitempty"` // the names that the last answer has listed
}

// offer is a change that has been shown, and that a yes would make.
type offer struct {
	Words []string       `json:"words"`
	Shown storage.Digest `json:"shown,omitempty"` // of its values; empty if its words say it all
	At    time.Time      `json:"at"`
	// Tally is who would review it, as its preview said. It is only told, and decides nothing.
	Tally notify.Tally `json:"tally,omitzero"`
}

// question is what the bot has asked for, to go on with the last meaning.
type question string

const (
	whichName  question = "name"
	whoseScope question = "scope"
	howMuch    question = "amount"
	isThatIt   question = "guess" // it has taken a misspelt name for another
)

// digestOf stands for all that a preview shows of a revision.
func digestOf(rev storage.Revision) storage.Digest {
	return storage.DigestOf(fmt.Sprint(rev.Number, rev.Subject, rev.Changes, rev.Term.For, rev.Term.Until.Unix()))
}

// agreedToOther reports whether a yes was to other values than a revision has turned out to have.
func (c Call) agreedToOther(rev storage.Revision) bool {
	return c.agreedTo != "" && c.agreedTo != digestOf(rev)
}

// TalkOf reads what is remembered for a call. In a thread that is new to the person, that is the request or the
// incident which the thread is about.
func (d *Desk) TalkOf(ctx context.Context, call Call) (*Talk, error) {
	place := call.Place
	t := &Talk{speaker: storage.Speaker{Destination: place.Destination, Thread: place.Thread, Person: call.Person}}
	err := d.Store.View(ctx, func(tx *storage.Tx) error {
		body, err := tx.Talk(t.speaker)
		if err != nil {
			return err
		}
		if body != nil {
			_ = json.Unmarshal(body, &t.memory) // what cannot be read is forgotten
		}
		hasSubject := t.Last.Intent != sentence.Unknown || t.Request != 0 || t.Incident != ""
		if hasSubject || place.Thread == "" {
			return nil
		}
		return t.startFromThread(tx)
	})
	return t, err
}

func (t *Talk) startFromThread(tx *storage.Tx) error {
	names, err := tx.NamesInThread(t.speaker.Destination, t.speaker.Thread)
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !sentence.IsRecordID(name) }) {
		if id, isIncident := numbered(name, "I"); isIncident {
			incident, err := tx.Incident(storage.IncidentID(id))
			if err != nil || len(incident.Lines) == 0 {
				continue // it has been pruned
			}
			t.Incident = name
			t.Last = sentence.Meaning{Intent: sentence.Why, Name: incident.Lines[0].Subject}
			continue
		}
		id, _ := numbered(name, "R")
		r, err := tx.Request(storage.RequestID(id))
		if err != nil {
			return err
		}
		t.turnTo(r)
	}
	return nil
}

// turnTo makes a request what the talk is about.
func (m *memory) turnTo(r storage.Request) {
	m.Request = r.ID
	m.OnRequest = true
	m.Remedies = nil
	m.Suggested = nil
	m.Last = sentence.Meaning{Intent: sentence.Show, Name: r.Revision.Subject, Wish: wishOf(r)}
}

// Save belongs in the transaction that stores the answer.
func (t *Talk) Save(tx *storage.Tx) error {
	body, err := json.Marshal(t.memory)
	if err != nil {
		return fmt.Errorf("encode the talk: %w", err)
	}
	return tx.SetTalk(t.speaker, body)
}

// Converse is Hear for a caller that stores no answers, such as the console.
func (d *Desk) Converse(ctx context.Context, call Call, text string) (reply Reply, err error) {
	call.Talk, err = d.TalkOf(ctx, call)
	if err != nil {
		return Reply{}, err
	}
	reply, err = d.Hear(ctx, call, text)
	// A talk that cannot be stored must not turn an answer into a failure, after which nothing would have changed.
	_ = d.Store.Update(context.WithoutCancel(ctx), call.Talk.Save)
	return reply, err
}

// turn is the work on one line of a talk.
type turn struct {
	*Desk
	call   Call
	talk   *Talk
	before memory // the talk as the line found it
}

func (d *Desk) newTurn(call Call) *turn {
	t := &turn{Desk: d, call: call, talk: cmp.Or(call.Talk, &Talk{})}
	t.before = t.talk.memory
	t.talk.Offer = nil
	t.talk.Asked = ""
	t.talk.Choices = nil
	return t
}

// Press runs the exact command of a button or a form, and remembers it as if it had been typed.
func (d *Desk) Press(ctx context.Context, call Call) (Reply, error) {
	return d.newTurn(call).runCall(ctx, call)
}

func (t *turn) run(ctx context.Context, words ...string) (Reply, error) {
	return t.runCall(ctx, t.call.with(words...))
}

// runCall runs a command, and remembers what it was about.
func (t *turn) runCall(ctx context.Context, call Call) (Reply, error) {
	reply, err := t.Run(ctx, call)
	if doubt, inDoubt := errors.AsType[*notify.UnclearError](err); inDoubt {
		t.offerReading(doubt)
	}
	if err != nil {
		return reply, err
	}
	t.remember(ctx, call.Words, reply)
	if reply.offer != nil {
		t.offer(*reply.offer)
	}
	// After a slash command, a bare yes would go to the channel and not to the bot.
	if reply.offer != nil && call.Place.Only == "" {
		reply.Message = notify.SayYes(reply.Message)
	}
	return reply, nil
}

func (t *turn) offer(o offer) {
	o.At = t.now()
	t.talk.Offer = &o
}

// offerReading lets a yes answer "Did you mean this?", but for a decision, which must be typed.
func (t *turn) offerReading(doubt *notify.UnclearError) {
	for _, reading := range doubt.Readings {
		if reading.Kind == notify.AsCommand && !slices.Contains([]string{"approve", "deny"}, reading.Line.Words[0]) {
			t.offer(offer{Words: reading.Line.Exact()})
			return
		}
	}
}

var intentOfCommand = map[string]sentence.Intent{
	"why": sentence.Why, "watch": sentence.Why, "status": sentence.Status, "idle": sentence.Idle, "suggest": sentence.Size, "request": sentence.Change,
}

func (t *turn) remember(ctx context.Context, words []string, reply Reply) {
	command := strings.ToLower(words[0])
	named := ""
	if len(words) > 1 {
		named = words[1]
	}
	if reply.Acted != 0 {
		named = reply.Acted.String()
	}
	switch {
	case requestID.MatchString(named):
		if r, _, err := t.request(ctx, named); err == nil {
			t.talk.turnTo(r)
		}
		if command == "cancel" { // they are done with it
			t.talk.memory = memory{Request: t.talk.Request}
		}
	case sentence.IsRecordID(named):
		t.talk.Incident = strings.ToUpper(named)
	case intentOfCommand[command] != "":
		if command != "watch" && (named != t.talk.Last.Name || command != "status") {
			t.talk.Remedies = reply.Message.Remedies(Words)
			t.talk.Suggested = reply.Message.FirstCommand(Words, "request")
		}
		t.talk.OnRequest = false
		t.talk.Last = sentence.Meaning{Intent: intentOfCommand[command], Name: named, Wish: sentence.WishOf(words[min(2, len(words)):])}
		if _, err := t.Source(storage.SourceName(named)); err == nil || named == "" { // "it" is still the last job
			t.talk.Last.Name = t.before.Last.Name
		}
	}
}
