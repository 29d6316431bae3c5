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

// take keeps a message that may be meant for the bot, or a thumbs-up on a request. Notices, which bots send, and edits
// are neither.
func (r *reader) take(ctx context.Context, room id.RoomID, e *event.Event) error {
	var c event.MessageEventContent
	if json.Unmarshal(e.Content.VeryRaw, &c) != nil {
		return nil //nolint:nilerr // anyone may send an event of any shape
	}
	place, listed := r.placeOf(room, e.ID, c.RelatesTo)
	if !listed {
		return nil
	}
	in := storage.Incoming{Key: string(e.ID), From: storage.Matrix.Account(string(e.Sender)), Place: place}
	switch {
	case isThumbsUp(e, c):
		words, thread, err := r.session.Approval(ctx, room, c.RelatesTo.GetAnnotationID())
		if err != nil || len(words) == 0 {
			return err
		}
		in.Words = words
		in.Place.Thread = out.MessageID(room, thread)
		in.Place.Answers = ""
		r.incoming = append(r.incoming, in)
	case isNewText(e, c):
		return r.takeText(ctx, e, c, in)
	}
	return nil
}

func isThumbsUp(e *event.Event, c event.MessageEventContent) bool {
	if e.Type.Type != event.EventReaction.Type {
		return false
	}
	return thumbsUp.MatchString(c.RelatesTo.GetAnnotationKey()) && eventID.MatchString(string(c.RelatesTo.EventID))
}

func isNewText(e *event.Event, c event.MessageEventContent) bool {
	isEdit := c.NewContent != nil || c.RelatesTo.GetReplaceID() != ""
	return e.Type.Type == event.EventMessage.Type && c.MsgType == event.MsgText && !isEdit
}

// placeOf is the thread that an event is in, or else the one that it starts.
func (r *reader) placeOf(room id.RoomID, e id.EventID, relation *event.RelatesTo) (storage.Place, bool) {
	destination, listed := r.session.Destination(room)
	root := cmp.Or(relation.GetThreadParent(), e)
	return storage.Place{Destination: destination, Thread: out.MessageID(room, root), Answers: out.MessageID(room, e)}, listed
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

// addressed returns a message's text, and whether it starts with the prefix or names the bot. A reply to the bot does
// not name it, although it lists the bot among its mentions.
func addressed(c event.MessageEventContent, me id.UserID, names []string) (string, bool) {
	page := htmlReplyFallback.ReplaceAllString(c.FormattedBody, "")
	text := replyFallback.ReplaceAllString(c.Body, "")
	text = strings.ReplaceAll(text, commands.Mention, "")
	text = withWholeQuotes(text, page)

	unquoted := commands.Unquoted(text)
	opening := prefixed.FindStringSubmatch(unquoted)
	if opening != nil && !commands.Cites(unquoted) {
		return commands.Addressed(markPrefix(text, opening[1]))
	}
	pinged := c.Mentions.Has(me) && c.RelatesTo.GetNonFallbackReplyTo() == ""
	text = markUser(text, page, me)
	text = markNames(text, names, pinged)
	onlyPinged := pinged && !strings.Contains(text, commands.Mention)
	if onlyPinged && c.RelatesTo.GetReplyTo() == "" && commands.Unquoted(text) != "" {
		return text, true
	}
	return commands.Addressed(text)
}

// markPrefix puts commands.Mention for the prefix where that stands first in a line, so not in a quotation.
func markPrefix(text, prefix string) string {
	end := regexp.MustCompile(`(?m)^[^>\n]*?` + prefix).FindStringIndex(text)[1]
	return text[:end-len(prefix)] + commands.Mention + text[end:]
}

// markUser puts commands.Mention for the bot's id, and for links to it in the text or in its HTML page.
func markUser(text, page string, me id.UserID) string {
	isMe := func(target string) bool {
		user, _ := url.PathUnescape(target)
		return user == string(me)
	}
	text = markdownPill.ReplaceAllStringFunc(text, func(link string) string {
		if isMe(markdownPill.FindStringSubmatch(link)[1]) {
			return commands.Mention
		}
		return link
	})
	ownID := regexp.MustCompile(regexp.QuoteMeta(string(me)) + `($|[^\w.-]|\.\s)`)
	text = ownID.ReplaceAllString(text, commands.Mention+"$1")
	for _, m := range pill.FindAllStringSubmatch(page, -1) {
		if isMe(m[1]) && !strings.Contains(text, commands.Mention) {
			text = strings.Replace(text, html.UnescapeString(m[2]), commands.Mention, 1)
			text = strings.Replace(text, "@"+commands.Mention, commands.Mention, 1)
		}
	}
	return text
}

// markNames puts commands.Mention for an opening name, as typed by hand or by a client without pills.
func markNames(text string, names []string, pinged bool) string {
	for _, name := range names {
		called := `@` + regexp.QuoteMeta(name) + `\b|` + regexp.QuoteMeta(name) + `[:,]`
		if pinged {
			called += `|` + regexp.QuoteMeta(name) + `\b`
		}
		text = regexp.MustCompile(`^(?i:`+called+`)([:,]?(?:\s|$))`).ReplaceAllString(text, commands.Mention+"$1")
	}
	return text
}

// withWholeQuotes marks the lines that Markdown has drawn into a quotation although they have no ">".
func withWholeQuotes(body, page string) string {
	quoted := html.UnescapeString(tag.ReplaceAllString(blockquote.FindString(page), ""))
	lines := strings.Split(body, "\n")
	for i := 1; i < len(lines); i++ {
		line := strings.Trim(lines[i], " `")
		followsQuote := strings.HasPrefix(lines[i-1], ">")
		if followsQuote && line != "" && strings.Contains(quoted, line) {
			lines[i] = "> " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}
