package pasted

import (
	"regexp"
	"strconv"
	"strings"
)

// Level is how full a monitor's alarm says that a quota is.
type Level int

// The levels.
const (
	Unsaid Level = iota
	Near
	Full
)

var (
	percentage = regexp.MustCompile(`(?i)(\d+(?:\.\d+)?) ?(?:%|percent|pct)(?: of \w+(?: \w+)?)?(?: is)?( left| free| remain| available| headroom)?`)
	fraction   = regexp.MustCompile(`(?i)(?:^|[\s(])(\d[\d,]*(?:\.\d+)?)(?: of | out of |/| / )(\d[\d,]*(?:\.\d+)?)\b`)
	// An alarm's name has its words run together, as in KubeQuotaAlmostFull.
	nearWords = regexp.MustCompile(`(?i)almost|near|approach|close ?to|soon|threshold|will be|about to|predict`)
	fullWords = regexp.MustCompile(`(?i)exceeded|exhausted|used ?up|full|reached|refused|denied`)
	mildWords = regexp.MustCompile(`(?i)warn|high|\blow\b|above|severity info`)
)

// AlarmLevel goes by an alarm's figures, and without any by its words, since "exceeded" is said of thresholds too.
func AlarmLevel(text string) Level {
	shares := sharesIn(text)
	for _, share := range shares {
		if share >= 1 {
			return Full
		}
	}
	switch {
	case len(shares) > 0 || nearWords.MatchString(text):
		return Near
	case fullWords.MatchString(text):
		return Full
	case mildWords.MatchString(text):
		return Near
	default:
		return Unsaid
	}
}

// sharesIn lists how much is said to be in use, where 1 is all.
func sharesIn(text string) []float64 {
	figure := func(digits string) float64 {
		n, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64) // the patterns match only numbers
		return n
	}
	var shares []float64
	for _, m := range percentage.FindAllStringSubmatch(text, -1) {
		share := figure(m[1]) / 100
		if isLeft := m[2] != ""; isLeft {
			share = 1 - share
		}
		shares = append(shares, share)
	}
	for _, m := range fraction.FindAllStringSubmatch(text, -1) {
		if used, limit := figure(m[1]), figure(m[2]); used > 0 && limit > 0 {
			shares = append(shares, used/limit)
		}
	}
	return shares
}
