package provider

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

// wording is an error that has no figures, and what it means.
type wording struct {
	words *pattern.Pattern
	means quota.Finding
}

// firstIn gives the finding of the first wording that a line has, or none.
func firstIn(line string, cloud quota.Platform, wordings []wording) []quota.Finding {
	for _, w := range wordings {
		quote := w.words.Find(line)
		if quote != "" {
			f := w.means
			f.Platform = cloud
			f.Quote = quote
			return []quota.Finding{f}
		}
	}
	return nil
}
