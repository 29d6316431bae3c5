package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// Kubernetes' library works out a quantity such as 1e999999999 digit by digit, which takes hours. So each quantity is
// brought within bounds before that library sees it. The bounds are far beyond any amount that is told apart here, and
// one tenant's odd pod thus keeps nobody else from an answer.

const (
	longestQuantity = 64
	longestExponent = 2
)

var (
	quantityType  = reflect.TypeFor[resource.Quantity]()
	quantityParts = regexp.MustCompile(`^([+-]?)(\d*\.?\d*)(?:([eE][+-]?\d+)|([KMGTPE]i|[numkMGTPE]))?$`)
)

// mayBeExtreme is the quick test that nearly every quantity fails.
func mayBeExtreme(text []byte) bool {
	if len(text) > longestQuantity {
		return true
	}
	beforeDigits := bytes.TrimRight(text, "0123456789")
	if len(text)-len(beforeDigits) <= longestExponent {
		return false
	}
	mantissa := bytes.TrimRight(beforeDigits, "+-")
	return bytes.HasSuffix(mantissa, []byte("e")) || bytes.HasSuffix(mantissa, []byte("E"))
}

// bounded gives the stand-in for an extreme quantity. It is false for any other text.
func bounded(text []byte) (string, bool) {
	text = bytes.TrimSpace(text)
	if !mayBeExtreme(text) {
		return "", false
	}
	m := quantityParts.FindStringSubmatch(string(text))
	if m == nil {
		return "", false
	}
	sign, digits, exponent, suffix := m[1], m[2], m[3], m[4]
	if strings.Trim(digits, "0.") == "" {
		return "0", true
	}
	value, _ := strconv.ParseFloat(digits+exponent, 64) // what is out of range gives 0 or infinity
	switch {
	case value > 1e30:
		return sign + "1e30", true
	case value < 1e-30:
		return sign + "1e-30", true
	case suffix == "" && value >= math.MaxInt64:
		return sign + strconv.FormatFloat(value, 'e', -1, 64), true
	default:
		return sign + strconv.FormatFloat(value, 'f', -1, 64) + suffix, true
	}
}

// boundedProtobuf is a packed object without extreme quantities.
func boundedProtobuf(quantities *wire.Places, body []byte) []byte {
	rewritten := quantities.Rewrite(body, bounded)
	if rewritten == nil {
		return body
	}
	return rewritten
}

// boundedJSON is an object without extreme quantities. It goes by the object's type, since a label may look like one.
func boundedJSON(t reflect.Type, data []byte) []byte {
	if !hasExtremeNumber(data) {
		return data
	}
	return boundValue(t, data)
}

// hasExtremeNumber looks at each word that is made of what numbers are.
func hasExtremeNumber(data []byte) bool {
	start := 0
	for i, c := range data {
		isOfNumber := c >= '0' && c <= '9' || c == '.' || c == 'e' || c == 'E' || c == '+' || c == '-'
		if isOfNumber {
			continue
		}
		word := data[start:i]
		start = i + 1
		if len(word) > longestQuantity {
			return true
		}
		isPartOfName := c >= 'a' && c <= 'z'
		if len(word) > longestExponent && !isPartOfName && mayBeExtreme(word) && quantityParts.Match(word) {
			return true
		}
	}
	return false
}

// boundValue leaves a value of the wrong shape as it is, for the decoder to report.
func boundValue(t reflect.Type, data json.RawMessage) json.RawMessage {
	switch {
	case t == quantityType:
		var text string
		_ = json.Unmarshal(data, &text) // a bare number leaves it empty
		standIn, isExtreme := bounded([]byte(cmp.Or(text, string(data))))
		if isExtreme {
			return json.RawMessage(strconv.Quote(standIn))
		}
	case t.Kind() == reflect.Pointer:
		return boundValue(t.Elem(), data)
	case t.Kind() == reflect.Slice:
		var items []json.RawMessage
		if json.Unmarshal(data, &items) != nil {
			return data
		}
		for i := range items {
			items[i] = boundValue(t.Elem(), items[i])
		}
		data, _ = json.Marshal(items) // each part is valid
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		var fields map[string]json.RawMessage
		if json.Unmarshal(data, &fields) != nil {
			return data
		}
		for key, value := range fields {
			inner := typeOfKey(t, key)
			if inner != nil {
				fields[key] = boundValue(inner, value)
			}
		}
		data, _ = json.Marshal(fields)
	}
	return data
}

// typeOfKey is nil for a key that the decoder passes over.
func typeOfKey(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		isInlined := field.Anonymous && name == ""
		if !isInlined && strings.EqualFold(cmp.Or(name, field.Name), key) {
			return field.Type
		}
	}
	return nil
}
