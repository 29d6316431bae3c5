package slurm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// The resources that Slurm counts, besides cores and memory. It calls them TRES.
const (
	GPUs    quota.Resource = "gpus"
	Nodes   quota.Resource = "nodes"
	Billing quota.Resource = "billing"
	Jobs    quota.Resource = "jobs"
	Minutes quota.Resource = "minutes"
)

var ownNames = map[quota.Resource]string{quota.Memory: "mem", GPUs: "gres/gpu", Nodes: "node"}

// resourceOf takes Slurm's name for one. A type of GPU is a resource of its own, such as "a100 gpus".
func resourceOf(tres string) quota.Resource {
	switch tres = strings.ToLower(tres); tres {
	case "mem":
		return quota.Memory
	case "node":
		return Nodes
	case "gres/gpu":
		return GPUs
	}
	if model, isGPU := strings.CutPrefix(tres, "gres/gpu:"); isGPU {
		return quota.Resource(model + " gpus")
	}
	return quota.Resource(tres)
}

// tresOf is the reverse of resourceOf.
func tresOf(r quota.Resource) string {
	if model, isGPU := strings.CutSuffix(string(r), " gpus"); isGPU {
		return "gres/gpu:" + model
	}
	if name, differs := ownNames[r]; differs {
		return name
	}
	return string(r)
}

// unitOf is how much of a resource Slurm counts as one.
func unitOf(r quota.Resource) quota.Amount {
	switch r {
	case quota.CPU:
		return quota.Core
	case quota.Memory:
		return quota.MiB
	default:
		return 1
	}
}

const minutesOf = "-minutes"

// inMinutes is what a budget of a resource is counted in. For memory, that is MiB times minutes.
func inMinutes(r quota.Resource) quota.Resource { return r + minutesOf }

