package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/commands"
	out "github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/storage"
)

// take keeps a message that is meant for the bot, or a thumbs-up on a request. Notices, which bots send, and edits
// are neither.
func (r *reader) take(ctx context.Context, room id.RoomID, e *event.Event) error {
	var c event.MessageEventContent
	if json.Unmarshal(e.Content.VeryRaw, &c) != nil {
		return nil //nolint:nilerr // anyone may send an event of any shape
	}
	in := storage.Incoming{Key: string(e.ID), From: storage.Matrix.Account(string(e.Sender))}
	place, wanted := r.placeOf(room, e.ID, c.RelatesTo)
	switch in.Place = place; {
	case !wanted:
	case e.Type.Type == event.EventReaction.Type && thumbsUp.MatchString(c.RelatesTo.GetAnnotationKey()) && eventID.MatchString(string(c.RelatesTo.EventID)):
		words, thread, err := r.session.Approval(ctx, room, c.RelatesTo.GetAnnotationID())
		if err != nil {
			return err
		}
		in.Words, in.Place.Thread, in.Place.Answers, wanted = words, out.MessageID(room, thread), "", len(words) > 0
	case e.Type.Type == event.EventMessage.Type && c.MsgType == event.MsgText && c.NewContent == nil && c.RelatesTo.GetReplaceID() == "":
		in.Text, wanted = addressed(c, r.session.Client.UserID, r.names)
	default:
		wanted = false
	}
	if wanted {
		r.incoming = append(r.incoming, in)
	}
	return nil
}

// placeOf is the thread that an event is in, or else the one that it starts.
func (r *reader) placeOf(room id.RoomID, e id.EventID, relation *event.RelatesTo) (storage.Place, bool) {
	destination, listed := r.session.Destination(room)
	return storage.Place{Destination: destination, Thread: out.MessageID(room, cmp.Or(relation.GetThreadParent(), e)), Answers: out.MessageID(room, e)}, listed
}

var (
	thumbsUp = regexp.MustCompile(`^[👍✅✔☑][\x{1f3fb}-\x{1f3ff}\x{fe0f}]*$`)
	eventID  = regexp.MustCompile(`^\$\S{1,254}$`)
	prefixed = regexp.MustCompile("^(?:```\\w*\\n|`*)((?i:!|//?)(?i:quota(?:bot)?))[:,]?(?:[\\s\\x{a0}`]|$)")
	// Older clients start a reply with the message that it answers.
	replyFallback     = regexp.MustCompile(`^> (?:\* )?<@[^>]+>.*\n(?:>.*\n)*`)
	htmlReplyFallback = regexp.MustCompile(`(?s)<mx-reply>.*</mx-reply>`)
	pill              = regexp.MustCompile(`<a [^>]*href=["']https://matrix\.to/#/([^"'?]+)[^>]*>([^<]+)</a>`)
	blockquote        = regexp.MustCompile(`(?s)<blockquote>.*</blockquote>`)
	tag               = regexp.MustCompile(`<[^>]*>`)
	markdownPill      = regexp.MustCompile(`\[[^\[\]]*\]\(https://matrix\.to/#/([^()?\s]+)[^()\s]*\)`)
)

// addressed returns a message's text if it starts with the prefix or names the bot. A reply to the bot is not enough,
// although it lists the bot among its mentions: people answer each other that way too.
func addressed(c event.MessageEventContent, me id.UserID, names []string) (string, bool) {
	isMe := func(target string) bool {
		user, _ := url.PathUnescape(target)
		return user == string(me)
	}
	page := htmlReplyFallback.ReplaceAllString(c.FormattedBody, "")
	text := withWholeQuotes(strings.ReplaceAll(replyFallback.ReplaceAllString(c.Body, ""), commands.Mention, ""), page)
	if opening := prefixed.FindStringSubmatch(commands.Unquoted(text)); opening != nil && !commands.Cites(commands.Unquoted(text)) {
		// Where it stands first in a line, so not in a quotation.
		at := regexp.MustCompile(`(?m)^[^>\n]*?` + opening[1]).FindStringIndex(text)
		return commands.Addressed(text[:at[1]-len(opening[1])] + commands.Mention + text[at[1]:])
	}
	text = markdownPill.ReplaceAllStringFunc(text, func(link string) string {
		if isMe(markdownPill.FindStringSubmatch(link)[1]) {
			return commands.Mention
		}
		return link
	})
	text = regexp.MustCompile(regexp.QuoteMeta(string(me))+`($|[^\w.-]|\.\s)`).ReplaceAllString(text, commands.Mention+"$1")
	for _, m := range pill.FindAllStringSubmatch(page, -1) {
		if isMe(m[1]) && !strings.Contains(text, commands.Mention) {
			text = strings.Replace(strings.Replace(text, html.UnescapeString(m[2]), commands.Mention, 1), "@"+commands.Mention, commands.Mention, 1)
		}
	}
	pinged := c.Mentions.Has(me) && c.RelatesTo.GetNonFallbackReplyTo() == ""
	for _, name := range names {
		// As typed by hand, or by a client without pills.
		called := `@` + regexp.QuoteMeta(name) + `\b|` + regexp.QuoteMeta(name) + `[:,]`
		if pinged {
			called += `|` + regexp.QuoteMeta(name) + `\b`
		}
		text = regexp.MustCompile(`^(?i:`+called+`)([:,]?(?:\s|$))`).ReplaceAllString(text, commands.Mention+"$1")
	}
	if pinged && !strings.Contains(text, commands.Mention) && c.RelatesTo.GetReplyTo() == "" && commands.Unquoted(text) != "" {
		return text, true
	}
	return commands.Addressed(text)
}

// withWholeQuotes marks the lines that Markdown has drawn into a quotation although they have no ">".
func withWholeQuotes(body, page string) string {
	quoted, lines := html.UnescapeString(tag.ReplaceAllString(blockquote.FindString(page), "")), strings.Split(body, "\n")
	for i := 1; i < len(lines); i++ {
		if line := strings.Trim(lines[i], " `"); strings.HasPrefix(lines[i-1], ">") && line != "" && strings.Contains(quoted, line) {
			lines[i] = "> " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
