package platform_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota/pasted"
)

func TestTheAutoscalersMessagesAreExplained(t *testing.T) {
	const (
		scheduler = "0/2 nodes are available: 2 Insufficient memory. "
		noScaleUp = "pod didn't trigger scale-up: "
		claim     = "NodeClaim a-x7k2p event: creating instance, insufficient capacity, "
	)
	for text, want := range map[string]string{
		noScaleUp + "1 max cluster cpu, memory limit reached":                              "waiting pool-at-max",
		noScaleUp + `1 exceeded quota: "cluster-wide", resources: cpu`:                     "waiting pool-at-max",
		noScaleUp + "2 Insufficient memory, 1 max node group size reached":                 "waiting pool-at-max",
		noScaleUp + "1 Insufficient memory":                                                "blocked too-large",
		noScaleUp + "1 max node group size reached\n" + scheduler:                          "waiting no-room-now pool-at-max",
		scheduler + noScaleUp + "1 Insufficient memory":                                    "waiting no-room-now too-large",
		noScaleUp + "1 in backoff after failed scale-up, 1 Insufficient cpu":               "unknown",
		"to group a due to OutOfResource.placeholder-cannot-be-fulfilled":                  "unknown",
		"to group a due to OutOfResource.QUOTA_EXCEEDED":                                   "waiting over-quota",
		"to group a due to OutOfResource.RESOURCE_POOL_EXHAUSTED":                          "waiting stock-out",
		"all available instance types exceed limits for nodepool (NodePool=a)":             "waiting pool-at-max",
		"no instance type has enough resources":                                            "blocked no-eligible-machine",
		"no instance type has the required offering":                                       "unknown",
		claim + "InsufficientFreeAddressesInSubnet":                                        "unknown",
		claim + "regional on-demand vCPU quota limit for subscription has been reached":    "waiting over-quota",
		"An instance was requested that would exceed your VCPU quota":                      "waiting over-quota",
		"subscription level on-demand vCPU quota for Standard_D2s_v5 has been reached":     "waiting over-quota",
		"VolumeLimitExceeded: You have exceeded your maximum gp3 storage limit of 50 TiB.": "waiting over-quota",
		"SkuNotAvailable: The requested VM size is currently not available in location":    "waiting stock-out",
	} {
		platforms := rig.Platforms(nil)
		findings := platforms.Findings(text)
		got := string(pasted.Verdict(findings))
		for _, f := range findings {
			got = strings.TrimSpace(got + " " + string(f.Cause))
			if explained := platforms.Explain(f); explained.Clause == "" || explained.Advice == "" {
				t.Errorf("%s: %+v has no words", text, f)
			}
		}
		if got != want || len(findings) == 0 {
			t.Errorf("%s: got %q from %d findings; want %q", text, got, len(findings), want)
		}
	}
}
