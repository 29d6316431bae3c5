package storage

import (
	"errors"
	"testing"
	"time"
)

func TestARefusalIsRetriedRarely(t *testing.T) {
	refusal := &RefusedError{Cause: errors.New("is_archived")}
	start := time.Unix(1_000_000, 0)
	c := claim{refusedAt: start}
	tries := 0
	for now := start; now.Sub(start) < time.Hour; now = now.Add(c.retryWait(refusal, now)) {
		tries++
	}
	if tries < 5 || tries > 15 {
		t.Errorf("it is tried %d times in its first hour", tries)
	}
}
