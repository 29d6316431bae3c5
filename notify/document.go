package notify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
)

// How a proposal is written out: as a commit, a file, or the text of a pull request or ticket.

// triggers are what forges and trackers act on. Code is no shelter from all of them, and a squash merge makes a commit
// of a description. Each group ends where the trigger is broken.
var triggers = []*regexp.Regexp{
	regexp.MustCompile(`((?:^|[^\pL\pN])@)(\w)`),
	regexp.MustCompile(`([#!&])(\d)`),
	regexp.MustCompile(`(?i)(\bGH)(-\d)`),
	regexp.MustCompile(`(?i)\b((?:clos|fix|resolv|reopen|implement|wontfix|invalidat|spit)(?:e[sd]?|s|ed|ing)?)(:?\s+(?:(?:issues?|bugs?|tasks?):?\s+)?(?:\S*#|\S*\pL-?\d|https?:))`),
	regexp.MustCompile(`(?m)^( *)(/\pL)`),
	regexp.MustCompile(`(?i)(\[)((?:skip|no|ci)[ -](?:ci|skip|actions)\])`),
}

// escapeForgeTriggers breaks each trigger with a character that does not show.
func escapeForgeTriggers(text string) string {
	for _, trigger := range triggers {
		text = trigger.ReplaceAllString(text, "${1}\u2060${2}")
	}
	return text
}

// structure matches the lines at which git would take a commit message to end, or a diff to begin.
var structure = regexp.MustCompile(`(?m)^(---|\+\+\+|@@|diff |Index: |From )`)

func (p Proposal) prose() string {
	const width = 72
	var blocks []string
	for _, b := range p.Body.Blocks {
		blocks = append(blocks, prose.Plain{Width: width}.Block(b))
	}
	text := escapeForgeTriggers(strings.Join(blocks, "\n"))
	// The trailers are the site's own, and are meant to take effect.
	if len(p.Trailers) > 0 {
		text += "\n" + strings.Join(p.Trailers, "\n") + "\n"
	}
	return structure.ReplaceAllString(text, " $1")
}

// CommitMessage is for a patch.
func (p Proposal) CommitMessage() string { return p.Title + "\n\n" + p.prose() }

// PlainBody is for a tracker that takes no markup.
func (p Proposal) PlainBody() string {
	return p.shortened().prose() + "Quotabot-Mark: " + p.Mark + "\n"
}

// Text writes the proposal as a file: a ticket's text, or a patch that both "git apply" and "git am" take.
func (p Proposal) Text() string {
	if p.Patch == nil {
		return p.CommitMessage()
	}
	sender := "From: quotabot <quotabot@localhost>\n"
	if !p.At.IsZero() {
		sender += "Date: " + p.At.Format(time.RFC1123Z) + "\n"
	}
	header := sender + "Subject: [PATCH] " + p.Title + "\nContent-Type: text/plain; charset=UTF-8\n"
	// "git am" takes the carriage returns out of a mail, but not out of StGit's form, which starts with the subject.
	if strings.Contains(p.Patch.Diff, "\r\n") {
		header = "[PATCH] " + p.Title + "\n\n" + sender
	}
	return header + "\n" + p.prose() + "---\n" + p.Patch.Diff
}

// shortened fits the 65,535 characters that GitHub and Bugzilla take, markup included.
func (p Proposal) shortened() Proposal {
	const longest = 50_000
	p.Body = prose.Fit(p.Body, func(m prose.Message) bool { return len(prose.Plain{}.Render(m)) <= longest })
	return p
}

// Markdown is the body of a pull request or an issue.
func (p Proposal) Markdown() string {
	var blocks []string
	for _, b := range p.shortened().Body.Blocks {
		blocks = append(blocks, markdownOf(b))
	}
	trailers := append(slices.Clone(p.Trailers), "Quotabot-Mark: "+p.Mark)
	blocks = append(blocks, strings.Join(trailers, "\n"))
	return strings.Join(blocks, "\n\n") + "\n"
}

func markdownOf(b prose.Block) string {
	var lines []string
	switch b.Kind {
	case prose.Verbatim:
		return "```\n" + escapeForgeTriggers(strings.ReplaceAll(prose.Listing(b), "```", "'''")) + "\n```"
	case prose.Table:
		for i, row := range b.Rows {
			line := "|"
			for _, cell := range row {
				line += " " + markdownLine(cell) + " |"
			}
			lines = append(lines, line)
			if i == 0 {
				lines = append(lines, "|"+strings.Repeat(" --- |", len(row)))
			}
		}
	default:
		for i, item := range b.Items {
			var lead string
			switch b.Kind {
			case prose.Bullets:
				lead = "- "
			case prose.Steps:
				lead = strconv.Itoa(i+1) + ". "
			}
			lines = append(lines, lead+markdownLine(item))
		}
	}
	return strings.Join(lines, "\n")
}

var (
	// An underscore within a word is no markup, and quotas' names are full of them.
	markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&$]|\\b_|_\\b")
	// At the start of a line, these would make a heading, a list or one of GitLab's quick actions.
	opener = regexp.MustCompile(`^[/#+=-]`)
)

func markdownLine(t prose.Text) string {
	line := ""
	for _, span := range t.Spans() {
		text := escapeForgeTriggers(strings.ReplaceAll(span.Text, "\n", " "))
		switch span.Kind {
		case prose.CodeSpan, prose.CommandSpan:
			line += "`" + strings.NewReplacer("`", "'", "|", `\|`).Replace(text) + "`"
		case prose.WebLink:
			line += "<" + span.Text + ">"
		default:
			line += markup.ReplaceAllString(text, `\$0`)
		}
	}
	return opener.ReplaceAllString(strings.TrimSpace(line), `\$0`)
}
