package notify

import "github.com/quotabot/quotabot/notify/prose"

// Usage is a command's own help.
type Usage struct {
	Name      string
	Arguments string
	Summary   string
	More      string
	Examples  []string
}

// Help lists the commands.
func Help(commands []Usage) prose.Message {
	m := prose.New("I say why a job is stuck, work out a safe limit, and get the change reviewed.")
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
