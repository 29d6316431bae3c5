package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/quotabot/quotabot/quota"
)

const day = 24 * time.Hour

func joined(parts []Text, separator Text) Text {
	var out Text
	for _, part := range parts {
		if out != "" && part != "" {
			out += separator
		}
		out += part
	}
	return out
}

// listed writes "a, b and c", and sums up the rest of a long list.
func listed(parts []Text, conjunction Text) Text {
	const most = 6
	if parts = slices.Compact(slices.Clone(parts)); len(parts) > most {
		parts = append(parts[:most-1], sayf("%s more", number(len(parts)-most+1)))
	}
	if len(parts) < 2 {
		return joined(parts, "")
	}
	return joined(parts[:len(parts)-1], ", ") + " " + conjunction + " " + parts[len(parts)-1]
}

func each[T any](items []T, word func(T) Text) []Text {
	texts := make([]Text, len(items))
	for i, item := range items {
		texts[i] = word(item)
	}
	return texts
}

func name[T ~string](s T) Text { return sayf("%s", s) }

func when(condition bool, t Text) Text { return either(condition, t, "") }

func either(condition bool, yes, no Text) Text {
	if condition {
		return yes
	}
	return no
}

// sentence makes one of a clause that starts with our own words.
func sentence(clause Text) Text {
	if clause == "" {
		return ""
	}
	return Text(strings.ToUpper(string(clause[:1]))) + clause[1:] + "."
}

func number[N ~int | ~int64](n N) Text { return Text(humanize.Comma(int64(n))) }

func counted[N ~int | ~int64](n N, noun Text) Text { return number(n) + " " + noun + when(n != 1, "s") }

// size writes an amount with its unit. It never rounds up, so what it calls free is.
func size(r quota.Resource, a quota.Amount) Text {
	decimal := func(n, unit, parts quota.Amount) Text {
		whole := n / unit
		return Text(strconv.FormatFloat(float64(whole*parts+(n-whole*unit)*parts/unit)/float64(parts), 'f', -1, 64))
	}
	switch unit := r.Unit(); {
	case unit == quota.Bytes && (a >= quota.GiB || a == 0):
		return decimal(a, quota.GiB, 100) + " GiB"
	case unit == quota.Bytes && a >= quota.MiB:
		return number(a/quota.MiB) + " MiB"
	case unit == quota.Bytes:
		return counted(a, "byte")
	case unit == quota.Millicores:
		return decimal(a, quota.Core, quota.Core) + " core" + when(a != quota.Core, "s")
	default:
		return number(a)
	}
}

// sizeOf writes an amount with what it is of: "12 GiB of memory", "4 cores", "2 nvidia.com/gpu".
func sizeOf(r quota.Resource, a quota.Amount) Text {
	switch r.Unit() {
	case quota.Bytes:
		return sayf("%s of %s", size(r, a), r.Base())
	case quota.Millicores:
		return size(r, a)
	default:
		return sayf("%s %s", size(r, a), either(a == 1 && !strings.Contains(string(noun(r)), "/"), Text(strings.TrimSuffix(string(noun(r)), "s")), noun(r)))
	}
}

// noun names a resource without Kubernetes' prefixes and groups.
func noun(r quota.Resource) Text {
	if kind, isCount := strings.CutPrefix(string(r), "count/"); isCount {
		kind, _, _ = strings.Cut(kind, ".")
		return name(kind)
	}
	return name(r.Base())
}

// span writes "4-6 GiB", with the unit once if both ends have the same.
func span(r quota.Resource, low, high quota.Amount, separator Text) Text {
	from, to := size(r, low), size(r, high)
	if from == to && separator == "-" {
		return to
	}
	value, unit, _ := strings.Cut(string(from), " ")
	if _, other, _ := strings.Cut(string(to), " "); strings.TrimSuffix(unit, "s") == strings.TrimSuffix(other, "s") {
		from = Text(value)
	} else if separator == "-" {
		separator = " to "
	}
	return from + separator + to
}

// percent rounds down, and keeps a decimal for small shares.
func percent(s quota.Share) Text {
	switch {
	case s == 0:
		return "0%"
	case s < quota.Percent/20:
		return "under 0.1%"
	case s < 10*quota.Percent:
		return Text(strconv.FormatFloat(float64((s+5)/10)/10, 'f', -1, 64)) + "%"
	default:
		return number(s/quota.Percent) + "%"
	}
}

func duration(d time.Duration) Text {
	switch {
	case d >= 47*time.Hour:
		return counted(d.Round(day)/day, "day")
	case d >= 2*time.Hour || d == time.Hour:
		return counted(d.Round(time.Hour)/time.Hour, "hour")
	case d >= time.Minute:
		return counted(d.Round(time.Minute)/time.Minute, "minute")
	default:
		return counted(d/time.Second, "second")
	}
}

func moment(t time.Time) Text { return Text(t.UTC().Format("2006-01-02 15:04 UTC")) }

func asOf(t time.Time) Text { return when(!t.IsZero(), sayf("The data is as of %s.", moment(t))) }

var safeWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

// Quote makes a text one word of a command line, which no shell will expand.
func Quote(text string) string {
	if safeWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func word[T ~string](text T) string { return Quote(string(text)) }

// quoted shows someone else's words, cut to a length that a chat takes.
func quoted(text string) Text {
	const longest = 400
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
	}
	return sayf(`"%s"`, string(runes))
}

// setting writes key=value as a command takes it.
func setting(r quota.Resource, a quota.Amount) string {
	return Quote(fmt.Sprintf("%s=%s", r, r.Unit().Literal(a)))
}
