package pattern

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAPatternFindsWhatItsExpressionDoes(f *testing.F) {
	for _, expr := range []string{`over (\d+) quota`, `(?i)quota ((?-i:CPUS))`, `quota|over(?:drawn)?|`, `(?:over )?(quota)+|\d`, `(?:a|over)*quota{0,2}`} {
		for _, text := range []string{"over12\nquota", "QUOTA CPUS", "quot", "7", ""} {
			f.Add(expr, text)
		}
	}
	f.Fuzz(func(t *testing.T, expr, text string) {
		plain, err := regexp.Compile(strings.ReplaceAll(expr, " ", `\s*`))
		if err == nil && utf8.ValidString(text) && !slices.Equal(New(expr).Groups(text), plain.FindStringSubmatch(text)) {
			t.Errorf("%q in %q: got %q", expr, text, New(expr).Groups(text))
		}
	})
}
