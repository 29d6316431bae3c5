package taskcluster_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

func TestACapFollowsTheEnvironment(t *testing.T) {
	const text = "pools:\n- pool_id: a/b\n  provider_id: static\n  config:\n    maxCapacity:\n      by-environment:\n        live: 1000\n        default: 2\n"
	const both = "live: {}\nstaging: {}\n"
	for name, c := range map[string]struct {
		files taskcluster.Files
		old   quota.Amount // 0 if it cannot be known
	}{
		"the first":        {taskcluster.Files{Environments: []byte(both)}, 1000},
		"the named one":    {taskcluster.Files{Environments: []byte(both), Environment: "staging"}, 2},
		"named, no file":   {taskcluster.Files{Environment: "live"}, 1000},
		"not known at all": {taskcluster.Files{}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c.files.Pools = []byte(text)
			config, err := taskcluster.Read(c.files)
			if err != nil {
				t.Fatal(err)
			}
			file, err := patch.Open([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			_, err = config.SetCaps(file, []quota.Change{{Kind: quota.PoolCap, Scope: "a/b", New: 50}})
			if c.old == 0 {
				if _, isTicket := errors.AsType[*patch.UnpatchableError](err); !isTicket {
					t.Errorf("got %v; want an obstacle", err)
				}
				return
			}
			if got := config.Definitions()[0].Max; got != c.old {
				t.Errorf("the cap is %d; want %d", got, c.old)
			}
			want := strings.Replace(text, ": "+quota.Count.Literal(c.old), ": 50", 1)
			if string(file.Text()) != want {
				t.Errorf("got %v and:\n%s", err, file.Text())
			}
		})
	}
}
