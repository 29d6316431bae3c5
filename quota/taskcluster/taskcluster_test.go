package taskcluster_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

const environments = `
live:
  worker_manager: {providers: {gcp: {implementation: google}, other: {implementation: azure}}}
  google_config:
    zones: {by-region: {us-east1: [us-east1-b], us-west1: [us-west1-a, us-west1-b]}}
    invalid-instances:
      - {zones: [us-east1-b, us-west1-a], families: [n1]}
      - {zones: [us-east1-b], families: [n2], profiles: [highcpu]}
`

const pools = `# Made up.
meta:
  - &machines
    - {machine_type: n2-standard-8, scheduling: standard}
  - &hundred 100
pools:
  - pool_id: '{group}/test-{size}'
    provider_id: gcp
    attributes: {size: ''}
    variants:
      - {group: web-1}
      - {group: web-2}
      - {group: web-1, size: big}
      - {group: ml}
      - {group: ml, size: big}
      - {group: docs}
      - {group: docs, size: big, instance_types: [{machine_type: n1-standard-4, capacityPerInstance: 2}]}
    config:
      maxCapacity:
        by-group:
          web-.*: 500  # busy
          ml:
            by-size:
              big: 20
              default: *hundred
          default: 10
      regions: [us-east1, us-west1]
      instance_types:
        by-size:
          big: []
          default: *machines
  - pool_id: infra/windows
    provider_id: {by-trust: {high: gcp, default: other}}
    config: {maxCapacity: *hundred}
`

func read(t *testing.T, text string, limits ...quota.CloudLimit) quota.Cloud {
	t.Helper()
	config, err := taskcluster.Read(taskcluster.Files{Pools: []byte(text), Environments: []byte(environments)})
	if err != nil {
		t.Fatal(err)
	}
	return config.Cloud(taskcluster.Options{Limits: limits})
}

func capsOf(c quota.Cloud) map[quota.Scope]quota.Amount {
	caps := map[quota.Scope]quota.Amount{}
	for _, p := range c.Pools {
		caps[p.ID] = p.Max
	}
	return caps
}

func TestVariantsAndSwitchesResolve(t *testing.T) {
	want := map[quota.Scope]quota.Amount{
		"web-1/test": 500, "web-2/test": 500, "web-1/test-big": 500, "ml/test": 100, "ml/test-big": 20, "docs/test": 10, "docs/test-big": 10, "infra/windows": 100,
	}
	if diff := cmp.Diff(want, capsOf(read(t, pools))); diff != "" {
		t.Error(diff)
	}
}

func TestAVariantsOwnTypeIsSpotAndLosesARegionWithoutZones(t *testing.T) {
	got, _ := read(t, pools).Pool("docs/test-big")
	want := []quota.Launch{{
		Region: "us-west1", Machine: "n1-standard-4", Slots: 2,
		Use: quota.Amounts{"PREEMPTIBLE_CPUS": 4, "INSTANCES": 1, "IN_USE_ADDRESSES": 1}, GlobalUse: quota.Amounts{"CPUS_ALL_REGIONS": 4},
	}}
	if diff := cmp.Diff(want, got.Launches); diff != "" {
		t.Error(diff)
	}
}

func TestAPreemptibleLimitOfZeroMeansTheStandardQuotaUnlessAnErrorNamedIt(t *testing.T) {
	for learned, want := range map[bool]quota.Resource{false: "CPUS", true: "PREEMPTIBLE_CPUS"} {
		if p, _ := read(t, pools, quota.CloudLimit{Metric: "PREEMPTIBLE_CPUS", Learned: learned}).Pool("docs/test-big"); p.PerMachine(want) != 4 {
			t.Errorf("learned %t: it draws on %v; want %s", learned, p.Metrics(), want)
		}
	}
}

func TestBadFilesNameTheirFault(t *testing.T) {
	for want, text := range map[string]string{
		"matches both":        strings.Replace(pools, "default: 10", "w.*: 10\n          default: 10", 1),
		"no key matches":      strings.Replace(pools, "          default: 10\n", "", 1),
		`maxCapacity is "-1"`: strings.Replace(pools, "big: 20", "big: -1", 1),
		"defines {size}":      strings.Replace(pools, "    attributes: {size: ''}\n", "", 1),
		"already defined":     strings.Replace(pools, "group: web-2", "group: web-1", 1),
		"cut short":           strings.Split(pools, "      regions")[0],
		"lists no pools":      strings.Split(pools, "pools:")[0],
	} {
		if _, err := taskcluster.Read(taskcluster.Files{Pools: []byte(text), Environments: []byte(environments)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func setCaps(t *testing.T, text string, caps map[quota.Scope]quota.Amount) (string, error) {
	t.Helper()
	var changes []quota.Change
	for id, capacity := range caps {
		changes = append(changes, quota.Change{Kind: quota.PoolCap, Scope: id, New: capacity})
	}
	file, err := patch.Open([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	_, err = taskcluster.Of(nil).SetCaps(file, quota.Merge(changes))
	return string(file.Text()), err
}

func TestSetCapsTouchesOnlyWhatItMust(t *testing.T) {
	for name, c := range map[string]struct {
		caps          map[quota.Scope]quota.Amount
		before, after string
	}{
		"its own scalar":    {map[quota.Scope]quota.Amount{"ml/test-big": 7}, "big: 20", "big: 7"},
		"an alias":          {map[quota.Scope]quota.Amount{"ml/test": 7}, "default: *hundred", "default: 7"},
		"all that share it": {map[quota.Scope]quota.Amount{"docs/test": 7, "docs/test-big": 7}, "default: 10", "default: 7"},
		"an exact key":      {map[quota.Scope]quota.Amount{"web-2/test": 7}, "          web-.*", "          web-2: 7\n          web-.*"},
		"a key with a switch": {
			map[quota.Scope]quota.Amount{"web-1/test-big": 7}, "          web-.*",
			"          web-1:\n            by-size:\n              big: 7\n              default: 500\n          web-.*",
		},
	} {
		got, err := setCaps(t, pools, c.caps)
		if diff := cmp.Diff(strings.Replace(pools, c.before, c.after, 1), got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestSetCapsChangesExactlyThePoolsAskedFor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // seeded test data
	cloud := read(t, pools)
	for range 200 {
		want, caps := capsOf(cloud), map[quota.Scope]quota.Amount{}
		for _, p := range cloud.Pools {
			if random.IntN(3) == 0 {
				caps[p.ID] = quota.Amount(1 + random.IntN(3))
				want[p.ID] = caps[p.ID]
			}
		}
		got, err := setCaps(t, pools, caps)
		if err != nil || !strings.Contains(got, "# busy") || !strings.Contains(got, "&hundred 100") {
			t.Fatalf("%v: %v\n%s", caps, err, got)
		}
		if diff := cmp.Diff(want, capsOf(read(t, got))); diff != "" {
			t.Fatalf("%v:\n%s", caps, diff)
		}
	}
}

func TestAConfigThatTwoEntriesShareIsRefused(t *testing.T) {
	const shared = "pools:\n- {pool_id: a/a, provider_id: other, config: &c {maxCapacity: 9}}\n- {pool_id: b/b, provider_id: other, config: *c}\n"
	_, err := setCaps(t, shared, map[quota.Scope]quota.Amount{"a/a": 1})
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); !is || obstacle.Obstacle != patch.Shared {
		t.Errorf("got %v", err)
	}
}
