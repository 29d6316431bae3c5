package sentence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Command returns the words of the command that the sentence means, or nil if no rule fits. It asks, with an error,
// rather than guess at a name or an amount.
func (s Sentence) Command() ([]string, error) {
	amounts, rest, amountsErr := AmountsIn(s.Text)
	wishes := wishesForAmount(s.Text, amounts, rest)
	names := s.Names
	if len(names) == 0 && s.ID == "" {
		names = likelyName(rest, wishes || TellsOfTrouble(s.Text))
	}
	switch {
	case s.ID != "" && !slices.Contains(names, strings.ToLower(s.ID)):
		return []string{"show", s.ID}, nil
	case len(names) > 1:
		return nil, fmt.Errorf("that names %s; ask about one at a time, as in \"why %s\"", strings.Join(names, " and "), names[0])
	case !wishes:
		return questionCommand(s.Text, names)
	}
	hasEveryAmount := amountsErr == nil && len(amounts) > 0 && !resource.MatchString(rest)
	if !hasEveryAmount || more.MatchString(s.Text) {
		return nil, unclearAmounts(names)
	}
	return suggestCommand(s.Text, names, amounts)
}

// wishesForAmount reports whether a text asks for some size, however vaguely. rest is the text without its amounts.
func wishesForAmount(text string, amounts []string, rest string) bool {
	if why.MatchString(text) {
		return false
	}
	if len(amounts) > 0 {
		return HasWish(text) || !TellsOfTrouble(text)
	}
	vague := more.MatchString(text) || resource.MatchString(rest) || number.MatchString(rest)
	return HasWish(text) && vague
}

func unclearAmounts(names []string) error {
	name := "NAME"
	if len(names) > 0 {
		name = names[0]
	}
	return fmt.Errorf("it is unclear how much of what is needed in all; write \"suggest %s\" and each whole amount, like memory=12Gi cpu=2 gpu=1 for a job, or machines=20 for a pool", name)
}

// suggestCommand takes one name at most, and one amount at least.
func suggestCommand(text string, names, amounts []string) ([]string, error) {
	if len(names) == 0 {
		return nil, fmt.Errorf("it is unclear which job or tool that is for; write \"suggest NAME %s\" with its name",
			strings.Join(amounts, " "))
	}
	name := names[0]
	onlyMemory := len(amounts) == 1 && strings.HasPrefix(amounts[0], "memory=")
	if onlyMemory && total.MatchString(text) {
		return nil, fmt.Errorf("it is unclear whether that is for one job or for all together; write \"suggest %s %s\" for one, or \"request %s %s\" for all",
			name, amounts[0], name, strings.Replace(amounts[0], "memory", "total", 1))
	}
	return append([]string{"suggest", name}, amounts...), nil
}

// questionCommand takes a text that wishes for no amount, and one name at most.
func questionCommand(text string, names []string) ([]string, error) {
	switch {
	case len(names) == 0 && listing.MatchString(text):
		return []string{"requests"}, nil
	case len(names) == 0 && auditing.MatchString(text):
		return []string{"audit"}, nil
	case overview.MatchString(text) && !trouble.MatchString(text):
		return append([]string{"status"}, names...), nil
	case len(names) == 1 && wantsSums.MatchString(text):
		return []string{"why", names[0], "details"}, nil
	case len(names) == 1:
		return []string{"why", names[0]}, nil
	case trouble.MatchString(text) && strings.Contains(strings.ToLower(text), "job"):
		return nil, errors.New(`it is unclear which job you mean; write "why NAME" with its name, which "status" may show`)
	case greeting.MatchString(text):
		return []string{"help"}, nil
	default:
		return nil, nil
	}
}
