package sentence

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	jobs  = []string{"team-example/big-job", "tool-example/web", "tool-example/import", "73.0"}
	names = append([]string{
		"team-example", "tool-example", "tenant-1", "tenant-2", "ml/cpu-32", "ml/cpu-64", "ml/gpu-1", "ml/gpu-4", "ml/gpu-4-300gb", "ci-workers/N2_CPUS",
		"ci-workers/PREEMPTIBLE_NVIDIA_V100_GPUS", "example2", "group_wide",
	}, jobs...)
)

func isAmong(all []string) func(string) bool {
	return func(word string) bool {
		return slices.ContainsFunc(all, func(name string) bool {
			return strings.EqualFold(name, word) || strings.EqualFold(path.Base(name), word)
		})
	}
}

var exampleWorld = World{
	Names: func() []string { return names }, Exists: isAmong(names), IsJob: isAmong(jobs),
	Defines: regexp.MustCompile(`^(?i)(?:what(?:'s| is) (?:an? |my )?)?(?:worker|quota|pod|taint|namespace|pending)\??$`).MatchString,
	Sources: []string{"ci", "cluster", "grid"}, People: []string{"ana", "ben", "cleo"},
	Now: time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC),
}

var (
	remedies = []string{
		"If it can do with less, ask for memory: 5.5Gi (starts now). Delete the waiting job first: kubectl delete job/big-job",
		"If it needs all 12 GiB, ask for bigger workers: request big-job workers=24Gi",
	}
	fourteen = WishOf([]string{"memory=14Gi"})
	threads  = map[string]Thread{
		"new":     {},
		"why":     {Last: Meaning{Intent: Why, Name: "big-job"}, Remedies: remedies},
		"size":    {Last: Meaning{Intent: Size, Name: "big-job", Wish: fourteen}, Remedies: remedies},
		"pool":    {Last: Meaning{Intent: Size, Name: "ml/cpu-64", Wish: WishOf([]string{"machines=20"})}, Remedies: []string{"To ask for it", "To live within the quota"}},
		"status":  {Last: Meaning{Intent: Status, Name: "team-example"}},
		"offered": {Last: Meaning{Intent: Change, Name: "big-job", Wish: fourteen}, Offered: true},
		"request": {Last: Meaning{Intent: Show, Name: "big-job", Wish: fourteen}, OnRequest: true},
		"which":   {Last: Meaning{Intent: Size, Wish: fourteen}, Asked: true},
		"choices": {Last: Meaning{Intent: Why}, Choices: []string{"ml/cpu-32", "ml/cpu-64"}, Asked: true},
		"amount":  {Last: Meaning{Intent: Change, Name: "big-job"}, Asked: true},
	}
)

// traits lists what a line of the table may expect of a meaning.
func traits(m Meaning) []string {
	all := []string{cmp.Or(string(m.Intent), "unknown"), m.Name, m.ID, m.Term, fmt.Sprint("#", m.Pick)}
	all = append(all, m.Words...)
	for _, a := range m.Amounts {
		all = append(all, string(a.Of)+":"+a.Text()+map[Role]string{Step: "step", Factor: "x"}[a.Role])
	}
	for trait, holds := range map[string]bool{"in-all": m.InAll, "one-job": !m.InAll, "down": m.Down, "mine": m.Mine, "end-unread": m.EndIsUnread} {
		if holds {
			all = append(all, trait)
		}
	}
	return all
}

func TestWhatSentencesMean(t *testing.T) {
	table, err := os.ReadFile("testdata/sentences.txt")
	if err != nil {
		t.Fatal(err)
	}
	var thread string
	for line := range dataLines(string(table)) {
		if strings.HasPrefix(line, "[") {
			thread = strings.Trim(line, "[]")
			continue
		}
		expected, sentences, _ := strings.Cut(line, " = ")
		for text := range strings.SplitSeq(sentences, " | ") {
			got := traits(Read(text, exampleWorld, threads[thread]))
			for want := range strings.FieldsSeq(expected) {
				if !slices.ContainsFunc(strings.Split(want, ","), func(one string) bool { return slices.Contains(got, one) }) {
					t.Errorf("[%s] %q: want %s; got %s", thread, text, expected, strings.Join(got, " "))
					break
				}
			}
		}
	}
}

func TestEveryRuleNamesCuesThatExist(t *testing.T) {
	r := &reading{text: "x", world: exampleWorld}
	r.findThings()
	r.noteFacts()
	for _, rule := range rules() {
		for _, c := range append(slices.Concat(rule.needs...), rule.lacks...) {
			if _, exists := r.cues[c]; !exists {
				t.Errorf("the rule for %s has the unknown cue %s", rule.intent, c)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("can't big job have 4,5 Go until Friday, #2?")
	f.Add("ask ana on R5 that")
	f.Fuzz(func(t *testing.T, text string) {
		for name, thread := range threads {
			m := Read(text, exampleWorld, thread)
			if m.Intent == followUp || m.Intent == someAmounts || m.Pick < 0 {
				t.Errorf("[%s] %q gives %+v", name, text, m)
			}
			if m.Intent == Yes && (strings.Contains(text, "?") || m.Named || m.ID != "") {
				t.Errorf("[%s] %q counts as a yes", name, text)
			}
		}
	})
}
