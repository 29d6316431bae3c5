// Package client runs a scheduler's own programs, with fixed arguments and no shell.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Set is the programs of one scheduler.
type Set struct {
	Folder  string   // empty for those on the PATH
	Env     []string // nil for our own
	Timeout time.Duration
	// Missing is what to do about one that is not installed.
	Missing string
}

// bounded fails a program that prints without end.
type bounded struct {
	text strings.Builder
	left int
}

func (b *bounded) Write(p []byte) (int, error) {
	b.left -= len(p)
	if b.left < 0 {
		return 0, errors.New("it prints too much")
	}
	return b.text.Write(p)
}

// Run returns what a program printed, also if it failed.
func (s Set) Run(ctx context.Context, program string, args ...string) (string, error) {
	timeout := cmp.Or(s.Timeout, time.Minute)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, filepath.Join(s.Folder, program), args...) //nolint:gosec // each argument is fixed, or a checked name
	out := &bounded{left: 2<<30 - 1}
	problems := &bounded{left: 1 << 20}
	command.Stdout = out
	command.Stderr = problems
	command.WaitDelay = time.Second
	command.Env = s.Env
	err := command.Run()
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("%s is not installed; %s", program, s.Missing)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("%s gave no answer in %s", program, timeout)
	case err != nil:
		said, _, _ := strings.Cut(strings.TrimSpace(problems.text.String()), "\n")
		return out.text.String(), fmt.Errorf("%s failed: %.200s", program, cmp.Or(said, err.Error()))
	default:
		return out.text.String(), nil
	}
}
