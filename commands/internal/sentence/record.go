package sentence

import (
	"regexp"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/calendar"
)

var (
	periodLead = regexp.MustCompile(`\b(?:(since|after|in|during|on|from|for|over|within) (?:the )?|(?:this|last|past|today|yesterday)\b)`)
	lastSoMany = regexp.MustCompile(`^(?:last|past) (\d+ ?\pL+)$`)
	lastOne    = regexp.MustCompile(`^(?:last|past) (day|week|month|year)$`)
)

// pastPeriod gives the settings of "requests" for "last month", "since March" or "in the last 30 days". It is empty
// if the sentence names no such time.
func (r *reading) pastPeriod() []string {
	const mostWords = 4
	text := strings.ToLower(strings.NewReplacer("?", "", "!", "", ",", "").Replace(strings.TrimRight(r.text, ". ")))
	for _, match := range periodLead.FindAllStringSubmatchIndex(text, -1) {
		start, lead := match[0], ""
		if match[2] >= 0 {
			start, lead = match[1], text[match[0]:match[1]]
		}
		words := strings.Fields(text[start:])
		for n := min(len(words), mostWords); n > 0; n-- {
			if settings := r.periodSettings(lead, strings.Join(words[:n], " ")); settings != nil {
				return settings
			}
		}
	}
	return nil
}

// periodSettings takes "the last month" for the month up to now, and "last month" for the one before this.
func (r *reading) periodSettings(lead, when string) []string {
	when = lastSoMany.ReplaceAllString(when, "$1")
	if strings.HasSuffix(lead, "the ") || strings.HasPrefix(when, "past") {
		when = lastOne.ReplaceAllString(when, "1 $1")
	}
	period, err := calendar.PastPeriod(when, r.world.Now)
	if err != nil || period.From.After(r.world.Now) {
		return nil
	}
	when = strings.ReplaceAll(when, " ", "-")
	goesOn := strings.HasPrefix(lead, "since") || strings.HasPrefix(lead, "after") || period.To.Equal(period.From) || period.To.After(r.world.Now)
	if goesOn {
		return []string{"since=" + when}
	}
	return []string{"since=" + when, "until=" + when}
}

// recordWords are what follows "requests" for a question about the record.
func (r *reading) recordWords() []string {
	selection := "all"
	switch {
	case r.has("we-denied"):
		selection = "denied"
	case r.has("we-approved"):
		selection = "approved"
	}
	return append([]string{selection}, r.pastPeriod()...)
}
