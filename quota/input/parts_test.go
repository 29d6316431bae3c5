package input_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota/input"
)

func TestThePartsOfATextAreWholeAndInOrder(t *testing.T) {
	for _, text := range []string{"", "a = 1", strings.Repeat("x", 3<<20), strings.Repeat("a = 1\nb = 2\n\n", 400_000)} {
		parts := input.InParts(text, "\n\n", func(start, end int) string { return text[start:end] })
		if strings.Join(parts, "") != text {
			t.Errorf("the %d parts of %.20q are not the text", len(parts), text)
		}
		for _, part := range parts[:len(parts)-1] {
			if !strings.HasSuffix(part, "\n\n") {
				t.Errorf("a part of %.20q ends within an ad", text)
			}
		}
	}
}
