package provider_test

import (
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

func TestAMachineIsCountedByItsOwnCloud(t *testing.T) {
	use, err := provider.Use(vm.Machine{Cloud: quota.Google, Type: "n2-standard-4"}, vm.Site{})
	if err != nil || use.Regional["N2_CPUS"] != 4 {
		t.Errorf("on Google it takes %v: %v", use, err)
	}
	for _, cloud := range []quota.Platform{quota.AWS, ""} {
		if use, err := provider.Use(vm.Machine{Cloud: cloud, Type: "n2-standard-4"}, vm.Site{}); err == nil {
			t.Errorf("on %q it takes %v", cloud, use)
		}
	}
}

func TestEachCloudKnowsItsZones(t *testing.T) {
	for location, want := range map[quota.Region]quota.Region{
		"us-central1-a": "us-central1", "us-east-1b": "us-east-1", "us-east-1": "us-east-1", "eastus2": "eastus2", "": "",
	} {
		if got := provider.RegionOf(location); got != want {
			t.Errorf("%q is in %q, want %q", location, got, want)
		}
	}
}
