// Package commands is what each command does, in a chat and in a terminal alike, and the rules of review.
package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// Desk answers commands about some sources.
type Desk struct {
	Sources []Source
	// Platforms answer what is about no source in particular, such as a pasted error.
	Platforms platform.List
	// Store is nil without a configuration. Then there is no history and no review, and the caller, who holds the
	// files anyway, may see all that is in them.
	Store *storage.Store
	// Forge and Tracker are the folders, which serve where the configuration names none of the others.
	Forge    notify.Forge
	Tracker  notify.Tracker
	Forges   map[storage.OutletName]notify.Forge
	Trackers map[storage.OutletName]notify.Tracker
	// ExpireAfter is how long a request waits for a decision; 0 is for ever.
	ExpireAfter time.Duration
	People      notify.People

	following following
	sampled   sync.Map // the last snapshot of each dump that is in its history, by the source's name
	looks     sync.Map // a *useLook by the source's name
}

// Call is one command from one person.
type Call struct {
	Person storage.Person // as the chat or the system identified them
	Place  storage.Place  // where the answer goes, if the bot can also post there later
	Words  []string       // the command's name, then its arguments
	// Namespace narrows a job's name, as kubectl's -n does.
	Namespace string
	// Baseline is the pools before a change, for an audit of what that makes worse.
	Baseline platform.Reader
	// Checkouts are a repository of limits before a change and after it, for the same audit where there are no pools.
	Checkouts Checkouts
	// Overheard says that others read the answer too.
	Overheard bool
	// Terminal says that the caller can read the database, so that nothing is gained by hiding other tenants.
	Terminal bool
	// Export says that the reply's Report is wanted, and not its Message.
	Export bool
	// Pressed says that the words are a button's or a reaction's, and were not typed.
	Pressed bool
	// Exact refuses a name that an unread source might have too. It is always so for a command that changes something.
	Exact bool
	// Keep, if it is set, is given the reply within the transaction of a command that changes something, so that
	// the change and its answer are stored together or not at all.
	Keep func(*storage.Tx, Reply) error

	// Talk, if it is set, is what the thread has been about. Hear and Press bring it up to date.
	Talk *Talk
	// Unaddressed says that the bot was not named, so that the words may be meant for someone else in its thread.
	Unaddressed bool
	// Replies says that the bot was not named, but that the words are a reply to one of its messages.
	Replies bool

	agreedTo     storage.Digest // of the change that a yes was to
	namesScope   bool           // its name is a scope's, and not that of a job which is called the same
	oneOfSeveral bool           // its answer shares a message with others
	typed        []grammar.Word // the Words, with which of them were in quotes
	mark         storage.Mark   // of what a button was on
}

// Reply is the answer to a Call.
type Reply struct {
	Message prose.Message     // empty if a card that is about to be posted says it all
	Report  answer.Report     // for the commands that have --json
	Caveats []prose.Text      // what the reader of a Report must be told beside it; any may be empty
	Draft   string            // the files that "request --draft" would write
	Audit   *quota.Audit      // all that an audit checked and found
	Acted   storage.RequestID // the request that it changed, if any
	WayBack prose.Message     // the end of the Message, if that says how to take an ending back

	offer *offer // the change that it shows, and that a yes would make
}

type command struct {
	notify.Usage
	stores  bool // it needs the database
	changes bool // it may change what is stored
	// onPlatform picks a platform's part of its help. It is nil for a command that is the same on all.
	onPlatform func(platform.Help) string
	run        func(*Desk, context.Context, Call) (Reply, error)
}

func commandList() []command {
	return []command{
		whyCommand(), explainCommand(), statusCommand(), capacityCommand(), auditCommand(), idleCommand(), suggestCommand(), estimateCommand(),
		requestCommand(), reviseCommand(), approveCommand(), denyCommand(), cancelCommand(), reopenCommand(), undoCommand(), commentCommand(),
		requestsCommand(), showCommand(), watchCommand(), muteCommand(), unmuteCommand(), helpCommand(),
	}
}

