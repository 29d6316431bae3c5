package notify

// Usage is a command's own help.
type Usage struct {
	Name      string
	Arguments string
	Summary   string
	More      string
	Examples  []string
}

// Help lists the commands.
func Help(commands []Usage) Message {
	m := message("I say why a job is stuck, work out a safe limit, and get the change reviewed.")
	var rows [][]Text
	for _, u := range commands {
		rows = append(rows, []Text{sayf("%s %s", u.Name, u.Arguments), name(u.Summary)})
	}
	m.table([]Text{"Command", "Does"}, rows)
	m.say(sayf("For examples: `/help request`"))
	return m
}

// HelpOn explains one command.
func HelpOn(u Usage) Message {
	m := message(sayf("%s %s: %s.", u.Name, u.Arguments, u.Summary))
	m.say(name(u.More))
	m.list(Bullets, each(u.Examples, func(example string) Text { return sayf("`/%s`", example) })...)
	return m
}
