package commands

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
)

// The rules that turn a sentence into a command. None of them gives one that changes anything.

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

	// An amount starts a word, so that the end of "gpu-4-300gb" is none.
	amountRules = []struct {
		key     string
		pattern *regexp.Regexp
	}{
		{"ephemeral-storage", anyOf(`(\d[\d.,-]* ?[mgt]i?b?) (?:of )?(?:disk|storage|space|scratch)`)},
		{"memory", anyOf(`(\d[\d.,-]* ?(?:[gt]i?b?|mi?b|mi|(?:mega|giga|tera)bytes?|gigs?))`)},
		{"cpu", anyOf(`(\d[\d.,-]*) ?(?:cores?|v?cpus?)`)},
		{"gpu", anyOf(`(\d[\d.,-]*) ?gpus?`)},
		{"machines", anyOf(`(\d[\d.,-]*) (?:machines?|instances?|vms?)`)},
		{"concurrent", anyOf(`(\d+) (?:(?:such )?(?:jobs|copies|of them)(?: at once| at a time| in parallel)?|at once|at a time|in parallel)`)},
	}
)

// hearSentence reports whether any rule took the text.
func (d *Desk) hearSentence(ctx context.Context, call Call, text string) (reply Reply, understood bool, err error) {
	text = strings.Join(strings.Fields(strings.NewReplacer("`", "", "*", "", "--", " --").Replace(input.Plain(text))), " ")
	if len(text) > longestReason {
		return Reply{}, false, nil
	}
	words := strings.Fields(text)
	id := ""
	if i := slices.IndexFunc(words, func(w string) bool { return recordID.MatchString(bare(w)) }); i >= 0 {
		id = strings.ToUpper(bare(words[i]))
	}
	names := d.named(ctx, words)
	term, isTerm := d.Platforms.Terms().Define(strings.TrimPrefix(text, "explain "))
	switch asks := question.MatchString(text); {
	case !asks && !strings.HasPrefix(id, "I") && (decision.MatchString(text) && len(names) == 0 || id != "" && assent.MatchString(text)):
		return Reply{Message: notify.NoDecision(id)}, true, nil
	case !asks && silencing.MatchString(text):
		return Reply{Message: notify.NoMute(id)}, true, nil
	case isTerm && !slices.ContainsFunc(names, func(name string) bool { _, is := d.Platforms.Terms().Define(name); return !is }):
		return Reply{Message: term}, true, nil
	case id == "" && len(names) == 0 && thanks.MatchString(text) && !trouble.MatchString(text) && !wish.MatchString(text):
		return Reply{Message: notify.Welcome()}, true, nil
	}
	command, err := commandFor(text, id, names)
	if err != nil || command == nil {
		return Reply{}, err != nil, err
	}
	if reply, err = d.Run(ctx, call.with(command...)); command[0] == "suggest" {
		reply.Message = notify.TakenAs(reply.Message, command)
	}
	return reply, true, err
}

// commandFor is nil if no rule fits. It asks rather than guess at a name or an amount.
func commandFor(text, id string, names []string) ([]string, error) {
	amounts, rest, amountsErr := amountsIn(text)
	vague := more.MatchString(text) || resource.MatchString(rest) || number.MatchString(rest) && len(amounts) == 0
	wishes := !why.MatchString(text) && (wish.MatchString(text) && (vague || len(amounts) > 0) || len(amounts) > 0 && !trouble.MatchString(text))
	if len(names) == 0 && id == "" {
		names = likelyName(rest, wishes || trouble.MatchString(text))
	}
	name := append(slices.Clone(names), "NAME")[0]
	switch {
	case id != "" && !slices.Contains(names, strings.ToLower(id)):
		return []string{"show", id}, nil
	case len(names) > 1:
		return nil, fmt.Errorf("that names %s; ask about one at a time, as in \"why %s\"", strings.Join(names, " and "), name)
	case wishes && (amountsErr != nil || len(amounts) == 0 || more.MatchString(text) || resource.MatchString(rest)):
		return nil, fmt.Errorf("it is unclear how much of what is needed in all; write \"suggest %s\" and each whole amount, like memory=12Gi cpu=2 gpu=1 for a job, or machines=20 for a pool", name)
	case wishes && len(names) == 0:
		return nil, fmt.Errorf("it is unclear which job or tool that is for; write \"suggest NAME %s\" with its name", strings.Join(amounts, " "))
	case wishes && total.MatchString(text) && len(amounts) == 1 && strings.HasPrefix(amounts[0], "memory="):
		return nil, fmt.Errorf("it is unclear whether that is for one job or for all together; write \"suggest %s %s\" for one, or \"request %s %s\" for all",
			name, amounts[0], name, strings.Replace(amounts[0], "memory", "total", 1))
	case wishes:
		return append([]string{"suggest", name}, amounts...), nil
	case len(names) == 0 && listing.MatchString(text):
		return []string{"requests"}, nil
	case len(names) == 0 && auditing.MatchString(text):
		return []string{"audit"}, nil
	case overview.MatchString(text) && !trouble.MatchString(text):
		return append([]string{"status"}, names...), nil
	case len(names) == 1 && wantsSums.MatchString(text):
		return []string{"why", name, "details"}, nil
	case len(names) == 1:
		return []string{"why", name}, nil
	case trouble.MatchString(text) && strings.Contains(strings.ToLower(text), "job"):
		return nil, errors.New(`it is unclear which job you mean; write "why NAME" with its name, which "status" may show`)
	case greeting.MatchString(text):
		return []string{"help"}, nil
	default:
		return nil, nil
	}
}

// amountsIn returns the settings that a text gives, and the text without them.
func amountsIn(text string) (settings []string, rest string, err error) {
	for _, rule := range amountRules {
		for n := 0; rule.pattern.MatchString(text); n++ {
			m := rule.pattern.FindStringSubmatch(text)
			value := gigs.ReplaceAllString(strings.ReplaceAll(m[1], " ", ""), "GB")
			settings, text = append(settings, rule.key+"="+value), strings.Replace(text, m[0], " ", 1)
			if n > 0 {
				err = errors.New("two amounts of one thing")
			}
		}
	}
	for _, word := range strings.Fields(text) {
		if pair.MatchString(bare(word)) {
			settings = append(settings, bare(word))
		}
	}
	return settings, text, err
}
