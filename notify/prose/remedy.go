package prose

import "slices"

// Remedy is one of the numbered things that an answer says can be done.
type Remedy struct {
	Text    Text     `json:"text"`
	Command []string `json:"command,omitempty"` // the bot's own that it offers, if any
}

// Remedies lists the steps of a message. split cuts a command into words.
func (m Message) Remedies(split func(string) []string) []Remedy {
	var remedies []Remedy
	for _, b := range m.Blocks {
		if b.Kind != Steps && !b.OnlyStep {
			continue
		}
		for _, item := range b.Items {
			remedy := Remedy{Text: item}
			if commands := item.commands(split); len(commands) > 0 {
				remedy.Command = commands[0]
			}
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

// FirstCommand returns the first of a name that a message offers, or nil.
func (m Message) FirstCommand(split func(string) []string, name string) []string {
	for _, b := range m.Blocks {
		for _, item := range b.Items {
			for _, words := range item.commands(split) {
				if words[0] == name {
					return words
				}
			}
		}
	}
	return nil
}

func (t Text) commands(split func(string) []string) (commands [][]string) {
	for _, span := range t.Spans() {
		if span.Kind == CommandSpan {
			commands = append(commands, split(span.Text))
		}
	}
	return slices.DeleteFunc(commands, func(words []string) bool { return len(words) == 0 })
}
