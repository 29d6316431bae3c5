package quota_test

import (
	"slices"
	"testing"

	"github.com/quotabot/quotabot/quota"
)

func TestAStartIsPromisedOnlyIfAllSetsFindRoomTogether(t *testing.T) {
	cores := func(n quota.Amount) quota.Amounts { return quota.Amounts{quota.CPU: n * quota.Core} }
	for count, want := range map[int]bool{2: false, 3: true} {
		machines := slices.Repeat([]quota.Machine{{Size: cores(8), Free: cores(8)}}, count)
		other := quota.PartSet{Each: cores(5), Count: 1, Machines: machines}
		trial := quota.Trial{Demand: cores(5), Count: 1, Machines: machines}.Among([]quota.PartSet{other, other})
		if isPromised := trial.KnowsRoom() && len(trial.Blockers()) == 0; isPromised != want {
			t.Errorf("three parts of 5 cores on %d machines of 8: promised is %v", count, isPromised)
		}
	}
}
