package remote

import (
	"context"
	"time"
)

// Retry repeats a call as long as it fails in a way that passes by itself. The waits between the calls double from
// the first to the last.
func Retry(ctx context.Context, first, last time.Duration, passes func(error) bool, call func() error) error {
	for wait := first; ; wait *= 2 {
		err := call()
		if !passes(err) || wait > last {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}
