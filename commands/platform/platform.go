// Package platform is what the commands need of a scheduler or a cloud. Each of its sub-packages is one platform, with
// its own keys, behaviour and wording. The commands import none of those, and only cmd lists them.
//
// A question goes through four steps. A Reader gives a Snapshot of a source. Opening that adds what is stored, and
// gives a State. The State finds a Subject by its name, and the Subject answers. All else is optional: a command looks
// for the small interface that it needs, and does without where a platform lacks it.
package platform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

// Platform is one kind of source. It holds no state, so it can explain a message while its sources are down.
type Platform interface {
	// Help says what the commands take on this platform.
	Help() Help
	// DumpNames says which files belong to its dumps.
	DumpNames() snapshot.Names
	// ParseDump reads saved files. It returns ErrOtherPlatform if they are not its own.
	ParseDump(snapshot.Files) (Snapshot, error)
}

// Help has a platform's sentences for the help of each command. Any may be empty.
type Help struct {
	Why, Status, Suggest, Request, Explain string
	// Dump is a clause on what to give in place of a file that cannot be read.
	Dump string
}

// ErrOtherPlatform lets the next platform try a dump.
var ErrOtherPlatform = errors.New("these files are of no platform that I know")

// List is the platforms of a program, in the order in which they are asked.
type List []Platform

// Each gives those of a list that have an optional part, such as Explainer.
func Each[Part any](l List) []Part {
	var parts []Part
	for _, p := range l {
		if part, has := p.(Part); has {
			parts = append(parts, part)
		}
	}
	return parts
}

// Dump reads a file or a folder, as whichever platform knows its content.
func (l List) Dump(path string) Reader {
	var names snapshot.Names
	for _, p := range l {
		own := p.DumpNames()
		names.Extensions = append(names.Extensions, own.Extensions...)
		names.Verbatim = append(names.Verbatim, own.Verbatim...)
		names.Beside = append(names.Beside, own.Beside...)
		names.WrongForms = append(names.WrongForms, own.WrongForms...)
	}
	return &snapshot.Reader[Snapshot]{Path: path, Names: names, Parse: l.parseDump}
}

func (l List) parseDump(files snapshot.Files) (Snapshot, error) {
	for _, p := range l {
		parsed, err := p.ParseDump(files)
		if !errors.Is(err, ErrOtherPlatform) {
			return parsed, err
		}
	}
	if err := files.CheckForms(); err != nil {
		return nil, err
	}
	var ways []string
	for _, p := range slices.Backward(l) {
		if way := p.Help().Dump; way != "" {
			ways = append(ways, way)
		}
	}
	advice := strings.Join(ways, "; or ")
	if err := files.CheckFilled(advice); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s holds nothing that I can read; %s", files.Path, advice)
}

// Reader lives as long as its source.
type Reader interface {
	Read(context.Context) (Snapshot, error)
}

// Snapshot is a source as it was read. It is a pointer, and the same one for as long as nothing has changed.
type Snapshot interface {
	// Open adds what the configuration and the database have of the source.
	Open(context.Context, Source) (State, error)
	// Stale is nil unless the source could not be read again, so that this is its last known state.
	Stale() error
}

// ErrStale is what every error of Snapshot.Stale wraps.
var ErrStale = errors.New("there has been no contact with the source")

// Source is what the configuration and the database add to a snapshot.
type Source struct {
	Name    storage.SourceName
	Files   []File
	History quota.History // empty unless the question needs it
	Near    quota.Share   // how full a limit must be to be marked
	// Store is nil without a database. It is nil too while events are classified, which must not wait for one.
	Store *storage.Store
}

// Candidate is a source that may have the answer to a question which names none.
type Candidate struct {
	Reader Reader
	Live   bool // it follows a running scheduler's jobs
	Viewer Viewer
	Open   func(context.Context) (State, error)
}

// Locator is a Platform that finds some jobs by an id or a web address, and not by a name in a State.
type Locator interface {
	// Locates reports whether a word is such an id or address.
	Locates(word string, sources []Candidate) bool
	// WhyAt answers "why" for such a word.
	WhyAt(ctx context.Context, word string, sources []Candidate) (Answer, error)
}

// Estimator is a Platform that works out the quota which planned machines need.
type Estimator interface {
	Estimate(context.Context, EstimateQuestion) (Estimate, error)
}

// EstimateQuestion is a plan, and the sources whose limits it may be held against.
type EstimateQuestion struct {
	Words   []string
	Sources []Candidate
	// Stateless says that there is no database, so the sources are the files and limits that the caller named.
	Stateless bool
}

// Estimate is the answer to an EstimateQuestion.
type Estimate struct {
	Answer
	Request []string // the command that asks for what is short; nil if nothing is
}