// parseAmount reads a figure of a resource. Suffixes are binary, and memory without one is in MiB.
func parseAmount(r quota.Resource, text string) (quota.Amount, bool) {
	factor := float64(unitOf(r))
	if text == "" {
		return 0, false
	}
	if power := strings.IndexByte("KMGTP", text[len(text)-1]&^0x20); power >= 0 { // in either case
		text = text[:len(text)-1]
		factor = math.Pow(1024, float64(power+1))
		switch r {
		case quota.CPU:
			factor *= float64(quota.Core)
		case inMinutes(quota.Memory):
			factor /= float64(quota.MiB)
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0) {
		return 0, false
	}
	return quota.Amount(min(math.Round(number*factor), float64(quota.MaxAmount))), true
}

// parseTRES reads a list such as cpu=4,mem=8G, and leaves out what is no figure.
func parseTRES(text string) quota.Amounts {
	amounts := quota.Amounts{}
	for item := range strings.SplitSeq(text, ",") {
		name, figure, _ := strings.Cut(item, "=")
		if amount, isFigure := parseAmount(resourceOf(name), figure); isFigure {
			amounts[resourceOf(name)] = amount
		}
	}
	return amounts
}

// parseGRES reads devices as jobs and nodes list them: gres/gpu:a100:2, gres:gpu:2, gres/gpu=1 or gpu:a100:4(S:0-1).
// One of a type also counts as one of its kind.
func parseGRES(text string) quota.Amounts {
	amounts := quota.Amounts{}
	for _, item := range splitOutside(text, "()") {
		item, _, _ = strings.Cut(item, "(")
		item = strings.TrimPrefix(strings.TrimPrefix(item, "gres/"), "gres:")
		parts := strings.FieldsFunc(item, func(c rune) bool { return c == ':' || c == '=' })
		if len(parts) == 0 || parts[0] == "cpu" || parts[0] == "N/A" {
			continue
		}
		count, hasCount := parseAmount("", parts[len(parts)-1])
		if hasCount && len(parts) > 1 {
			parts = parts[:len(parts)-1]
		} else {
			count = 1
		}
		amounts.Add(quota.Amounts{resourceOf("gres/" + parts[0]): count})
		if len(parts) > 1 && parts[1] != "no_consume" {
			amounts.Add(quota.Amounts{resourceOf("gres/" + parts[0] + ":" + parts[1]): count})
		}
	}
	return amounts
}

// splitOutside cuts a list at the commas that are not between a pair of brackets.
func splitOutside(text, brackets string) (items []string) {
	start, isWithin := 0, false
	for i := range len(text) {
		switch {
		case text[i] == brackets[0] || text[i] == brackets[1]:
			isWithin = text[i] == brackets[0]
		case text[i] == ',' && !isWithin:
			items = append(items, text[start:i])
			start = i + 1
		}
	}
	if start < len(text) {
		items = append(items, text[start:])
	}
	return items
}

// parseSeconds reads a length of time in any of Slurm's forms. A bare number is minutes, and so is the 50 of 50:00.
func parseSeconds(text string) (quota.Amount, bool) {
	units := []float64{60, 1}
	seconds := 0.0
	if days, rest, hasDays := strings.Cut(text, "-"); hasDays {
		count, err := strconv.ParseUint(days, 10, 24)
		if err != nil {
			return 0, false
		}
		seconds, text, units = float64(count)*86400, rest, []float64{3600, 60, 1}
	} else if strings.Count(text, ":") == 2 {
		units = []float64{3600, 60, 1}
	}
	for part := range strings.SplitSeq(text, ":") {
		number, err := strconv.ParseFloat(part, 64)
		if err != nil || len(units) == 0 || !(number >= 0 && number < 1e12) {
			return 0, false
		}
		seconds += number * units[0]
		units = units[1:]
	}
	return quota.Amount(math.Ceil(seconds)), true
}

// ParseMinutes reads a time limit as Slurm does, and rounds it up. One that is unlimited gives quota.NoLimit.
func ParseMinutes(text string) (quota.Amount, bool) {
	if strings.EqualFold(text, "UNLIMITED") || strings.EqualFold(text, "INFINITE") || text == "-1" {
		return quota.NoLimit, true
	}
	seconds, isTime := parseSeconds(text)
	return seconds.RoundUp(60) / 60, isTime
}

// timeLiteral writes minutes as Slurm does.
func timeLiteral(minutes quota.Amount) string {
	const day = 24 * 60
	clock := fmt.Sprintf("%02d:%02d:00", minutes%day/60, minutes%60)
	if minutes < day {
		return clock
	}
	return fmt.Sprintf("%d-%s", minutes/day, clock)
}

// literal writes an amount as Slurm's commands take it.
func literal(r quota.Resource, a quota.Amount) string {
	if r == quota.Memory && a > 0 && a%quota.GiB == 0 {
		return fmt.Sprintf("%dG", a/quota.GiB)
	}
	return strconv.FormatInt(int64(a/unitOf(r)), 10)
}

// mostHosts is several times the nodes of the largest cluster.
const mostHosts = 200_000

// hosts lists the names that an expression such as c[01-03,7],g1 stands for, up to mostHosts of them.
func hosts(expression string) (names []string) {
	for _, item := range splitOutside(expression, "[]") {
		names = appendHosts(names, "", item)
	}
	return names
}

func appendHosts(names []string, done, rest string) []string {
	prefix, rest, hasRange := strings.Cut(rest, "[")
	if !hasRange {
		return append(names, done+prefix)
	}
	ranges, rest, _ := strings.Cut(rest, "]")
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isSpan := strings.Cut(span, "-")
		if !isSpan {
			to = from
		}
		first, _ := strconv.ParseUint(from, 10, 32)
		last, _ := strconv.ParseUint(to, 10, 32)
		for n := first; n <= last && len(names) < mostHosts; n++ {
			before := len(names)
			if names = appendHosts(names, fmt.Sprintf("%s%s%0*d", done, prefix, len(from), n), rest); len(names) == before {
				return names // the rest stands for nothing
			}
		}
	}
	return names
}
