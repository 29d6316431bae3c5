package commands_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
)

// gated is a reader each of whose reads waits to be let through.
type gated chan struct{}

func (g gated) Read(context.Context) (platform.Snapshot, error) {
	<-g
	return nil, nil
}

func TestFilesThatHangAreWaitedForOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := make(gated, 1)
		reader := commands.Impatient(files, 5*time.Second)
		files <- struct{}{}
		if _, err := reader.Read(t.Context()); err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		for range 10 {
			if _, err := reader.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "still being read") {
				t.Fatalf("a read that hangs gives %v", err)
			}
		}
		if waited := time.Since(began); waited != 5*time.Second { // on the test's own clock
			t.Errorf("ten reads have waited %s", waited)
		}
		close(files)
		synctest.Wait()
		if _, err := reader.Read(t.Context()); err != nil {
			t.Errorf("after the hang: %v", err)
		}
	})
}
