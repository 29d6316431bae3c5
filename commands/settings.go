package commands

import (
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// settings are a command's key=value arguments, in the order typed.
type settings []storage.Setting

func (s settings) get(key string) (string, bool) {
	i := slices.IndexFunc(s, func(s storage.Setting) bool { return s.Key == key })
	if i < 0 {
		return "", false
	}
	return s[i].Value, true
}

// amount is 0 if the key was not given.
func (s settings) amount(key string, unit quota.Unit) (quota.Amount, error) {
	text, given := s.get(key)
	if !given {
		return 0, nil
	}
	amount, err := unit.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	const mostThings = 1_000_000_000
	if unit == quota.Count && amount > mostThings {
		return 0, fmt.Errorf("%s: %q is too large; write a number up to a billion", key, text)
	}
	return amount, nil
}

// words writes the settings as they are typed.
func (s settings) words() []string {
	var words []string
	for _, setting := range s {
		words = append(words, setting.Key+"="+setting.Value)
	}
	return words
}
