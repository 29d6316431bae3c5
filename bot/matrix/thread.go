package matrix

import (
	"context"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/commands"
	out "github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/storage"
)

// takeText keeps a message that names the bot, replies to it, or is in a thread that it is part of.
func (r *reader) takeText(ctx context.Context, e *event.Event, c event.MessageEventContent, in storage.Incoming) error {
	me := r.session.Client.UserID
	text, named := addressed(c, me, r.names)
	in.Text = markOthers(text, c.FormattedBody, me)
	if !named && commands.Unquoted(text) == "" {
		return nil
	}
	parent, err := r.parentOf(ctx, e.RoomID, c.RelatesTo)
	if err != nil {
		return err
	}
	// A client without threads can only reply. That carries on the thread of the message which it replies to.
	root := c.RelatesTo.GetThreadParent()
	if root == "" {
		root = parent.Thread
	}
	thread := out.MessageID(e.RoomID, root)
	isOurs := parent.Sender == me
	if !isOurs && root != "" {
		isOurs, err = r.isPartOf(ctx, in.Place.Destination, thread)
		if err != nil {
			return err
		}
	}
	if isOurs {
		in.Place.Thread = thread
	}
	switch {
	case named:
	case !isOurs:
		return nil
	case parent.Sender == me:
		in.Replies = true
	case parent.Sender != "" && parent.Sender != e.Sender: // it is to that person, as if it opened with their name
		in.Unaddressed = true
		in.Text = handle(parent.Sender) + " " + in.Text
	default:
		in.Unaddressed = true
	}
	r.incoming = append(r.incoming, in)
	return nil
}

// parentOf is zero for a message that is no reply. In a thread, every message passes for one to older clients.
func (r *reader) parentOf(ctx context.Context, room id.RoomID, relation *event.RelatesTo) (out.Parent, error) {
	target := relation.GetNonFallbackReplyTo()
	if !eventID.MatchString(string(target)) {
		return out.Parent{}, nil
	}
	return r.session.Parent(ctx, room, target)
}

// isPartOf also counts a thread in which the bot has been called within this batch, as after an outage.
func (r *reader) isPartOf(ctx context.Context, room storage.Destination, thread storage.ChatID) (bool, error) {
	if slices.ContainsFunc(r.incoming, func(in storage.Incoming) bool { return in.Place.Thread == thread }) {
		return true, nil
	}
	return storage.Read(ctx, r.Store, func(tx *storage.Tx) (bool, error) { return tx.IsInThread(room, thread) })
}

// handle is a user as one word that a sentence takes for a person.
func handle(user id.UserID) string { return "@" + user.Localpart() }

// markOthers puts a handle for each link to another user. Its label is a display name, which could be any words.
func markOthers(text, page string, me id.UserID) string {
	otherIn := func(target string) (id.UserID, bool) {
		user, _ := url.PathUnescape(target)
		return id.UserID(user), strings.HasPrefix(user, "@") && id.UserID(user) != me
	}
	text = markdownPill.ReplaceAllStringFunc(text, func(link string) string {
		if user, isOther := otherIn(markdownPill.FindStringSubmatch(link)[1]); isOther {
			return handle(user)
		}
		return link
	})
	const mostPills = 20
	for _, m := range pill.FindAllStringSubmatch(htmlReplyFallback.ReplaceAllString(page, ""), mostPills) {
		user, isOther := otherIn(m[1])
		label := strings.TrimPrefix(html.UnescapeString(m[2]), "@")
		asWord, err := regexp.Compile(`(?:^|[\s(])(@?` + regexp.QuoteMeta(label) + `)(?:$|[\s:,.;!?)'])`)
		if !isOther || label == "" || err != nil {
			continue
		}
		if at := asWord.FindStringSubmatchIndex(text); at != nil {
			text = text[:at[2]] + handle(user) + text[at[3]:]
		}
	}
	return text
}
