package commands

import (
	"context"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func reviseUsage() notify.Usage {
	return notify.Usage{
		Name: "revise", Arguments: "ID KEY=VALUE... [REASON]", Summary: "Change a request; from a reviewer, that is a counter-offer",
		More: "Settings that you leave out stay. A new revision voids any approval. A counter-offer is approved when the requester accepts it, " +
			"and a reviewer has typed or confirmed each of its values. A revision of the bot's own proposal waits for \"approve\". " +
			"With --preview it only shows the revision. To ask a question, use \"comment\".",
		Examples: []string{"revise R3 memory=8Gi", "revise R1 caps=split", "revise R1 gpu-1=200"},
	}
}

func reviseCommand() command {
	return command{Usage: reviseUsage(), stores: true, changes: true, run: (*Desk).reviseRequest}
}

func (d *Desk) reviseRequest(ctx context.Context, call Call) (Reply, error) {
	preview := takeOption(&call.typed, "preview")
	line, words, err := lineOnRequest(reviseUsage(), call.typed)
	if err != nil {
		return Reply{}, err
	}
	if preview {
		line.flags = []string{"--preview"}
	}
	r, source, err := d.request(ctx, line.target)
	if err != nil {
		return Reply{}, err
	}
	if source.takesOver(call.Person, r) {
		d.setRequester(&r, call)
	}
	if err := source.mayRevise(call.Person, r); err != nil {
		return Reply{}, err
	}
	f, err := d.findSubjectOf(ctx, call, r)
	if err != nil {
		return Reply{}, err
	}
	line.arguments, err = parseArguments(words, f.keySet())
	if err != nil {
		return Reply{}, err
	}
	next, err := d.nextRevision(ctx, r, f, line)
	if err != nil {
		return Reply{}, err
	}
	r.Revision = next
	if preview {
		r.State = storage.Proposed
		return d.preview(r, f.viewer, line), nil
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		if err := storeRevision(tx, &r); err != nil {
			return Reply{}, err
		}
		return d.shown(r, call), nil
	})
}

// nextRevision works out the revision that a line asks for, and whose word its values have.
func (d *Desk) nextRevision(ctx context.Context, r storage.Request, f found, line typedLine) (storage.Revision, error) {
	if err := line.checkAsking(f.keySet()); err != nil {
		return storage.Revision{}, err
	}
	if len(line.settings) == 0 && len(line.reason) == 0 {
		return storage.Revision{}, unclear(notify.NoValue, "", line.asHelp())
	}
	if len(line.settings) == 0 {
		return storage.Revision{}, unclear(notify.NoValue, "", line.asComment())
	}
	author := f.viewer.person
	byRequester := r.IsRequester(author)
	// A reviewer's words go beside the requester's reason, and do not replace it.
	reason := r.Revision.Reason
	remark := stored(line.reason)
	if byRequester && remark != "" {
		reason = remark
		remark = ""
	}
	all := overlay(r.Revision.Settings, line.settings, f.Keys(f.viewer.Viewer))
	next, err := d.revision(ctx, r, f.state, f.Subject, all, reason)
	if err != nil {
		return storage.Revision{}, err
	}
	next.Number = r.Revision.Number + 1
	next.Author = author
	next.Remark = remark
	next.Task = r.Revision.Task
	next.CounterOffer = r.Requester != "" && !byRequester
	if next.CounterOffer && spellsOut(f.Subject, line.settings, next.Changes) {
		next.ConfirmedBy = author
	}
	if sameEffect(r.Revision, next) && notify.Task(r.Revision) == notify.Task(next) {
		return storage.Revision{}, refuse(errNoNewValue, "that changes no value of %s, so it is no revision; to say something about it, write \"comment %s TEXT\"",
			r.ID, r.ID)
	}
	if err := f.viewer.mayRequest(next, all); err != nil {
		return storage.Revision{}, err
	}
	return next, line.checkAgainst(next, r.Revision.Changes)
}

// findSubjectOf reads a request's source, and finds in it what the request is about.
func (d *Desk) findSubjectOf(ctx context.Context, call Call, r storage.Request) (found, error) {
	source := d.sourceOf(r)
	state, err := d.openWithHistory(ctx, source)
	if err != nil {
		return found{}, err
	}
	state = platform.WithLatestErrors(ctx, state, r.Revision.Subject)
	about, exists := subjectOf(state, r.Revision)
	if !exists {
		return found{}, fmt.Errorf("%s is no longer there; cancel %s and make a new request", r.Revision.Subject, r.ID)
	}
	return found{Subject: about, state: state, viewer: d.viewer(source, call)}, nil
}

// subjectOf finds what a request is about. A job that has been deleted leaves its scope.
func subjectOf(state platform.State, rev storage.Revision) (platform.Subject, bool) {
	names := []string{rev.Subject}
	if finder, findsScopes := state.(platform.ScopeFinder); findsScopes {
		names = append(names, finder.NameOfScope(rev.Scope))
	}
	for _, name := range names {
		subjects := state.Subjects(name)
		if len(subjects) == 1 && exists(subjects[0]) {
			return subjects[0], true
		}
	}
	return nil, false
}

func exists(s platform.Subject) bool {
	remembered, mayBeGone := s.(platform.Remembered)
	return !mayBeGone || remembered.Exists()
}

// overlay puts new settings after the old ones that they do not replace. Some keys start the request afresh.
func overlay(old, changed platform.Settings, keys platform.Keys) platform.Settings {
	if slices.ContainsFunc(changed, func(s storage.Argument) bool { return slices.Contains(keys.Afresh, s.Key) }) {
		return changed
	}
	kept := slices.DeleteFunc(slices.Clone(old), func(s storage.Argument) bool {
		_, replaced := changed.Get(s.Key)
		return replaced
	})
	return append(kept, changed...)
}

// storeRevision puts a request back in review, which voids any approval.
func storeRevision(tx *storage.Tx, r *storage.Request) error {
	if err := mustBeIdle(tx, *r); err != nil {
		return err
	}
	now, err := tx.Request(r.ID)
	if err != nil {
		return err
	}
	if now.Delivery.Begun() != r.Delivery.Begun() {
		return fmt.Errorf("%w; read it again with \"show %s\"", storage.ErrChanged, r.ID)
	}
	r.State = storage.Proposed
	return advance(tx, r, storage.Step{Person: r.Revision.Author, Action: storage.Revised})
}
