package notify

import (
	"context"

	"github.com/quotabot/quotabot/storage"
)

// Workspace is a chat that can list its people, its groups and its channels.
type Workspace interface {
	// Members leaves out programs, and accounts that are not active.
	Members(context.Context) ([]Member, error)
	Groups(context.Context) ([]Group, error)
	// Channels lists those that the bot is in.
	Channels(context.Context) ([]Channel, error)
}

// Member is a person's account in a Workspace.
type Member struct {
	Account storage.Account
	Handle  string // unique in the workspace
	Email   string // empty if the bot may not read it
}

// Group is a named set of accounts.
type Group struct {
	ID, Handle string
	Members    []storage.Account
}

// Channel is a destination with its name, which has no #.
type Channel struct {
	Destination storage.Destination
	Name        string
}
