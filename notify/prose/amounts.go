package prose

import (
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// Size writes an amount with its unit. It never rounds up, so what it calls free is.
func Size(r quota.Resource, a quota.Amount) Text {
	decimal := func(n, unit, parts quota.Amount) Text {
		whole := n / unit
		return Text(strconv.FormatFloat(float64(whole*parts+(n-whole*unit)*parts/unit)/float64(parts), 'f', -1, 64))
	}
	unit := r.Unit()
	switch {
	case unit == quota.Bytes && (a >= quota.GiB || a == 0):
		return decimal(a, quota.GiB, 100) + " GiB"
	case unit == quota.Bytes && a >= quota.MiB:
		return Number(a/quota.MiB) + " MiB"
	case unit == quota.Bytes:
		return Counted(a, "byte")
	case unit == quota.Millicores:
		return decimal(a, quota.Core, quota.Core) + " core" + When(a != quota.Core, "s")
	default:
		return Number(a)
	}
}

// SizeOf writes an amount with what it is of: "12 GiB of memory", "4 cores", "2 nvidia.com/gpu".
func SizeOf(r quota.Resource, a quota.Amount) Text {
	if r == quota.MaxCapacity { // the name of a setting, and no unit
		return Sayf("a %s of %s", r, Size(r, a))
	}
	switch r.Unit() {
	case quota.Bytes:
		return Sayf("%s of %s", Size(r, a), Noun(r))
	case quota.Millicores:
		return Size(r, a)
	default:
		noun := Noun(r)
		if a == 1 && !strings.Contains(string(noun), "/") {
			noun = Text(strings.TrimSuffix(string(noun), "s"))
		}
		return Sayf("%s %s", Size(r, a), noun)
	}
}

// Noun names a resource without Kubernetes' prefixes and groups.
func Noun(r quota.Resource) Text {
	if kind, isCount := strings.CutPrefix(string(r), "count/"); isCount {
		kind, _, _ = strings.Cut(kind, ".")
		return Plainly(kind)
	}
	if class, isClaimed := strings.CutSuffix(string(r), ".deviceclass.resource.k8s.io/devices"); isClaimed {
		return Sayf("%s devices", class)
	}
	if class, line, isOfClass := strings.Cut(string(r), ".storageclass.storage.k8s.io/"); isOfClass {
		return Sayf("%s %s", class, quota.Resource(line).Base())
	}
	return Plainly(r.Base())
}

// Range writes "4-6 GiB", with the unit once if both ends have the same.
func Range(r quota.Resource, low, high quota.Amount, separator Text) Text {
	from, to := Size(r, low), Size(r, high)
	if from == to && separator == "-" {
		return to
	}
	value, unit, _ := strings.Cut(string(from), " ")
	_, otherUnit, _ := strings.Cut(string(to), " ")
	if strings.TrimSuffix(unit, "s") == strings.TrimSuffix(otherUnit, "s") {
		from = Text(value)
	} else if separator == "-" {
		separator = " to "
	}
	return from + separator + to
}

// Percent rounds down, and keeps a decimal for small shares.
func Percent(s quota.Share) Text {
	switch {
	case s == 0:
		return "0%"
	case s < quota.Percent/20:
		return "under 0.1%"
	case s < 10*quota.Percent:
		return Text(strconv.FormatFloat(float64((s+5)/10)/10, 'f', -1, 64)) + "%"
	default:
		return Number(s/quota.Percent) + "%"
	}
}

// Duration writes a length of time in one unit, from seconds to days, rounded.
func Duration(d time.Duration) Text {
	switch {
	case d >= 47*time.Hour:
		return Counted(d.Round(Day)/Day, "day")
	case d >= 2*time.Hour || d == time.Hour:
		return Counted(d.Round(time.Hour)/time.Hour, "hour")
	case d >= time.Minute:
		return Counted(d.Round(time.Minute)/time.Minute, "minute")
	default:
		return Counted(d/time.Second, "second")
	}
}

// Moment writes a time in UTC, to the minute.
func Moment(t time.Time) Text { return Text(t.UTC().Format("2006-01-02 15:04 UTC")) }

// Day is 24 hours, whatever the calendar does.
const Day = 24 * time.Hour
