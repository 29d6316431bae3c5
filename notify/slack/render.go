package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Block Kit's limits.
const (
	mostBlocks   = 50
	longestLabel = 75
	longestValue = 2000
	longestAlt   = 1000
	longestText  = 3500 // chat.update refuses a text over 4,000, and mentions come on top
	// Slack documents no limit for all blocks together, but refuses them from about 13,000 characters.
	largestBlocks = 12_000
)

// rendered is a message in Slack's terms. The text is what notifications and screen readers get.
type rendered struct {
	text   string
	blocks []slack.Block
}

// style renders into rich text, whose words Slack takes as they are. Its markdown has no escape for * or _.
type style struct {
	people  notify.People
	command string
	// mention is the bot's id within a thread, where slash commands do not work.
	mention string
	blockID string
	calls   []storage.Person
}

func (c *Chat) style(ctx context.Context, o notify.Outgoing) style {
	s := style{people: c.options.People(), command: c.options.Command, blockID: fmt.Sprintf("%s.%d", o.Mark, o.Version)}
	if o.Thread != "" {
		id, _ := c.Identity(ctx) // without it, the slash command will have to do
		s.mention = id.User
	}
	return s
}

// render takes the id of the file that holds the message's image, if it has one.
func (s style) render(m prose.Message, file string) rendered {
	s.calls = m.Calls
	m = prose.Narrow(m)
	fitted := prose.Fit(m, func(m prose.Message) bool { return fits(s.blocks(m, file)) })
	r := rendered{blocks: s.blocks(fitted, file)}
	plainStyle := prose.Plain{Command: func(c string) string { return s.command + " " + c }}
	plain := func(m prose.Message) string {
		return slackutilsx.EscapeMessage(strings.TrimSpace(plainStyle.Render(m)))
	}
	r.text = plain(prose.Fit(m, func(m prose.Message) bool { return len(plain(m)) <= longestText }))
	const mostNamed = 20
	for _, p := range m.Calls[:min(len(m.Calls), mostNamed)] {
		if id, _ := s.people.ID(p, storage.Slack); id != "" {
			r.text += " <@" + id + ">"
		}
	}
	return r
}

func fits(blocks []slack.Block) bool {
	encoded, err := json.Marshal(blocks)
	return err == nil && len(blocks) <= mostBlocks && len(encoded) <= largestBlocks
}

func (s style) blocks(m prose.Message, file string) []slack.Block {
	var blocks []slack.Block
	for i, b := range m.Blocks {
		if i == 0 {
			blocks = append(blocks, slack.NewRichTextBlock(s.blockID, s.element(b, true)))
		} else {
			blocks = append(blocks, slack.NewRichTextBlock("", s.element(b, false)))
		}
	}
	if m.Image != nil {
		blocks = append(blocks, slack.NewImageBlockSlackFile(&slack.SlackFileObject{ID: file}, altText(m.Image), "", nil))
	}
	if buttons := buttons(m.Actions); len(buttons) > 0 {
		blocks = append(blocks, slack.NewActionBlock("", buttons...))
	}
	return blocks
}

func (s style) element(b prose.Block, bold bool) slack.RichTextElement {
	switch b.Kind {
	case prose.Table, prose.Verbatim:
		return &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{
			slack.NewRichTextSectionTextElement(prose.Listing(b), nil),
		}}
	case prose.Bullets, prose.Steps:
		list := slack.NewRichTextList(slack.RTEListBullet, 0)
		if b.Kind == prose.Steps {
			list.Style = slack.RTEListOrdered
		}
		for _, item := range b.Items {
			list.Elements = append(list.Elements, s.section(item, false))
		}
		return list
	default:
		return s.section(b.Items[0], bold)
	}
}

// userFor gives the id by which to name a person, or "" to write the name. An id notifies its user, so a listed
// person is named that way only if called. The rest have no other name.
func (s style) userFor(p storage.Person) string {
	id, listed := s.people.ID(p, storage.Slack)
	if listed && !slices.Contains(s.calls, p) {
		return ""
	}
	return id
}

func (s style) section(t prose.Text, bold bool) *slack.RichTextSection {
	section := slack.NewRichTextSection()
	write := func(text string, look slack.RichTextSectionTextStyle) {
		element := slack.NewRichTextSectionTextElement(text, &look)
		if look == (slack.RichTextSectionTextStyle{}) {
			element.Style = nil
		}
		if text != "" {
			section.Elements = append(section.Elements, element)
		}
	}
	words := slack.RichTextSectionTextStyle{Bold: bold}
	code := slack.RichTextSectionTextStyle{Code: true}
	for _, span := range t.Spans() {
		user := ""
		if span.Kind == prose.PersonName {
			user = s.userFor(storage.Person(span.Text))
		}
		switch {
		case user != "":
			section.Elements = append(section.Elements, slack.NewRichTextSectionUserElement(user, nil))
		case span.Kind == prose.CommandSpan && s.mention != "":
			section.Elements = append(section.Elements, slack.NewRichTextSectionUserElement(s.mention, nil))
			write(" ", words)
			write(span.Text, code)
		case span.Kind == prose.CommandSpan:
			write(s.command+" "+span.Text, code)
		case span.Kind == prose.WebLink:
			section.Elements = append(section.Elements, slack.NewRichTextSectionLinkElement(span.Text, span.Text, nil))
		case span.Kind == prose.CodeSpan:
			write(span.Text, code)
		default:
			write(span.Text, words)
		}
	}
	return section
}

func buttons(actions []prose.Action) []slack.BlockElement {
	var buttons []slack.BlockElement
	for i, a := range actions {
		value, err := json.Marshal(a.Words)
		if err != nil || len(value) > longestValue {
			continue // the message says what to type
		}
		button := slack.NewButtonBlockElement(fmt.Sprintf("%s.%d", a.Kind, i), string(value), label(shortened(a.Label, longestLabel)))
		switch a.Kind {
		case prose.Approve, prose.Submit:
			button.Style = slack.StylePrimary
		case prose.Deny:
			button.Style = slack.StyleDanger
			button.Confirm = slack.NewConfirmationBlockObject(label("Deny "+a.Words[1]+"?"),
				label("This cannot be undone. To give a reason, type it instead: deny "+a.Words[1]+" REASON"), label("Deny"), label("Go back"))
		default:
		}
		buttons = append(buttons, button)
	}
	return buttons
}

// Pressed returns the action of one of the bot's buttons.
func Pressed(button *slack.BlockAction) (prose.Action, bool) {
	kind, _, _ := strings.Cut(button.ActionID, ".")
	action := prose.Action{Kind: prose.ActionKind(kind)}
	err := json.Unmarshal([]byte(button.Value), &action.Words)
	return action, err == nil && len(action.Words) > 0
}

func label(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

func altText(image *prose.Image) string {
	return shortened(prose.Plain{}.Line(image.Alt), longestAlt)
}

func shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
