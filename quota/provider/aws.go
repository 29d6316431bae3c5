package provider

import (
	"cmp"
	"regexp"

	"github.com/quotabot/quotabot/quota"
)

type aws struct{}

func (aws) Name() quota.Platform { return quota.AWS }

func (aws) Tenancy() string { return "account" }

// ReadMessage keeps one finding, since a fleet repeats its error for each type.
func (aws) ReadMessage(line string) []quota.Finding {
	findings := awsErrors.Read(line)
	return findings[:min(len(findings), 1)]
}

// NameQuota makes a name up, since no message of AWS has one.
func (aws) NameQuota(f quota.Finding) quota.Finding {
	if f.Platform != quota.AWS || f.Cause != quota.OverQuota || f.Resource != "" {
		return f
	}
	f.Resource = quota.Resource("AWS " + cmp.Or(f.Covers, f.Detail))
	if f.Covers == awsCPUQuota {
		f.Resource = "AWS vCPUs"
	}
	return f
}

var awsZone = regexp.MustCompile(`^([a-z]+(?:-[a-z]+)+-\d)[a-z]$`)

func (aws) RegionOf(location quota.Region) quota.Region {
	return quota.Region(awsZone.ReplaceAllString(string(location), "$1"))
}
