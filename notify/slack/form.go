package slack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/notify/prose"
)

// The form for a request has two pages: its fields, and the advice on what was filled in. Only the second sends it.
const (
	fieldsPage = "request.fields"
	advicePage = "request.advice"
	// formHandle starts the Handle of an answer that belongs on an advice page.
	formHandle = "form:"
	formTitle  = "Ask for a new limit"
)

type field struct {
	key, label, hint string
	longest          int
}

var (
	nameField   = field{"name", "Job, tool, namespace or pool", "Its name, such as big-job.", 200}
	otherField  = field{"other", "Other settings", "For a pool: max=50 or machines=20. For bigger workers: workers=24Gi.", 400}
	reasonField = field{"reason", "Why do you need it?", "The reviewer reads this.", 500}
	sizeFields  = []field{
		{"memory", "Memory for one job", "All that it needs, such as 12 GB.", 40},
		{"cpu", "Cores for one job", "Such as 2.", 40},
		{"concurrent", "How many such jobs run at once?", "One, unless you say otherwise.", 40},
	}
)

func (f field) input(value string) slack.Block {
	element := slack.NewPlainTextInputBlockElement(nil, f.key)
	element.InitialValue = value
	element.MaxLength = max(f.longest, len(value))
	element.Multiline = f == reasonField
	block := slack.NewInputBlock(f.key, label(f.label), label(f.hint), element)
	block.Optional = f != nameField
	return block
}

// OpenForm shows the fields of a request, filled in from the words of a "request" command. A trigger lasts 3 seconds.
func (c *Chat) OpenForm(ctx context.Context, trigger string, words []string) error {
	given := map[field]string{}
	for i, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		size := slices.IndexFunc(sizeFields, func(f field) bool { return f.key == key })
		switch {
		case i == 0:
			given[nameField] = word
		case size >= 0:
			given[sizeFields[size]] = value
		default:
			given[otherField] = strings.TrimSpace(given[otherField] + " " + word)
		}
	}
	view := slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: fieldsPage, Title: label(formTitle), Submit: label("Check it first"), Close: label("Cancel"),
	}
	for _, f := range slices.Concat([]field{nameField}, sizeFields, []field{otherField, reasonField}) {
		view.Blocks.BlockSet = append(view.Blocks.BlockSet, f.input(given[f]))
	}
	_, err := c.api.OpenViewContext(ctx, trigger, view)
	return explained(err)
}

// Submission is what a page of the form asks for.
type Submission struct {
	Words    []string // the command to run, if any
	Handle   string   // for its answer, if that belongs in the form
	Response *slack.ViewSubmissionResponse
}

// Submitted reads a page of the form.
func Submitted(view slack.View) Submission {
	var s Submission
	if view.CallbackID == fieldsPage && view.State != nil {
		return submittedFields(view.State)
	}
	if view.CallbackID != advicePage {
		return s
	}
	if err := json.Unmarshal([]byte(view.PrivateMetadata), &s.Words); err == nil {
		s.Response = slack.NewClearViewSubmissionResponse()
	}
	return s
}

// isOneAmount takes a number, and after it at most a unit.
func isOneAmount(words []string) bool {
	if len(words) == 2 {
		return !strings.ContainsAny(words[1], "0123456789")
	}
	return len(words) == 1
}

func submittedFields(state *slack.ViewState) Submission {
	var s Submission
	value := func(f field) []string { return strings.Fields(state.Values[f.key][f.key].Value) }
	refuse := func(f field, problem string) Submission {
		return Submission{Response: slack.NewErrorsViewSubmissionResponse(map[string]string{f.key: problem})}
	}
	if len(value(nameField)) != 1 {
		return refuse(nameField, "Write one name, without spaces.")
	}
	s.Words = []string{"request", value(nameField)[0]}
	for _, f := range sizeFields {
		size := value(f)
		if len(size) == 0 {
			continue
		}
		if !isOneAmount(size) {
			return refuse(f, "Write one amount, and nothing else.")
		}
		s.Words = append(s.Words, f.key+"="+strings.Join(size, ""))
	}
	if slices.ContainsFunc(value(otherField), func(word string) bool { return !strings.Contains(word, "=") }) {
		return refuse(otherField, "Write each setting as KEY=VALUE, without spaces in it.")
	}
	s.Words = append(s.Words, value(otherField)...)
	if len(value(reasonField)) > 0 {
		s.Words = append(s.Words, "reason="+strings.Join(value(reasonField), " "))
	}
	// A page that is pushed cannot be updated before it is there, so the advice never loses a race with this one.
	waiting := adviceView(slack.NewSectionBlock(label("Working out what that would do…"), nil, nil))
	waiting.ExternalID = rand.Text()
	s.Words = append(s.Words, "--preview")
	s.Handle = formHandle + waiting.ExternalID
	s.Response = slack.NewPushViewSubmissionResponse(&waiting)
	return s
}

func adviceView(blocks ...slack.Block) slack.ModalViewRequest {
	return slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: advicePage, Title: label(formTitle), Close: label("Back"), Blocks: slack.Blocks{BlockSet: blocks},
	}
}

// showAdvice fills in the form's second page. One that has been closed needs no answer.
func (c *Chat) showAdvice(ctx context.Context, page string, m prose.Message) error {
	const longestMetadata = 3000
	send, offered := m.Action(prose.Submit)
	words, err := json.Marshal(send.Words)
	if err != nil {
		return fmt.Errorf("encode the request: %w", err)
	}
	sendable := offered && len([]rune(string(words))) <= longestMetadata
	if sendable {
		m = m.WithoutHints()
	}
	m.Actions = nil
	advice := c.style(ctx, notify.Outgoing{Mark: page}).render(m.WithoutImage(), "")
	view := adviceView(advice.blocks...)
	view.ExternalID = page
	if sendable {
		view.Submit = label(send.Label)
		view.PrivateMetadata = string(words)
	}
	isGone := func(err error) bool { return refusal(err) == "not_found" }
	err = remote.Retry(ctx, shortWait, longWait, isGone, func() error {
		return c.limited("views.update", func() error {
			_, err := c.api.UpdateViewContext(ctx, view, page, "", "")
			return err
		})
	})
	if isGone(err) {
		return nil
	}
	return err
}
