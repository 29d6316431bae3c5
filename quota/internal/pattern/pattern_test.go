package pattern

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAPatternFindsWhatItsExpressionDoes(f *testing.F) {
	for _, expr := range []string{`over (\d+) quota`, `(?i)quota ((?-i:CPUS))`, `quota|over(?:drawn)?|`, `(?:over )?(quota)+|\d`, `(?:a|over)*quota{0,2}`, `\bquota \d|\Bver`} {
		for _, text := range []string{"over12\nquota", "QUOTA CPUS", "quot", "7", "", "aquota 1 quota 2 over quota3"} {
			f.Add(expr, text)
		}
	}
	f.Fuzz(func(t *testing.T, expr, text string) {
		plain, err := regexp.Compile(strings.ReplaceAll(expr, " ", `\s*`))
		foldsToASCII := strings.ContainsAny(text, "\u017f\u212a")
		if err != nil || foldsToASCII || !utf8.ValidString(text) {
			return
		}
		var set Set
		p := set.New(expr)
		if plain.MatchString(text) && !set.MayMatch(text) {
			t.Errorf("the set of %q rules out %q", expr, text)
		}
		same := p.In(text) == plain.MatchString(text) && p.Find(text) == plain.FindString(text) &&
			slices.Equal(p.Groups(text), plain.FindStringSubmatch(text)) &&
			slices.EqualFunc(p.All(text), plain.FindAllStringSubmatch(text, -1), slices.Equal)
		if !same {
			t.Errorf("%q in %q: got %q", expr, text, p.All(text))
		}
	})
}
