// Package console is the terminal as a chat: one command a line.
package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// Console answers one person's commands.
type Console struct {
	Desk   *commands.Desk
	Chat   *terminal.Chat
	Person storage.Person
	// AsChat hides other tenants as a chat would, although the person could read the database.
	AsChat bool
}

// Answer runs one line and prints the reply. A command that fails is an answer too; only printing can fail.
func (c *Console) Answer(ctx context.Context, line string) error {
	call := commands.Call{Person: c.Person, Place: storage.Place{Destination: terminal.Destination}, Terminal: !c.AsChat}
	reply, err := c.Desk.Converse(ctx, call, line)
	if err != nil {
		return c.Chat.Reply(notify.Failure(err))
	}
	if len(reply.Message.Blocks) == 0 {
		return nil
	}
	return c.Chat.Reply(reply.Message)
}

// Listen calls handle for each line that is not blank, until the input or ctx ends. It calls prompt, if there is one,
// before each read.
func Listen(ctx context.Context, in io.Reader, prompt func(), handle func(line string) error) error {
	type read struct {
		line string
		err  error
	}
	reads := make(chan read, 1)
	wanted := make(chan struct{})
	defer close(wanted)
	// A read from a terminal cannot be interrupted, so it must not be what ctx waits for.
	go func() {
		reader := bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder())))
		for range wanted {
			line, err := reader.ReadString('\n')
			reads <- read{line, err}
		}
	}()
	for {
		if prompt != nil {
			prompt()
		}
		wanted <- struct{}{}
		select {
		case <-ctx.Done():
			return nil
		case r := <-reads:
			line := strings.TrimSpace(r.line)
			if line != "" {
				if err := handle(line); err != nil {
					return err
				}
			}
			if errors.Is(r.err, io.EOF) {
				return nil
			}
			if r.err != nil {
				return fmt.Errorf("read a command: %w", r.err)
			}
		}
	}
}
