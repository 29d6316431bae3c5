package matrix

import (
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

const (
	// prefix starts a command. Clients keep a leading slash for themselves.
	prefix = "!quota"
	// An event may have 65,536 bytes. Encryption adds a third, and the server its own fields.
	largestContent = 30_000
)

// content is a message of the bot's.
type content struct {
	*event.MessageEventContent
	Own *own `json:"com.github.quotabot.message,omitempty"`
}

// own is what the bot writes into a message for itself. Unlike the words, no edit changes it.
type own struct {
	Mark     string   `json:"mark"`
	Approves []string `json:"approves,omitempty"` // the command that a thumbs-up stands for
}

// everyone is what older servers notify a whole room for, whatever m.mentions says.
var everyone = regexp.MustCompile(`(?i)@(room)`)

func defused(text string) string { return everyone.ReplaceAllString(text, "@\u200b$1") }

var plain = prose.Plain{Command: func(command string) string { return prefix + " " + command }}

func (c *Chat) render(m prose.Message) *event.MessageEventContent {
	return c.words(prose.Fit(prose.Narrow(m), func(m prose.Message) bool {
		encoded, err := json.Marshal(c.words(m))
		return err == nil && len(encoded) <= largestContent
	}))
}

// words makes a notice, which wakes nobody and which other bots leave alone, unless the message is meant to notify.
func (c *Chat) words(m prose.Message) *event.MessageEventContent {
	called := map[storage.Person]id.UserID{}
	out := &event.MessageEventContent{MsgType: event.MsgNotice, Format: event.FormatHTML, Mentions: &event.Mentions{}}
	for _, p := range m.Calls {
		if user, _ := c.options.People().ID(p, storage.Matrix); user != "" {
			called[p] = id.UserID(user)
			out.Mentions.Add(called[p])
		}
	}
	if m.Urgent || len(called) > 0 {
		out.MsgType = event.MsgText
	}
	var page strings.Builder
	for i, b := range m.Blocks {
		page.WriteString(htmlOf(b, i == 0, called))
	}
	text := plain.Render(prose.Message{Blocks: m.Blocks})
	out.Body = defused(strings.TrimSpace(text))
	out.FormattedBody = defused(page.String())
	return out
}

func tag(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }

func lineHTML(t prose.Text, called map[storage.Person]id.UserID) string {
	var line strings.Builder
	for _, span := range t.Spans() {
		text := strings.ReplaceAll(html.EscapeString(span.Text), "\n", "<br>")
		if span.Kind == prose.PersonName { // one who is not listed needs no chat's name in their own chat
			text = strings.TrimPrefix(text, string(storage.Matrix.Account("")))
		}
		user := called[storage.Person(span.Text)]
		switch {
		case span.Kind == prose.CommandSpan:
			text = tag("code", prefix+" "+text)
		case span.Kind == prose.WebLink:
			text = `<a href="` + text + `">` + text + "</a>"
		case span.Kind == prose.CodeSpan:
			text = tag("code", text)
		case span.Kind == prose.PersonName && user != "":
			text = `<a href="` + html.EscapeString(user.URI().MatrixToURL()) + `">` + text + "</a>"
		}
		line.WriteString(text)
	}
	return line.String()
}

func htmlOf(b prose.Block, bold bool, called map[storage.Person]id.UserID) string {
	var items []string
	for _, item := range b.Items {
		items = append(items, lineHTML(item, called))
	}
	switch {
	case slices.Contains([]prose.BlockKind{prose.Table, prose.Verbatim}, b.Kind): // not every client draws a <table>
		return tag("pre", tag("code", html.EscapeString(prose.Listing(b))))
	case b.Kind == prose.Bullets:
		return tag("ul", tag("li", strings.Join(items, "</li><li>")))
	case b.Kind == prose.Steps:
		return tag("ol", tag("li", strings.Join(items, "</li><li>")))
	case bold:
		return tag("p", tag("strong", items[0]))
	default:
		return tag("p", items[0])
	}
}
