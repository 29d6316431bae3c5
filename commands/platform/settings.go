package platform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Settings are a command's key=value arguments, in the order typed.
type Settings []storage.Argument

// Get is false if the key was not given.
func (s Settings) Get(key string) (string, bool) {
	i := slices.IndexFunc(s, func(s storage.Argument) bool { return s.Key == key })
	if i < 0 {
		return "", false
	}
	return s[i].Value, true
}

// Amount is 0 if the key was not given.
func (s Settings) Amount(key string, unit quota.Unit) (quota.Amount, error) {
	text, given := s.Get(key)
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

// Words writes the settings as they are typed.
func (s Settings) Words() []string {
	var words []string
	for _, setting := range s {
		words = append(words, setting.Key+"="+setting.Value)
	}
	return words
}

// Amounts reads the settings that some keys stand for.
func (s Settings) Amounts(keys map[string]quota.Resource) (quota.Amounts, error) {
	amounts := quota.Amounts{}
	for _, setting := range s {
		r, known := keys[setting.Key]
		if !known {
			continue
		}
		amount, err := s.Amount(setting.Key, r.Unit())
		if err != nil {
			return nil, err
		}
		if amounts[r] != 0 {
			return nil, fmt.Errorf("%s is given twice, under two names; give it once", r)
		}
		amounts[r] = amount
	}
	return amounts, nil
}

// NamesScope reports whether one of the keys is a scope's name, with or without its group.
func (s Settings) NamesScope(scope quota.Scope) bool {
	_, short, _ := strings.Cut(string(scope), "/")
	return slices.ContainsFunc(s, func(s storage.Argument) bool { return s.Key == string(scope) || s.Key == short })
}
