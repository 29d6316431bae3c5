package taskcluster_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

func TestTheCapsOfLaunchConfigurationsAddUp(t *testing.T) {
	const environments = `production:
  worker_manager: {providers: {gcp: {implementation: google}, aws: {implementation: aws}, azure: {implementation: azure}}}
  google_config:
    zones: {by-region: {east1: [east1-a, east1-b, east1-c], west1: [west1-a]}}
    invalid-instances: [{zones: [east1-c], families: [c2]}]
  aws_config:
    availability-zones: {by-region: {east-1: [east-1a, east-1b, east-1c]}}
    invalid-instances: [{zones: [east-1c], families: [m5]}]
`
	const n2 = "regions: [east1, west1], instance_types: [{machine_type: n2-standard-8}]"
	const two = "regions: [east1], instance_types: [{machine_type: n2-standard-8}, {machine_type: c2-standard-8, worker-manager-config: {maxCapacity: 10}}]"
	capped := func(most string) string { return ", worker-manager-config: {maxCapacity: " + most + "}" }
	read := func(defaults, provider, config string) (*taskcluster.Config, error) {
		text := "worker-defaults: {" + defaults + "}\npools: [{pool_id: a/b, provider_id: " + provider + ", config: {maxCapacity: 100, " + config + "}}]"
		return taskcluster.Read(taskcluster.Files{Pools: []byte(text), Environments: []byte(environments)})
	}
	for name, c := range map[string]struct {
		defaults, provider, config string
		want                       quota.Amount
	}{
		"none":               {"", "gcp", n2, 0},
		"each zone":          {"", "gcp", n2 + capped("2"), 8},
		"from the defaults":  {capped("3")[1:], "gcp", n2, 12},
		"by region":          {"", "gcp", n2 + capped("{by-region: {west1: 7, default: 1}}"), 10},
		"by zone":            {"", "gcp", n2 + capped("{by-zone: {'east1-[ab]': 5, default: 1}}"), 12},
		"by machine type":    {"", "gcp", n2 + capped("{by-machineType: {n2-.*: 4, default: 1}}"), 16},
		"one zone has none":  {"", "gcp", n2 + capped("{by-zone: {west1-a: null, default: 1}}"), 0},
		"a type's own":       {"", "gcp", two + capped("1"), 3 + 20},
		"one type has none":  {"", "gcp", two, 0},
		"a machine's slots":  {"", "gcp", n2 + capped("2, capacityPerInstance: 8"), 32},
		"on AWS":             {"", "aws", "regions: [east-1], instance_types: [{instanceType: m5.large}]" + capped("2"), 4},
		"on Azure, by place": {"", "azure", "locations: [east-us, west-us], vmSizes: [{vmSize: Standard_F8s_v2}]" + capped("{by-location: {east-us: 5, default: 1}}"), 6},
	} {
		config, err := read(c.defaults, c.provider, c.config)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := config.Definitions()[0].Bound; got != c.want {
			t.Errorf("%s: got %d; want %d", name, got, c.want)
		}
	}
	if _, err := read("", "gcp", n2+capped("many")); err == nil || !strings.Contains(err.Error(), "worker-manager-config") {
		t.Errorf("a cap that is no number gives %v", err)
	}
}
