package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
)

// Usage is a command's own help.
type Usage struct {
	Name      string
	Arguments string
	Summary   string
	More      string
	Examples  []string
}

const whatIDo prose.Text = "I say why a job is stuck, work out a safe limit, and get the change reviewed."

// ShortHelp shows the commands that a newcomer needs, and names the others.
func ShortHelp(commands []Usage) prose.Message {
	first := []string{"why", "status", "suggest", "request", "approve"}
	var lines, others []prose.Text
	for _, u := range commands {
		if slices.Contains(first, u.Name) {
			lines = append(lines, prose.Sayf("`%s`: %s", u.Name, u.Summary))
		} else if u.Name != "help" {
			others = append(others, prose.Plainly(u.Name))
		}
	}
	m := prose.New(whatIDo)
	m.Say(`Ask in your own words, as in "why is my job stuck?", or use a command:`)
	m.List(prose.Bullets, lines...)
	m.Say(prose.Sayf("Also: %s.", prose.Joined(others, ", ")))
	m.Say(prose.Sayf("Examples: `/help request`. More: `/help details`"))
	return m
}

// Help lists the commands.
func Help(commands []Usage) prose.Message {
	m := prose.New(whatIDo)
	var rows [][]prose.Text
	for _, u := range commands {
		rows = append(rows, []prose.Text{prose.Sayf("%s %s", u.Name, u.Arguments), prose.Plainly(u.Summary)})
	}
	m.Table([]prose.Text{"Command", "Does"}, rows)
	m.Say(prose.Sayf("For examples: `/help request`"))
	return m
}

// HelpOn explains one command.
func HelpOn(u Usage) prose.Message {
	m := prose.New(prose.Sayf("%s %s: %s.", u.Name, u.Arguments, u.Summary))
	m.Say(prose.Plainly(u.More))
	m.List(prose.Bullets, prose.Each(u.Examples, func(example string) prose.Text { return prose.Sayf("`/%s`", example) })...)
	return m
}
