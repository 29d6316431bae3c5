package grammar

import (
	"regexp"
	"strings"
	"sync"

	"github.com/quotabot/quotabot/notify"
)

// The vocabulary of the rules. Each is a list of alternatives for a regular expression.
const (
	decisions = `approve|deny|cancel|revise|reject|withdraw|mute|unmute|undo`
	commands  = decisions + `|request|requests|comment|show|why|status|suggest|estimate|explain|audit|idle|watch|help`
	trials    = `dry[- ]?run|preview|draft|help|trial run|simulate|test only`

	numerals = `two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|dozen`
	sizes    = `[mgt]i?b?|ki|ki?b|[mgt]o|gigs?|megs?|(?:kilo|mega|giga|tera)?bytes?`
	things   = `v?cpus?|cores?|gpus?|machines?|instances?|vms?|nodes?|workers?|pods?|jobs?|replicas?|copies|slots?|times|percent`
	together = `at once|at a time|at the same time|in parallel|concurrent(?:ly)?|simultaneous(?:ly)?|of (?:them|these|those)`
	limits   = `quotas?|limits?|caps?|total|maximum|max|size|pool|memory|ram|` + things
	// labels go before a number that is a name, as in "ticket 4711".
	labels = `ticket|issue|bug|task|case|incident|pr|mr|version|release|phase|step|stage|sprint|round|part|chapter|section|project|course|team|group|` +
		`experiment|build|batch|tier|level|grant|number|no\.|nr\.?|code|error|python|java|cuda|ubuntu|debian|spark|` + months

	months   = `january|february|march|april|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec`
	weekdays = `(?:mon|tues|wednes|thurs|fri|satur|sun)day`
	periods  = `(?:second|minute|min|hour|hr|day|night|week|weekend|fortnight|month|quarter|year)s?`
	moments  = `today|tonight|tomorrow|` + weekdays

	// lead is what may come before the word that tells how a reason begins.
	lead = `(?:(?:please|pls|actually|really|probably|just|also|still|now|then|sorry|oh|ok|okay|well|btw)[\s,]+)*`
	// auxiliaries make the command the subject of a sentence, as in "cancel R5 was a joke".
	auxiliaries = `(?:is|was|would|should|could|might|does|did)(?:n'?t)?|will|shall|'d|seems?|seemed|sounds?|means?|meant`
	conditions  = `if|unless|provided|providing|assuming|as long as|so long as|on condition|in case|depending|or|but|maybe|perhaps|except`
)

// A rule finds one kind of doubt.
type rule struct {
	kind     notify.DoubtKind
	pattern  *regexp.Regexp // its first group is what is in doubt
	harmless *regexp.Regexp // what only looks like it, if anything does
	only     Purpose        // if it does not hold for every line
}

