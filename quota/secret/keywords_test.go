package secret

import "testing"

func TestEveryKeywordIsFoundAnywhereInAText(t *testing.T) {
	for _, s := range shapes() {
		for _, word := range s.keywords {
			for _, text := range []string{word, "x" + word, word + "x"} {
				if !shapeKeywords().in(text) {
					t.Errorf("%q is not found in %q", word, text)
				}
			}
		}
	}
	if shapeKeywords().in("worker-0123456789abcdef") {
		t.Error("an ordinary name has a keyword")
	}
}
