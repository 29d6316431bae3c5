package answer

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// WithoutTwins drops a change to a quota's requests line where its limits line moves alike.
func WithoutTwins(changes []quota.Change) []quota.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool {
		if c.Resource == "" {
			return false
		}
		twin := c
		twin.Resource = "limits." + c.Resource.Base()
		return twin != c && slices.Contains(changes, twin)
	})
}

// LimitName names the limit that a change moves, for someone who does not know the object.
func LimitName(c quota.Change) prose.Text {
	switch c.Kind {
	case quota.Setting:
		return prose.Plainly(c.Name)
	case quota.PoolCap:
		return prose.Sayf("maxCapacity of %s", c.Scope)
	case quota.JobCap:
		return prose.Sayf("%s for one %s", prose.Noun(c.Resource), prose.Either(c.Rule == quota.PerPod, "pod", "job"))
	case quota.NamedLimit:
		return prose.Sayf("%s %s", c.Rule, prose.Noun(c.Resource))
	case quota.CloudQuota:
		return prose.Sayf("%s %s", c.Resource, InRegion(quota.Region(c.Name)))
	case quota.MachineSize:
		return prose.Sayf("%s of the largest worker", c.Resource)
	default:
		if c.Rule == quota.Borrowing {
			return prose.Sayf("%s that may be borrowed", prose.Noun(c.Resource))
		}
		return prose.Sayf("%s%s in all", prose.When(isReserved(c.Resource), "reserved "), prose.Noun(c.Resource))
	}
}

// ChangeText names a limit with its old and new values.
func ChangeText(c quota.Change) prose.Text { return LimitName(c) + " " + FromTo(c) }

// FromTo writes a change's old and new amounts, as in "from 16 to 32 GiB".
func FromTo(c quota.Change) prose.Text {
	if c.Old == quota.NoLimit || c.New == quota.NoLimit {
		return prose.Sayf("from %s to %s", limitSize(c.Resource, c.Old), limitSize(c.Resource, c.New))
	}
	return "from " + prose.Range(c.Resource, c.Old, c.New, " to ")
}

func limitSize(r quota.Resource, a quota.Amount) prose.Text {
	return prose.Either(a == quota.NoLimit, "unlimited", prose.Size(r, a))
}

// InRegion says where a cloud quota applies. It is empty if no region is named.
func InRegion(region quota.Region) prose.Text {
	if region == quota.Global {
		return "over all regions"
	}
	return prose.When(region != "", prose.Sayf("in %s", region))
}

// ChangeHeading heads a table of ChangeRows.
var ChangeHeading = []prose.Text{"Limit", "Now", "New"}

// ChangeRows has a table row for each change: the limit, its value now, and its new value.
func ChangeRows(changes []quota.Change) [][]prose.Text {
	var rows [][]prose.Text
	for _, c := range changes {
		label := LimitName(c)
		if c.Name != "" && c.Kind != quota.CloudQuota && c.Name != string(c.Scope) {
			label += prose.Sayf(" (%s)", c.Name)
		}
		rows = append(rows, []prose.Text{label, limitSize(c.Resource, c.Old), limitSize(c.Resource, c.New)})
	}
	return rows
}

// NewValue writes what a change sets: an amount with its unit, or a setting's text as code.
func NewValue(c quota.Change) prose.Text {
	if c.Kind == quota.Setting {
		return prose.Either(c.To == "", "not set", prose.Sayf("`%s`", c.To))
	}
	return limitSize(c.Resource, c.New)
}

// VerbFor tells a quota's two sides apart.
func VerbFor(r quota.Resource) prose.Text {
	switch {
	case r.Unit() == quota.Count:
		return "needs"
	case isReserved(r):
		return "reserves"
	default:
		return "asks for"
	}
}

// isReserved reports whether a quota counts what is set aside for jobs, and not the most that they may use.
func isReserved(r quota.Resource) bool {
	return r.Unit() != quota.Count && !strings.HasPrefix(string(r), "limits.")
}

// Expression shows a setting's value, cut to a length that can be read.
func Expression(text string) prose.Text {
	const longest = 300
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return prose.Sayf("`%s`", text)
}

// VerbOf says what some changes of amounts do. It is "change" unless they all do the same.
func VerbOf(changes []quota.Change) prose.Text {
	verbs := slices.Compact(prose.Each(changes, func(c quota.Change) prose.Text {
		switch {
		case c.Old == quota.NoLimit:
			return "set"
		case c.New == quota.NoLimit:
			return "remove"
		default:
			return prose.Either(c.Lowers(), "lower", "raise")
		}
	}))
	return prose.Either(len(verbs) == 1, verbs[0], "change")
}
