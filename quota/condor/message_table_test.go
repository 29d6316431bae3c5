package condor

import "testing"

func TestEachWordingOfAHoldReadsItsExample(t *testing.T) {
	if err := plainReasons.Check(); err != nil {
		t.Error(err)
	}
}
