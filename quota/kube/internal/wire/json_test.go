package wire

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestJSONLimitsEachValueAndNotTheStream(t *testing.T) {
	half := strings.Repeat("a", largestItem/2)
	var parts []io.Reader
	for _, part := range []string{`"`, half, `" "`, half, `" "`, half, half, `"`} {
		parts = append(parts, strings.NewReader(part))
	}
	decoder := JSON(io.MultiReader(parts...))
	for i, want := range []error{nil, nil, errTooLarge} {
		if err := decoder.Decode(new(json.RawMessage)); !errors.Is(err, want) {
			t.Errorf("value %d: got %v; want %v", i+1, err, want)
		}
	}
}
