// Package sentence holds the rules that turn a sentence into a command. None of them gives one that changes anything.
package sentence

import (
	"regexp"
	"strings"
)

func anyOf(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\s("'])(?:` + words + `)(?:$|[\s?!.,:;)"'])`)
}

var (
	recordID   = regexp.MustCompile(`^(?i)[RI][1-9]\d*$`)
	decision   = anyOf(`approved?|approving|accept(?:ed)?|deny|denied|reject(?:ed)?|cancel|withdraw|lgtm|ship it|go ahead|looks good|\+1|👍`)
	assent     = anyOf(`yes|ok|okay|fine|no`)
	silencing  = anyOf(`mute|unmute|silence|quiet|snooze`)
	question   = regexp.MustCompile(`^(?i)(?:is|was|has|did|who|what|when|why|where|any)\b`)
	trouble    = anyOf(`why|stuck|wrong|pending|waiting|blocked|hang\w*|fail\w*|won't|wont|not|never|\w+n't|happen\w*|vanish\w*|killed|died`)
	wish       = anyOf(`needs?|wants?|like|give|get|have|request\w*|ask|raise|increase|bump|grow|fit|enough|suggest|safe`)
	more       = anyOf(`more|extra|another|additional|double|twice|by [\d.]+ ?\w*`)
	overview   = anyOf(`status|usage|use|used|using|left|holds?|quotas?|limits?`)
	resource   = anyOf(`gpus?|vram|cores?|v?cpus?|threads?|disks?|storage|space|volumes?|pvcs?|machines?|instances?|workers?|pods?|replicas?|copies`)
	total      = anyOf(`quota|total|in all|altogether`)
	number     = anyOf(`\d[\d.,]*`)
	why        = anyOf(`why`)
	auditing   = anyOf(`audit`)
	listing    = anyOf(`requests|approvals|reviews?`)
	greeting   = anyOf(`help|hi|hello|hey|commands|what can you do`)
	thanks     = anyOf(`thanks|thank you|thx|cheers`)
	wantsSums  = anyOf(`details|detail|sums`)
	gigs       = regexp.MustCompile(`(?i)gigs?$`)
	identifier = regexp.MustCompile(`^\w[\w.:]*[-/_][\w./:-]*\w$|^[a-z]+\d+$`)
)

// IsRecordID reports whether a word is the id of a request or an incident.
func IsRecordID(word string) bool { return recordID.MatchString(word) }

// TellsOfTrouble reports whether a text says that something is wrong, or asks why.
func TellsOfTrouble(text string) bool { return trouble.MatchString(text) }

// HasWish reports whether a text asks for something.
func HasWish(text string) bool { return wish.MatchString(text) }

// MentionsRequests reports whether a text speaks of the list of requests.
func MentionsRequests(text string) bool { return listing.MatchString(text) }

// Sentence is a text on one line, with what it refers to.
type Sentence struct {
	Text  string
	ID    string   // of the first request or incident in it, if any
	Names []string // the words that name something in a source
}

// FirstID returns the first id of a request or an incident in upper case, or "" if there is none.
func FirstID(words []string) string {
	for _, word := range words {
		if IsRecordID(Bare(word)) {
			return strings.ToUpper(Bare(word))
		}
	}
	return ""
}

// Decides reports whether the sentence reads like a decision on a request.
func (s Sentence) Decides() bool {
	if question.MatchString(s.Text) || strings.HasPrefix(s.ID, "I") {
		return false
	}
	if decision.MatchString(s.Text) && len(s.Names) == 0 {
		return true
	}
	return s.ID != "" && assent.MatchString(s.Text)
}

// Mutes reports whether the sentence reads like an order to mute or unmute.
func (s Sentence) Mutes() bool {
	return !question.MatchString(s.Text) && silencing.MatchString(s.Text)
}

// OnlyThanks reports whether the sentence says thanks, and asks for nothing.
func (s Sentence) OnlyThanks() bool {
	if s.ID != "" || len(s.Names) > 0 {
		return false
	}
	return thanks.MatchString(s.Text) && !TellsOfTrouble(s.Text) && !HasWish(s.Text)
}