// anywhere matches whole words. A hyphen, a slash or an apostrophe does not end one, so "gpu-4" holds no number.
func anywhere(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\s(\[{"'*_,;:&+~<>])(` + words + `)(?:$|[\s)\]}"*_,;:!?]|[.'](?:\s|$)|\.\.)`)
}

// opening matches the words that a reason begins with. After a colon or a dash, it has begun already.
func opening(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[,(]?\s*` + lead + `(` + words + `)(?:$|[\s),;:!?.])`)
}

// whole matches a reason that says nothing else.
func whole(words string) *regexp.Regexp {
	const padding = `(?:[\s,.!:()-]|\b(?:just|only|as|an?|first|please|for|mode)\b)*`
	return regexp.MustCompile(`(?i)^` + padding + `(` + words + `)` + padding + `$`)
}

// The rules are tried in order, so the more telling ones come first. They are slow to compile, and most commands have no reason.
var rules = sync.OnceValue(func() []rule {
	return []rule{
		{kind: notify.FlagInReason, pattern: regexp.MustCompile(`(?:^|[\s(\[])(--?\pL[\w=-]*)`)},
		{kind: notify.FlagInReason, pattern: whole(trials)},

		{kind: notify.CommandInReason, pattern: anywhere(`(?:` + commands + `|accept) [RI]\d+`)},
		{kind: notify.CommandInReason, pattern: anywhere(`(?:[/!@]quota(?:bot)?|quotabot:?) (?:` + commands + `)`)},
		{kind: notify.CommandInReason, pattern: regexp.MustCompile(`(?i)(?:\n|&&|\|\||;)\s*((?:` + commands + `)\b(?: \S+)?)\s*(?:$|\n|\S+=)`)},
		{kind: notify.CommandInReason, pattern: anywhere(`(?:and|then|instead) (?:` + decisions + `)|(?:and|then) (?:` + commands + `) \S*[-/_\d]\S*`)},
		{kind: notify.CommandInReason, pattern: opening(decisions)},

		{kind: notify.IDInReason, pattern: regexp.MustCompile(`(?i)(?:^|[^\w.-]|\.\.)([RI][1-9]\d*(?:\.\d+)?)(?:$|[^\w.-]|\.(?:\W|$)|-[RI]\d)`)},
		{kind: notify.IDInReason, pattern: opening(`(?:(?:and|&|\+|to|through) )?#\d+|(?:and|&) (?:all|both|the (?:others?|rest)|every\w*)|all$|[RI][ #-]\d+`)},

		{kind: notify.SettingInReason, pattern: regexp.MustCompile(`(\S*\s?=\s?\S*)`)},
		{kind: notify.QuestionInReason, pattern: regexp.MustCompile(`(\S*\?)[!?)]*(?:\s|$)`)},

		{kind: notify.LoweringInReason, pattern: anywhere(`(?:giv(?:e|es|ing)|hand(?:s|ing)?|gave)(?: \S+){0,3}? back|giv(?:e|ing) up|free(?:ing)? up|down to`)},
		{kind: notify.StepInReason, pattern: anywhere(`up to|at most|at least|(?:no|not) (?:more|less|fewer|higher|lower) than|on top|in addition|instead of`),
			harmless: anywhere(`up to (?:date|speed|you)`)},
		{kind: notify.StepInReason, pattern: opening(`(?:more|extra|additional|less|fewer|higher|lower|each|max|min|total|overall|altogether|in (?:all|total))` +
			`(?:$|[,.;:!]| (?:than|please|for|to|so|because|as|since|the|we|i|it|per|on))|per (?:` + things + `|container|task|region|zone)|plus|minus|times|twice|double|triple|half`)},

		{kind: notify.DurationInReason, pattern: anywhere(`(?:\d[\d.,]*|one|` + numerals + `)[ -]?(?:more )?(?:` + periods + `)|(?-i:(?:\d[\d.]*(?:[smhdw]|wks?|mo))+)`)},
		{kind: notify.DurationInReason, pattern: anywhere(`(?:for|just|only|during|through|thru|over|within)(?: (?:the|this|that|next|coming|rest|a|an|few|couple|several|some|half|of))* (?:` +
			periods + `|` + moments + `|now|while|bit|moment|time being)`), harmless: anywhere(`(?:the|a) (?:` + periods + `) (?:shift|run|job|batch|build|import|report|end)s?|for (?:minutes|hours|days|weeks|months)`)},
		{kind: notify.DurationInReason, pattern: opening(`(?:in|on|at|by|every|each|all|starting|beginning|from|as of|effective)(?: (?:at|on|in|from|the|an?|this|next|few))* (?:` +
			periods + `|` + moments + `|weekdays|noon|midnight|morning|evening|\d\d?(?::\d\d)? ?[ap]m)`)},
		{kind: notify.DurationInReason, pattern: anywhere(`(?:` + periods + `|` + moments + `) only|(?:until+|till?|expires?|expiring) \S+|temporarily|short[- ]term|one[- ]off|just (?:this )?once`)},
		{kind: notify.DurationInReason, pattern: anywhere(`temp(?:orary)?(?:$|[,.)]| (?:raise|increase|bump|change|need|only|please|for|quota|limit|cap))`)},
		{kind: notify.DurationInReason, pattern: whole(`(?:this|next) (?:` + periods + `)|` + moments)},

		{kind: notify.AmountInReason, pattern: anywhere(`[-+]?\d[\d.,-]* ?(?:` + sizes + `|` + things + `|%|x)|[x×]\d+`)},
		{kind: notify.AmountInReason, pattern: anywhere(`(?:` + numerals + `)(?: (?:more|such|extra))? (?:` + sizes + `|` + things + `|` + together + `)|(?:only|just|make it|to) (?:` + numerals + `)$`)},
		{kind: notify.AmountInReason, pattern: opening(numerals + `|make it`), harmless: anywhere(`(?:` + numerals + `) (?:teams|people|users|projects|of (?:us|our))`)},
		{kind: notify.AmountInReason, pattern: anywhere(`(?:twice|double|triple|half|halve)(?: of)? (?:it|that|this|as (?:much|many)|the (?:` + limits + `))`)},
		{kind: notify.AmountInReason, pattern: anywhere(`[-+]?\d+(?:[.,]\d+)*`),
			harmless: anywhere(`(?:` + labels + `):? [\d.]+|\d\d? (?:` + months + `)|20[1-3]\d|\d+\.\d+\.\d+`)},

		{kind: notify.SentenceInReason, pattern: opening(auxiliaries + `|` + conditions + `|and|same for|ditto|not (?:yet|really)`),
			harmless: opening(`will (?:refile|resubmit|redo|retry|revisit|ask|file|try|submit|send|use)`)},
		{kind: notify.SentenceInReason, pattern: whole(`\S+ (?:too|as well)`)},
		{kind: notify.SentenceInReason, only: Asking, pattern: opening(`never ?mind|nvm|forget it|(?:got|been|keeps getting|gets) (?:rejected|denied|refused|declined|approved|ignored)`)},
		{kind: notify.SentenceInReason, pattern: anywhere(`(?:keep|leave) (?:it|that|this)(?: (?:open|alone|as it is))?\W*$|(?:button|command|link) (?:is |was )?(?:broken|missing|gone|dead|does|did)\S*`)},
		{kind: notify.SentenceInReason, pattern: anywhere(`only (?:if|when|after|once)|unless|provided that|as long as|on (?:the )?condition|no,? wait|oops|whoops|wrong one|(?:ignore|disregard) (?:this|that|me)|scratch that|just kidding|kidding|joking|jk|a joke`)},
		{kind: notify.SentenceInReason, pattern: regexp.MustCompile(`(?i),\s*(right|correct|yes|no|i (?:think|guess|suppose)|maybe|or not)\W*$`)},
		// These take the command back.
		{kind: notify.SentenceInReason, only: Ending, pattern: opening(`(?:no|nope|nah|wait|hold on|hang on),? (?:i|we|no|not|don'?t|do not|keep|leave|wait|stop)`)},
		{kind: notify.SentenceInReason, only: Ending, pattern: anywhere(`(?:i|we) still (?:want|need) (?:it|this|that)|(?:don'?t|do not) (?:cancel|deny|do (?:it|that))|` +
			`take (?:it|that) back|didn'?t mean|on second thoughts?,? (?:no|not|don'?t|keep|leave)`)},
		// "request big-job got killed" gives a reason, but "cancel R5 got no answer" tells of the command.
		{kind: notify.SentenceInReason, only: Ending, pattern: opening(`(?:are|were|has|had|must)(?:n'?t)?|can(?:not|'?t)?|won'?t|may|ought|'s|` +
			`looks?|looked|feels?|felt|appears?|work(?:s|ed)|fail(?:s|ed)|gives|gave|says|said|makes|made no|gets|got|takes|took|went|keeps|happen(?:s|ed)|` +
			`(?:withdraw|remove|close|delete|cancel|end|stop|undoe|return|throw|print|show)s|denies|never (?:work|happen|went|did|ran)\w*|` +
			`when(?:ever)?|once|after|before|later|tomorrow|next \w+|as soon as|only|by (?:mistake|accident)|(?:not|no|don'?t|wait|hold on)\W*$|and$|vs\.?|versus|rather than|how|what|why`)},
	}
})

// find returns the words that the rule objects to.
func (r rule) find(text string) (string, bool) {
	if r.harmless != nil {
		text = withoutAny(r.harmless, text)
	}
	match := r.pattern.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	return strings.TrimSpace(match[1]), true
}

// withoutAny blanks every match, also where two share the space between them.
func withoutAny(pattern *regexp.Regexp, text string) string {
	for pattern.MatchString(text) {
		text = pattern.ReplaceAllString(text, " _ ")
	}
	return text
}

// These say which way a reason leans. They are doubts only where the change goes the other way.
var (
	wishForMore = anywhere(`(?:needs?|needing|wants?|like|give (?:us|me|it)|add|allow|get) (?:\S+ ){0,2}?(?:more|extra|bigger|larger|higher)|more (?:` + limits + `|capacity|room)|` +
		`(?:raise|increase|bump|grow|expand|enlarge|scale up)(?:$|[,.]| (?:it|this|that|to|by|please|(?:the |our |my )?(?:` + limits + `)))|up to|too (?:small|low|few)|not enough|hit(?:s|ting)? the (?:cap|limit|max\w*)|queue?ing|backlog`)
	// forOthers turns a wish for more into a reason for less, as in "leave room for the other pools".
	forOthers   = anywhere(`others?`)
	wishForLess = anywhere(`(?:lower|reduce|decrease|shrink|scale down)(?: (?:it|this|that|to|by|please)|$)|` +
		`(?:lower|reduc|decreas|shrink|cut|return|releas|drop)(?:e|ing)? (?:the |our |my |some |unused )*(?:quotas?|limits?|caps?|total)|` +
		`(?:needs?|wants?) (?:less|fewer)|(?:don'?t|do not|no longer) need|never use|unused quota`)
)
