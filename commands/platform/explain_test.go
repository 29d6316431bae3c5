package platform_test

import (
	"testing"

	"github.com/quotabot/quotabot/fixtures/rig"
)

func TestABeginnersQuestionsAreToldFromErrors(t *testing.T) {
	for text, want := range map[string]bool{
		"What is a worker, and what happens if none is found?":                     true,
		"If my job uses less than its limit, must all of it be free at the start?": true,
		"does the whole 12GB have to be available when it starts":                  true,
		"What do I write in `jobs.yaml`?":                                          true,
		"Why does `--mem:12Gi` not work?":                                          true,
		"Why did my jobs vanish with nothing in the error file?":                   true,
		"Workers":                           true,
		"worker crashed with a segfault":    false,
		"what is the weather":               false,
		"Disk quota exceeded":               false,
		"what is a workermanager":           false,
		"connection pool limit was reached": false,
	} {
		if _, got := rig.Platforms(nil).Terms().Define(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
