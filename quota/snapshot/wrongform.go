package snapshot

import (
	"errors"
	"regexp"

	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/kube"
)

// wrongForms are what people bring in place of a dump, each with what to do about it.
var wrongForms = []struct {
	mark    *regexp.Regexp
	problem string
}{
	{
		regexp.MustCompile(`(?mi)^[│| ]*NAME[\s│|,]+CPUS[\s│|,]+DISKS_GB|^DISKS_GB: |^[│| ]*(?:NAME[\s│|,]+)?(?:(?:METRIC|LIMIT|USAGE)\b[ \t│|,]*){2,3}\r?$`),
		"it is gcloud's table, which leaves out the project and most quotas; save them all with: " + gce.DescribeCommand,
	},
	{
		regexp.MustCompile(`(?m)^(?:NAME +(?:ZONE|REGION|LOCATION|MACHINE_TYPE)|PROJECT_ID +NAME) `),
		"it is gcloud's table, and has no quotas; save those with: " + gce.DescribeCommand,
	},
	{
		regexp.MustCompile(`(?m)^(?:NAMESPACE\s+)?(?:NAME\s+(?:READY|STATUS|AGE|COMPLETIONS|SCHEDULE|DESIRED|CREATED AT|REQUEST|QUEUE|CPU\(cores\))|LAST SEEN\s+TYPE)`),
		"it is kubectl's table, which leaves out the sizes and limits; save a dump with: " + kube.DumpCommand,
	},
	{
		regexp.MustCompile(`(?m)^Name: {2,}\S+\s*\n(?:Namespace|Roles|Labels): `),
		`it is what "kubectl describe" prints, which is not meant for programs; save a dump with: ` + kube.DumpCommand,
	},
	{
		regexp.MustCompile(`(?m)^ *(?:OWNER +BATCH_NAME|ID +OWNER +SUBMITTED|Name +OpSys +Arch) `),
		`it is HTCondor's table, which leaves out most of each ad; "quotabot snapshot FOLDER --htcondor" saves a whole pool`,
	},
	{
		regexp.MustCompile(`(?m)\A(?:[^{\n]*\n)*?>[> ]*(?:\{\s*$|apiVersion:)`),
		`its lines start with ">", as in a quoted mail; take that off each line, or ask for the file itself`,
	},
	{
		regexp.MustCompile("\x1b\\[[0-9;]*m"),
		"it has a terminal's colour codes; save it again without colours, a cluster with: " + kube.DumpCommand,
	},
}

// wrongForm is nil unless the text starts as one of those.
func wrongForm(text []byte) error {
	const peek = 4 << 10
	start := text[:min(len(text), peek)]
	for _, form := range wrongForms {
		if form.mark.Match(start) {
			return errors.New(form.problem)
		}
	}
	return nil
}
