package kubernetes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// A number, or an ending that Kubernetes has made up from its alphabet without vowels, tells a sweep's jobs apart.
var (
	madeUpEnding = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)
	numberedPart = regexp.MustCompile(`[^-.]*\d[^-.]*`)
)

// likeness makes jobs alike whose names differ only in such parts, or which a limit or a shortage stops at one size.
func likeness(name string, cause quota.Cause, demand quota.Amounts) []string {
	stem := numberedPart.ReplaceAllString(madeUpEnding.ReplaceAllString(name, "-0"), "0")
	if !strings.ContainsAny(name, "-.") { // as in trial7, whose letters are all that it has
		stem = strings.TrimRight(name, "0123456789")
	}
	marks := []string{"name " + stem}
	bySize := []quota.Cause{quota.OverQuota, quota.OverJobCap, quota.NoRoomNow, quota.TooLarge}
	if slices.Contains(bySize, cause) && len(demand) > 0 {
		marks = append(marks, fmt.Sprint("size ", demand))
	}
	return marks
}