// Usages describes every command.
func Usages(platforms platform.List) []notify.Usage {
	var usages []notify.Usage
	for _, c := range commandList() {
		usages = append(usages, c.usageOn(platforms))
	}
	return usages
}

// usageOn puts what each platform says of a command before what holds on all of them.
func (c command) usageOn(platforms platform.List) notify.Usage {
	if c.onPlatform == nil {
		return c.Usage
	}
	var sentences []string
	for _, p := range slices.Backward(platforms) { // the most general platform is the last
		sentences = append(sentences, c.onPlatform(p.Help()))
	}
	sentences = append(sentences, c.More)
	usage := c.Usage
	usage.More = strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
	return usage
}

func commandNames() []string {
	var names []string
	for _, c := range commandList() {
		names = append(names, c.Name)
	}
	return names
}

func lookUp(name string) (command, error) {
	for _, c := range commandList() {
		if strings.EqualFold(c.Name, name) {
			return c, nil
		}
	}
	return command{}, fmt.Errorf("there is no command %q; %s", name, input.Hint(name, commandNames(), `"help" lists them`))
}

var errNoStore = errors.New("this command needs the bot's database; name its configuration with --config FILE")

var errExportInChat = errors.New("--json and --csv work only in a terminal, since a chat would cut them; " +
	`leave that out here, or have an admin run the command there, as in "quotabot requests all --csv --config FILE"`)

// isExportFlag allows for a chat that has made one long dash of the two.
func isExportFlag(word string) bool {
	name := strings.TrimLeft(word, "-–—")
	return name != word && (strings.EqualFold(name, "json") || strings.EqualFold(name, "csv"))
}

// Run carries out a command. An error is written for the person who typed it, and means that nothing has changed.
func (d *Desk) Run(ctx context.Context, call Call) (Reply, error) {
	if len(call.Words) == 0 {
		call.Words = []string{"help"}
	}
	c, err := lookUp(call.Words[0])
	if err != nil {
		return Reply{}, err
	}
	if c.stores && d.Store == nil {
		return Reply{}, errNoStore
	}
	// The empty person is the bot, whose name nobody may act in.
	if call.Person == "" {
		return Reply{}, errors.New("the command came from nobody in particular")
	}
	if !c.changes && c.Name != "explain" && slices.ContainsFunc(call.Words, isExportFlag) {
		return Reply{}, errExportInChat
	}
	if call.Pressed {
		call.Words, call.mark = notify.CutMark(call.Words)
	}
	if call.typed == nil {
		call.typed = grammar.FromArguments(call.Words)
	}
	call.Words = slices.Clone(call.Words[1:])
	call.typed = slices.Clone(call.typed[1:])
	call.Exact = call.Exact || c.changes
	reply, err := c.run(d, ctx, call)
	if c.Name == "why" || c.Name == "suggest" || c.Name == "estimate" {
		reply.Message = reply.Message.WithShortcuts(Words)
	}
	return reply, d.withLookUpDoubt(err)
}

// commit is the one transaction of a command that changes something.
func (d *Desk) commit(ctx context.Context, call Call, change func(*storage.Tx) (Reply, error)) (reply Reply, err error) {
	err = d.Store.Update(ctx, func(tx *storage.Tx) (err error) {
		reply, err = change(tx)
		if err != nil {
			return err
		}
		if call.Keep == nil {
			return nil
		}
		return call.Keep(tx, reply)
	})
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

// misuse is the error for arguments that do not fit a command.
func misuse(u notify.Usage, problem string) error {
	return fmt.Errorf("%s; write %q, as in %q", problem, strings.TrimSpace(u.Name+" "+u.Arguments), u.Examples[0])
}

func replyOf(a platform.Answer) Reply { return Reply{Message: a.Message, Report: a.Report} }
